// Who uses the page. A link brings its token in the fragment, which browsers send to no server.

import { get, useToken } from "./client.js";
import { browserStore, tabStore } from "./storage.js";

/**
 * @typedef {object} User
 * @property {string} name What their answers are recorded under.
 * @property {boolean} manages Whether they may do more than answer.
 * @property {string[]} campaigns An annotator's.
 * @property {boolean} hasToken
 */

let inUse = "";

/** Whether the address holds a token. */
export const hasInvitation = () => linkParameters().has("token");

const linkParameters = () => new URLSearchParams(location.hash.split("?")[1]);

/**
 * @param {string} campaign
 * @param {string} secret
 */
export function invitationLink(campaign, secret) {
  return `${location.origin}${location.pathname}#/${campaign}?${new URLSearchParams({ token: secret })}`;
}

/**
 * Signs in with `secret`, or else with the address's token, the remembered one or none.
 * @returns {Promise<User>}
 */
export async function signIn(secret = linkParameters().get("token") ?? "") {
  const linkedName = linkParameters().get("annotator");
  if (linkedName) rename(linkedName);

  history.replaceState(null, "", location.hash.split("?")[0] || "#/");
  secret ||= inUse || tabStore.get("token") || browserStore.get("token");
  inUse = secret;
  tabStore.set("token", secret);
  useToken(secret.replace(/[^!-~]/g, "?")); // A header takes nothing else.
  /** @type {Token} */
  const caller = await get("caller");
  const manages = caller.role !== "ROLE_ANNOTATOR";
  // An annotator can come back tomorrow without the link. A stronger token ends with its tab.
  if (!manages) browserStore.set("token", secret);
  const name = caller.annotator || browserStore.get("name") || "owner";
  return { name, manages, campaigns: caller.campaigns, hasToken: secret !== "" };
}

/** Forgets the token in use. That of another tab's annotator stays. */
export function forgetToken() {
  if (browserStore.get("token") === inUse) browserStore.remove("token");
  tabStore.remove("token");
  inUse = "";
}

export function signOut() {
  forgetToken();
  location.replace("#/");
  location.reload();
}

/**
 * Sets the name that somebody who is no annotator answers under.
 * @param {string} name
 */
export function rename(name) {
  browserStore.set("name", name);
}
