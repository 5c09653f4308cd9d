import { stream } from "../api/client.js";

// More would only cover each other, so the map costs the same on a million rows as on this many.
const MOST_DOTS = 10_000;

/** @typedef {{rows: string[], x: number[], y: number[]}} Dots Positions are from 0 to 1. */

/** @type {{key: string, dots: Dots} | undefined} A layout takes seconds, and answers do not change it. */
let kept;

/**
 * @param {Result} result
 * @param {boolean} clustersOnly
 * @param {AbortSignal} signal
 * @returns {Promise<Layout>}
 */
async function readLayout(result, clustersOnly, signal) {
  /** @type {Layout[]} */
  const parts = [];
  const query = { maxRows: MOST_DOTS, clustersOnly };
  for await (const part of stream(`${result.name}/layout`, { query, signal })) parts.push(part);
  return {
    rows: parts.flatMap((part) => part.rows),
    x: parts.flatMap((part) => part.x),
    y: parts.flatMap((part) => part.y),
    clusters: parts.flatMap((part) => part.clusters),
  };
}

/** @param {number[]} values */
function normalized(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (high > low ? (value - low) / (high - low) : 0.5));
}

/**
 * A sample of the result's rows, with their places on the map and their clusters.
 * @param {Result} result
 * @param {AbortSignal} signal
 */
export async function readDots(result, signal) {
  const key = `${result.source} ${result.rowCount}`;
  const known = kept?.key === key ? kept.dots : undefined;
  const { rows, x, y, clusters } = await readLayout(result, known !== undefined, signal);
  kept = { key, dots: known ?? { rows, x: normalized(x), y: normalized(y) } };
  return { ...kept.dots, clusters };
}
