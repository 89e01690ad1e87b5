// The box in which a message is written. What could not be sent comes back to it, and outlasts the page.

import { explain, newKey } from "./api.js";
import { collectFiles, uploadedAt } from "./attachments.js";
import { offerCommands } from "./commands.js";
import { element, toast } from "./dom.js";
import { GAP, joined, loadDraft, saveDraft } from "./drafts.js";
import { openOutbox } from "./outbox.js";
import { readSecret } from "./secret.js";

/** @typedef {import("./outbox.js").Message} Message */

/** @param {HTMLFormElement} form */
export function compose(form) {
  const [box, chat] = [element("#text", HTMLTextAreaElement), form.dataset.chat ?? ""];
  const draft = loadDraft(chat);
  /** The message that got no answer, and so may have been taken. @type {Message | undefined} */
  let lost = draft.lost && { ...draft.lost, attachments: [] };
  let isSaved = true;

  /** @param {string} text */
  const fill = (text) => {
    box.value = text;
    box.focus();
    changed();
  };
  const changed = () => {
    menu.update();
    save();
  };
  const save = () => {
    const paths = tray.all().flatMap(({ path }) => path ?? []);
    const unanswered = lost?.attachments.length === 0 ? { text: lost.text, key: lost.key } : undefined;
    isSaved = readSecret() === null || saveDraft(chat, { text: box.value, paths, lost: unanswered });
  };
  /** @param {Omit<Message, "key">[]} unsent */
  const takeBack = (unsent) => {
    tray.add(unsent.flatMap(({ attachments }) => attachments));
    fill(joined([...unsent.map(({ text }) => text), box.value]));
  };

  const menu = offerCommands(box, fill);
  const tray = collectFiles(form, () => fill(box.value));
  const outbox = openOutbox(form.action, (error, unsent) => {
    // A key that was never used does no harm, so a refused message keeps its own too.
    lost = unsent[0];
    takeBack(unsent);
    toast(explain(error), "failure");
  });

  box.value = draft.text;
  tray.add(draft.paths.map(uploadedAt));
  box.oninput = changed;
  box.onkeydown = (event) => {
    if (event.isComposing || event.shiftKey) return;
    if (menu.takes(event.key)) return event.preventDefault();
    // A phone has no Shift+Enter, so there Enter breaks the line.
    if (event.key !== "Enter" || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const messages = messagesOf(box.value.trim(), tray.take(), lost);
    lost = undefined;
    messages.forEach(outbox.send);
    fill("");
  };
  form.addEventListener("giveback", (event) => {
    if (event instanceof CustomEvent) takeBack([{ text: event.detail.text, attachments: event.detail.paths.map(uploadedAt) }]);
  });
  addEventListener("beforeunload", (event) => {
    if (!isSaved || outbox.unsent().length > 0 || tray.all().some(({ path }) => !path)) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    if (outbox.unsent().length === 0) return;
    lost = outbox.unsent()[0];
    takeBack(outbox.unsent());
  });
}

/**
 * Makes messages of what is in the box. If that still begins with the `lost` one, it goes apart and under
 * its old key, so that it is taken only once.
 * @param {string} text
 * @param {Message["attachments"]} attachments
 * @param {Message | undefined} lost
 * @returns {Message[]}
 */
function messagesOf(text, attachments, lost) {
  const hasText = lost && (!lost.text || text === lost.text || text.startsWith(lost.text + GAP));
  if (lost && hasText && lost.attachments.every((it) => attachments.includes(it))) {
    const others = attachments.filter((it) => !lost.attachments.includes(it));
    return [lost, ...messagesOf(text.slice(lost.text.length).trim(), others, undefined)];
  }
  return text || attachments.length > 0 ? [{ text, attachments, key: newKey() }] : [];
}
