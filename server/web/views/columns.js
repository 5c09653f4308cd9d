import { call } from "../api/client.js";
import { button, select } from "../ui/controls.js";
import { card, h, hint, redraw, table } from "../ui/dom.js";
import { counted, enumWords, messageOf, whole } from "../ui/format.js";
import { isAbort } from "../ui/notices.js";
import { sources, uploadSource } from "./uploading.js";

/** @typedef {import("./uploading.js").ColumnChoice} ColumnChoice */

const TYPES = ["NUMBER", "CATEGORY", "TEXT", "DATE", "EMBEDDING", "IMAGE_LINK", "ID"].map(
  (type) => `COLUMN_TYPE_${type}`,
);
const ROLES = ["FEATURE", "ID", "LABEL", "WEIGHT", "IGNORED"].map((role) => `COLUMN_ROLE_${role}`);
const COLUMNS_AT_A_TIME = 50;
const MOST_EXAMPLE_CHARACTERS = 120;

/**
 * @param {Column} column
 * @param {Row[]} examples
 * @param {((change: Partial<ColumnChoice>) => void) | undefined} choose
 */
function columnLine(column, examples, choose) {
  /** @type {(key: "type" | "role", values: string[]) => HTMLElement} */
  const menu = (key, values) => {
    const onchange = () => choose?.({ [key]: control.value });
    const attributes = { "aria-label": `${key} of ${column.name}`, disabled: !choose, onchange };
    const control = select(
      attributes,
      values.map((value) => [value, enumWords(value)]),
      column[key],
    );
    return control;
  };
  /** @type {HTMLInputElement} */
  const shown = h("input", {
    type: "checkbox",
    "aria-label": `Show ${column.name} to annotators`,
    checked: column.shown,
    disabled: !choose,
    onchange: () => choose?.({ shown: shown.checked }),
  });
  const cells = examples.map((row) => row.cells.find((cell) => cell.column === column.name)?.text ?? "");
  const example = h("span", { class: "example" }, cells.join(" · ").slice(0, MOST_EXAMPLE_CHARACTERS));
  const name = h("b", {}, column.name, column.width > 1 && ` × ${whole(column.width)}`);
  return [name, menu("type", TYPES), menu("role", ROLES), shown, h("div", {}, example, h("small", {}, column.note))];
}

/**
 * How each column was read. A dataset never changes, so other choices make a new one of the same file.
 * @param {Dataset} dataset
 * @param {Row[]} examples
 * @param {AbortSignal} signal
 * @param {() => void} onEdit
 */
export function columnsCard(dataset, examples, signal, onEdit) {
  const source = sources.get(dataset.name);
  /** @type {Map<string, ColumnChoice>} */
  const choices = new Map();
  /** @param {ColumnChoice} choice */
  const merge = (choice) => choices.set(choice.name, { ...choices.get(choice.name), ...choice });
  source?.columns.forEach(merge);

  const status = h("div");
  const failure = h("p", { class: "error", role: "alert" });
  const apply = async () => {
    if (!source) return;
    redraw(failure);
    try {
      const replacement = await uploadSource({ ...source, columns: [...choices.values()] }, status, signal);
      // This is refused, rightly, if a job or a campaign uses the old one.
      await call("DELETE", dataset.name).catch(() => {});
      location.replace(`#/${replacement.name}`);
    } catch (error) {
      if (!isAbort(error)) redraw(failure, messageOf(error));
    }
  };
  const applyButton = button("Apply the changes", apply, { class: "primary", hidden: true });

  const lines = h("div", { class: "columns" });
  /** @param {number} count */
  const show = (count) => {
    const shown = dataset.columns.slice(0, count).map((column) => {
      /** @param {Partial<ColumnChoice>} change */
      const choose = (change) => {
        merge({ ...change, name: column.name });
        applyButton.hidden = false;
        onEdit();
      };
      return columnLine({ ...column, ...choices.get(column.name) }, examples, source && choose);
    });
    const rest = dataset.columns.length - count;
    const more = rest > 0 && button(`Show more (${whole(rest)} left)`, () => show(4 * count), { "data-key": "more" });
    redraw(lines, table(["Column", "Type", "Use", "Shown", "First rows"], shown), more);
  };
  show(COLUMNS_AT_A_TIME);

  return card(
    `${counted(dataset.rowCount, "row")}, ${counted(dataset.columns.length, "column")}`,
    hint(
      "Rows are clustered by their features. A label only scores the clusters. Annotators see the columns that are shown.",
      !source && " To change any of this, upload the file again.",
    ),
    dataset.notes.map((note) => hint(note)),
    lines,
    failure,
    status,
    applyButton,
  );
}
