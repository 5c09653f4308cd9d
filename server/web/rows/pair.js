// Two rows side by side, each column as suits it.

import { button } from "../ui/controls.js";
import { disclosure, h, redraw, styled } from "../ui/dom.js";
import { counted, rowName } from "../ui/format.js";
import { linkedPicture, linksPicture, pixelPicture } from "./pictures.js";
import { isCut } from "./row_store.js";

/** @typedef {import("./row_store.js").RowStore} RowStore */
/** @typedef {import("../ui/dom.js").Child} Child */
/** @typedef {[Cell, Cell]} CellPair */

const MOST_TABLE_ROWS = 100;
const SIDES = ["A", "B"];
// Longer words are the ones that tell what a text is about.
const WORD = /([\p{L}\p{N}]{5,})/u;

/** @param {number} side */
const badge = (side) => h("span", { class: `side side-${side}` }, SIDES[side]);

/** @type {(kind: string, children: Child[]) => HTMLElement} */
const sideBySide = (kind, children) => h("div", { class: `sides ${kind}` }, children);

/** @param {Cell} cell */
const cellText = (cell) => (cell.missing ? h("i", {}, "missing") : cell.text + (cell.truncated ? "…" : ""));

/**
 * A text, with the words marked that the other has too.
 * @param {Cell} cell
 * @param {Cell} other
 */
function markedText(cell, other) {
  if (cell.missing) return h("p", {}, cellText(cell));
  const shared = new Set(other.text.toLowerCase().split(WORD));
  const pieces = cell.text.split(WORD);
  const marked = pieces.map((piece, i) =>
    i % 2 === 1 && shared.has(piece.toLowerCase()) ? h("mark", {}, piece) : piece,
  );
  const paragraph = h("p", { dir: "auto" });
  for (const piece of [...marked, cell.truncated ? "…" : ""]) paragraph.append(piece);
  return paragraph;
}

/**
 * Where both numbers lie in their column's range, which shows how much their difference matters.
 * @param {CellPair} cells
 * @param {RowStore} store
 */
function rangeTrack(cells, store) {
  const [a, b] = cells.map((cell) => store.positionOf(cell));
  if (isNaN(a) || isNaN(b)) return undefined;
  const marks = ["gap", "dot side-0", "dot side-1"].map((kind) => h("span", { class: kind }));
  return styled(h("span", { class: "track", "aria-hidden": "true" }, marks), { "--a": a, "--b": b });
}

/**
 * @param {CellPair[]} pairs
 * @param {RowStore} store
 * @returns {Child[]}
 */
function comparison(pairs, store) {
  if (pairs.length === 0) return [];
  const lines = pairs.slice(0, MOST_TABLE_ROWS).map(([a, b]) => {
    const differs = a.missing !== b.missing || (!a.missing && a.text !== b.text);
    return h(
      "tr",
      { class: differs ? "differs" : "agrees" },
      h("th", { scope: "row" }, a.column),
      h("td", { class: "first", dir: "auto" }, cellText(a)),
      h("td", { class: "sign" }, differs ? "≠" : "="),
      h("td", { dir: "auto" }, cellText(b)),
      h("td", { class: "range" }, rangeTrack([a, b], store)),
    );
  });
  const rest = pairs.slice(MOST_TABLE_ROWS);
  return [
    h("table", { class: "comparison" }, h("tbody", {}, lines)),
    rest.length > 0 && disclosure(counted(rest.length, "more column"), () => comparison(rest, store)),
  ];
}

/**
 * @param {Row[]} rows
 * @param {RowStore} store
 */
function drawPair(rows, store) {
  const [left, right] = rows;
  store.pixelsOf(right); // So that both rows have a say in what is a picture.
  const [leftPixels, rightPixels] = rows.map((row) => store.pixelsOf(row));
  const drawn = leftPixels.length === rightPixels.length ? leftPixels : [];
  const drawnCells = new Set(drawn.flatMap((pixels) => pixels.cells));

  /** @type {Record<string, CellPair[]>} */
  const columns = { pixels: [], links: [], texts: [], table: [] };
  left.cells.slice(0, right.cells.length).forEach((cell, index) => {
    /** @type {CellPair} */
    const pair = [cell, right.cells[index]];
    if (drawnCells.has(cell)) columns.pixels.push(pair);
    else if (pair.some(linksPicture)) columns.links.push(pair);
    else if (cell.type === "COLUMN_TYPE_TEXT") columns.texts.push(pair);
    else if (cell.text !== left.id || pair[1].text !== right.id || !left.id) columns.table.push(pair);
  });

  /** @type {(cell: Cell, side: number) => Child} */
  const picture = (cell, side) => (linksPicture(cell) ? linkedPicture(cell, rows[side]) : h("p", {}, cellText(cell)));
  const names = rows.map((row, side) => h("h3", {}, badge(side), rowName(row)));
  const onlyTable = drawn.length + columns.links.length + columns.texts.length === 0;
  return [
    sideBySide(onlyTable ? "names over-table" : "names", names),
    ...drawn.map((pixels, i) =>
      sideBySide("pictures", [pixelPicture(pixels, left), pixelPicture(rightPixels[i], right)]),
    ),
    ...columns.links.map((pair) => sideBySide("pictures", pair.map(picture))),
    ...columns.texts.flatMap(([a, b]) => [
      columns.texts.length > 1 && h("h4", {}, a.column),
      sideBySide("texts", [markedText(a, b), markedText(b, a)]),
    ]),
    ...comparison(columns.table, store),
    drawn.length > 0 && disclosure("The numbers behind the pictures", () => comparison(columns.pixels, store)),
    left.cells.length === 0 && h("p", { class: "hint" }, "None of this dataset's columns is shown to annotators."),
  ];
}

/**
 * Whether a row was cut where a picture may be, which is of no use in part.
 * @param {Row} row
 */
const lacksPicture = (row) => isCut(row) && !row.cells.some((cell) => cell.truncated && cell.type.endsWith("_TEXT"));

/**
 * @param {Row[]} rows Two.
 * @param {RowStore} store
 */
export function pairView(rows, store) {
  const element = h("div", { class: "pair" });
  const showWhole = async () =>
    redraw(element, drawPair(await Promise.all(rows.map((row) => store.get(row.index))), store));
  redraw(element, drawPair(rows, store), rows.some(isCut) && button("Show the whole rows", showWhole));
  if (rows.some(lacksPicture)) showWhole();
  return element;
}
