// Keeps the page as the server would render it now.

import { request } from "./api.js";
import { element, followingTheEnd } from "./dom.js";
import { updateAroundPointer } from "./hold.js";

/** No event tells of a turn's phase, a platform's health or the passing of time. */
const HEARTBEAT_MILLISECONDS = 5000;
/** However many events come, the page is fetched at most this often. */
const REST_MILLISECONDS = 150;

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en");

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
    // The stream reports a lost connection, and refreshes when it is back.
    return update().catch(console.warn);
  });
  rested = fetched.then(() => new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS)));
  return (due = fetched);
}

/**
 * Fetches the page at this address. If this browser is not signed in, that is the sign-in page.
 * @returns {Promise<{ status: number, page: Document }>}
 */
export async function fetchPage() {
  const response = await request(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("main")) throw new Error(`Tenax can't show this page now: the answer was ${response.status}.`);
  localiseTimes(page.body);
  return { status: response.status, page };
}

async function update() {
  const { status, page } = await fetchPage();
  if (status === 401) return location.reload();
  const content = page.querySelector("main");
  if (status !== 200 || !content) return;
  document.title = page.title;

  const trail = focusTrail();
  followingTheEnd(() => {
    element("#held", HTMLElement).hidden = !updateAroundPointer(element("main", HTMLElement), content);
  });
  if (document.activeElement === document.body) {
    trail.map((id) => document.getElementById(id)).find((it) => it?.matches("button, [tabindex]"))?.focus({ preventScroll: true });
  }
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

/** @param {Element} within */
function localiseTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const seconds = (date.getTime() - Date.now()) / 1000;
    const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
    time.textContent = unit ? relative.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now";
    time.title = date.toLocaleString();
  }
}

/** Refreshes a visible page every few seconds from now on. */
export function refreshRegularly() {
  setInterval(() => document.hidden || refresh(), HEARTBEAT_MILLISECONDS);
}
