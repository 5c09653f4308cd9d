import { get, newRequestId, post, stream } from "../api/client.js";
import { persistently } from "../api/timing.js";
import { Outbox } from "../campaign/outbox.js";
import { ResultsView } from "../results/results_view.js";
import { RowStore } from "../rows/row_store.js";
import { button } from "../ui/controls.js";
import { deleteButton } from "../ui/dialogs.js";
import { card, h, redraw, say } from "../ui/dom.js";
import { messageOf } from "../ui/format.js";
import { notify } from "../ui/notices.js";

/** @typedef {import("../main.js").Visit} Visit */

/**
 * Shows the job's progress in `content`, and returns the job once it has finished.
 * @param {Job} job
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 */
async function watch(job, content, signal) {
  const stage = h("span", { role: "status" });
  const bar = h("progress", { "aria-label": "Progress of this stage" });
  const cancel = button("Cancel", () => post(`${job.name}:cancel`, {}));
  redraw(content, card(`Clustering by ${job.method}`, h("div", { class: "working" }, stage, bar, cancel)));
  const follow = async () => {
    for await (job of stream(`${job.name}:watch`, { signal })) {
      say(stage, job.state === "STATE_QUEUED" ? "Waiting for its turn" : job.progress?.stage || "Starting");
      if (job.progress?.fraction) bar.value = job.progress.fraction;
      else bar.removeAttribute("value");
    }
  };
  while (/QUEUED|RUNNING/.test(job.state)) {
    await persistently(follow, { signal, onSetback: (error) => say(stage, messageOf(error)) });
  }
  return job;
}

/**
 * @param {Job} job
 * @param {Dataset} dataset
 * @param {Visit} visit
 */
async function resultOf(job, dataset, visit) {
  /** @type {Result} */
  const result = await get(job.result, { signal: visit.signal });
  /** @type {(rows: string[], verdict: Verdict) => Promise<void>} */
  const startCampaign = async ([left, right], verdict) => {
    notify("Starting a campaign…");
    const wanted = { dataset: dataset.name, clusters: result.clusterCount, features: job.features };
    const campaign = await post("campaigns", wanted, { query: { requestId: newRequestId() } });
    Outbox.of(campaign, visit.user.name).add({ left, right, verdict });
    location.hash = `#/${campaign.name}/results`;
  };
  const view = new ResultsView({
    title: dataset.displayName,
    store: new RowStore(dataset.name, dataset.columns),
    visit,
    latest: async () => result,
    judge: startCampaign,
    judgeNote: "A job's result never changes, so your verdict starts a campaign, which clusters the rows anew.",
  });
  view.show(result);
  return view.element;
}

/**
 * @param {string} name
 * @param {Visit} visit
 * @returns {Promise<import("../main.js").View>}
 */
export async function jobView(name, visit) {
  const { signal } = visit;
  /** @type {Job} */
  const job = await get(name, { signal });
  /** @type {Dataset} */
  const dataset = await get(job.dataset, { signal });
  const content = h("div");
  watch(job, content, signal).then(async (finished) => {
    if (finished.result) redraw(content, await resultOf(finished, dataset, visit));
    else if (finished.state === "STATE_CANCELLED") redraw(content, card("The job was cancelled"));
    else redraw(content, card("The job has failed", h("p", { class: "error" }, finished.error?.message)));
  });
  const footer = h(
    "footer",
    {},
    h("a", { href: `#/${dataset.name}` }, "The dataset"),
    deleteButton(name, "Its result goes with it."),
  );
  return { title: `${dataset.displayName} by ${job.method}`, content: h("div", { class: "stack" }, content, footer) };
}
