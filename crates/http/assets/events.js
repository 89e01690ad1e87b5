// Follows a stream of server-sent events. `EventSource` can't send the secret, so this uses `fetch`.

import { request } from "./api.js";
import { element } from "./dom.js";

const RECONNECT_MILLISECONDS = 1000;

/** @typedef {{ onOpen: () => void, onEvent: (data: string) => void }} Reader */

/**
 * Keeps a stream open while the tab is visible. Events that pass between two connections are not
 * replayed, so `onOpen` must catch up.
 * @param {string} path
 * @param {Reader} reader
 */
export function follow(path, reader) {
  let connection = new AbortController();
  const connect = async () => {
    connection.abort();
    // A browser opens only six connections to a host, so a hidden tab gives up its own.
    if (document.hidden) return;
    const { signal } = (connection = new AbortController());
    await read(path, signal, reader).catch((error) => signal.aborted || console.warn(error));
    if (signal.aborted) return;
    showConnection("approval", "Reconnecting");
    setTimeout(() => signal.aborted || connect(), RECONNECT_MILLISECONDS);
  };
  connect();
  document.addEventListener("visibilitychange", connect);
}

/**
 * Reads one connection to its end. Tenax writes each event's data on one line.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Reader} reader
 */
async function read(path, signal, { onOpen, onEvent }) {
  const response = await request(path, { signal, headers: { Accept: "text/event-stream" }, cache: "no-store" });
  if (response.status === 401) return location.reload();
  if (!response.ok || !response.body) return;
  const chunks = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await chunks.read(); !chunk.done; chunk = await chunks.read()) {
    const events = (unfinished + chunk.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const lines of events.map((event) => event.split("\n"))) {
      const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
      if (lines.includes("event: ready")) {
        showConnection("achieved", "Live");
        onOpen();
      } else if (data) {
        onEvent(data);
      }
    }
  }
}

/**
 * @param {string} tone
 * @param {string} label
 */
function showConnection(tone, label) {
  Object.assign(element("#connection", HTMLElement), { className: `badge ${tone}`, textContent: label });
}
