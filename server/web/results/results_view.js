// A clustering: its map, a card for each cluster, and its download.

import { download } from "../api/client.js";
import { preview } from "../rows/preview.js";
import { askAboutPair } from "../rows/verdicts.js";
import { button } from "../ui/controls.js";
import { askForName } from "../ui/dialogs.js";
import { h, hint, redraw, styled } from "../ui/dom.js";
import { clusterName, counted, fileStem, percent } from "../ui/format.js";
import { ClusterMap } from "./map.js";
import { colored, swatch } from "./palette.js";

/**
 * @typedef {object} ResultsOptions
 * @property {string} title
 * @property {import("../rows/row_store.js").RowStore} store
 * @property {import("../main.js").Visit} visit
 * @property {() => Promise<Result>} latest The result to download.
 * @property {(rows: string[], verdict: Verdict) => unknown} judge Takes a verdict on two picked rows.
 * @property {string} [judgeNote]
 * @property {(cluster: Cluster, name: string) => unknown} [rename]
 */

const CARDS_AT_A_TIME = 24;
const MOST_TRAITS = 5;

export class ResultsView {
  #summary = h("div", { class: "stack" }, hint("Clustering…"));
  #cards = h("div", { class: "clusters" });
  #cardCount = CARDS_AT_A_TIME;
  #picked = "";
  #options;
  #map;

  /** @param {ResultsOptions} options */
  constructor(options) {
    this.#options = options;
    this.#map = new ClusterMap(options.store, options.visit.signal, (row) => this.#pick(row));
    const about = h("section", { class: "card" }, this.#summary, this.#downloads());
    this.element = h(
      "div",
      { class: "results" },
      h("div", { class: "overview" }, this.#map.element, about),
      this.#cards,
    );
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#select(""), { signal: options.visit.signal });
  }

  /** @param {Result} result */
  show(result) {
    this.#map.show(result);
    this.#options.store.survey(Number(result.rowCount));
    const { agreement, notes } = result;
    redraw(
      this.#summary,
      h("p", {}, "Pick two rows, in the clusters or on the map, to say that they belong together or apart."),
      agreement && hint(`${percent(agreement.accuracy)} of the rows are in the cluster that matches their label.`),
      notes.map((note) => hint(note)),
    );
    this.#drawCards(result);
  }

  #downloads() {
    const { title, latest, visit } = this.#options;
    /** @type {(query: import("../api/client.js").Query, ending: string) => () => Promise<void>} */
    const saving = (query, ending) => async () =>
      download(`${(await latest()).name}:export`, query, `${fileStem(title)}-clusters.${ending}`);
    return h(
      "div",
      { class: "actions" },
      button("Download CSV", saving({}, "csv"), { class: "primary" }),
      visit.user.manages && button("With the data", saving({ originalColumns: true }, "csv")),
      button("JSONL", saving({ format: "EXPORT_FORMAT_JSONL", originalColumns: visit.user.manages }, "jsonl")),
    );
  }

  /** @param {Result} result */
  #drawCards(result) {
    const clusters = [...result.clusters].sort((a, b) => Number(b.size) - Number(a.size));
    const showMore = () => {
      this.#cardCount += CARDS_AT_A_TIME;
      this.#drawCards(result);
    };
    const unlisted = result.clusterCount - clusters.length;
    redraw(
      this.#cards,
      clusters.slice(0, this.#cardCount).map((cluster) => this.#card(cluster, Number(result.rowCount))),
      clusters.length > this.#cardCount
        ? button(`Show more of the ${counted(result.clusterCount, "cluster")}`, showMore, { "data-key": "more" })
        : unlisted > 0 && hint(`The download has ${counted(unlisted, "more cluster")}.`),
    );
    this.#select(this.#picked);
  }

  /**
   * @param {Cluster} cluster
   * @param {number} rowCount
   */
  #card(cluster, rowCount) {
    const { store, rename } = this.#options;
    const share = Number(cluster.size) / rowCount;
    const askName = () =>
      askForName(`Name cluster ${cluster.id}`, cluster.displayName, (name) => rename?.(cluster, name));
    const naming = { class: "quiet", "data-key": `name ${cluster.id}`, "aria-label": `Rename ${clusterName(cluster)}` };
    const rows = cluster.typicalRows.map((row) =>
      button(preview(row, store), () => this.#pick(row), { "data-key": `row ${row}`, "data-row": row }),
    );
    const traits = cluster.traits.slice(0, MOST_TRAITS).map((trait) => h("li", {}, trait.phrase));
    const card = h(
      "section",
      { class: "card cluster" },
      h(
        "header",
        {},
        h("h2", { dir: "auto" }, swatch(cluster.id), clusterName(cluster)),
        rename && button("Rename", askName, naming),
      ),
      h("p", { class: "size" }, `${counted(cluster.size, "row")} · ${percent(share)}`),
      styled(h("span", { class: "share" }), { "--share": share }),
      h("div", { class: "typical", role: "group", "aria-label": "Typical rows" }, rows),
      h("ul", { class: "traits", "aria-label": "What sets it apart" }, traits),
    );
    return colored(card, cluster.id);
  }

  /** @param {string} row Or "" for none. */
  #select(row) {
    this.#picked = row;
    this.#map.mark(row ? [row] : []);
    for (const control of this.#cards.querySelectorAll("[data-row]")) {
      control.ariaPressed = String(control.getAttribute("data-row") === row);
    }
  }

  /** @param {string} row */
  async #pick(row) {
    const first = this.#picked;
    this.#select(first ? "" : row);
    if (!first || first === row) return;
    const { store, judge, judgeNote } = this.#options;
    await askAboutPair({
      title: "Do these two belong together?",
      note: judgeNote,
      indexes: [first, row],
      store,
      labels: { VERDICT_SAME: "Together", VERDICT_DIFFERENT: "Apart" },
      record: (verdict) => judge([first, row], verdict),
    });
  }
}
