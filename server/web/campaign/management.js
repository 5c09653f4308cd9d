// What a campaign's owner does: invite annotators, see how they do, and change the settings.

import { call, download, list, newRequestId, post } from "../api/client.js";
import { invitationLink } from "../api/session.js";
import { paced } from "../api/timing.js";
import { button, field, form, input, select } from "../ui/controls.js";
import { deleteButton } from "../ui/dialogs.js";
import { card, h, hint, redraw, table } from "../ui/dom.js";
import { counted, fileStem, percent, whole } from "../ui/format.js";
import { notify } from "../ui/notices.js";

/** @typedef {import("./live_campaign.js").LiveCampaign} LiveCampaign */

const DAY_MS = 24 * 3600 * 1000;

/**
 * @param {string} campaign
 * @param {Token} token
 */
function linkView(campaign, token) {
  const link = input("link", {
    value: invitationLink(campaign, token.secret),
    readonly: true,
    onfocus: () => link.select(),
  });
  const copy = async () => {
    link.focus();
    // A page that comes over plain HTTP has no clipboard.
    await navigator.clipboard?.writeText(link.value);
    notify(navigator.clipboard ? "The link is copied." : "The link is selected: copy it.");
  };
  const help = "It is shown only now. Whoever has it can answer under that name.";
  return h("div", { class: "invitation" }, field(`The link for ${token.annotator}`, link, help), button("Copy", copy));
}

/** @param {LiveCampaign} live */
function invitations({ campaign, signal }) {
  const newest = h("div");
  const all = h("div");
  /** @param {Token} token */
  const line = (token) => {
    const revoke = async () => {
      await call("DELETE", token.name);
      redraw(newest);
      await update();
    };
    const end = token.expireTime
      ? new Date(token.expireTime).toLocaleDateString("en", { dateStyle: "medium" })
      : "never";
    return [token.annotator, end, button("Revoke", revoke, { class: "quiet" })];
  };
  const update = async () => {
    /** @type {Token[]} */
    const tokens = await list("tokens", { signal });
    const own = tokens.filter((token) => token.campaigns.includes(campaign.name));
    redraw(all, own.length > 0 && table(["Invited", "Expires", ""], own.map(line)));
  };
  /** @param {Record<string, string>} values */
  const invite = async ({ annotator, days }) => {
    const expireTime = new Date(Date.now() + Number(days) * DAY_MS).toISOString();
    const wanted = { role: "ROLE_ANNOTATOR", annotator, campaigns: [campaign.name], expireTime };
    redraw(newest, linkView(campaign.name, await post("tokens", wanted, { query: { requestId: newRequestId() } })));
    await update();
  };
  update();
  /** @type {[string, string][]} */
  const terms = [1, 7, 30, 365].map((days) => [String(days), counted(days, "day")]);
  const fields = [
    field("Annotator's name", input("annotator", { required: true })),
    field("Good for", select({ name: "days" }, terms, "30")),
  ];
  return card("Invite an annotator", form("Make a link", invite, fields), newest, all);
}

/** @param {LiveCampaign} live */
function annotators(live) {
  const content = h("div");
  const update = paced(async () => {
    /** @type {Annotator[]} */
    const people = await list(`${live.campaign.name}/annotators`, { signal: live.signal });
    const lines = people.map(({ name, answerCount, checkedCount, estimatedErrorRate }) => [
      name,
      whole(answerCount),
      whole(checkedCount),
      percent(estimatedErrorRate),
    ]);
    const headings = ["Name", "Answers", "Cross-checked", "Wrong, by estimate"];
    redraw(content, lines.length > 0 ? table(headings, lines) : hint("Nobody has answered yet."));
  }, live.signal);
  live.on("progress", update);
  update();
  const { name, displayName } = live.campaign;
  const save = () => download(`${name}/constraints:export`, { history: true }, `${fileStem(displayName)}-answers.csv`);
  return card("Who has answered", content, button("Download the answers", save));
}

/**
 * The settings that a campaign is made with, and that can be changed later.
 * @param {Partial<Campaign>} campaign
 */
export function settingFields({ instructions = "", budget = "0" }) {
  const text = h("textarea", { name: "instructions", rows: 3 }, instructions);
  const limit = input("budget", {
    type: "number",
    min: 1,
    placeholder: "No limit",
    value: budget === "0" ? "" : budget,
  });
  return [
    field("Instructions", text, "What should annotators take “belong together” to mean?"),
    field("Budget of answers", limit),
  ];
}

/** @param {LiveCampaign} live */
function settings(live) {
  const { name, displayName, dataset } = live.campaign;
  /** @param {Record<string, string>} values */
  const save = async (values) => {
    await call(
      "PATCH",
      name,
      { ...values, budget: values.budget || "0" },
      { query: { updateMask: Object.keys(values).join() } },
    );
    live.amended();
    notify("The settings are saved.");
  };
  const title = field("Name", input("displayName", { value: displayName, required: true }));
  const remove = deleteButton(name, "All its answers go with it. The dataset stays.", { force: true });
  const footer = h("footer", {}, h("a", { href: `#/${dataset}` }, "The dataset"), remove);
  return card("Settings", form("Save", save, title, settingFields(live.campaign)), footer);
}

/** @param {LiveCampaign} live */
export const managementView = (live) =>
  h("div", { class: "cards" }, invitations(live), annotators(live), settings(live));
