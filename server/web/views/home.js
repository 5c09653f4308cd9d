import { get, list } from "../api/client.js";
import { card, h, hint } from "../ui/dom.js";
import { counted, enumWords } from "../ui/format.js";
import { dropZone } from "./uploading.js";

const MOST_LISTED = 200;

/**
 * Links to resources, newest first.
 * @param {string} title
 * @param {[name: string, label: string, detail: string][]} items
 */
function listing(title, items) {
  const links = items
    .slice(-MOST_LISTED)
    .reverse()
    .map(([name, label, detail]) =>
      h("li", {}, h("a", { href: `#/${name}` }, h("b", {}, label), h("small", {}, detail))),
    );
  const older = items.length - links.length;
  return card(
    title,
    links.length > 0 ? h("ul", { class: "listing" }, links) : hint("None yet."),
    older > 0 && hint(`And ${counted(older, "older one")}.`),
  );
}

/** @param {Campaign[]} campaigns */
const campaignListing = (campaigns) =>
  listing(
    "Campaigns",
    campaigns.map(({ name, displayName, progress, state }) => [
      name,
      displayName,
      `${counted(progress.answerCount, "answer")} · ${enumWords(state)}`,
    ]),
  );

/**
 * @param {import("../main.js").Visit} visit
 * @returns {Promise<import("../main.js").View>}
 */
export async function homeView({ user, signal }) {
  if (!user.manages) {
    const reads = await Promise.allSettled(user.campaigns.map((name) => get(name, { signal })));
    const campaigns = reads.flatMap((read) => (read.status === "fulfilled" ? [read.value] : []));
    return { title: "", content: h("div", { class: "narrow" }, campaignListing(campaigns)) };
  }
  /** @type {[Campaign[], Job[], Dataset[]]} */
  const [campaigns, jobs, datasets] = await Promise.all([
    list("campaigns", { signal }),
    list("jobs", { signal }),
    list("datasets", { signal }),
  ]);
  const titles = new Map(datasets.map(({ name, displayName }) => [name, displayName]));
  const listings = [
    campaignListing(campaigns),
    listing(
      "Jobs",
      jobs.map(({ name, dataset, method, state }) => [
        name,
        titles.get(dataset) || name,
        `${method} · ${enumWords(state)}`,
      ]),
    ),
    listing(
      "Datasets",
      datasets.map(({ name, displayName, rowCount }) => [name, displayName || name, counted(rowCount, "row")]),
    ),
  ];
  return { title: "", content: h("div", { class: "stack" }, dropZone(signal), h("div", { class: "cards" }, listings)) };
}
