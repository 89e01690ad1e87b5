// Puts the reader back where they were on a page. A browser does that itself only for content that
// is there when the page has loaded, and the dashboard's content comes a moment later.

import { readSecret } from "./secret.js";

/** @typedef {{ top: number, typed: string[] }} Place */

/**
 * Restores the scroll position and the typed text after a reload or the back button, and otherwise
 * goes to the address's fragment. From then on, it saves the place whenever the page is left.
 */
export function restorePlace() {
  const key = location.pathname + location.search;
  const [arrival] = performance.getEntriesByType("navigation");
  const isReturn = arrival instanceof PerformanceNavigationTiming && arrival.type !== "navigate";
  /** @type {Place | null} */
  const saved = isReturn ? JSON.parse(sessionStorage.getItem(key) ?? "null") : null;
  if (saved) {
    for (const [index, field] of fields().entries()) {
      field.value = saved.typed[index] ?? "";
      field.dispatchEvent(new Event("input"));
    }
    scrollTo(0, saved.top);
  } else {
    const target = document.getElementById(location.hash.slice(1));
    target?.scrollIntoView();
    target?.focus({ preventScroll: true });
  }
  addEventListener("pagehide", () => {
    if (readSecret() === null) return;
    sessionStorage.setItem(key, JSON.stringify({ top: scrollY, typed: fields().map((field) => field.value) }));
  });
}

/** @returns {(HTMLInputElement | HTMLTextAreaElement)[]} */
function fields() {
  return [...document.querySelectorAll("textarea"), ...document.querySelectorAll("input")].filter((it) => !it.hidden);
}
