// Signs in, and shows the view that the address's fragment names.

import { ApiError } from "./api/client.js";
import { forgetToken, hasInvitation, rename, signIn, signOut } from "./api/session.js";
import { persistently } from "./api/timing.js";
import { button, field, form, input } from "./ui/controls.js";
import { askForName } from "./ui/dialogs.js";
import { card, h, hint, redraw } from "./ui/dom.js";
import { messageOf } from "./ui/format.js";
import { complain, isAbort, notices } from "./ui/notices.js";
import { campaignView } from "./views/campaign.js";
import { datasetView } from "./views/dataset.js";
import { homeView } from "./views/home.js";
import { jobView } from "./views/job.js";

/** @typedef {import("./api/session.js").User} User */
/** @typedef {{user: User, signal: AbortSignal}} Visit The signal ends when the view is left. */
/** @typedef {{title: string, links?: HTMLElement[], content: HTMLElement}} View */

const masthead = h("header", { class: "masthead" });
const main = h("main", { tabindex: -1 });
let leaving = new AbortController();
/** @type {User | undefined} */
let user;

/** @param {User} user */
function account({ name, manages, hasToken }) {
  /** @param {string} chosen */
  const save = (chosen) => {
    rename(chosen);
    location.reload();
  };
  const who = manages
    ? button(name, () => askForName("Answer under the name", name, save), { class: "quiet", title: "Change your name" })
    : h("span", {}, name);
  return h("div", { class: "account" }, who, hasToken && button("Sign out", signOut, { class: "quiet" }));
}

/** @param {View} view */
function present({ title, links, content }) {
  document.title = title ? `${title} · Akin` : "Akin";
  const home = h(
    "a",
    { class: "brand", href: "#/", "aria-label": "Akin" },
    h("img", { src: "icon.svg", alt: "" }),
    h("span", {}, "Akin"),
  );
  redraw(masthead, home, h("h1", { dir: "auto" }, title), links && h("nav", {}, links), user && account(user));
  redraw(main, content);
  main.inert = false;
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

/** @type {(title: string, ...children: import("./ui/dom.js").Child[]) => void} */
const presentMessage = (title, ...children) =>
  present({ title: "", content: h("div", { class: "narrow" }, card(title, children)) });

/** @param {string} reason */
function askForToken(reason) {
  /** @param {Record<string, string>} values */
  const submit = async ({ token }) => {
    user = await signIn(token);
    await navigate();
  };
  presentMessage(
    "Sign in",
    h("p", {}, "Open your invitation link, or paste a token. Answers that are not saved yet are kept until you do."),
    form("Sign in", submit, field("Token", input("token", { type: "password", required: true }))),
    hint(`The server says: ${reason}`),
  );
}

/** @param {Visit} visit */
function viewAt(visit) {
  const [, name, collection, part] = /^#\/((\w+)\/\w+)(.*)/.exec(location.hash) ?? [];
  if (collection === "campaigns") return campaignView(name, part, visit);
  if (collection === "datasets") return datasetView(name, visit);
  return collection === "jobs" ? jobView(name, visit) : homeView(visit);
}

/**
 * Ends the view on show, and says why if that is more than its being left.
 * @param {unknown} [error]
 */
function leave(error) {
  leaving.abort();
  leaving = new AbortController();
  document.querySelector("dialog")?.close();
  if (error instanceof ApiError && error.code === 401) {
    user = undefined;
    forgetToken();
    askForToken(error.message);
  } else if (error) {
    presentMessage(
      "This cannot be shown",
      h("p", { class: "error" }, messageOf(error)),
      h("a", { href: "#/" }, "Go to the start"),
    );
  }
}

async function navigate() {
  leave();
  const { signal } = leaving;
  const open = async () => {
    user ??= await signIn();
    return viewAt({ user, signal });
  };
  /** @param {unknown} error */
  const onSetback = (error) => signal.aborted || presentMessage("Waiting for the server", hint(messageOf(error)));
  main.inert = true;
  try {
    const view = await persistently(open, { signal, onSetback });
    signal.throwIfAborted();
    present(view);
  } catch (error) {
    if (!signal.aborted && !isAbort(error)) leave(error);
  }
}

// Whatever a button or a refresh fails at ends up here.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof ApiError || isAbort(reason)) event.preventDefault();
  if (reason instanceof ApiError && reason.code === 401) leave(reason);
  else complain(reason);
});
// Nothing that was read for one caller is left for the next.
addEventListener("hashchange", () => (hasInvitation() ? location.reload() : navigate()));
document.body.append(masthead, main, notices);
navigate();
