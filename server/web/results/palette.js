// Paul Tol's muted colors, which people with any kind of color blindness can tell apart. styles/results.css has them.
// Past the last, the colors come again with another shape, and on the map a cluster also has its name.

import { h, styled } from "../ui/dom.js";

const COLORS = 10;
const SHAPES = /** @type {const} */ (["circle", "square", "triangle"]);

/** @param {number} cluster */
export const colorProperty = (cluster) => `--cluster-${cluster % COLORS}`;

/** @param {number} cluster */
export const shapeOf = (cluster) => SHAPES[Math.floor(cluster / COLORS) % SHAPES.length];

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {number} cluster
 */
export const colored = (element, cluster) => styled(element, { "--cluster": `var(${colorProperty(cluster)})` });

/** @param {number} cluster */
export const swatch = (cluster) => colored(h("span", { class: `swatch ${shapeOf(cluster)}` }), cluster);
