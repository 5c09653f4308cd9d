import { h, redraw } from "./dom.js";
import { messageOf } from "./format.js";
import { isAbort } from "./notices.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./dom.js").Attributes} Attributes */

/**
 * Runs `work` unless the control is busy with it already. Disabling the control would take the focus from it.
 * @param {HTMLElement} control
 * @param {() => unknown} work
 */
async function whileBusy(control, work) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/**
 * @param {Child | Child[]} label
 * @param {() => unknown} act
 * @param {Attributes} attributes
 */
export function button(label, act, attributes = {}) {
  /** @type {HTMLButtonElement} */
  const control = h("button", { type: "button", onclick: () => whileBusy(control, act), ...attributes }, label);
  return control;
}

/** @type {(label: string, control: HTMLElement, help?: string) => HTMLElement} */
export const field = (label, control, help) =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

/** @type {(name: string, attributes?: Attributes) => HTMLInputElement} */
export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });

/**
 * @param {Attributes} attributes
 * @param {[string, string][]} choices Each value with its label.
 * @param {string} [chosen]
 */
export function select(attributes, choices, chosen) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, options);
}

/**
 * A form that shows beside its button why `submit` has failed.
 * @param {string} action The button's label.
 * @param {(values: Record<string, string>) => unknown} submit
 * @param {...(Child | Child[])} fields
 * @returns {HTMLFormElement}
 */
export function form(action, submit, ...fields) {
  const go = h("button", { class: "primary" }, action);
  const failure = h("p", { class: "error", role: "alert" });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()]));
    redraw(failure);
    whileBusy(go, () => submit(values)).catch((error) => isAbort(error) || redraw(failure, messageOf(error)));
  };
  const element = h("form", { onsubmit }, ...fields, failure, go);
  return element;
}

/**
 * Tabs, which the arrow keys move between.
 * @param {{label: Child[], panel: HTMLElement, onShow?: () => void}[]} pages
 */
export function tabs(pages) {
  /** @param {number} shown */
  const show = (shown) => {
    pages.forEach(({ panel }, index) => {
      panel.hidden = index !== shown;
      controls[index].ariaSelected = String(index === shown);
      controls[index].tabIndex = index === shown ? 0 : -1;
    });
    pages[shown].onShow?.();
  };
  const controls = pages.map(({ label, panel }, index) => {
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const step = { ArrowLeft: pages.length - 1, ArrowRight: 1 }[event.key];
      if (!step) return;
      controls[(index + step) % pages.length].focus();
      show((index + step) % pages.length);
    };
    panel.role = "tabpanel";
    panel.setAttribute("aria-labelledby", `tab-${index}`);
    return h("button", { id: `tab-${index}`, role: "tab", onclick: () => show(index), onkeydown }, label);
  });
  show(0);
  return [h("div", { role: "tablist" }, controls), ...pages.map(({ panel }) => panel)];
}

/**
 * The letter that a key press types, unless the press is held down, is a browser's shortcut or belongs to a field.
 * @param {KeyboardEvent} event
 */
export function pressedLetter(event) {
  const typing =
    event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return "";
  // On a keyboard without Latin letters, the key in that place counts.
  return (/^[a-z]$/i.test(event.key) ? event.key : (/^Key(.)$/.exec(event.code)?.[1] ?? "")).toLowerCase();
}
