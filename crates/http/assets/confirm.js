// Asks before something that can't be undone. The browser's own `confirm()` would take a second
// press of Enter as a yes, whereas this dialog's buttons are guarded like all others.

import { element } from "./dom.js";

/**
 * Shows a question, and resolves to whether the reader agreed.
 * @param {string} question
 * @param {string} label The words on the button that agrees.
 * @returns {Promise<boolean>}
 */
export function confirmed(question, label) {
  const dialog = element("#confirm", HTMLDialogElement);
  element("#question", HTMLElement).textContent = question;
  element("#agree", HTMLElement).textContent = label;
  element("#agree", HTMLElement).onclick = () => dialog.close("yes");
  element("#cancel", HTMLElement).onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
