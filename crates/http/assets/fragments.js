// Fills the parts of a page that are fetched on their own: each element with `data-fragment`, once it is
// unfolded, and again whenever that address or its `data-version` changes.

import { explain } from "./api.js";
import { faultParagraph, followingTheEnd } from "./dom.js";
import { morphChildren } from "./morph.js";
import { fetchHtml } from "./pages.js";

/** What each fragment shows. @type {WeakMap<Element, string>} */
const loaded = new WeakMap();
/** @type {WeakSet<Element>} */
const loading = new WeakSet();

/** Resolves once each fragment in view is up to date, unless it was being fetched already. */
export async function loadFragments() {
  const inView = [...document.querySelectorAll("[data-fragment]")].filter((it) => !it.closest("details:not([open])"));
  await Promise.all(inView.filter((it) => !loading.has(it) && loaded.get(it) !== versionOf(it)).map(load));
}

/** @param {Element} fragment */
async function load(fragment) {
  const version = versionOf(fragment);
  loading.add(fragment);
  try {
    const { status, page } = await fetchHtml(fragment.getAttribute("data-fragment") ?? "");
    // What was refused would be refused again, but any other failure is tried again at the next refresh.
    if (status < 500) loaded.set(fragment, version);
    if (status !== 200) throw new Error(page.querySelector("#problem")?.textContent ?? `The answer was ${status}.`);
    followingTheEnd(() => morphChildren(fragment, page.body));
    fragment.setAttribute("data-loaded", "");
  } catch (error) {
    fragment.replaceChildren(faultParagraph(explain(error)));
    return;
  } finally {
    loading.delete(fragment);
  }
  // It may have changed meanwhile, and may hold fragments of its own.
  await loadFragments();
}

/**
 * @param {Element} fragment
 * @returns {string}
 */
function versionOf(fragment) {
  return `${fragment.getAttribute("data-fragment")} ${fragment.getAttribute("data-version")}`;
}
