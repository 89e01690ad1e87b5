// Brings a page up to date in place, so that focus, selection, typed text and open <details> stay.

/** The attributes that are set in the browser, and that an update leaves as they are. */
const LOCAL_ATTRIBUTES = new Set(["open", "aria-disabled", "data-loaded"]);

/**
 * @param {Element} live
 * @param {Element} fresh It is taken apart.
 */
export function morph(live, fresh) {
  if (live.hasAttribute("data-keep")) return;
  // What a fragment holds was fetched for its address.
  if (live.getAttribute("data-fragment") !== fresh.getAttribute("data-fragment")) return live.replaceWith(fresh);
  copyAttributes(live, fresh);
  if (!live.hasAttribute("data-fragment")) morphChildren(live, fresh);
}

/**
 * @param {Element} live
 * @param {Element} fresh It is taken apart.
 */
export function morphChildren(live, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of Array.from(live.children)) if (child.id && !wanted.has(child.id)) child.remove();

  let next = live.firstChild;
  for (const node of Array.from(fresh.childNodes)) {
    const match = counterpart(node, next);
    if (!match) {
      live.insertBefore(node, next);
      continue;
    }
    // To move an element would take its focus, so what lies before it goes instead.
    removeRange(next, match);
    next = match.nextSibling;
    if (match instanceof Element && node instanceof Element) morph(match, node);
    else if (match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
  }
  removeRange(next, null);
}

/**
 * An element with an id is looked for ahead. Any other node matches only the one in its place.
 * @param {Node} node
 * @param {ChildNode | null} next
 * @returns {ChildNode | null}
 */
function counterpart(node, next) {
  const id = idOf(node);
  while (id && next && idOf(next) !== id) next = next.nextSibling;
  return next && idOf(next) === id && next.nodeName === node.nodeName ? next : null;
}

/**
 * @param {Node} node
 * @returns {string}
 */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/**
 * @param {ChildNode | null} first
 * @param {ChildNode | null} end It stays.
 */
function removeRange(first, end) {
  while (first && first !== end) {
    const gone = first;
    first = first.nextSibling;
    gone.remove();
  }
}

/**
 * @param {Element} live
 * @param {Element} fresh
 */
function copyAttributes(live, fresh) {
  for (const name of live.getAttributeNames()) {
    if (!LOCAL_ATTRIBUTES.has(name) && !fresh.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!LOCAL_ATTRIBUTES.has(name) && live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
}
