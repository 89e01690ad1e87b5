// Keeps the page as the server would render it now.

import { noteConnection } from "./connection.js";
import { element, followingTheEnd } from "./dom.js";
import { loadFragments } from "./fragments.js";
import { updateAroundPointer } from "./hold.js";
import { fetchHtml } from "./pages.js";

/** No event tells of a turn's phase, a platform's health or the passing of time. */
const HEARTBEAT_MILLISECONDS = 5000;
/** However many events come, the page is fetched at most this often. */
const REST_MILLISECONDS = 150;
/** A page that takes longer than this to come is not live. */
const LATE_MILLISECONDS = 5000;

/** @type {Promise<unknown>} */
let rested = Promise.resolve();
/** @type {Promise<void> | undefined} */
let due;

/**
 * Resolves once the page shows all that had happened by this call, or could not be fetched.
 * @returns {Promise<void>}
 */
export function refresh() {
  if (due) return due;
  const fetched = rested.then(() => {
    due = undefined;
    const timer = setTimeout(() => noteConnection({ pages: false }), LATE_MILLISECONDS);
    return update().catch(() => noteConnection({ pages: false })).finally(() => clearTimeout(timer));
  });
  rested = fetched.then(() => new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS)));
  return (due = fetched);
}

/**
 * Fetches the page at this address. If this browser is not signed in, that is the sign-in page.
 * @returns {Promise<{ status: number, page: Document }>}
 */
export async function fetchPage() {
  const { status, page } = await fetchHtml(location.href);
  if (!page.querySelector("main")) throw new Error(`Tenax can't show this page now: the answer was ${status}.`);
  return { status, page };
}

async function update() {
  const { status, page } = await fetchPage();
  if (status === 401) return location.reload();
  const content = page.querySelector("main");
  const isGone = status === 404;
  noteConnection({ pages: status === 200 || isGone, isGone });
  if (!content || (status !== 200 && !isGone)) return;
  document.title = page.title;
  const { events } = page.body.dataset;
  if (document.body.dataset.events !== events) document.body.dataset.events = events;

  const trail = focusTrail();
  followingTheEnd(() => {
    element("#held", HTMLElement).hidden = !updateAroundPointer(element("main", HTMLElement), content);
  });
  if (document.activeElement === document.body) {
    trail.map((id) => document.getElementById(id)).find((it) => it?.matches("button, [tabindex]"))?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
  loadFragments();
}

/**
 * The ids from the focused element outward. A card that changes its section is made anew, and may
 * have lost the button that was pressed.
 * @returns {string[]}
 */
function focusTrail() {
  const ids = [];
  for (let at = document.activeElement; at; at = at.parentElement) if (at.id) ids.push(at.id);
  return ids;
}

/** Refreshes a visible page every few seconds from now on. */
export function refreshRegularly() {
  setInterval(() => document.hidden || refresh(), HEARTBEAT_MILLISECONDS);
}
