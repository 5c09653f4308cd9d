import { post } from "../api/client.js";
import { conflictsPanel } from "../campaign/conflicts.js";
import { historyPanel } from "../campaign/history.js";
import { LiveCampaign } from "../campaign/live_campaign.js";
import { managementView } from "../campaign/management.js";
import { progressPanel } from "../campaign/progress.js";
import { questionCard, savingStatus } from "../campaign/question_card.js";
import { ClusterMap } from "../results/map.js";
import { ResultsView } from "../results/results_view.js";
import { tabs } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notify } from "../ui/notices.js";

/** @param {LiveCampaign} live */
function answeringView(live) {
  const map = new ClusterMap(live.store, live.signal);
  live.on("clustering", () => live.clustering && map.show(live.clustering));
  live.followClustering();
  const question = questionCard(live, (shown) => map.mark(shown ? [shown.left.index, shown.right.index] : []));
  const pages = [{ label: ["Progress"], panel: progressPanel(live) }, historyPanel(live), conflictsPanel(live)];
  return h("div", { class: "answering" }, question, map.element, h("section", { class: "card panels" }, tabs(pages)));
}

/** @param {LiveCampaign} live */
function clustersView(live) {
  const { campaign, store, user, signal } = live;
  /** @type {(cluster: Cluster, displayName: string) => Promise<void>} */
  const rename = async (cluster, displayName) =>
    live.setClustering(await post(`${campaign.name}/clusters/${cluster.id}:name`, { displayName }));
  const view = new ResultsView({
    title: campaign.displayName,
    store,
    visit: { user, signal },
    latest: () => live.readClustering(),
    judge: (rows, verdict) => {
      live.volunteer(rows, verdict);
      notify("Noted. The clusters follow in a moment.");
    },
    rename: user.manages ? rename : undefined,
  });
  live.on("clustering", () => live.clustering && view.show(live.clustering));
  live.followClustering();
  return h("div", { class: "with-status" }, savingStatus(live), view.element);
}

/**
 * @param {string} name
 * @param {string} part What follows the name in the address.
 * @param {import("../main.js").Visit} visit
 * @returns {Promise<import("../main.js").View>}
 */
export async function campaignView(name, part, visit) {
  const live = await LiveCampaign.open(name, visit);
  const parts = [
    { path: "", label: "Answer", make: answeringView },
    { path: "/results", label: "Results", make: clustersView },
    ...(visit.user.manages ? [{ path: "/manage", label: "Manage", make: managementView }] : []),
  ];
  const current = parts.find(({ path }) => path === part) ?? parts[0];
  const links = parts.map((one) =>
    h("a", { href: `#/${name}${one.path}`, "aria-current": one === current && "page" }, one.label),
  );
  return { title: live.campaign.displayName, links, content: current.make(live) };
}
