// Ranked lists whose rows light up their pin or route.

import { highlight } from "../chart/chart.js";
import { FINEST_ZOOM, fit, pathOf } from "../chart/map.js";
import { el, linkTo } from "../dom.js";
import { icon } from "../icons.js";
import { UNNAMED, count, facts, kindOf, nameOf } from "../words.js";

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

export const visitorsOf = ({ properties }) =>
  properties.visitors ? count(properties.visitors, "visitor") : "too few visitors to rank";

export const summary = (place) => facts(kindOf(place), visitorsOf(place));

export const withReason = (place) => el("span", {}, `${kindOf(place)} · `, el("em", {}, place.properties.reason));

/** `describe` gives the line under a place's name. */
export function placeList(places, tone, describe = summary) {
  const row = (place, rank) =>
    el(
      "a.row",
      { href: linkTo("place", { id: place.id }), ...lighting(place.id) },
      el(`b.mark.${tone}`, {}, `${rank + 1}`),
      rowText(nameOf(place), describe(place)),
      icon("forward"),
    );
  return el("ol.rows", {}, places.map((place, rank) => el("li", {}, row(place, rank))));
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
