// Puts the reader back where they were on a page. A browser does that itself only for content that
// is there when the page has loaded, and the dashboard's content comes a moment later.

import { loadFragments } from "./fragments.js";
import { readSecret } from "./secret.js";

/** @typedef {{ top: number, typed: string[] }} Place */

/**
 * Restores the scroll position and the typed text after a reload or the back button, and otherwise
 * goes to the address's fragment. From then on, it saves the place whenever the page is left.
 */
export async function restorePlace() {
  const key = () => location.pathname + location.search;
  const [arrival] = performance.getEntriesByType("navigation");
  const isReturn = arrival instanceof PerformanceNavigationTiming && arrival.type !== "navigate";
  /** @type {Place | null} */
  const saved = isReturn ? JSON.parse(sessionStorage.getItem(key()) ?? "null") : null;
  for (const [index, field] of saved ? fields().entries() : []) {
    field.value = saved?.typed[index] ?? "";
    field.dispatchEvent(new Event("input"));
  }
  addEventListener("pagehide", () => {
    if (readSecret() === null) return;
    sessionStorage.setItem(key(), JSON.stringify({ top: scrollY, typed: fields().map((field) => field.value) }));
  });
  await loadFragments();
  if (saved) return scrollTo(0, saved.top);
  const target = document.getElementById(location.hash.slice(1));
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}

/** @returns {(HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement)[]} The fields of the form for a new goal. */
function fields() {
  const form = document.forms.namedItem("new-goal");
  return form ? [...form.querySelectorAll("textarea"), ...form.querySelectorAll("input"), ...form.querySelectorAll("select")] : [];
}
