import { ApiError, newRequestId, post } from "../api/client.js";
import { browserStore } from "../api/storage.js";
import { persistently } from "../api/timing.js";
import { messageOf } from "../ui/format.js";
import { complain } from "../ui/notices.js";

/** @typedef {{left: string, right: string, verdict: Verdict}} Answer */
/** @typedef {{key: string, requestId: string, answer?: Answer}} Entry Without an answer, it is an undo. */
/** @typedef {{entry: Entry, next?: QuestionBatch, retraction?: Constraint}} Receipt */

const PATIENCE_MS = 20_000;

/** @type {Map<string, Outbox>} */
const outboxes = new Map();

/**
 * One annotator's answers and undos on their way to a campaign, in order. Each is stored in the browser before it is
 * sent and removed once the server has it, and its request id makes a second delivery harmless.
 *
 * Events: "change" when `entries` or `trouble` has, and "receipt" with a Receipt for each entry that is done with.
 */
export class Outbox extends EventTarget {
  /** @type {Entry[]} */
  entries;
  /** Why the entries are held up, or "". */
  trouble = "";
  /** How many questions to ask for with an answer. */
  nextCount = 0;
  #campaign;
  #annotator;
  #prefix;
  #sending = false;
  #lastTime = 0;

  /**
   * It lives on after its view, and goes on sending.
   * @param {Campaign} campaign
   * @param {string} annotator
   */
  static of(campaign, annotator) {
    // Another server may come to have this address, and a campaign of the same name.
    const prefix = `outbox ${JSON.stringify([campaign.name, campaign.createTime, annotator])} `;
    const outbox = outboxes.get(prefix) ?? new Outbox(campaign.name, annotator, prefix);
    outboxes.set(prefix, outbox);
    outbox.#send();
    return outbox;
  }

  /**
   * @param {string} campaign
   * @param {string} annotator
   * @param {string} prefix
   */
  constructor(campaign, annotator, prefix) {
    super();
    this.#campaign = campaign;
    this.#annotator = annotator;
    this.#prefix = prefix;
    // A key for each entry keeps two tabs from overwriting each other's.
    const stored = browserStore.keys(prefix).map((key) => browserStore.get(key));
    this.entries = stored.filter(Boolean).map((text) => JSON.parse(text));
    addEventListener("beforeunload", (event) => {
      if (this.entries.some((entry) => !browserStore.get(entry.key))) event.preventDefault();
    });
  }

  /** @param {Answer} [answer] None undoes the last. */
  add(answer) {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    const requestId = newRequestId();
    const entry = { key: `${this.#prefix}${this.#lastTime} ${requestId}`, requestId, answer };
    browserStore.set(entry.key, JSON.stringify(entry));
    this.entries.push(entry);
    this.#report(this.trouble);
    this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.entries.length > 0) {
        const entry = this.entries[0];
        const receipt = await persistently(() => this.#deliver(entry), {
          onSetback: (error) => this.#report(messageOf(error)),
        });
        this.entries.shift();
        browserStore.remove(entry.key);
        this.dispatchEvent(new CustomEvent("receipt", { detail: receipt }));
        this.#report("");
      }
    } catch (error) {
      this.#report(messageOf(error)); // Such as an expired invitation. The entries wait for a new one.
    } finally {
      this.#sending = false;
    }
  }

  /**
   * @param {Entry} entry
   * @returns {Promise<Receipt>}
   */
  async #deliver(entry) {
    const request = { annotator: this.#annotator, requestId: entry.requestId };
    const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
    try {
      if (!entry.answer) return { entry, retraction: await post(`${this.#campaign}/answers:undo`, request, options) };
      const submission = { ...request, answers: [entry.answer], nextCount: this.nextCount };
      return { entry, next: (await post(`${this.#campaign}/answers`, submission, options)).next };
    } catch (error) {
      if (error instanceof DOMException) throw new ApiError(0, "The server does not answer.");
      if (!(error instanceof ApiError) || error.code !== 400) throw error;
      complain(error); // It will never be taken, as when there is nothing to undo.
      return { entry };
    }
  }

  /** @param {string} trouble */
  #report(trouble) {
    this.trouble = trouble;
    this.dispatchEvent(new Event("change"));
  }
}
