// Buttons, which name their requests in attributes, and the form for a new goal.

import { download, explain, write } from "./api.js";
import { confirmed } from "./confirm.js";
import { element, toast } from "./dom.js";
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
 * Carries out what a button's attributes say: the request in `data-post`, `data-delete` or
 * `data-download`, after the question in `data-confirm`.
 * @param {MouseEvent} event
 */
export function press({ target }) {
  const button = target instanceof Element && target.closest("[data-post], [data-delete], [data-download]");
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
  const { confirm: question } = button.dataset;
  if (!question) return true;
  const meaning = meaningOf(button);
  if (!(await confirmed(question, button.innerText))) return false;
  if (button.isConnected && meaningOf(button) === meaning) return true;
  throw new Error("That changed while you were deciding, so nothing was done. Look at it again.");
}

/**
 * Sends a button's request, and says what was done: in the words of `data-done`, or else in Tenax's
 * own, after the name in `data-about`.
 * @param {HTMLElement} button
 */
async function act(button) {
  const { post, delete: removal = "", download: file, body, about, done } = button.dataset;
  if (file) return download(file, button.textContent ?? "");
  const { answers = [] } = await write(post ? "POST" : "DELETE", post ?? removal, { body });
  if (post === "/sign-out") forgetSecret();
  else if (done) toast(done, "news");
  else report(answers.map((answer) => (about && !answer.includes(about) ? `“${about}”: ${answer}` : answer)));
}

/**
 * Shows Tenax's answers, except in a chat, which shows them itself.
 * @param {string[]} answers
 */
export function report(answers) {
  if (!document.querySelector("#drafts")) toast(answers.join("\n"), "news");
}

/** @param {HTMLFormElement} form */
export function offerNewGoal(form) {
  /** Kept for the next attempt, if the goal is refused. @type {number | undefined} */
  let session;
  form.onsubmit = (event) => {
    event.preventDefault();
    once(form, async () => {
      try {
        session ??= (await write("POST", "/api/sessions", { body: "{}" })).id;
        await write("PUT", `/api/sessions/${session}/goal`, { body: JSON.stringify(brief(new FormData(form))) });
        location.assign(`/sessions/${session}`);
      } catch (error) {
        element("#fault", HTMLElement).textContent = explain(error);
      }
    });
  };
}

/**
 * @param {FormData} fields
 * @returns {{ text: string, checks: string[], budget: string | null }}
 */
function brief(fields) {
  /** @param {string} name */
  const typed = (name) => String(fields.get(name)).trim();
  const budget = [
    typed("turns") && `${typed("turns")} turns`,
    typed("tokens") && `${typed("tokens").replace(/\s*tokens?$/i, "")} tokens`,
    typed("dollars") && `$${typed("dollars")}`,
    typed("time"),
  ];
  return {
    text: typed("text"),
    checks: typed("checks").split("\n").map((line) => line.trim()).filter((line) => !/^(```\w*)?$/.test(line)),
    budget: budget.filter(Boolean).join(", ") || null,
  };
}
