// Follows a stream of server-sent events. `EventSource` can't send the secret, so this uses `fetch`.

import { request } from "./api.js";
import { noteConnection } from "./connection.js";

const RECONNECT_MILLISECONDS = 1000;
/** Tenax sends something every 15 seconds, so a stream that is silent for this long is dead. */
const SILENCE_MILLISECONDS = 35_000;

/** @typedef {{ onOpen: () => void, onEvent: (data: string) => void }} Reader */

/**
 * Keeps the page's stream open while the tab is visible. Events that pass between two connections are not
 * replayed, so `onOpen` must catch up.
 * @param {Reader} reader
 */
export function follow(reader) {
  let connection = new AbortController();
  const connect = async () => {
    connection.abort();
    const path = document.body.dataset.events;
    // A browser opens only six connections to a host, so a hidden tab gives up its own.
    if (document.hidden || !path) return;
    const { signal } = (connection = new AbortController());
    await read(path, signal, reader).catch((error) => signal.aborted || console.warn(error));
    if (signal.aborted) return;
    noteConnection({ stream: false });
    setTimeout(() => signal.aborted || connect(), RECONNECT_MILLISECONDS);
  };
  connect();
  document.addEventListener("visibilitychange", connect);
  new MutationObserver(connect).observe(document.body, { attributeFilter: ["data-events"] });
}

/**
 * Rejects if `promise` takes longer than a live connection is ever silent.
 * @template T
 * @param {Promise<T>} promise
 * @returns {Promise<T>}
 */
function inTime(promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("The stream is silent.")), SILENCE_MILLISECONDS);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Reads one connection to its end. Tenax writes each event's data on one line.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Reader} reader
 */
async function read(path, signal, { onOpen, onEvent }) {
  const response = await inTime(request(path, { signal, headers: { Accept: "text/event-stream" }, cache: "no-store" }));
  if (response.status === 401) return location.reload();
  if (!response.ok || !response.body) return;
  const chunks = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await inTime(chunks.read()); !chunk.done; chunk = await inTime(chunks.read())) {
    const events = (unfinished + chunk.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const lines of events.map((event) => event.split("\n"))) {
      const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
      if (lines.includes("event: ready")) {
        noteConnection({ stream: true });
        onOpen();
      } else if (data) {
        onEvent(data);
      }
    }
  }
}
