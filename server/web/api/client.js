// The HTTP/JSON API. Addresses are relative, so that the page works under any prefix.

/** @typedef {Record<string, string | number | boolean | string[] | undefined>} Query */
/** @typedef {{query?: Query, signal?: AbortSignal, keepalive?: boolean}} CallOptions */

export class ApiError extends Error {
  /**
   * @param {number} code The HTTP status, or 0 if no response came.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

let bearer = "";

/** @param {string} secret */
export function useToken(secret) {
  bearer = secret && `Bearer ${secret}`;
}

/**
 * Whether the same call may well succeed later.
 * @param {unknown} error
 */
export function isPassing(error) {
  return error instanceof ApiError && ([0, 408, 429].includes(error.code) || error.code >= 499);
}

export function newRequestId() {
  // randomUUID is missing from pages that come over plain HTTP.
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

/**
 * @param {string} path
 * @param {Query} query
 */
function addressOf(path, query = {}) {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) {
      if (value !== undefined && value !== "") parameters.append(name, String(value));
    }
  }
  return `v1/${path}?${parameters}`.replace(/\?$/, "");
}

const unreachable = () => new ApiError(0, "The server cannot be reached.");

/**
 * @param {number} code
 * @param {string} body A proxy's is not JSON.
 */
function failureOf(code, body) {
  try {
    return new ApiError(code, JSON.parse(body).error.message);
  } catch {
    return new ApiError(code, `The server answered with HTTP status ${code}.`);
  }
}

/**
 * @template T
 * @param {Promise<T>} transfer
 */
function overNetwork(transfer) {
  return transfer.catch((error) => Promise.reject(error.name === "AbortError" ? error : unreachable()));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object | undefined} body
 * @param {CallOptions} options
 */
async function send(method, path, body, { query, signal, keepalive } = {}) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (bearer) headers.set("Authorization", bearer);
  const request = { method, headers, body: JSON.stringify(body), signal, keepalive };
  const response = await overNetwork(fetch(addressOf(path, query), request));
  if (!response.ok) throw failureOf(response.status, await overNetwork(response.text()));
  return response;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {CallOptions} [options]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, options) {
  return overNetwork((await send(method, path, body, options)).json());
}

/** @type {(path: string, options?: CallOptions) => Promise<any>} */
export const get = (path, options) => call("GET", path, undefined, options);

/** @type {(path: string, body: object, options?: CallOptions) => Promise<any>} */
export const post = (path, body, options) => call("POST", path, body, options);

/**
 * Every page of a listing, whose items are under the last word of its path.
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<any[]>}
 */
export async function list(path, options = {}) {
  const pages = [];
  let pageToken = "";
  do {
    const page = await get(path, { ...options, query: { pageSize: 1000, ...options.query, pageToken } });
    pages.push(page[path.slice(path.lastIndexOf("/") + 1)]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return pages.flat();
}

/**
 * The messages of a stream, as they come.
 * @param {string} path
 * @param {CallOptions} [options]
 * @returns {AsyncGenerator<any>}
 */
export async function* stream(path, options) {
  const body = /** @type {ReadableStream} */ ((await send("GET", path, undefined, options)).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { done, value } = await overNetwork(reader.read());
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const { result, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new ApiError(error.code, error.message);
      yield result;
    }
  }
}

/**
 * Saves a file. A plain link could not bring the token.
 * @param {string} path
 * @param {Query} query
 * @param {string} name
 */
export async function download(path, query, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await overNetwork((await send("GET", path, undefined, { query })).blob()));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Makes a dataset of a file. Unlike fetch, XMLHttpRequest reports an upload's progress.
 * @param {File} file
 * @param {Query} query
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Dataset>}
 */
export function upload(file, query, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", addressOf("datasets", { ...query, fileName: file.name }));
    request.setRequestHeader("Content-Type", "application/octet-stream");
    if (bearer) request.setRequestHeader("Authorization", bearer);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    request.onload = () => {
      if (request.status === 200) resolve(JSON.parse(request.responseText));
      else reject(failureOf(request.status, request.responseText));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
