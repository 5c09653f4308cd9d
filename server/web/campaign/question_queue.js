import { post } from "../api/client.js";
import { pause, persistently } from "../api/timing.js";

/** @typedef {import("./outbox.js").Receipt} Receipt */

// The one on show, and enough behind it to hide the way to the server. Each more is chosen knowing one answer less.
const HELD_QUESTIONS = 3;
const MOST_UNDOS_AT_ONCE = 50;

/** @type {(left: string, right: string) => string} */
const pairKey = (left, right) => [left, right].sort().join(" ");

/** @param {Question} question */
export const questionKey = ({ left, right }) => pairKey(left.index, right.index);

/** An annotator's questions. An answer moves on at once, without waiting for the server. */
export class QuestionQueue {
  /** @type {Question[]} The first is on show. */
  questions = [];
  /** The campaign's state as of the last batch, or "" while one is awaited. */
  state = "";
  /** @type {Question[]} */
  #answered = [];
  /** Counts answers and undos, to tell a batch that was asked for before one of them. */
  #turn = 0;
  #live;
  #onChange;

  /**
   * @param {import("./live_campaign.js").LiveCampaign} live
   * @param {() => void} onChange
   */
  constructor(live, onChange) {
    this.#live = live;
    this.#onChange = onChange;
    const { outbox, signal } = live;
    outbox.nextCount = HELD_QUESTIONS;
    outbox.addEventListener("receipt", (event) => this.#onReceipt(/** @type {CustomEvent} */ (event).detail), {
      signal,
    });
    addEventListener("pagehide", () => this.#release(), { signal });
    signal.addEventListener("abort", () => this.#release());
    if (outbox.entries.length === 0) this.#fetch();
  }

  /** @param {Verdict} verdict */
  answer(verdict) {
    const question = this.questions.shift();
    if (!question) return;
    this.#answered = [...this.#answered.slice(-MOST_UNDOS_AT_ONCE), question];
    this.#record({ left: question.left.index, right: question.right.index, verdict });
  }

  undo() {
    // The later questions may have followed from the answer.
    this.questions = this.#answered.splice(-1);
    this.#record();
  }

  /** After a change that was made elsewhere, only the server knows which answer is the last. */
  forgetAnswered() {
    this.#answered = [];
  }

  /** @param {import("./outbox.js").Answer} [answer] */
  #record(answer) {
    ++this.#turn;
    this.state = "";
    this.#live.outbox.add(answer);
    this.#onChange();
  }

  /** @param {Receipt} receipt */
  #onReceipt({ next, retraction }) {
    const idle = this.#live.outbox.entries.length === 0;
    const [shown] = this.questions;
    if (idle && retraction && shown && questionKey(shown) !== pairKey(retraction.left, retraction.right)) {
      this.questions = [];
      this.forgetAnswered();
    }
    if (next) this.#take(next);
    if (idle && (!next || this.questions.length === 0)) this.#fetch();
  }

  /** @param {QuestionBatch} batch */
  #take(batch) {
    const pending = this.#live.outbox.entries.map(({ answer }) => answer && pairKey(answer.left, answer.right));
    if (pending.includes(undefined)) return; // An undo is on its way.
    // The question on show stays, even if others have settled it meanwhile: a key press must mean what was seen.
    const shown = this.questions.slice(0, 1);
    const known = new Set([...pending, ...shown.map(questionKey)]);
    this.questions = [...shown, ...batch.questions.filter((question) => !known.has(questionKey(question)))];
    if (pending.length === 0) this.state = batch.state;
    this.#onChange();
  }

  /** Asks until there is a question, since others may hold them all, and a budget may be raised. */
  async #fetch() {
    const { campaign, user, signal } = this.#live;
    const turn = ++this.#turn;
    const request = { annotator: user.name, count: HELD_QUESTIONS };
    while (turn === this.#turn) {
      const batch = await persistently(() => post(`${campaign.name}/questions:next`, request, { signal }), { signal });
      if (turn !== this.#turn) return;
      this.#take(batch);
      if (this.questions.length > 0) return;
      await pause(batch.state === "STATE_ACTIVE" ? 700 : 3000);
    }
  }

  #release() {
    const { campaign, user, outbox } = this.#live;
    outbox.nextCount = 0;
    // If this fails, the leases expire.
    post(`${campaign.name}/questions:release`, { annotator: user.name }, { keepalive: true }).catch(() => {});
  }
}
