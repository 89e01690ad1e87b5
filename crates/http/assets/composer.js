// The box in which a message is written, with its menu of commands.

import { once, report } from "./actions.js";
import { explain, write } from "./api.js";
import { collectFiles } from "./attachments.js";
import { element, toast } from "./dom.js";
import { hasJustAppeared, noteChanges } from "./guard.js";
import { refresh } from "./live.js";

/** @param {HTMLFormElement} form */
export function compose(form) {
  const box = element("#text", HTMLTextAreaElement);
  const menu = element("#commands", HTMLElement);
  const commands = [...menu.querySelectorAll("li")];
  /** It changes with the text and the files, so that a message whose answer was lost can safely be sent again. */
  let key = "";
  /** @type {HTMLLIElement[]} */
  let offered = [];
  let chosen = 0;

  const showMenu = () => {
    menu.hidden = offered.length === 0;
    for (const command of commands) {
      command.hidden = !offered.includes(command);
      command.ariaSelected = String(command === offered[chosen]);
    }
    box.setAttribute("aria-activedescendant", offered[chosen]?.id ?? "");
    offered[chosen]?.scrollIntoView({ block: "nearest" });
  };

  const textChanged = () => {
    key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    offered = commands.filter(({ dataset }) => box.value && dataset.name?.startsWith(box.value.toLowerCase()));
    chosen = 0;
    showMenu();
  };

  /** @param {string} text */
  const fill = (text) => {
    box.value = text;
    box.focus();
    textChanged();
  };

  const attachments = collectFiles(form, () => fill(box.value));

  const send = async () => {
    const [text, keyOfText] = [box.value, key];
    if (!text.trim() && attachments.isEmpty()) return box.focus();
    const read = hasJustAppeared(openRequest()) ? undefined : openRequest()?.id;
    form.ariaBusy = "true";
    try {
      await attachments.sendWith(async (files) => {
        await refuseIfUnread(read);
        const body = JSON.stringify({ text, files });
        report((await write("POST", form.action, { body, key: keyOfText })).answers ?? []);
      });
      if (box.value.startsWith(text)) fill(box.value.slice(text.length));
      refresh().then(() => {
        scrollTo(0, document.documentElement.scrollHeight);
        noteChanges();
      });
    } catch (error) {
      toast(explain(error), "failure");
    }
    form.ariaBusy = "false";
  };

  box.oninput = textChanged;
  box.onkeydown = (event) => {
    if (event.isComposing || event.shiftKey) return;
    const name = offered[chosen]?.dataset.name;
    if (name && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      chosen = (chosen + offered.length + (event.key === "ArrowDown" ? 1 : -1)) % offered.length;
      showMenu();
    } else if (name && event.key === "Escape") {
      offered = [];
      showMenu();
    } else if (name && (event.key === "Tab" || (event.key === "Enter" && name !== box.value))) {
      fill(`${name} `);
    } else if (event.key === "Enter" && !matchMedia("(pointer: coarse)").matches) {
      // A phone has no Shift+Enter, so there Enter breaks the line.
      if (!event.repeat) form.requestSubmit();
    } else {
      return;
    }
    event.preventDefault();
  };
  for (const command of commands) command.onclick = () => fill(`${command.dataset.name} `);
  form.onsubmit = (event) => {
    event.preventDefault();
    once(form, send);
  };
}

/**
 * Finds the Approve button of the open request for approval. Its id is that request's alone.
 * @returns {Element | null}
 */
function openRequest() {
  return document.querySelector(".request button");
}

/**
 * Throws if a request is open that the reader had no time to read. A message would answer it: a yes
 * approves it, and any other text denies it.
 * @param {string | undefined} read The id of the request that was on the page when Send was pressed.
 */
async function refuseIfUnread(read) {
  await refresh();
  const open = openRequest();
  if (open && open.id !== read) throw new Error("A request for approval has just come, so nothing was sent. Read it, and send again.");
}
