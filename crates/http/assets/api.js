// Every request goes through here, and gets this browser's secret.

import { readSecret } from "./secret.js";

/** @typedef {{ text: string, files: string[] }} Cancelled */
/** @typedef {{ chat: string, goal: { id: number } | null, line: { waiting: unknown[] } }} Session */
/** @typedef {{ answers?: string[], text?: string, path?: string, secret?: string, session?: Session, cancelled?: Cancelled[] }} Answer */

const NO_ANSWER = "Tenax does not answer. See that it is running, and try again.";

/** Tenax has answered, and has done nothing. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {string} [field] The field of the request that is at fault.
   */
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

/** @returns {Record<string, string>} */
function ownHeaders() {
  return { "X-Tenax-Sign-In": readSecret() ?? "", "X-Tenax-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone };
}

/**
 * Fetches from Tenax as the owner. It rejects, with a message for the reader, only if no answer comes.
 * @param {string} path
 * @param {RequestInit & { headers?: Record<string, string> }} [options]
 * @returns {Promise<Response>}
 */
export function request(path, options = {}) {
  // The mode keeps the secret from following a redirect to another origin.
  return fetch(path, { ...options, headers: { ...options.headers, ...ownHeaders() }, mode: "same-origin" }).catch(() => {
    throw new Error(NO_ANSWER);
  });
}

/**
 * Changes something, and gives the answer. It rejects with a message for the reader.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: string, key?: string }} [options] The body is JSON, and the key is for idempotency.
 * @returns {Promise<Answer>}
 */
export async function write(method, path, { body, key = "" } = {}) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
  const response = await request(path, { method, headers, body });
  const text = await response.text().catch(() => Promise.reject(new Error(NO_ANSWER)));
  return answerOf(response.status, text);
}

/**
 * Posts a file's bytes. `fetch` can't tell how far it has got.
 * @param {string} path
 * @param {ArrayBuffer} content
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Answer>}
 */
export async function upload(path, content, onProgress) {
  const post = new XMLHttpRequest();
  post.open("POST", path);
  for (const [name, value] of Object.entries(ownHeaders())) post.setRequestHeader(name, value);
  post.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  await new Promise((resolve) => {
    post.onloadend = resolve;
    post.send(content);
  });
  if (post.status === 0) throw new Error(NO_ANSWER);
  return answerOf(post.status, post.responseText);
}

/**
 * Saves a file among the browser's downloads. A plain link could not carry the secret.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const response = await request(path);
  if (!response.ok) throw failureOf(response.status, await response.text());
  // A blob has this page's origin. It keeps the response's type, which no browser shows or runs.
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {number} status
 * @param {string} body
 * @returns {Answer}
 */
function answerOf(status, body) {
  if (status >= 300) throw failureOf(status, body);
  return JSON.parse(body || "{}");
}

/**
 * @param {number} status
 * @param {string} body
 * @returns {Error}
 */
function failureOf(status, body) {
  if (status === 401) return new Refusal("You are signed out. Run `tenax dashboard` for a new link.");
  try {
    const { message, param } = JSON.parse(body).error;
    return status < 500 ? new Refusal(message, param ?? undefined) : new Error(message);
  } catch {
    return new Error(`The answer was ${status}. Try again.`);
  }
}

/** @returns {string} A key for idempotency. `crypto.randomUUID` is missing on a page that came by plain HTTP. */
export function newKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}
