// Fills the empty shell with the page at this address, and gives each part of it its behaviour.

import { offerNewGoal, press } from "./actions.js";
import { explain } from "./api.js";
import { compose } from "./composer.js";
import { element } from "./dom.js";
import { followChat } from "./drafts.js";
import { follow } from "./events.js";
import { guardControls } from "./guard.js";
import { watchPointer } from "./hold.js";
import { fetchPage, refresh, refreshRegularly } from "./live.js";
import { morph } from "./morph.js";
import { restorePlace } from "./place.js";
import { watchSecret } from "./secret.js";

const RETRY_MILLISECONDS = 2000;

async function load() {
  const { status, page } = await fetchPage();
  document.title = page.title;
  morph(document.body, page.body);
  if (status === 401) {
    sessionStorage.clear();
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
  const composer = document.forms.namedItem("composer");
  const newGoal = document.forms.namedItem("new-goal");
  document.addEventListener("click", press);
  if (composer) compose(composer);
  if (newGoal) offerNewGoal(newGoal);
}

function followEvents() {
  const { events, session } = document.body.dataset;
  const drafts = document.getElementById("drafts");
  if (!events) return element("#connection", HTMLElement).replaceChildren();
  refreshRegularly();
  if (drafts) {
    followChat(events, drafts);
    element("#text", HTMLElement).focus();
    scrollTo(0, document.documentElement.scrollHeight);
  } else {
    /** @param {string} data */
    const onEvent = (data) => {
      if (!session || String(JSON.parse(data).id) === session) refresh();
    };
    follow(events, { onOpen: refresh, onEvent });
  }
}

function start() {
  load().catch((error) => {
    const fault = Object.assign(document.createElement("p"), { className: "fault", textContent: explain(error) });
    element("main", HTMLElement).replaceChildren(fault);
    setTimeout(start, RETRY_MILLISECONDS);
  });
}

start();
