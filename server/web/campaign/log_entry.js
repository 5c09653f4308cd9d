import { newRequestId, post } from "../api/client.js";
import { preview } from "../rows/preview.js";
import { askAboutPair, VERDICTS } from "../rows/verdicts.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { enumWords } from "../ui/format.js";
import { notify } from "../ui/notices.js";

/** @typedef {import("./live_campaign.js").LiveCampaign} LiveCampaign */

/**
 * @param {Constraint} entry
 * @param {LiveCampaign} live
 */
function authorOf(entry, live) {
  return entry.annotator === live.user.name ? "You" : entry.annotator || "Somebody else";
}

/**
 * An entry of the log as a button: its two rows, with its verdict between them.
 * @param {Constraint} entry
 * @param {LiveCampaign} live
 * @param {() => unknown} act
 */
export function entryButton(entry, live, act) {
  const { label, kind, sign } = VERDICTS[entry.verdict];
  const remarks = [
    entry.annotator !== live.user.name && authorOf(entry, live),
    entry.source === "SOURCE_RULING" && "ruling",
    entry.overruled && "overruled",
  ];
  const verdict = h(
    "span",
    { class: `verdict ${kind}` },
    `${sign} ${label}`,
    h("small", {}, remarks.filter(Boolean).join(", ")),
  );
  const content = [preview(entry.left, live.store), verdict, preview(entry.right, live.store)];
  return button(content, act, { class: "entry", "data-key": `entry ${entry.left} ${entry.right}` });
}

/**
 * Shows an entry's rows, and lets its verdict be replaced.
 * @param {Constraint} entry
 * @param {LiveCampaign} live
 */
export function askToChange(entry, live) {
  const others = Object.entries(VERDICTS).filter(([verdict]) => verdict !== entry.verdict);
  return askAboutPair({
    title: "Change this answer",
    note: `${authorOf(entry, live)} said: ${enumWords(entry.verdict)}.`,
    indexes: [entry.left, entry.right],
    store: live.store,
    labels: Object.fromEntries(others.map(([verdict, { label }]) => [verdict, label])),
    record: async (verdict) => {
      const change = { verdict, annotator: live.user.name, requestId: newRequestId() };
      await post(`${live.campaign.name}/constraints/${entry.id}:change`, change);
      live.amended();
      notify("The answer is changed.");
    },
  });
}
