// Ranked lists whose rows light up their pin or route.

import { linkTo } from "../address.js";
import { highlight } from "../chart/chart.js";
import { FINEST_ZOOM, fit, pathOf } from "../chart/map.js";
import { el } from "../dom.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { UNNAMED, count, kindOf, nameOf } from "../words.js";
import { openNow } from "./hours.js";
import { opinionButtons } from "./opinions.js";
import { howFar } from "./way.js";

export const lighting = (key) => ({
  "data-key": key,
  onpointerenter: () => highlight(key),
  onfocusin: () => highlight(key),
  onpointerleave: () => highlight(),
  onfocusout: () => highlight(),
});

export const rowText = (title, ...details) =>
  el("span.text", {}, el("strong", { dir: "auto" }, title), details.map((detail) => detail && el("small", {}, detail)));

export const section = (title, ...content) => el("section", { "aria-label": title }, el("h3", {}, title), content);

/** Texts and elements on one line. */
export function line(...parts) {
  const shown = parts.filter(Boolean);
  return shown.length > 0 && shown.flatMap((part, n) => [n > 0 && " · ", part]);
}

export const summary = (place) =>
  line(kindOf(place), place.properties.visitors && count(place.properties.visitors, "visitor"), openNow(place));

/** That a place is on the map would stand in row after row, so it is left to the place's own page. */
export const tellingReason = ({ properties: { reason } }) => reason && reason !== "Found on the map" && el("em", {}, reason);

export const withReason = (place) => [line(kindOf(place), howFar(place), openNow(place)), el("em", {}, place.properties.reason)];

/** `describe` gives the lines under a place's name, and `buttons` what stands beside it. */
export function placeList(places, tone, { describe = (place) => [summary(place)], mayDismiss = false, buttons } = {}) {
  buttons ??= (place) => session.isTraveller && place.properties.scale === "place" && opinionButtons(place, { mayDismiss });
  const row = (place, rank) =>
    el(
      "a.row",
      { href: linkTo("place", { id: place.id }), ...lighting(place.id) },
      el(`b.mark.${tone}`, {}, `${rank + 1}`),
      rowText(nameOf(place), ...describe(place)),
    );
  return el("ol.rows", {}, places.map((place, rank) => el("li.entry", {}, row(place, rank), buttons(place))));
}

/** Choosing a route brings it into view. */
export function sequenceList(sequences) {
  const row = (sequence) => {
    const { names, travellers } = sequence.properties;
    const stops = names.flatMap((name, n) => [n > 0 && el("span.then", {}, " → "), el("bdi", {}, name || UNNAMED)]);
    const onclick = () => fit(pathOf(sequence), { maxZoom: FINEST_ZOOM + 2 });
    return el(
      "button.row",
      { type: "button", onclick, ...lighting(sequence.id) },
      el("b.mark.way", {}, icon("route")),
      rowText(stops, `Taken by ${count(travellers, "traveller")}`),
    );
  };
  return el("ol.rows", {}, sequences.map((sequence) => el("li", {}, row(sequence))));
}
