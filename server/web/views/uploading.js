import { upload } from "../api/client.js";
import { button, field, form, input, select } from "../ui/controls.js";
import { h, hint, redraw } from "../ui/dom.js";
import { messageOf, percent } from "../ui/format.js";
import { isAbort } from "../ui/notices.js";

/** @typedef {{name: string, type?: string, role?: string, shown?: boolean}} ColumnChoice */
/** @typedef {{file: File, options: Record<string, string>, columns: ColumnChoice[]}} Source */

/** @type {Map<string, Source>} What each dataset was made of, while the page is open, to read it again otherwise. */
export const sources = new Map();

/**
 * Uploads a file, with a progress bar and a way to cancel in `status`.
 * @param {Source} source
 * @param {HTMLElement} status
 * @param {AbortSignal} signal
 */
export async function uploadSource(source, status, signal) {
  const cancel = new AbortController();
  signal.addEventListener("abort", () => cancel.abort());
  const bar = h("progress", { "aria-label": "Upload" });
  const stage = h("span", {}, `Uploading ${source.file.name}`);
  redraw(
    status,
    h(
      "div",
      { class: "working" },
      stage,
      bar,
      button("Cancel", () => cancel.abort()),
    ),
  );
  /** @param {number} fraction */
  const onProgress = (fraction) => {
    redraw(stage, fraction < 1 ? `Uploading ${source.file.name}: ${percent(fraction)}` : "Reading the rows");
    if (fraction < 1) bar.value = fraction;
    else bar.removeAttribute("value");
  };
  try {
    const query = { ...source.options, columns: source.columns.map((choice) => JSON.stringify(choice)) };
    const dataset = await upload(source.file, query, onProgress, cancel.signal);
    sources.set(dataset.name, source);
    return dataset;
  } finally {
    redraw(status);
  }
}

/** @type {(label: string, name: string, prefix: string, words: string[]) => HTMLElement} */
function choiceField(label, name, prefix, words) {
  /** @type {[string, string][]} */
  const choices = words.map((word) => (prefix ? [prefix + word.toUpperCase(), word] : [String(word === "yes"), word]));
  return field(label, select({ name }, [["", "as found"], ...choices]));
}

/** They go by the command line's flags, which the server's messages name. */
function optionFields() {
  return h(
    "div",
    { class: "fields" },
    choiceField("--format", "options.format", "FILE_FORMAT_", ["csv", "jsonl", "npy", "svmlight", "glove"]),
    field("--delimiter", input("options.delimiter", { placeholder: "; or tab" })),
    choiceField("--decimal", "options.decimalMark", "DECIMAL_MARK_", ["point", "comma"]),
    choiceField("--header", "options.header", "", ["yes", "no"]),
    choiceField("--date-order", "options.dateOrder", "DATE_ORDER_", ["dmy", "mdy", "ymd"]),
    field("--encoding", input("options.encoding", { placeholder: "windows-1252" })),
    field("--skip-lines", input("options.skipLines", { type: "number", min: 0 })),
    field("--missing", input("options.missingValues", { placeholder: "n.a." })),
    field("--ignore", input("ignore", { placeholder: "column, column" })),
    field("--type", input("types", { placeholder: "column=category, …" })),
  );
}

/**
 * @param {string} ignore Such as "price, notes".
 * @param {string} types Such as "zip=category, photo=image-link".
 * @returns {ColumnChoice[]}
 */
function columnChoices(ignore, types) {
  /** @param {string} text */
  const items = (text) => text.split(/\s*,\s*/).filter(Boolean);
  const typed = items(types).map((item) => {
    const [name, type = ""] = item.split(/\s*=\s*(?=[^=]*$)/);
    return { name, type: `COLUMN_TYPE_${type.toUpperCase().replace("-", "_")}` };
  });
  return [...items(ignore).map((name) => ({ name, role: "COLUMN_ROLE_IGNORED" })), ...typed];
}

/**
 * Takes a file that is dropped anywhere on the page, or chosen, and goes to its dataset.
 * @param {AbortSignal} signal
 */
export function dropZone(signal) {
  const status = h("div");
  /** @param {Source} source */
  const store = async (source) => {
    location.hash = `#/${(await uploadSource(source, status, signal)).name}`;
  };
  const remedies = h("div");
  /** @param {File | undefined} file */
  const take = async (file) => {
    if (!file || status.hasChildNodes()) return;
    redraw(remedies);
    chooser.value = "";
    try {
      await store({ file, options: {}, columns: [] });
    } catch (error) {
      if (isAbort(error)) return;
      /** @param {Record<string, string>} values */
      const retry = ({ ignore, types, ...options }) => store({ file, options, columns: columnChoices(ignore, types) });
      const again = form("Read it again", retry, h("h2", {}, `How should ${file.name} be read?`), optionFields());
      again.querySelector(".error")?.append(messageOf(error));
      redraw(remedies, h("section", { class: "card" }, again));
    }
  };
  /** @type {HTMLInputElement} */
  const chooser = h("input", { type: "file", class: "unseen", onchange: () => take(chooser.files?.[0]) });
  const zone = h(
    "label",
    { class: "drop" },
    chooser,
    h("strong", {}, "Drop a file here, or choose one"),
    hint("CSV, JSON Lines, NumPy, svmlight or GloVe, also gzipped"),
  );
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    /** @param {DragEvent} event */
    const onDrag = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer?.files[0]);
    };
    addEventListener(type, onDrag, { signal });
  }
  return h("div", { class: "stack" }, zone, status, remedies);
}
