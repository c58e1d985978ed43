// The itinerary planner. The wish lives in the address, so a plan survives a look at one of its stops.

import { download, features, get, getPlace } from "../api.js";
import { show } from "../chart/chart.js";
import { fit, positionOf, viewBox } from "../chart/map.js";
import { placePin } from "../chart/pins.js";
import { action, field, form, heading, select } from "../controls.js";
import { el, fill, linkTo } from "../dom.js";
import { icon } from "../icons.js";
import { empty, loaded } from "../states.js";
import { clock, count, distance, duration, facts, nameOf } from "../words.js";
import { lighting, rowText, section } from "./lists.js";

const CHOICES = 200;
const [MORNING_H, EVENING_H] = [9, 17];
const ROUND_TRIP = ","; // no place's id has a comma
const LENGTHS = [
  ...[2, 3, 4, 6, 8, 12].map((hours) => [`minutes:${60 * hours}`, `${hours} hours`]),
  ...[3, 4, 5, 6, 8, 10].map((stops) => [`stops:${stops}`, `${stops} stops`]),
];

export function plan(lifetime, parameters) {
  const wish = { length: "minutes:360", to: "", start: usualStart(), ...Object.fromEntries(parameters) };
  const planner = loaded(lifetime, async (signal) => {
    const places = await placesToChoose(wish, signal);
    if (places.length < 2) return empty("route", "Too few places to plan with", "A plan needs at least two known places.");
    return plannerForm(places, wish, parameters.has("length"), signal);
  });
  return [heading("Plan a day", "A route that fits your time and your taste."), planner];
}

/** Those in view, or else the best anywhere, and always the ends already chosen. */
async function placesToChoose({ from, to }, signal) {
  const ends = await Promise.all([from, to].filter((id) => id && id !== ROUND_TRIP).map((id) => getPlace(id, signal)));
  let places = await features("/v1/places", { bbox: viewBox(1), limit: CHOICES }, signal);
  if (places.length < 2) places = await features("/v1/places", { limit: CHOICES }, signal);
  return [...new Map([...ends, ...places].map((place) => [place.id, place])).values()];
}

function plannerForm(places, wish, isReady, signal) {
  const options = places
    .map((place, rank) => [place.id, place.properties.name || `${nameOf(place)} ${rank + 1}`])
    .sort(([, one], [, other]) => one.localeCompare(other, [], { numeric: true }));
  const inputs = {
    from: select(options, wish.from ?? places[0].id),
    to: select([["", "Anywhere"], [ROUND_TRIP, "Back at the start"], ...options], wish.to),
    length: select(LENGTHS, wish.length),
    start: el("input", { type: "datetime-local", required: true, value: wish.start }),
  };
  const outcome = el("div");
  const planner = form(
    [
      el("div.pair", {}, field("From", inputs.from), field("To", inputs.to)),
      el("div.pair.uneven", {}, field("Length", inputs.length), field("Starting", inputs.start)),
    ],
    "Plan my day",
    async () => {
      const wanted = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
      history.replaceState(null, "", linkTo("plan", wanted));
      fill(outcome);
      show({});
      const query = queryOf(wanted);
      fill(outcome, itinerary(await get("/v1/itinerary", query, signal), query));
      outcome.scrollIntoView({ block: "nearest" });
    },
  );
  if (isReady) setTimeout(() => planner.isConnected && planner.requestSubmit());
  return [planner, outcome];
}

function queryOf({ from, to, length, start }) {
  const [limit, amount] = length.split(":");
  return { from, to: to === ROUND_TRIP ? from : to, [limit]: amount, at: new Date(start).toISOString() };
}

function itinerary({ features: stops, minutes }, query) {
  const path = stops.map(positionOf);
  fit(path);
  show({
    pins: stops.map((stop, n) => placePin(stop, { mark: `${n + 1}`, tone: "personal" })),
    routes: [{ key: "itinerary", path, tone: "personal" }],
  });
  const step = (stop, n) => {
    const { arrival, dwell_s, reason } = stop.properties;
    const leg_s = n && (Date.parse(arrival) - Date.parse(stops[n - 1].properties.departure)) / 1000;
    return el(
      "li",
      {},
      n > 0 && el("p.leg", {}, facts(`${duration(leg_s)} on the way`, distance(path[n].distanceTo(path[n - 1])))),
      el(
        "a.row",
        { href: linkTo("place", { id: stop.id }), ...lighting(stop.id) },
        el("b.mark.personal", {}, `${n + 1}`),
        rowText(nameOf(stop), facts(dwell_s && duration(dwell_s), reason)),
        el("time", { datetime: arrival }, clock(arrival)),
      ),
    );
  };
  const save = () => download("/v1/itinerary", { ...query, format: "gpx" }, "itinerary.gpx");
  return section(
    facts(count(stops.length, "stop"), duration(60 * minutes)),
    el("ol.rows.steps", {}, stops.map(step)),
    action("button", {}, save, icon("download"), "Download as GPX"),
  );
}

/** The next quarter hour while most of a day is left, or else the coming morning. As a `datetime-local` field takes it. */
function usualStart() {
  const start = new Date();
  if (start.getHours() >= EVENING_H) start.setHours(24 + MORNING_H, 0);
  else if (start.getHours() < MORNING_H) start.setHours(MORNING_H, 0);
  else start.setMinutes(15 * Math.ceil(start.getMinutes() / 15));
  return new Date(start - start.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
