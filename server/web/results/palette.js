// Paul Tol's muted colors, which are made for color-blind readers, and a gray. styles/results.css has them.
// Past the last, the colors come again with another shape, and on the map a cluster also has its name.

import { h, styled } from "../ui/dom.js";

const COLORS = 10;
const SHAPES = /** @type {const} */ (["circle", "square", "triangle"]);

let paletteSource = "";
/** @type {Map<number, number>} Each cluster's place among the colors and shapes. */
let places = new Map();

/**
 * Gives the result's new clusters the first colors that are free. A campaign's ids have gaps, so by id alone, ten
 * clusters could share five colors.
 * @param {Result} result
 */
export function assignColors({ source, clusters }) {
  const ids = new Set(clusters.map(({ id }) => id));
  places = new Map(source === paletteSource ? [...places].filter(([id]) => ids.has(id)) : []);
  paletteSource = source;
  const taken = new Set(places.values());
  let free = 0;
  for (const id of ids) {
    while (taken.has(free)) ++free;
    if (!places.has(id)) places.set(id, free++);
  }
}

/** @param {number} cluster */
const placeOf = (cluster) => places.get(cluster) ?? cluster;

/** @param {number} cluster */
export const colorProperty = (cluster) => `--cluster-${placeOf(cluster) % COLORS}`;

/** @param {number} cluster */
export const shapeOf = (cluster) => SHAPES[Math.floor(placeOf(cluster) / COLORS) % SHAPES.length];

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {number} cluster
 */
export const colored = (element, cluster) => styled(element, { "--cluster": `var(${colorProperty(cluster)})` });

/** @param {number} cluster */
export const swatch = (cluster) => colored(h("span", { class: `swatch ${shapeOf(cluster)}` }), cluster);
