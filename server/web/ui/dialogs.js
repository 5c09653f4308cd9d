import { call } from "../api/client.js";
import { button, field, form, input } from "./controls.js";
import { focusKey, h } from "./dom.js";

/**
 * Opens a modal dialog, which Escape closes.
 * @param {string} title
 * @param {...import("./dom.js").Child} content
 */
export function openDialog(title, ...content) {
  const opener = document.activeElement?.getAttribute("data-key");
  const close = button("✕", () => dialog.close(), { class: "quiet", "aria-label": "Close" });
  const onclose = () => {
    dialog.remove();
    if (opener) focusKey(opener); // It may have been redrawn meanwhile.
  };
  const dialog = h("dialog", { "aria-label": title, onclose }, h("header", {}, h("h2", {}, title), close), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} title
 * @param {string} name The present one.
 * @param {(name: string) => unknown} save
 */
export function askForName(title, name, save) {
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    await save(values.name);
    dialog.close();
  };
  const dialog = openDialog(
    title,
    form("Save", submit, field("Name", input("name", { value: name, autofocus: true }))),
  );
}

/**
 * A button that deletes a dataset, job or campaign once that is confirmed, and goes home.
 * @param {string} resource
 * @param {string} warning
 * @param {import("../api/client.js").Query} [query]
 */
export function deleteButton(resource, warning, query) {
  const remove = async () => {
    await call("DELETE", resource, undefined, { query });
    location.hash = "#/";
  };
  const confirm = () => openDialog(`Delete ${resource}?`, form("Delete for good", remove, h("p", {}, warning)));
  return button("Delete", confirm, { class: "quiet" });
}
