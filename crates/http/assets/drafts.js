// Shows a reply while it is being written, until the page has it as Markdown.

import { followingTheEnd } from "./dom.js";
import { follow } from "./events.js";
import { refresh } from "./live.js";

/**
 * @param {string} path Of a chat's stream of events.
 * @param {HTMLElement} drafts
 */
export function followChat(path, drafts) {
  /** @type {HTMLElement | undefined} */
  let draft;

  const settle = async () => {
    const written = draft;
    draft = undefined;
    await refresh();
    written?.remove();
  };

  /** @param {string} data */
  const onEvent = (data) => {
    /** @type {{ type: string, text?: string }} */
    const { type, text = "" } = JSON.parse(data);
    if (type === "delta") {
      followingTheEnd(() => (draft ??= drafts.appendChild(document.createElement("p"))).append(text));
    } else if (type === "notice" || type === "queued") {
      // These can come in the middle of a reply.
      refresh();
    } else {
      settle();
    }
  };

  follow(path, { onOpen: settle, onEvent });
}
