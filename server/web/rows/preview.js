import { h, redraw } from "../ui/dom.js";
import { rowName } from "../ui/format.js";
import { linkedPicture, linksPicture, pixelPicture } from "./pictures.js";

/** @typedef {import("./row_store.js").RowStore} RowStore */

const MOST_CHARACTERS = 200;

/**
 * @param {Row} row
 * @param {RowStore} store
 */
function glimpseOf(row, store) {
  const [pixels] = store.pixelsOf(row);
  if (pixels) return pixelPicture(pixels, row);
  const link = row.cells.find(linksPicture);
  if (link) return linkedPicture(link, row);
  const cells = row.cells.filter((cell) => !cell.missing && cell.type !== "COLUMN_TYPE_ID");
  const texts = cells.filter((cell) => cell.type === "COLUMN_TYPE_TEXT").map((cell) => cell.text);
  const parts = texts.length > 0 ? texts : cells.slice(0, 12).map((cell) => `${cell.column} ${cell.text}`);
  const text = parts.join(" · ").slice(0, MOST_CHARACTERS);
  return h("span", { class: "snippet" }, h("b", {}, rowName(row)), " ", text);
}

/**
 * A row in little space: its picture, or else the start of its text or cells. It fills in once the row is read.
 * @param {string} index
 * @param {RowStore} store
 */
export function preview(index, store) {
  const element = h("span", { class: "preview" }, h("span", { class: "snippet" }, h("b", {}, `Row ${index}`)));
  store.get(index).then((row) => redraw(element, glimpseOf(row, store)));
  return element;
}
