import { h } from "../ui/dom.js";
import { rowName } from "../ui/format.js";
import { drawPixels } from "./pixels.js";

/**
 * Whether the cell holds the whole address of a picture, of a kind that runs nothing and reads no local file.
 * @param {Cell} cell
 */
export const linksPicture = (cell) =>
  cell.type === "COLUMN_TYPE_IMAGE_LINK" && !cell.truncated && /^(https?:\/\/|data:image\/)/i.test(cell.text);

/**
 * @param {Cell} cell
 * @param {Row} row
 */
export function linkedPicture(cell, row) {
  const onerror = () =>
    image.replaceWith(h("span", { class: "picture broken" }, `Cannot load ${cell.text.slice(0, 200)}`));
  /** @type {HTMLElement} */
  const image = h("img", { class: "picture", alt: `${cell.column} of ${rowName(row)}`, src: cell.text, onerror });
  return image;
}

/**
 * @param {import("./row_store.js").Pixels} pixels
 * @param {Row} row
 */
export const pixelPicture = ({ values, shape }, row) => drawPixels(values, shape, `Picture of ${rowName(row)}`);
