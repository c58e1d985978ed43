// Passing messages.

import { byId, el, fill } from "./dom.js";

const SHOWN_MS = 8000;

/** `offer` is `{ label, act }`, such as Undo. The message stays for as long as it is pointed at or in focus. */
export function toast(message, offer) {
  async function onclick() {
    note.remove();
    await Promise.resolve(offer.act()).catch(toastFailure);
  }
  const note = el("p.toast", {}, el("span", {}, message), offer && el("button", { type: "button", onclick }, offer.label));
  const expire = () => setTimeout(() => (note.matches(":focus-within, :has(button:hover)") ? expire() : note.remove()), SHOWN_MS);
  fill(byId("toast"), note);
  expire();
}

/** Work that ended because its view was left has not failed. */
export const toastFailure = (error) => error.name === "AbortError" || toast(error.message);

/** For screen readers alone, of a change that others can see. */
export const announce = (message) => fill(byId("announcement"), message);
