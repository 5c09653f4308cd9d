import { ApiError } from "../api/client.js";
import { paced } from "../api/timing.js";
import { preview } from "../rows/preview.js";
import { h, hint, redraw, say, styled } from "../ui/dom.js";
import { counted, messageOf, whole } from "../ui/format.js";
import { readDots } from "./dots.js";
import { assignColors, colorProperty, shapeOf, swatch } from "./palette.js";

const MARGIN = 0.05;
const MOST_LABELS = 20;
const REACH_PIXELS = 16;

/** @param {number} position */
const inset = (position) => MARGIN + (1 - 2 * MARGIN) * position;

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} shape
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function drawDot(pen, shape, x, y, radius) {
  pen.beginPath();
  if (shape === "circle") pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (shape === "square") pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  if (shape === "triangle") {
    for (const corner of [0, 2.094, 4.189])
      pen.lineTo(x + 1.5 * radius * Math.sin(corner), y - 1.5 * radius * Math.cos(corner));
  }
  pen.fill();
}

/**
 * Removes each label that would overlap an earlier one.
 * @param {Element[]} labels
 */
function removeCovered(labels) {
  /** @type {DOMRect[]} */
  const kept = [];
  labels
    .map((label) => label.getBoundingClientRect())
    .forEach((box, index) => {
      if (
        kept.some((one) => box.left < one.right && one.left < box.right && box.top < one.bottom && one.top < box.bottom)
      )
        labels[index].remove();
      else kept.push(box);
    });
}

/** Rows as dots in their clusters' colors, with alike ones near each other. */
export class ClusterMap {
  #canvas = h("canvas", { role: "img", "aria-label": "A map of the rows, colored by cluster" });
  #labels = h("div", { "aria-hidden": "true" });
  #marks = h("div", { "aria-hidden": "true" });
  #tip = h("div", { class: "tip", hidden: true });
  #caption = hint("Drawing the map…");
  /** @type {Awaited<ReturnType<typeof readDots>>} */
  #dots = { rows: [], x: [], y: [], clusters: [] };
  /** @type {Result | undefined} */
  #result;
  /** @type {string[]} */
  #marked = [];
  #store;
  #load;

  /**
   * @param {import("../rows/row_store.js").RowStore} store
   * @param {AbortSignal} signal
   * @param {(row: string) => void} [onPick]
   */
  constructor(store, signal, onPick) {
    this.#store = store;
    this.#load = paced(() => this.#read(signal), signal);
    const plane = h("div", { class: "plane" }, this.#canvas, this.#labels, this.#marks, this.#tip);
    this.element = h("section", { class: "card map" }, plane, this.#caption);
    this.#canvas.addEventListener("pointermove", (event) => this.#showTip(this.#dotAt(event)));
    this.#canvas.addEventListener("pointerleave", () => this.#showTip(-1));
    this.#canvas.addEventListener("click", (event) => {
      const dot = this.#dotAt(event);
      if (dot >= 0) onPick?.(this.#dots.rows[dot]);
    });
    const observer = new ResizeObserver(() => this.#paint());
    observer.observe(plane);
    signal.addEventListener("abort", () => observer.disconnect());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint(), { signal });
  }

  /** @param {Result} result */
  show(result) {
    this.#result = result;
    assignColors(result);
    this.#load();
  }

  /**
   * Marks up to two rows as A and B, if they are among the dots.
   * @param {string[]} rows
   */
  mark(rows) {
    this.#marked = rows;
    const marks = rows.map((row, side) => {
      const dot = this.#dots.rows.indexOf(row);
      return dot >= 0 && this.#placed(h("span", { class: `side side-${side}` }, "AB"[side]), dot);
    });
    redraw(this.#marks, marks);
  }

  /** @param {AbortSignal} signal */
  async #read(signal) {
    const result = /** @type {Result} */ (this.#result);
    try {
      this.#dots = await readDots(result, signal);
    } catch (error) {
      // A campaign drops its older clusterings, and a newer one is then on its way.
      if (error instanceof ApiError && error.code === 404) return;
      if (this.#dots.rows.length === 0) say(this.#caption, `There is no map yet. ${messageOf(error)}`);
      throw error;
    }
    const shown = this.#dots.rows.length;
    const rows = shown < Number(result.rowCount) ? `${whole(shown)} of ` : "";
    say(this.#caption, `${counted(result.clusterCount, "cluster")} · ${rows}${counted(result.rowCount, "row")}`);
    this.#paint();
    this.#label(result.clusters);
    this.mark(this.#marked);
  }

  #paint() {
    const canvas = this.#canvas;
    const { x, y, clusters } = this.#dots;
    const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
    const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    const colors = new Map([...new Set(clusters)].map((id) => [id, style.getPropertyValue(colorProperty(id))]));
    const radius = Math.min(
      Math.max(0.2 * Math.sqrt((width * height) / x.length), 1.2 * devicePixelRatio),
      4 * devicePixelRatio,
    );
    pen.globalAlpha = 0.85;
    clusters.forEach((cluster, dot) => {
      pen.fillStyle = colors.get(cluster) ?? "";
      drawDot(pen, shapeOf(cluster), inset(x[dot]) * width, inset(y[dot]) * height, radius);
    });
  }

  /**
   * Names the largest clusters, each at its dot nearest to its middle.
   * @param {Cluster[]} described
   */
  #label(described) {
    const { x, y, clusters } = this.#dots;
    const largest = [...described].sort((a, b) => Number(b.size) - Number(a.size)).slice(0, MOST_LABELS);
    const labels = largest.map(({ id, displayName }) => {
      const own = [...clusters.keys()].filter((dot) => clusters[dot] === id);
      if (own.length === 0) return undefined;
      const [middleX, middleY] = [x, y].map((axis) => median(own.map((dot) => axis[dot])));
      /** @param {number} dot */
      const distance = (dot) => (x[dot] - middleX) ** 2 + (y[dot] - middleY) ** 2;
      const central = own.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best));
      return this.#placed(h("span", { class: "label" }, swatch(id), displayName || String(id)), central);
    });
    redraw(this.#labels, labels);
    removeCovered([...this.#labels.children]);
  }

  /**
   * @param {HTMLElement} element
   * @param {number} dot
   */
  #placed(element, dot) {
    return styled(element, { "--x": inset(this.#dots.x[dot]), "--y": inset(this.#dots.y[dot]) });
  }

  /**
   * The dot under the pointer, or -1.
   * @param {MouseEvent} event
   */
  #dotAt({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.#canvas;
    const { x, y } = this.#dots;
    let [nearest, least] = [-1, REACH_PIXELS ** 2];
    for (let dot = 0; dot < x.length; ++dot) {
      const distance = (inset(x[dot]) * clientWidth - offsetX) ** 2 + (inset(y[dot]) * clientHeight - offsetY) ** 2;
      if (distance < least) [nearest, least] = [dot, distance];
    }
    return nearest;
  }

  /**
   * Shows a dot's row once the pointer has come to rest on it.
   * @param {number} dot
   */
  #showTip(dot) {
    const tip = this.#tip;
    if (tip.dataset.dot === String(dot)) return;
    tip.dataset.dot = String(dot);
    tip.hidden = true;
    setTimeout(() => {
      if (dot < 0 || tip.dataset.dot !== String(dot)) return;
      redraw(this.#placed(tip, dot), preview(this.#dots.rows[dot], this.#store));
      tip.hidden = false;
    }, 80);
  }
}
