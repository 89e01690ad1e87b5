// Every request goes through here, and gets this browser's secret.

import { readSecret } from "./secret.js";

/** @typedef {{ answers?: string[], id?: number, path?: string, secret?: string }} Answer */

/**
 * Fetches from Tenax as the owner. It rejects, with a message for the reader, only if no answer comes.
 * @param {string} path
 * @param {RequestInit & { headers?: Record<string, string> }} [options]
 * @returns {Promise<Response>}
 */
export function request(path, options = {}) {
  const headers = { ...options.headers, "X-Tenax-Sign-In": readSecret() ?? "" };
  // The mode keeps the secret from following a redirect to another origin.
  return fetch(path, { ...options, headers, mode: "same-origin" }).catch(() => {
    throw new Error("Tenax does not answer. See that it is running, and try again.");
  });
}

/**
 * Changes something, and gives the answer. It rejects with a message for the reader.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: string | File, key?: string }} [options] A text is JSON, and the key is for idempotency.
 * @returns {Promise<Answer>}
 */
export async function write(method, path, { body, key = "" } = {}) {
  const mediaType = body instanceof File ? "application/octet-stream" : "application/json";
  const headers = { "Content-Type": mediaType, "Idempotency-Key": key };
  const response = await successful(await request(path, { method, headers, body }));
  return response.json().catch(() => ({}));
}

/**
 * Saves a file among the browser's downloads. A plain link could not carry the secret.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const response = await successful(await request(path));
  // A blob has this page's origin. It keeps the response's type, which no browser shows or runs.
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * Gives back a response that succeeded, and throws the message of any other.
 * @param {Response} response
 * @returns {Promise<Response>}
 */
async function successful(response) {
  if (response.ok) return response;
  if (response.status === 401) throw new Error("You are signed out. Run `tenax dashboard` for a new link.");
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error?.message ?? `The answer was ${response.status}. Try again.`);
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}
