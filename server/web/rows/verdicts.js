import { button, pressedLetter } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { h, hint } from "../ui/dom.js";
import { pairView } from "./pair.js";

/** @typedef {{label: string, key: string, kind: string, act: () => unknown}} Choice */

/** @type {Record<Verdict, {label: string, key: string, kind: string, sign: string}>} */
export const VERDICTS = {
  VERDICT_SAME: { label: "Same", key: "y", kind: "same", sign: "=" },
  VERDICT_DIFFERENT: { label: "Different", key: "n", kind: "different", sign: "≠" },
  VERDICT_SKIP: { label: "Skip", key: "s", kind: "minor", sign: "?" },
  VERDICT_RETRACTED: { label: "Take back", key: "t", kind: "minor", sign: "" },
};

/**
 * A row of buttons, and a handler of key presses that works them.
 * @param {Choice[]} choices
 */
export function choiceBar(choices) {
  const buttons = choices.map(({ label, key, kind, act }) =>
    button([label, h("kbd", { "aria-hidden": "true" }, key.toUpperCase())], act, {
      class: kind,
      "aria-keyshortcuts": key,
    }),
  );
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const pressed = buttons[choices.findIndex(({ key }) => key === pressedLetter(event))];
    if (!pressed) return;
    event.preventDefault();
    pressed.click();
    pressed.animate({ filter: ["brightness(1.35)", "none"] }, 200);
  };
  return { element: h("div", { class: "choices" }, buttons), buttons, onKey };
}

/**
 * Shows two rows in a dialog, and takes a verdict on them.
 * @param {object} question
 * @param {string} question.title
 * @param {string} [question.note]
 * @param {string[]} question.indexes
 * @param {import("./row_store.js").RowStore} question.store
 * @param {Partial<Record<Verdict, string>>} question.labels The verdicts to offer.
 * @param {(verdict: Verdict) => unknown} question.record
 */
export async function askAboutPair({ title, note, indexes, store, labels, record }) {
  const rows = await Promise.all(indexes.map((index) => store.get(index)));
  const choices = /** @type {[Verdict, string][]} */ (Object.entries(labels)).map(([verdict, label]) => {
    const act = () => {
      dialog.close();
      return record(verdict);
    };
    return { ...VERDICTS[verdict], label, act };
  });
  const bar = choiceBar(choices);
  const stage = h("div", { class: "stage", tabindex: 0, autofocus: true }, pairView(rows, store));
  const dialog = openDialog(title, note && hint(note), stage, bar.element);
  dialog.classList.add("wide");
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation(); // The question behind the dialog has the same keys.
    bar.onKey(event);
  });
  return dialog;
}
