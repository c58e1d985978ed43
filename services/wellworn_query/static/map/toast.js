// A passing message over the map.

import { byId, el, fill } from "./dom.js";

const SHOWN_MS = 7000;

export function toast(message) {
  const note = el("p.toast", {}, message);
  fill(byId("toast"), note);
  setTimeout(() => note.remove(), SHOWN_MS);
}
