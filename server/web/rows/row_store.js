import { list } from "../api/client.js";
import { persistently } from "../api/timing.js";
import { FEWEST_PIXELS, findShape } from "./pixels.js";

/** @typedef {{name: string, cells: Cell[], values: number[], shape: import("./pixels.js").Shape}} Pixels */

const MOST_KEPT_ROWS = 500;
const MOST_ROWS_A_CALL = 100;
const MOST_SHAPE_SAMPLES = 12;
// The server cuts a question's rows to this many.
const MOST_QUESTION_CELLS = 1000;

/** @param {Cell} cell */
export const numberIn = (cell) => (cell.type === "COLUMN_TYPE_NUMBER" && !cell.missing ? Number(cell.text) : NaN);

/** @param {Row} row */
export const isCut = (row) => row.cells.length === MOST_QUESTION_CELLS || row.cells.some((cell) => cell.truncated);

/**
 * The runs of numbers that could be pictures: a wide cell, or columns whose names differ only in digits.
 * @param {Row} row
 */
function numberRuns(row) {
  /** @type {Map<string, {name: string, cells: Cell[], values: number[]}>} */
  const runs = new Map();
  for (const cell of row.cells) {
    const wide = cell.text.startsWith("[") && /NUMBER|EMBEDDING/.test(cell.type);
    if (wide && !cell.truncated) {
      const values = cell.text.slice(1, -1).split(",").map(Number);
      runs.set(`[${cell.column}]`, { name: cell.column, cells: [cell], values });
    } else if (!wide && cell.type === "COLUMN_TYPE_NUMBER") {
      const name = cell.column.replace(/\d+/g, "");
      const run = runs.get(name) ?? { name, cells: [], values: [] };
      run.cells.push(cell);
      run.values.push(numberIn(cell));
      runs.set(name, run);
    }
  }
  return [...runs.values()].filter((run) => run.values.length >= FEWEST_PIXELS);
}

/** The rows of one dataset as annotators see them, and what the page has learned about its columns. */
export class RowStore {
  #dataset;
  #hidden;
  /** @type {Map<string, Promise<Row>>} */
  #rows = new Map();
  /** @type {{indexes: string[], rows: Promise<Map<string, Row>>} | undefined} */
  #nextCall;
  /** @type {Map<string, {samples: Map<string, number[]>, shape?: import("./pixels.js").Shape}>} */
  #shapes = new Map();
  /** @type {Map<string, [number, number]>} */
  #ranges = new Map();

  /**
   * @param {string} dataset
   * @param {Column[]} columns None for an annotator, who is sent no hidden cell.
   */
  constructor(dataset, columns) {
    this.#dataset = dataset;
    this.#hidden = new Set(columns.filter((column) => !column.shown).map((column) => column.name));
  }

  /**
   * Rows that are asked for together are read in one call.
   * @param {string} index
   */
  get(index) {
    const row = this.#rows.get(index) ?? this.#read(index);
    this.#rows.delete(index);
    this.#rows.set(index, row);
    if (this.#rows.size > MOST_KEPT_ROWS) this.#rows.delete(this.#rows.keys().next().value ?? "");
    return row;
  }

  /** @param {string} index */
  async #read(index) {
    if (!this.#nextCall || this.#nextCall.indexes.length === MOST_ROWS_A_CALL) {
      /** @type {string[]} */
      const indexes = [];
      const rows = Promise.resolve().then(async () => {
        this.#nextCall = undefined;
        /** @type {Row[]} */
        const read = await persistently(() => list(`${this.#dataset}/rows`, { query: { indexes } }), {});
        return new Map(read.map((row) => [row.index, row]));
      });
      this.#nextCall = { indexes, rows };
    }
    this.#nextCall.indexes.push(index);
    const row = /** @type {Row} */ ((await this.#nextCall.rows).get(index));
    return { ...row, cells: row.cells.filter((cell) => !this.#hidden.has(cell.column)) };
  }

  /**
   * Spares a call for a row that came with a question.
   * @param {Row} row
   */
  remember(row) {
    if (isCut(row)) return;
    this.#rows.set(row.index, Promise.resolve(row));
    this.get(row.index);
  }

  /**
   * The pictures that the row's numbers make. Once columns are taken for one, they are in every row.
   * @param {Row} row
   * @returns {Pixels[]}
   */
  pixelsOf(row) {
    return numberRuns(row).flatMap((run) => {
      const key = `${run.name} ${run.values.length}`;
      const known = this.#shapes.get(key) ?? { samples: new Map(), shape: undefined };
      this.#shapes.set(key, known);
      if (!known.shape && known.samples.size < MOST_SHAPE_SAMPLES) {
        known.shape = findShape([...known.samples.set(row.index, run.values).values()]);
      }
      return known.shape ? [{ ...run, shape: known.shape }] : [];
    });
  }

  /**
   * Learns the range of each column of numbers from rows throughout the dataset, unless they are too wide for a table.
   * Returns whether it has learned anything.
   * @param {number} rowCount
   */
  async survey(rowCount) {
    const { cells } = await this.get("0");
    if (this.#ranges.size > 0 || cells.length >= FEWEST_PIXELS || cells.every((cell) => isNaN(numberIn(cell))))
      return false;
    const count = Math.min(rowCount, MOST_ROWS_A_CALL);
    // Even steps could fall in with a pattern in the rows' order.
    const indexes = Array.from({ length: count }, (_, i) =>
      String(Math.floor(((i + Math.random()) * rowCount) / count)),
    );
    const rows = await Promise.all(indexes.map((index) => this.get(index)));
    for (const cell of rows.flatMap((row) => row.cells)) {
      const value = numberIn(cell);
      const [low, high] = this.#ranges.get(cell.column) ?? [value, value];
      if (!isNaN(value)) this.#ranges.set(cell.column, [Math.min(low, value), Math.max(high, value)]);
    }
    return true;
  }

  /**
   * Where a number lies in its column's range, from 0 to 1, or NaN.
   * @param {Cell} cell
   */
  positionOf(cell) {
    const [low, high] = this.#ranges.get(cell.column) ?? [NaN, NaN];
    return Math.min(1, Math.max(0, (numberIn(cell) - low) / (high - low)));
  }
}
