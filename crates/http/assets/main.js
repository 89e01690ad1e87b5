// Fills the empty shell with the page at this address, and gives each part of it its behaviour.

import { press } from "./actions.js";
import { explain } from "./api.js";
import { compose } from "./composer.js";
import { element, faultParagraph, scrollToEnd } from "./dom.js";
import { forgetDrafts } from "./drafts.js";
import { follow } from "./events.js";
import { loadFragments } from "./fragments.js";
import { guardControls } from "./guard.js";
import { watchPointer } from "./hold.js";
import { fetchPage, refresh, refreshRegularly } from "./live.js";
import { morph } from "./morph.js";
import { offerNewGoal } from "./new-goal.js";
import { restorePlace } from "./place.js";
import { watchSecret } from "./secret.js";

const RETRY_MILLISECONDS = 2000;

/** @type {WeakSet<HTMLFormElement>} */
const attached = new WeakSet();
/** What gives each form its behaviour, by its id. @type {Record<string, (form: HTMLFormElement) => void>} */
const FORMS = { composer: compose, "new-goal": offerNewGoal, search: offerSearch };

async function load() {
  const { status, page } = await fetchPage();
  document.title = page.title;
  morph(document.body, page.body);
  if (status === 401) {
    sessionStorage.clear();
    forgetDrafts();
    watchSecret(() => location.reload());
    return;
  }
  markCurrentLink();
  attachControls();
  followEvents();
  restorePlace();
  guardControls();
  watchPointer(refresh);
  watchSecret(refresh);
}

function markCurrentLink() {
  for (const link of element(".masthead nav", HTMLElement).querySelectorAll("a")) {
    const isHere = location.pathname === link.pathname || location.pathname.startsWith(`${link.dataset.covers ?? link.pathname}/`);
    if (isHere) link.ariaCurrent = "page";
  }
}

function attachControls() {
  document.addEventListener("click", press);
  document.addEventListener("toggle", loadFragments, true);
  // A session's page gains its box when the session is resumed.
  document.addEventListener("refreshed", attachForms);
  attachForms();
  if (!document.querySelector(".conversation")) return;
  element("#text", HTMLElement).focus();
  scrollToEnd();
}

function attachForms() {
  for (const form of document.forms) {
    if (!attached.has(form)) FORMS[form.id]?.(form);
    attached.add(form);
  }
}

/** @param {HTMLFormElement} form */
function offerSearch(form) {
  form.onsubmit = (event) => {
    event.preventDefault();
    const query = new URLSearchParams(location.search);
    query.set("q", String(new FormData(form).get("q")));
    query.delete("page");
    location.assign(`?${query}`);
  };
}

function followEvents() {
  const { events, session } = document.body.dataset;
  if (!events) return element("#connection", HTMLElement).replaceChildren();
  refreshRegularly();
  /** A chat's events have a type, and those of all sessions have a session's id. @param {string} data */
  const onEvent = (data) => {
    const { type, id } = JSON.parse(data);
    if (type || !session || String(id) === session) refresh();
  };
  follow({ onOpen: refresh, onEvent });
}

function start() {
  load().catch((error) => {
    element("main", HTMLElement).replaceChildren(faultParagraph(explain(error)));
    setTimeout(start, RETRY_MILLISECONDS);
  });
}

start();
