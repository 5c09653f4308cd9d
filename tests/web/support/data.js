import assert from "node:assert/strict";

export const GROUPS = 4;

/** Uniform numbers from 0 to 1, the same for the same seed (Park and Miller). */
export function seededRandom(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** A table in which row r has the id "r<r>", and is in group r % GROUPS, whose name is its label. */
export function groupsCsv(rows = 240, spread = 6) {
  const random = seededRandom(rows);
  const lines = Array.from({ length: rows }, (_, row) => {
    const group = row % GROUPS;
    const [x, y] = [group % 2, group >> 1].map((place) => (10 * place + spread * random()).toFixed(3));
    return `r${row},${x},${y},${random() < 0.5 ? "dry" : "wet"},secret-${group}\n`;
  });
  return `id,x,y,season,label\n${lines.join("")}`;
}

/** What is true of two rows of groupsCsv. */
export const trueVerdict = (left, right) => (left % GROUPS === right % GROUPS ? "VERDICT_SAME" : "VERDICT_DIFFERENT");

/** A NumPy file of a matrix, from a Uint8Array or a Float32Array. */
export function npyFile(values, width) {
  const type = values instanceof Uint8Array ? "|u1" : "<f4";
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${values.length / width}, ${width}), }`;
  const head = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header.padEnd(117)}\n`, "latin1");
  return Buffer.concat([head, new Uint8Array(values.buffer, values.byteOffset, values.byteLength)]);
}

/** The bytes of a picture with a soft round spot in it. */
export function spotPixels(width, height, x, y) {
  const brightness = (pixel) => Math.exp(-(((pixel % width) - x) ** 2 + (Math.floor(pixel / width) - y) ** 2) / 12);
  return Array.from({ length: width * height }, (_, pixel) => Math.round(255 * brightness(pixel)));
}

/** The rows of a CSV file without quotes, as objects. */
export function parseCsv(text) {
  const [names, ...lines] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return lines.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index]])));
}

/** Checks that the clusters of an export are exactly the groups, where row r is in group r % `groups`. */
export function assertGroupsFound(rows, groups = GROUPS) {
  assert.equal(new Set(rows.map(({ cluster }) => cluster)).size, groups);
  assert.equal(new Set(rows.map(({ row, cluster }) => `${row % groups} ${cluster}`)).size, groups);
}
