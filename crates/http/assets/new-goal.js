// The form for a new goal.

import { once } from "./actions.js";
import { Refusal, explain, newKey, write } from "./api.js";
import { element, withCode } from "./dom.js";

/** @typedef {{ ownChat: string, key: string, request: string, wasTaken: boolean }} Attempt */

/** @param {HTMLFormElement} form */
export function offerNewGoal(form) {
  const [chat, fault] = [element("[name=chat]", HTMLSelectElement), element("#fault", HTMLElement)];
  const showChoice = () => {
    element("#submit button", HTMLElement).textContent = chat.value ? "Put it in line" : "Start working";
    element("[name=folder]", HTMLInputElement).placeholder = chat.value ? "Where that chat works" : "The whole workspace";
  };
  showChoice();
  chat.oninput = showChoice;
  form.oninput = ({ target }) => {
    if (target instanceof Element && target.hasAttribute("aria-invalid")) clearFault(form, fault);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    once(form, async () => {
      clearFault(form, fault);
      await submit(form, chat.value).catch((error) => showFault(form, fault, error));
    });
  };
}

/**
 * Sends the goal. The last attempt is kept with the tab's history, so that the same goal is taken only once,
 * even after a lost answer, a reload or the back button.
 * @param {HTMLFormElement} form
 * @param {string} chosenChat
 */
async function submit(form, chosenChat) {
  const body = JSON.stringify(brief(new FormData(form)));
  const request = chosenChat + body;
  /** @type {Attempt | null} */
  const last = history.state;
  const ownChat = last && !last.wasTaken ? last.ownChat : `api:form-${newKey()}`;
  const attempt = last?.request === request ? last : { ownChat, key: newKey(), request, wasTaken: false };
  history.replaceState(attempt, "");
  const path = `/api/chats/${encodeURIComponent(chosenChat || attempt.ownChat)}/goals`;
  const { session } = await write("POST", path, { body, key: attempt.key });
  history.replaceState({ ...attempt, wasTaken: true }, "");
  const hasStarted = session?.goal && session.line.waiting.length === 0;
  location.assign(hasStarted ? `/goals/${session.goal?.id}` : `/#line-${encodeURIComponent(session?.chat ?? "")}`);
}

/**
 * @param {FormData} fields
 * @returns {Record<string, string | string[] | null>}
 */
function brief(fields) {
  /** @param {string} name */
  const typed = (name) => String(fields.get(name)).trim();
  /** @param {string} name */
  const lines = (name) => typed(name).split("\n").map((line) => line.trim()).filter((line) => !/^(```\w*)?$/.test(line));
  const optional = ["folder", "max_turns", "max_tokens", "max_cost", "max_time"].map((name) => [name, typed(name) || null]);
  return { text: typed("text"), checks: lines("checks"), protect: lines("protect"), ...Object.fromEntries(optional) };
}

/**
 * Shows a refusal under the field that is wrong, and any other failure above the buttons.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} fault
 * @param {unknown} error
 */
function showFault(form, fault, error) {
  fault.replaceChildren(...withCode(explain(error)));
  if (!(error instanceof Refusal && error.field)) return;
  // If the field that is named is empty, its value came from a label in the text.
  const field = element(`[name=${new FormData(form).get(error.field) ? error.field : "text"}]`, HTMLElement);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", fault.id);
  field.closest(".pair > *, .fields > *")?.after(fault);
  field.focus();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} fault
 */
function clearFault(form, fault) {
  fault.replaceChildren();
  element("#submit", HTMLElement).before(fault);
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}
