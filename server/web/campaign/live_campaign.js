import { get } from "../api/client.js";
import { paced } from "../api/timing.js";
import { RowStore } from "../rows/row_store.js";
import { Outbox } from "./outbox.js";

const POLL_MS = 3000;

/** @type {Map<string, RowStore>} */
const stores = new Map();

/**
 * A campaign as one view follows it, until `signal` ends the view.
 *
 * Events: "progress" when `campaign` or its log has changed, "clustering" when `clustering` has, and "amended" when the
 * page has changed the log other than by answering a question.
 */
export class LiveCampaign extends EventTarget {
  /** @type {Result | undefined} */
  clustering;
  #logChanged = false;
  #refresh;

  /**
   * @param {string} name
   * @param {import("../main.js").Visit} visit
   */
  static async open(name, { user, signal }) {
    /** @type {Campaign} */
    const campaign = await get(name, { signal });
    const { dataset } = campaign;
    const store = stores.get(dataset) ?? new RowStore(dataset, user.manages ? (await get(dataset)).columns : []);
    stores.clear();
    stores.set(dataset, store);
    signal.throwIfAborted();
    return new LiveCampaign(campaign, store, { user, signal });
  }

  /**
   * @param {Campaign} campaign
   * @param {RowStore} store
   * @param {import("../main.js").Visit} visit
   */
  constructor(campaign, store, { user, signal }) {
    super();
    this.campaign = campaign;
    this.store = store;
    this.user = user;
    this.signal = signal;
    this.outbox = Outbox.of(campaign, user.name);
    this.#refresh = paced(() => this.#readProgress(), signal);
    this.outbox.addEventListener("receipt", () => this.#noteChange(), { signal });
    const timer = setInterval(() => document.hidden || this.#refresh(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /**
   * @param {"progress" | "clustering" | "amended"} event
   * @param {() => unknown} listener
   */
  on(event, listener) {
    this.addEventListener(event, listener, { signal: this.signal });
  }

  /** Keeps `clustering` up to date from now on. */
  followClustering() {
    const recluster = paced(async () => this.setClustering(await this.readClustering()), this.signal);
    this.on("progress", recluster);
    recluster();
  }

  /** @returns {Promise<Result>} */
  readClustering() {
    return get(`${this.campaign.name}/clustering`, { signal: this.signal });
  }

  /** @param {Result} clustering */
  setClustering(clustering) {
    if (clustering.name === this.clustering?.name) return;
    this.clustering = clustering;
    this.dispatchEvent(new Event("clustering"));
  }

  /** Call it after changing the campaign or its log other than by answering a question. */
  amended() {
    this.dispatchEvent(new Event("amended"));
    this.#noteChange();
  }

  /**
   * Records a verdict on a pair that nobody asked about.
   * @param {string[]} indexes
   * @param {Verdict} verdict
   */
  volunteer([left, right], verdict) {
    this.outbox.add({ left, right, verdict });
    this.dispatchEvent(new Event("amended"));
  }

  #noteChange() {
    this.#logChanged = true;
    this.#refresh();
  }

  async #readProgress() {
    const logChanged = this.#logChanged;
    this.#logChanged = false;
    const before = JSON.stringify(this.campaign);
    this.campaign = await get(this.campaign.name, { signal: this.signal });
    if (logChanged || JSON.stringify(this.campaign) !== before) this.dispatchEvent(new Event("progress"));
  }
}
