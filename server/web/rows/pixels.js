// Finds out whether numbers are the pixels of a picture, and draws it.

import { h } from "../ui/dom.js";

/** @typedef {{width: number, height: number, channels: number, planar: boolean}} Shape */

export const FEWEST_PIXELS = 64;

/**
 * Gray or in color, and at most twice as long as it is wide.
 * @param {number} count
 */
function* possibleShapes(count) {
  for (const channels of [1, 3]) {
    const area = count / channels;
    for (let width = Math.ceil(Math.sqrt(area / 2)); area >= FEWEST_PIXELS && width ** 2 <= 2 * area; ++width) {
      if (area % width !== 0) continue;
      yield { width, height: area / width, channels, planar: false };
      if (channels > 1) yield { width, height: area / width, channels, planar: true };
    }
  }
}

/** @type {(shape: Shape, pixel: number, channel: number) => number} */
const placeOf = ({ width, height, channels, planar }, pixel, channel) =>
  planar ? channel * width * height + pixel : pixel * channels + channel;

/**
 * The mean difference between the values of pixels that are `step` apart.
 * @param {number[][]} rows
 * @param {Shape} shape
 * @param {number} step
 */
function roughness(rows, shape, step) {
  const pairs = shape.width * shape.height - step;
  let sum = 0;
  for (const values of rows) {
    for (let pixel = 0; pixel < pairs; ++pixel) {
      for (let channel = 0; channel < shape.channels; ++channel) {
        sum += Math.abs(values[placeOf(shape, pixel, channel)] - values[placeOf(shape, pixel + step, channel)]) || 0;
      }
    }
  }
  return sum / (pairs * shape.channels);
}

/**
 * The shape of the pictures that the rows hold, if they do. A pixel is like the one below it, and less like the one
 * half a line on. Neither noise nor a smooth series has that.
 * @param {number[][]} rows Equally long.
 * @returns {Shape | undefined}
 */
export function findShape(rows) {
  let best;
  let least = Infinity;
  for (const shape of possibleShapes(rows[0].length)) {
    const below = roughness(rows, shape, shape.width);
    const beside = roughness(rows, shape, 1);
    const far = roughness(rows, shape, Math.floor(shape.width / 2));
    if (below < 0.7 * far && beside < 1.1 * far && below + beside < least) [best, least] = [shape, below + beside];
  }
  return best;
}

/**
 * Bytes and shares keep their own scale, so that a dark picture stays dark. Anything else is stretched.
 * @param {number[]} values
 */
function rangeOf(values) {
  const known = values.filter(Number.isFinite);
  const low = known.reduce((a, b) => Math.min(a, b), Infinity);
  const high = known.reduce((a, b) => Math.max(a, b), -Infinity);
  if (low >= 0 && high <= 1) return [0, 1];
  return low >= 0 && high > 32 && high <= 255 ? [0, 255] : [low, high];
}

/**
 * @param {number[]} values
 * @param {Shape} shape
 * @param {string} label
 */
export function drawPixels(values, shape, label) {
  const { width, height, channels } = shape;
  const [low, high] = rangeOf(values);
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let pixel = 0; pixel < width * height; ++pixel) {
    for (let color = 0; color < 3; ++color) {
      image.data[4 * pixel + color] = (255 * (values[placeOf(shape, pixel, color % channels)] - low)) / (high - low);
    }
  }
  const canvas = h("canvas", { class: "picture", width, height, role: "img", "aria-label": label });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
