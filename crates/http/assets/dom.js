// Finding elements, and telling the reader something.

const TOAST_MILLISECONDS = 7000;
let toastTimer = 0;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
export function element(selector, kind) {
  const found = document.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`This page has no ${selector}.`);
}

/**
 * Makes the nodes for an error's text, in which the words between two backticks on one line are shown as code.
 * @param {string} text
 * @returns {(string | HTMLElement)[]}
 */
export function withCode(text) {
  const parts = text.split(/`([^`\n]+)`/);
  return parts.map((part, at) => (at % 2 === 0 ? part : Object.assign(document.createElement("code"), { textContent: part })));
}

/**
 * Makes a paragraph that tells of a failure.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function faultParagraph(text) {
  const paragraph = Object.assign(document.createElement("p"), { className: "fault" });
  paragraph.append(...withCode(text));
  return paragraph;
}

/**
 * @param {string} text
 * @param {"news" | "failure"} kind
 */
export function toast(text, kind) {
  const box = element("#toast", HTMLElement);
  if (kind === "failure") box.replaceChildren(...withCode(text));
  else box.textContent = text;
  box.className = kind;
  clearTimeout(toastTimer);
  // A long answer, such as /help's, stays until it is clicked away or Escape is pressed.
  box.onclick = () => box.replaceChildren();
  document.onkeydown = ({ key }) => void (key === "Escape" && box.replaceChildren());
  if (!text.includes("\n")) toastTimer = setTimeout(() => box.replaceChildren(), TOAST_MILLISECONDS);
}

/** Takes away a failure's toast, because what had failed has now succeeded. */
export function clearFailure() {
  document.querySelector("#toast.failure")?.replaceChildren();
}

export function scrollToEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/**
 * Makes a change, and keeps a reader who was at the end of a conversation there.
 * @param {() => void} change
 */
export function followingTheEnd(change) {
  const page = document.documentElement;
  const wasAtEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 80;
  const isReading = page.scrollTop > 0 || document.querySelector(".conversation");
  change();
  if (wasAtEnd && isReading && document.querySelector("#composer")) scrollToEnd();
}
