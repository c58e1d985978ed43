// One place: how long people stay, when it is busy and where they go next.

import { getPlace } from "../api.js";
import { show } from "../chart/chart.js";
import { FINEST_ZOOM, fit, map, positionOf } from "../chart/map.js";
import { extentOf, placePin, rankedPins } from "../chart/pins.js";
import { action, heading } from "../controls.js";
import { el, linkTo } from "../dom.js";
import { icon } from "../icons.js";
import { empty, loaded } from "../states.js";
import { duration, kindOf, nameOf } from "../words.js";
import { placeList, section } from "./lists.js";

export function place(lifetime, parameters) {
  const [title] = heading("Place");
  const details = loaded(lifetime, async (signal) => {
    const found = await getPlace(parameters.get("id"), signal).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (!found) return empty("compass", "This place is no longer on the map");
    title.textContent = nameOf(found);
    draw(found);
    return describe(found);
  });
  return [el("a.back", { href: linkTo("explore") }, icon("back"), "Top places"), title, details];
}

function draw(found) {
  const { next, scale } = found.properties;
  const position = positionOf(found);
  const isTooFar = scale === "place" && map.getZoom() < FINEST_ZOOM;
  // The map moves only if it must, so that going back finds the same list.
  if (isTooFar || !map.getBounds().contains(position)) {
    fit([position, ...next.map(positionOf)], scale === "place" ? { minZoom: FINEST_ZOOM } : { maxZoom: map.getZoom() });
  }
  show({
    pins: [placePin(found, { mark: "★", tone: "top" }), ...rankedPins(next, "onward")],
    routes: next.map((each) => ({ key: each.id, path: [position, positionOf(each)], tone: "classic" })),
    circles: [extentOf(found)],
  });
}

function describe(found) {
  const { visitors, typical_visit_s, busy_hours, next, scale } = found.properties;
  const figure = (label, value) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
  return [
    el("p.note", {}, kindOf(found)),
    el(
      "dl.figures",
      {},
      figure("Visitors", visitors ? visitors.toLocaleString() : "Too few"),
      figure("Typical visit", typical_visit_s ? duration(typical_visit_s) : "Unknown"),
      figure("Busiest at", busy_hours ? hourName(busy_hours.indexOf(Math.max(...busy_hours))) : "Unknown"),
    ),
    scale === "place"
      ? el("a.button.primary", { href: linkTo("plan", { from: found.id }) }, icon("route"), "Plan a day from here")
      : action("button.primary", {}, () => enter(found), icon("compass"), "Explore its places"),
    busy_hours && section("Busy hours", hoursChart(busy_hours)),
    section(
      "Where people go next",
      next.length
        ? placeList(next, "onward", (each) => each.properties.reason)
        : el("p.note", {}, "Too few people have gone the same way from here."),
    ),
  ];
}

function enter(region) {
  const position = positionOf(region);
  const bounds = position.toBounds(2 * region.properties.radius_m);
  fit([position, bounds.getSouthWest(), bounds.getNorthEast()], { minZoom: FINEST_ZOOM });
  location.hash = linkTo("explore");
}

const hourName = (hour) => `${String(hour).padStart(2, "0")}:00`;

function hoursChart(hours) {
  const described = hours.map((percent, hour) => `${hourName(hour)} ${percent}%`);
  const bar = (percent, hour) =>
    el(percent === 100 ? "i.peak" : "i", { title: described[hour], style: { height: `${percent}%` } });
  const label = `Share of the busiest hour, in local time: ${described.filter((_, hour) => hours[hour]).join(", ")}`;
  return el(
    "div.hours",
    { role: "img", "aria-label": label },
    el("div.bars", {}, hours.map(bar)),
    el("div.axis", {}, [0, 6, 12, 18].map((hour) => el("span", {}, hourName(hour)))),
  );
}
