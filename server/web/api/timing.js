import { isPassing } from "./client.js";

/**
 * Resolves after the time, or as soon as the browser is back online.
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => {
    const end = () => {
      removeEventListener("online", end);
      resolve();
    };
    addEventListener("online", end);
    setTimeout(end, milliseconds);
  });
}

/**
 * Repeats `work`, ever more slowly, for as long as it fails for a passing reason.
 * @template T
 * @param {() => Promise<T>} work
 * @param {{signal?: AbortSignal, onSetback?: (error: unknown) => void}} options
 */
export async function persistently(work, { signal, onSetback }) {
  for (let wait = 250; ; wait = Math.min(2 * wait, 5000)) {
    signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (!isPassing(error)) throw error;
      onSetback?.(error);
      await pause(wait);
    }
  }
}

/**
 * Returns a function that asks for `work` to be done again. Requests that come meanwhile make one run, and a rest
 * follows each, so that slow work on large data takes a quarter of the server's time at most.
 * @param {() => Promise<unknown>} work
 * @param {AbortSignal} signal
 */
export function paced(work, signal) {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted && !signal.aborted) {
        wanted = false;
        let start = 0;
        const timed = () => {
          start = performance.now();
          return work();
        };
        await persistently(timed, { signal });
        await pause(Math.max(300, 3 * (performance.now() - start)));
      }
    } finally {
      running = false;
    }
  };
}
