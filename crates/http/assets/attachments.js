// The files that go with the next message: picked, dropped or pasted.

import { element, toast } from "./dom.js";

/** @typedef {{ name: string, file?: File, path?: string }} Attachment It has a path once it is uploaded. */
/** @typedef {{ all: () => Attachment[], add: (attachments: Attachment[]) => void, take: () => Attachment[] }} Tray */

/**
 * @param {string} path
 * @returns {Attachment}
 */
export function uploadedAt(path) {
  return { name: path.slice(path.lastIndexOf("/") + 1), path };
}

/**
 * @param {HTMLFormElement} form
 * @param {() => void} onChange
 * @returns {Tray}
 */
export function collectFiles(form, onChange) {
  const picker = element("#picker", HTMLInputElement);
  const [largest, most] = [Number(picker.dataset.largest), Number(picker.dataset.most)];
  const chips = element("#attached", HTMLElement);
  /** @type {Set<Attachment>} */
  const attached = new Set();

  /** @param {Attachment} attachment */
  const add = (attachment) => {
    const chip = document.createElement("button");
    Object.assign(chip, { type: "button", textContent: attachment.name, ariaLabel: `Remove ${attachment.name}` });
    chip.onclick = () => {
      attached.delete(attachment);
      chip.remove();
      onChange();
    };
    attached.add(attachment);
    chips.append(chip);
  };

  /** @param {File} file */
  const objection = ({ name, size }) => {
    if (size === 0) return `${name} is empty, or is a folder. Choose a file that has content.`;
    if (size > largest) return `${name} is over ${largest / 2 ** 20} MB. Compress or split it.`;
    return attached.size < most ? "" : `A message takes up to ${most} files. Send the rest with the next.`;
  };

  /** @param {File} file */
  const attach = (file) => {
    const refusal = objection(file);
    if (refusal) return toast(refusal, "failure");
    add({ name: file.name, file });
    onChange();
  };

  /**
   * @param {Event} event
   * @param {DataTransfer | null} transfer
   */
  const takeFrom = (event, transfer) => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    for (const file of transfer.files) attach(file);
  };

  element("#attach", HTMLElement).onclick = () => picker.click();
  picker.onchange = () => {
    for (const file of picker.files ?? []) attach(file);
    picker.value = "";
  };
  form.onpaste = (event) => {
    // A spreadsheet copies a picture of its cells along with their text.
    const types = event.clipboardData?.types ?? [];
    if (!(types.includes("text/plain") && types.includes("text/html"))) takeFrom(event, event.clipboardData);
  };
  // Anywhere on the page, since a near miss would have the browser leave it for the file.
  document.ondrop = (event) => takeFrom(event, event.dataTransfer);
  document.ondragover = (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  };

  return {
    all: () => [...attached],
    add: (attachments) => attachments.forEach(add),
    take() {
      const all = [...attached];
      attached.clear();
      chips.replaceChildren();
      return all;
    },
  };
}
