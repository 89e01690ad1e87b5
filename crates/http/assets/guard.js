// Makes a press mean what was seen. A control takes no click, tap or key until it has stayed the same
// for a moment: in the same place, with the same meaning, and not just uncovered or pressed.

import { toast } from "./dom.js";

/** This is longer than a double click, and than a person needs to notice a change and hold back. */
const SETTLE_MILLISECONDS = 700;
/** Send and the paper clip are left out. They move as the reader types, and act only on what was typed. */
const CONTROLS = ":is(main, dialog) :is(a[href], summary, button):not(#composer > button), .masthead button";
const OVERLAYS = "#toast, #commands, dialog";
/** Rounding moves things by a pixel, which changes nothing under a pointer. */
const TOLERANCE_PIXELS = 2;

/** @typedef {{ x: number, y: number, meaning: string, isCovered: boolean }} Look */
/** @typedef {{ look: Look, appearedAt: number, changedAt: number, timer?: number }} State */

/** @type {WeakMap<Element, State>} */
const states = new WeakMap();
/** The press that will lead to the next click. @type {{ at: number, isRepeat: boolean } | undefined} */
let press;
/** The time of the last press that a control took. */
let lastAcceptedAt = -Infinity;
/** The time since which the pointer has been in this window. @type {number | undefined} */
let pointerEnteredAt;

/** Guards the controls that the page has, and all that it gets later. */
export function guardControls() {
  // Following a link does no harm, so those that a page opens with work at once.
  for (const link of document.querySelectorAll("main :is(a[href], summary)")) {
    states.set(link, { look: lookOf(link, []), appearedAt: -Infinity, changedAt: -Infinity });
  }
  noteChanges();
  new MutationObserver(noteChanges).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  new ResizeObserver(noteChanges).observe(document.body);
  addEventListener("resize", noteChanges);
  addEventListener("input", noteChanges);
  addEventListener("scroll", acceptPlaces, { capture: true, passive: true });
  watchWindow();
  watchPresses();
}

/** Holds back each control that has appeared, moved or changed. Call it after scrolling from a script. */
export function noteChanges() {
  const now = performance.now();
  for (const [control, look] of currentLooks()) {
    const state = states.get(control);
    states.set(control, { appearedAt: now, changedAt: now, ...state, look });
    if (!state || hasChanged(state.look, look)) holdBack(control, now);
  }
}

/**
 * Returns whether a control came on the page too recently to have been read.
 * @param {Element | null} control
 * @returns {boolean}
 */
export function hasJustAppeared(control) {
  const state = control ? states.get(control) : undefined;
  return state !== undefined && performance.now() - state.appearedAt < SETTLE_MILLISECONDS;
}

/**
 * Gives a text that changes whenever pressing the control would do something else.
 * @param {Element} control
 * @returns {string}
 */
export function meaningOf(control) {
  if (control instanceof HTMLButtonElement) return JSON.stringify([control.dataset, control.textContent]);
  return control.getAttribute("href") ?? "";
}

/** Takes the controls' places as they are now. What the reader scrolls is no surprise to them. */
function acceptPlaces() {
  for (const [control, look] of currentLooks()) {
    const state = states.get(control);
    if (state) state.look = look;
  }
}

/** A window that comes to the front shows all its controls anew, and another page can arrange that. */
function watchWindow() {
  const page = document.documentElement;
  page.addEventListener("pointerenter", ({ timeStamp }) => (pointerEnteredAt = timeStamp));
  page.addEventListener("pointerleave", () => (pointerEnteredAt = undefined));
  document.addEventListener("visibilitychange", () => holdBackButtons(performance.now()));
  // A pointer that was already here shows that the window was in view before it got the focus.
  addEventListener("focus", () => holdBackButtons(pointerEnteredAt ?? performance.now()));
}

/** A press counts from when it began, so a control that changes under a finger or a key takes none. */
function watchPresses() {
  addEventListener("pointerdown", ({ timeStamp }) => (press = { at: timeStamp, isRepeat: false }), true);
  addEventListener("pointercancel", () => (press = undefined), true);
  /** @param {KeyboardEvent} event */
  const onKey = ({ key, repeat, target, timeStamp }) => {
    if (target instanceof HTMLTextAreaElement) return;
    // Enter clicks each time that it repeats, and Space only when it is let go.
    if (key === "Enter" || (key === " " && !repeat)) press = { at: timeStamp, isRepeat: repeat };
  };
  addEventListener("keydown", onKey, true);
  addEventListener("click", filterClick, true);
}

/** @param {MouseEvent} event */
function filterClick(event) {
  const { at, isRepeat } = press ?? { at: event.timeStamp, isRepeat: false };
  press = undefined;
  const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
  if (!control) return;
  const isSecond = isRepeat || event.detail > 1;
  if (isSecond || at - (states.get(control)?.changedAt ?? at) < SETTLE_MILLISECONDS) {
    event.preventDefault();
    event.stopImmediatePropagation();
    // The second half of a double press is expected, and must not hide the answer to the first.
    if (!isSecond && at - lastAcceptedAt >= SETTLE_MILLISECONDS) {
      toast("That had only just appeared or moved, so nothing was done. Check it, and press again.", "news");
    }
    return;
  }
  lastAcceptedAt = at;
  if (control instanceof HTMLButtonElement) holdBack(control, performance.now());
  else if (control.matches("[href^='#']")) holdBackButtons(performance.now());
}

/** @param {number} since */
function holdBackButtons(since) {
  for (const control of document.querySelectorAll(CONTROLS)) if (control.matches("button")) holdBack(control, since);
}

/**
 * Notes that a control has changed, and shows it as disabled until it has settled.
 * @param {Element} control
 * @param {number} since
 */
function holdBack(control, since) {
  const state = states.get(control);
  if (!state) return;
  state.changedAt = Math.max(state.changedAt, since);
  const wait = Math.ceil(state.changedAt + SETTLE_MILLISECONDS - performance.now());
  if (wait <= 0) return;
  control.setAttribute("aria-disabled", "true");
  clearTimeout(state.timer);
  state.timer = setTimeout(() => control.removeAttribute("aria-disabled"), wait);
}

/** @returns {[Element, Look][]} */
function currentLooks() {
  const overlays = Array.from(document.querySelectorAll(OVERLAYS), (overlay) => overlay.getBoundingClientRect());
  return Array.from(document.querySelectorAll(CONTROLS), (control) => [control, lookOf(control, overlays)]);
}

/**
 * @param {Element} control
 * @param {DOMRect[]} overlays
 * @returns {Look}
 */
function lookOf(control, overlays) {
  const { left, right, top, bottom } = control.getBoundingClientRect();
  const isCovered = overlays.some((it) => it.left < right && left < it.right && it.top < bottom && top < it.bottom);
  return { x: left, y: top, meaning: meaningOf(control), isCovered };
}

/**
 * @param {Look} before
 * @param {Look} now
 * @returns {boolean}
 */
function hasChanged(before, now) {
  const hasMoved = Math.hypot(now.x - before.x, now.y - before.y) > TOLERANCE_PIXELS;
  return hasMoved || now.meaning !== before.meaning || (before.isCovered && !now.isCovered);
}
