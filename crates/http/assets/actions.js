// Buttons, which name their requests in attributes.

import { Refusal, download, explain, write } from "./api.js";
import { confirmed } from "./confirm.js";
import { clearFailure, toast } from "./dom.js";
import { giveBack } from "./drafts.js";
import { meaningOf } from "./guard.js";
import { refresh } from "./live.js";
import { forgetSecret } from "./secret.js";

/** @type {WeakSet<Element>} */
const busy = new WeakSet();

/**
 * Ignores a second press while the first is under way. To disable the button would take its focus.
 * @param {Element} control
 * @param {() => Promise<void>} action
 */
export async function once(control, action) {
  if (busy.has(control)) return;
  busy.add(control);
  await action().finally(() => busy.delete(control));
}

/**
 * Carries out what a button's attributes say: the request in `data-post`, `data-put`, `data-delete` or
 * `data-download`, after the question in `data-confirm`. `data-agree` has the word for yes, if the button has none.
 * @param {MouseEvent} event
 */
export function press({ target }) {
  const button = target instanceof Element && target.closest("[data-post], [data-put], [data-delete], [data-download]");
  if (!(button instanceof HTMLElement)) return;
  once(button, async () => {
    try {
      if (await mayProceed(button)) await act(button);
    } catch (error) {
      toast(explain(error), "failure");
    }
    await refresh();
  });
}

/**
 * Asks the button's question, if it has one. It throws if the button changes while the reader decides.
 * @param {HTMLElement} button
 * @returns {Promise<boolean>}
 */
async function mayProceed(button) {
  const { confirm: question, agree = button.innerText } = button.dataset;
  if (!question) return true;
  const meaning = meaningOf(button);
  if (!(await confirmed(question, agree))) return false;
  if (button.isConnected && meaningOf(button) === meaning) return true;
  throw new Error("That changed while you were deciding, so nothing was done. Look at it again.");
}

/**
 * Sends a button's request, and says what was done: in the words of `data-done`, or else in Tenax's
 * own, after the name in `data-about`.
 * @param {HTMLElement} button
 */
async function act(button) {
  const { post, put, delete: removal = "", download: file, body, about, done } = button.dataset;
  if (file) return download(file, button.textContent ?? "").then(clearFailure);
  const [method, path] = put ? ["PUT", put] : [post ? "POST" : "DELETE", post ?? removal];
  const answer = await write(method, path, { body }).catch((error) => confirmMovedHead(error, path, body));
  if (post === "/sign-out") forgetSecret();
  else if (done) toast(done, "news");
  else report(answer, about);
}

/**
 * Asks again about a rollback that was refused because a HEAD has moved, and rethrows any other failure.
 * @param {unknown} error
 * @param {string} path
 * @param {string} [body]
 * @returns {Promise<import("./api.js").Answer>}
 */
async function confirmMovedHead(error, path, body = "{}") {
  if (!(error instanceof Refusal && error.field === "confirm")) throw error;
  const question = "The repository's HEAD has moved since then. A rollback puts back files, but no commit or branch. Go ahead?";
  if (!(await confirmed(question, "Roll back anyway"))) return { text: "Nothing was put back." };
  return write("POST", path, { body: JSON.stringify({ ...JSON.parse(body), confirm: true }) });
}

/**
 * Shows Tenax's answer, except in a chat, which shows it itself. Messages that a stop has cancelled go back to their box.
 * @param {import("./api.js").Answer} answer
 * @param {string} [about] The name of what it is about.
 */
export function report({ text, answers = text ? [text] : [], session, cancelled = [] }, about) {
  const lines = answers.map((answer) => (about && !answer.includes(about) ? `“${about}”: ${answer}` : answer));
  if (session && cancelled.length > 0) {
    giveBack(session.chat, cancelled);
    lines.push("What you had written is back in that chat's box.");
  }
  if (lines.length === 0 || document.querySelector(".conversation")) clearFailure();
  else toast(lines.join("\n"), "news");
}
