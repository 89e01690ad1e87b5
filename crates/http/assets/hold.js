// Keeps cards and rows where they are while the pointer is on their list. They are still brought up
// to date, each in its place, and the page is rearranged once the pointer has left.

import { morph } from "./morph.js";

const LISTS = ".cards, .rows";
const ITEMS = ":is(.heading, .card, .platforms > article, .rows > li)[id]";
/** The hold lasts this much longer, to cover a move between two lists, or the time between two taps. */
const LINGER_MILLISECONDS = 1500;

/** The list that is pointed at, and the pointer's height in the window. @type {{ list: HTMLElement, y: number } | undefined} */
let hold;
/** @type {number | undefined} */
let releaseTimer;

/** @param {() => void} onRelease It must bring the page up to date. */
export function watchPointer(onRelease) {
  const release = () => {
    if (!hold) return;
    hold = undefined;
    onRelease();
  };
  const releaseSoon = () => (releaseTimer ??= setTimeout(release, LINGER_MILLISECONDS));
  /** @param {PointerEvent} event */
  const track = ({ target, clientY }) => {
    const list = target instanceof Element && target.closest(LISTS);
    if (!(list instanceof HTMLElement)) return void releaseSoon();
    clearTimeout(releaseTimer);
    releaseTimer = undefined;
    hold = { list, y: clientY };
  };
  addEventListener("pointerover", track);
  addEventListener("pointermove", track);
  // This also comes when a finger is lifted.
  document.documentElement.addEventListener("pointerleave", releaseSoon);
  document.addEventListener("visibilitychange", release);
  addEventListener("resize", release);
}

/**
 * Brings the page up to date without moving the list that is pointed at, if there is one.
 * @param {HTMLElement} live
 * @param {Element} fresh It is taken apart.
 * @returns {boolean} Whether the page now differs from the fresh one, because something was held back.
 */
export function updateAroundPointer(live, fresh) {
  if (!hold?.list.isConnected) {
    morph(live, fresh);
    return false;
  }
  const { list, y } = hold;
  const freshWords = wordsOf(fresh);
  const successors = new Map(itemsOf(fresh).map((item) => [item.id, item]));
  const measured = itemsOf(live).map((item) => ({ item, box: item.getBoundingClientRect() }));
  list.style.gridTemplateColumns = getComputedStyle(list).gridTemplateColumns;
  for (const { item, box } of measured) {
    const successor = successors.get(item.id);
    successors.delete(item.id);
    if (successor) morph(item, successor);
    else item.inert = true;
    // Nothing may shrink, and nothing above the pointer may grow.
    item.style.minHeight = `${box.height}px`;
    if (box.bottom <= y) Object.assign(item.style, { height: `${box.height}px`, overflowY: "auto" });
  }
  // A new card may need the reader, so it is shown at once, where it moves nothing under the pointer.
  if (list.matches(".cards")) list.append(...[...successors.values()].filter((item) => item.matches(".card")));
  return wordsOf(live) !== freshWords;
}

/**
 * @param {Element} page
 * @returns {HTMLElement[]}
 */
function itemsOf(page) {
  return [...page.querySelectorAll(ITEMS)].filter((item) => item instanceof HTMLElement);
}

/**
 * @param {Element} page
 * @returns {string}
 */
function wordsOf(page) {
  return (page.textContent ?? "").replaceAll(/\s/g, "");
}
