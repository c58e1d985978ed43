// News of the traveller's own stays, and the card that appears when one begins.

import { linkTo, viewName } from "../address.js";
import { iconAction } from "../controls.js";
import { byId, el, fill } from "../dom.js";
import { session } from "../session.js";
import { clock, isJustNow, nameOf } from "../words.js";
import { listen } from "./events.js";

/** `latest` is the data of the last `stay` or `moved` event. Fires "change" for each new one, and "stays" when any stay changes. */
export const arrivals = Object.assign(new EventTarget(), { latest: null });

/** A title and a time. A phone that has fallen silent may have gone anywhere since. */
export function headline({ stay, last_seen }) {
  if (!stay) return [isJustNow(last_seen) ? "On your way" : "Your last position", `At ${clock(last_seen)}`];
  const { name, arrived } = stay.properties;
  if (isJustNow(last_seen)) return [name ? `Arrived at ${name}` : "You made a stop", `At ${clock(arrived)}`];
  return [name ? `Last seen at ${name}` : "Your last stop", `At ${clock(last_seen)}`];
}

let listening;
let revision;

export function followArrivals() {
  session.addEventListener("change", () => {
    arrivals.latest = revision = null;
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
  if (session.isTraveller && !document.hidden) listen("/v1/me/updates", { changes: true }, listening.signal, receive);
}

const dismiss = () => fill(byId("arrival"));

/** No event tells that the stay in progress has been deleted. */
export function forgetArrival() {
  dismiss();
  publish(null);
}

function receive({ event, data }) {
  if (event === "changed" && data.revision !== revision) {
    revision = data.revision;
    arrivals.dispatchEvent(new Event("stays"));
  } else if (event === "moved") {
    dismiss();
    publish({ ...data, last_seen: data.position.properties.time });
  } else if (event === "stay") {
    const isNews = data.stay.id !== arrivals.latest?.stay?.id; // each connection repeats the present stay
    publish(data);
    if (isNews) showCard(data);
  }
}

function publish(latest) {
  arrivals.latest = latest;
  arrivals.dispatchEvent(new Event("change"));
}

function showCard(data) {
  const chips = data.next.features.map((place) => el("a.chip", { href: linkTo("place", { id: place.id }) }, nameOf(place)));
  if (!chips.length && !data.sequences.features.length) return;
  if (viewName() === "here") return;
  const [title, time] = headline(data);
  fill(
    byId("arrival"),
    el(
      "div.card",
      {},
      iconAction("close", "Dismiss", dismiss),
      el("h2", {}, title),
      el("p", {}, `${time}. `, el("a", { href: linkTo("here") }, "Where next?")),
      el("div.chips", {}, chips),
    ),
  );
}
