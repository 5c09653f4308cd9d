import { h } from "./dom.js";
import { messageOf } from "./format.js";

export const notices = h("div", { class: "notices", role: "status" });

/**
 * Shows a message for a while, in place of the last.
 * @param {string} message
 */
export function notify(message, kind = "news") {
  /** @type {HTMLElement} */
  const notice = h("p", { class: `notice ${kind}`, onclick: () => notice.remove() }, message);
  notices.replaceChildren(notice);
  setTimeout(() => notice.remove(), kind === "news" ? 4000 : 12_000);
}

/**
 * Whether the error only says that its view was left.
 * @param {unknown} error
 */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export function complain(error) {
  if (!isAbort(error)) notify(messageOf(error), "error");
}
