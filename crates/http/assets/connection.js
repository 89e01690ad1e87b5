// The badge that says whether the page is up to date. It is live only while events come and pages can be fetched.

import { element } from "./dom.js";

/** @type {{ stream?: boolean, pages: boolean, isGone: boolean }} */
const state = { pages: true, isGone: false };

/** @param {Partial<typeof state>} news */
export function noteConnection(news) {
  const { stream, pages, isGone } = Object.assign(state, news);
  if (isGone) show("paused", "Gone");
  else if (stream === false || !pages) show("approval", "Reconnecting");
  else if (stream) show("achieved", "Live");
}

/**
 * @param {string} tone
 * @param {string} label
 */
function show(tone, label) {
  const badge = element("#connection", HTMLElement);
  if (badge.textContent !== label) Object.assign(badge, { className: `badge ${tone}`, textContent: label });
}
