import { list, newRequestId, post } from "../api/client.js";
import { paced } from "../api/timing.js";
import { askAboutPair } from "../rows/verdicts.js";
import { h, hint, redraw, say } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { notify } from "../ui/notices.js";
import { askToChange, entryButton } from "./log_entry.js";

/** @typedef {import("./live_campaign.js").LiveCampaign} LiveCampaign */

const MOST_SHOWN = 20;

/**
 * One's own answer can be changed. On another's, an annotator gives a second opinion, and an owner a ruling.
 * @param {Constraint} entry
 * @param {LiveCampaign} live
 */
function reconsider(entry, live) {
  const { user, store, campaign } = live;
  if (entry.annotator === user.name) return askToChange(entry, live);
  const { left, right } = entry;
  /** @param {Verdict} verdict */
  const rule = async (verdict) => {
    const ruling = { annotator: user.name, pairs: [{ left, right, verdict }], ruling: true, requestId: newRequestId() };
    await post(`${campaign.name}/constraints:import`, ruling);
    live.amended();
    notify("Your ruling holds.");
  };
  return askAboutPair({
    title: "Do these two belong together?",
    note: user.manages ? "Your verdict is a ruling: no answer overrules it." : undefined,
    indexes: [left, right],
    store,
    labels: { VERDICT_SAME: "Same", VERDICT_DIFFERENT: "Different" },
    record: user.manages ? rule : (verdict) => live.volunteer([left, right], verdict),
  });
}

/**
 * @param {Conflict} conflict
 * @param {LiveCampaign} live
 */
function conflictView({ overruled, chain, settled }, live) {
  /** @param {Constraint} entry */
  const line = (entry) => entryButton(entry, live, () => reconsider(entry, live));
  return h(
    "div",
    { class: "entries conflict" },
    h("h3", {}, settled ? "Settled: this answer is outweighed" : "Open: this answer is in doubt"),
    line(overruled),
    chain.length > 0 && hint(chain.length === 1 ? "This one says the opposite:" : "Together, these say the opposite:"),
    chain.slice(0, MOST_SHOWN).map(line),
  );
}

/**
 * The answers that others contradict, the open ones first.
 * @param {LiveCampaign} live
 */
export function conflictsPanel(live) {
  const { signal } = live;
  const panel = h("div");
  const count = h("span", { class: "count" });
  const showCount = () => say(count, String(live.campaign.progress.openConflictCount || ""));
  const update = paced(async () => {
    if (panel.hidden) return;
    /** @type {Conflict[]} */
    const conflicts = await list(`${live.campaign.name}/conflicts`, { signal });
    conflicts.sort((a, b) => Number(a.settled) - Number(b.settled));
    redraw(
      panel,
      conflicts.slice(0, MOST_SHOWN).map((conflict) => conflictView(conflict, live)),
      conflicts.length === 0 && hint("No answer contradicts another."),
      conflicts.length > MOST_SHOWN && hint(`And ${counted(conflicts.length - MOST_SHOWN, "more conflict")}.`),
    );
  }, signal);
  live.on("progress", showCount);
  live.on("progress", update);
  showCount();
  return { label: ["Conflicts", count], panel, onShow: update };
}
