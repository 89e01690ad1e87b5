// What has been written to each chat and not sent. It is kept in `localStorage` until the browser is signed out.

const PREFIX = "tenax-draft ";
/** Messages that come back to the box together are parted by this. */
export const GAP = "\n\n";

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {string[]} paths Those of its files that are uploaded already.
 * @property {{ text: string, key: string }} [lost] A message that got no answer, and so may have been taken.
 */

/**
 * @param {string} chat
 * @returns {Draft}
 */
export function loadDraft(chat) {
  return JSON.parse(localStorage.getItem(PREFIX + chat) ?? "null") ?? { text: "", paths: [] };
}

/**
 * @param {string} chat
 * @param {Draft} draft
 * @returns {boolean} Whether it is kept. The storage may be full.
 */
export function saveDraft(chat, draft) {
  localStorage.removeItem(PREFIX + chat);
  try {
    if (draft.text || draft.paths.length > 0) localStorage.setItem(PREFIX + chat, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

export function forgetDrafts() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}

/**
 * Puts cancelled messages before the chat's draft. A box that is open on the page takes them itself.
 * @param {string} chat
 * @param {import("./api.js").Cancelled[]} messages
 */
export function giveBack(chat, messages) {
  const [text, paths] = [joined(messages.map((it) => it.text)), messages.flatMap((it) => it.files)];
  const form = document.forms.namedItem("composer");
  if (form?.dataset.chat === chat) return void form.dispatchEvent(new CustomEvent("giveback", { detail: { text, paths } }));
  const draft = loadDraft(chat);
  saveDraft(chat, { ...draft, text: joined([text, draft.text]), paths: [...paths, ...draft.paths] });
}

/**
 * @param {string[]} texts
 * @returns {string}
 */
export function joined(texts) {
  return texts.filter((text) => text.trim()).join(GAP);
}
