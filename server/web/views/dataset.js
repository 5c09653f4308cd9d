import { get, newRequestId, post } from "../api/client.js";
import { settingFields } from "../campaign/management.js";
import { field, form, input, select } from "../ui/controls.js";
import { deleteButton } from "../ui/dialogs.js";
import { card, h, hint, redraw } from "../ui/dom.js";
import { columnsCard } from "./columns.js";

/** @typedef {(collection: string, resource: object) => Promise<void>} Start */

const clustersField = () =>
  field("Number of clusters", input("clusters", { type: "number", min: 1, placeholder: "Let Akin find it" }));

function scaleField() {
  const choices = /** @type {[string, string][]} */ ([
    ["SCALE_UNSPECIFIED", "As suits each column"],
    ["SCALE_NONE", "Not at all"],
    ["SCALE_STANDARD", "To a variance of 1"],
    ["SCALE_MINMAX", "To a range of 1"],
  ]);
  return field("Scale numbers", select({ name: "scale" }, choices));
}

/** @param {Start} start */
function campaignCard(start) {
  /** @param {Record<string, string>} values */
  const submit = ({ clusters, instructions, budget, scale }) =>
    start("campaigns", { clusters: Number(clusters), instructions, budget: budget || "0", features: { scale } });
  return card(
    "Ask people",
    hint("A few answers to “do these two belong together?” make the clusters the ones that you mean."),
    form("Start a campaign", submit, clustersField(), settingFields({}), scaleField()),
  );
}

/**
 * @param {Method[]} methods
 * @param {Start} start
 */
function jobCard(methods, start) {
  const details = h("div", { class: "stack" });
  const describe = () => {
    const { summary, options } = methods[menu.selectedIndex];
    const fields = options.map(({ name, type, description }) =>
      field(name.replaceAll("_", " "), input(`option ${name}`, { placeholder: type }), description),
    );
    const folded = h("details", {}, h("summary", {}, "Options"), h("div", { class: "stack" }, fields));
    redraw(details, hint(summary), fields.length > 0 && folded);
  };
  const menu = select(
    { name: "method", onchange: describe },
    methods.map(({ name }) => [name, name]),
  );
  describe();
  /** @param {Record<string, string>} values */
  const submit = ({ clusters, method, scale, ...given }) => {
    const options = Object.entries(given).flatMap(([name, value]) =>
      value ? [[name.slice("option ".length), value]] : [],
    );
    return start("jobs", {
      clusters: Number(clusters),
      method,
      options: Object.fromEntries(options),
      features: { scale },
    });
  };
  return card(
    "Cluster it now",
    hint("A job clusters the rows by themselves, without questions."),
    form("Start a job", submit, clustersField(), field("Method", menu), details, scaleField()),
  );
}

/**
 * @param {string} name
 * @param {import("../main.js").Visit} visit
 * @returns {Promise<import("../main.js").View>}
 */
export async function datasetView(name, { signal }) {
  const [dataset, { rows }, { methods }] = await Promise.all([
    get(name, { signal }),
    get(`${name}/rows`, { query: { pageSize: 3 }, signal }),
    get("methods", { signal }),
  ]);
  let edited = false;
  /** @type {Start} */
  const start = async (collection, resource) => {
    if (edited) throw new Error("Apply your changes to the columns first.");
    const made = await post(
      collection,
      { ...resource, dataset: name },
      { query: { requestId: newRequestId() }, signal },
    );
    location.hash = `#/${made.name}`;
  };
  const content = h(
    "div",
    { class: "stack" },
    columnsCard(dataset, rows, signal, () => (edited = true)),
    h("div", { class: "cards" }, campaignCard(start), jobCard(methods, start)),
    h("footer", {}, deleteButton(name, "Its rows are removed from the server, unless a job or a campaign uses them.")),
  );
  return { title: dataset.displayName || name, content };
}
