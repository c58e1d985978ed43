// The card that appears when a stay begins.

import { iconAction } from "../controls.js";
import { byId, el, fill, linkTo } from "../dom.js";
import { session } from "../session.js";
import { clock, nameOf } from "../words.js";
import { listen } from "./events.js";

/** `latest` is the last `stay` event's data. Fires "change" for each new one. */
export const arrivals = Object.assign(new EventTarget(), { latest: null });

export const headline = ({ properties }) => (properties.name ? `Arrived at ${properties.name}` : "You made a stop");

let listening;

export function followArrivals() {
  session.addEventListener("change", () => {
    arrivals.latest = null;
    dismiss();
    reconnect();
  });
  // Browsers allow few connections to one host, so a hidden tab gives up its own.
  document.addEventListener("visibilitychange", reconnect);
  addEventListener("hashchange", dismiss);
  reconnect();
}

function reconnect() {
  listening?.abort();
  listening = new AbortController();
  if (session.isTraveller && !document.hidden) listen("/v1/me/updates", listening.signal, receive);
}

const dismiss = () => fill(byId("arrival"));

function receive({ event, data }) {
  if (event !== "stay" || data.stay.id === arrivals.latest?.stay.id) return; // each connection repeats the present stay
  arrivals.latest = data;
  arrivals.dispatchEvent(new Event("change"));
  const chips = data.next.features.map((place) => el("a.chip", { href: linkTo("place", { id: place.id }) }, nameOf(place)));
  if (!chips.length && !data.sequences.features.length) return;
  if (location.hash === linkTo("here")) return;
  fill(
    byId("arrival"),
    el(
      "aside.card",
      {},
      iconAction("close", "Dismiss", dismiss),
      el("h2", {}, headline(data.stay)),
      el("p", {}, `At ${clock(data.stay.properties.arrived)}. `, el("a", { href: linkTo("here") }, "Where next?")),
      el("div.chips", {}, chips),
    ),
  );
}
