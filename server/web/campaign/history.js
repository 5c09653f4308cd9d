import { get } from "../api/client.js";
import { paced } from "../api/timing.js";
import { button } from "../ui/controls.js";
import { h, hint, redraw } from "../ui/dom.js";
import { askToChange, entryButton } from "./log_entry.js";

const PAGE_SIZE = 25;

/**
 * The answers that stand, newest first, a page at a time.
 * @param {import("./live_campaign.js").LiveCampaign} live
 */
export function historyPanel(live) {
  const { user, signal } = live;
  const entries = h("div", { class: "entries" });
  /** The tokens that lead to the page on show. */
  let trail = [""];

  const update = paced(async () => {
    if (panel.hidden) return;
    const query = { annotator: everybody.checked ? "" : user.name, newestFirst: true, pageSize: PAGE_SIZE };
    const page = await get(`${live.campaign.name}/constraints`, {
      query: { ...query, pageToken: trail.at(-1) },
      signal,
    });
    /** @type {Constraint[]} */
    const standing = page.constraints.filter(
      (/** @type {Constraint} */ entry) => entry.replacedBy === "0" && entry.verdict !== "VERDICT_RETRACTED",
    );
    redraw(
      entries,
      trail.length > 1 && button("Newer", () => turnTo(trail.slice(0, -1)), { "data-key": "newer" }),
      standing.map((entry) => entryButton(entry, live, () => askToChange(entry, live))),
      standing.length === 0 && !page.nextPageToken && hint("Answers appear here. Choose one to change it."),
      page.nextPageToken !== "" &&
        button("Older", () => turnTo([...trail, page.nextPageToken]), { "data-key": "older" }),
    );
  }, signal);

  /** @param {string[]} tokens */
  const turnTo = (tokens) => {
    trail = tokens;
    panel.scrollTop = 0;
    update();
  };
  const everybody = h("input", { type: "checkbox", onchange: () => turnTo([""]) });
  const panel = h("div", {}, user.manages && h("label", { class: "check" }, everybody, "Everybody's answers"), entries);
  live.on("progress", update);
  return { label: ["History"], panel, onShow: update };
}
