// The messages that are on their way. They go one at a time, in order, and each shows how far it has got.

import { report } from "./actions.js";
import { upload, write } from "./api.js";
import { element, scrollToEnd } from "./dom.js";
import { hasJustAppeared, noteChanges } from "./guard.js";
import { refresh } from "./live.js";

/** @typedef {import("./attachments.js").Attachment} Attachment */
/** @typedef {{ text: string, attachments: Attachment[], key: string }} Message */

/**
 * @param {string} action The address to which messages are posted.
 * @param {(error: unknown, unsent: Message[]) => void} onFailure It gets the message that failed, and those behind it.
 * @returns {{ send: (message: Message) => void, unsent: () => Message[] }}
 */
export function openOutbox(action, onFailure) {
  const list = element("#outbox", HTMLElement);
  /** `read` is the id of the request for approval that its writer could have read. @type {{ message: Message, bubble: HTMLElement, read?: string }[]} */
  const queue = [];
  let isDraining = false;

  const drain = async () => {
    isDraining = true;
    try {
      for (let next = queue[0]; next; next = queue[0]) {
        const { message, bubble, read } = next;
        const files = await uploadAll(action, message.attachments, bubble);
        await refuseIfUnread(read);
        const body = JSON.stringify({ text: message.text, files });
        const answer = await write("POST", action, { body, key: message.key });
        queue.shift();
        report(answer);
        // The bubble stays until the timeline has the message.
        refresh().then(() => {
          bubble.remove();
          showEnd();
        });
      }
    } catch (error) {
      for (const { bubble } of queue) bubble.remove();
      onFailure(error, queue.splice(0).map(({ message }) => message));
    }
    isDraining = false;
  };

  return {
    unsent: () => queue.map(({ message }) => message),
    send(message) {
      const read = hasJustAppeared(openRequest()) ? undefined : openRequest()?.id;
      queue.push({ message, bubble: list.appendChild(bubbleOf(message)), read });
      leaveEarlierPage();
      showEnd();
      if (!isDraining) drain();
    },
  };
}

/**
 * Uploads the files that have no path yet, and gives the paths of all.
 * @param {string} action
 * @param {Attachment[]} attachments
 * @param {HTMLElement} bubble
 * @returns {Promise<string[]>}
 */
async function uploadAll(action, attachments, bubble) {
  const bars = bubble.querySelectorAll("progress");
  for (const [place, attachment] of attachments.entries()) {
    const { name, file, path } = attachment;
    if (path || !file) continue;
    const content = await file.arrayBuffer().catch(() => {
      throw new Error(`${name} can't be read: it is a folder, or has changed since it was attached. Remove it, and attach a file again.`);
    });
    const route = action.replace(/messages$/, `files?name=${encodeURIComponent(name)}`);
    attachment.path = (await upload(route, content, (share) => bars[place]?.setAttribute("value", String(share)))).path;
  }
  return attachments.flatMap(({ path }) => path ?? []);
}

/**
 * @param {Message} message
 * @returns {HTMLElement}
 */
function bubbleOf({ text, attachments }) {
  const bubble = Object.assign(document.createElement("li"), { className: "prompt pending active" });
  if (text) bubble.append(Object.assign(document.createElement("p"), { textContent: text }));
  for (const { name, path } of attachments) {
    bubble.append(Object.assign(document.createElement("p"), { className: "attachment", textContent: name }));
    bubble.append(Object.assign(document.createElement("progress"), { value: path ? 1 : 0, ariaLabel: `Upload of ${name}` }));
  }
  bubble.append(Object.assign(document.createElement("small"), { textContent: "Sending…" }));
  return bubble;
}

/** Turns a page of older entries into the newest one, without a load that would end an upload. */
function leaveEarlierPage() {
  const address = new URL(location.href);
  if (!address.searchParams.has("before")) return;
  address.searchParams.delete("before");
  history.replaceState(history.state, "", address);
}

function showEnd() {
  scrollToEnd();
  noteChanges();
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
