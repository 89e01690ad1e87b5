// Fetches a page or a fragment, with its times in the reader's zone.

import { request } from "./api.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en");
const exact = new Intl.DateTimeFormat(undefined, { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const withYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
/** A request that hangs must not keep the next one from being made for ever. */
const PATIENCE_MILLISECONDS = 60_000;

/**
 * If this browser is not signed in, it gets the sign-in page.
 * @param {string} address
 * @returns {Promise<{ status: number, page: Document }>}
 */
export async function fetchHtml(address) {
  const response = await request(address, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const time of page.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const isThisYear = date.getFullYear() === new Date().getFullYear();
    time.textContent = time.matches(".exact") ? (isThisYear ? exact : withYear).format(date) : fromNow(date);
    time.title = withYear.format(date);
  }
  return { status: response.status, page };
}

/**
 * @param {Date} date
 * @returns {string}
 */
function fromNow(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? relative.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now";
}
