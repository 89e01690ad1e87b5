// Trades the code in the link's fragment for this browser's secret.

import { explain, request, write } from "./api.js";
import { element, withCode } from "./dom.js";
import { readSecret, saveSecret } from "./secret.js";

async function signIn() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  try {
    // Where the browser forbids storage this throws, and the link is not used up.
    const wasSignedIn = readSecret() !== null;
    if (code) {
      const { secret = "" } = await write("POST", "/sign-in", { body: JSON.stringify({ code }) });
      saveSecret(secret);
    } else if (!wasSignedIn || !(await request("/api/sign-ins")).ok) {
      return;
    }
    location.replace("/");
  } catch (error) {
    element("#fault", HTMLElement).replaceChildren(...withCode(explain(error)));
  }
}

addEventListener("hashchange", signIn);
signIn();
