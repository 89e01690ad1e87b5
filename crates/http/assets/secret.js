// The secret with which this browser is signed in. It is kept in `localStorage`, which only pages of
// this very port can read. A cookie would be sent to every other port of the host too.

const KEY = "tenax-sign-in";

/** @returns {string | null} */
export function readSecret() {
  return localStorage.getItem(KEY);
}

/** @param {string} secret */
export function saveSecret(secret) {
  localStorage.setItem(KEY, secret);
}

export function forgetSecret() {
  localStorage.removeItem(KEY);
}

/**
 * Calls back when this browser may have signed in or out: in another tab, or while the page was
 * kept for the back button.
 * @param {() => void} onChange
 */
export function watchSecret(onChange) {
  addEventListener("storage", ({ key }) => {
    if (key === KEY || key === null) onChange();
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) onChange();
  });
}
