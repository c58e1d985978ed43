// What a plan should be like. Each choice goes into the address at once, so a half-filled form outlasts a look elsewhere.

import { amend, changed, goTo, linkTo, listIn, parameters } from "../../address.js";
import { features, getPlace } from "../../api.js";
import { show, showHotels } from "../../chart/chart.js";
import { fit, map, positionOf, viewBox } from "../../chart/map.js";
import { pickOnMap } from "../../chart/picking.js";
import { placePin, spotPin } from "../../chart/pins.js";
import { action, field, form, iconAction, select, toggle } from "../../controls.js";
import { el, fill } from "../../dom.js";
import { icon } from "../../icons.js";
import { findMe, isSpot, positionAt, queryAt } from "../../live/position.js";
import { OUTINGS, kindChips } from "../../places/filters.js";
import { placePicker } from "../../places/picker.js";
import { empty, loaded } from "../../states.js";
import { count, duration, nameOf, nowIn } from "../../words.js";
import { NO_STOPS } from "./asking.js";

const [MORNING_H, EVENING_H] = [9, 17];
const QUARTER_MS = 15 * 60_000;
const MINUTES = [120, 180, 240, 360, 480, 600, 720];
const STOPS = [3, 4, 5, 6, 8, 10];
const CLOSEST_ZOOM = 15;
const MOST_DAYS = 14;
const ENDINGS = [["anywhere", "Anywhere"], ["start", "Back at the start"], ["elsewhere", "Somewhere else"]];

export function wishForm(lifetime) {
  return loaded(lifetime, async (signal) => {
    const given = parameters();
    const [from, to, ...via] = await Promise.all([given.get("from"), given.get("to"), ...listIn(given, "via")].map((each) => lookUp(each, signal)));
    const best = await bestAround(from, signal);
    if (!best) return empty("route", "Too few places to plan with", "A plan needs at least two known places.");
    return fields({ from: from ?? placeChoice(best), to, via: via.filter(Boolean) }, best.properties.time_zone, lifetime);
  });
}

// A choice is `{ value, label, position }`, with its `place` if it is one.
const placeChoice = (place) => ({ value: place.id, label: nameOf(place), position: positionOf(place), place });
const spotChoice = (spot, label = "A spot on the map") => ({ value: spot, label, position: positionAt(spot) });

async function lookUp(value, signal) {
  if (!value) return undefined;
  if (isSpot(value)) return spotChoice(value);
  const place = await getPlace(value, {}, signal);
  return place && placeChoice(place);
}

/** The start itself, or the best place near it, in view or anywhere. It gives the time zone, and the start if there is none. */
async function bestAround(start, signal) {
  if (start?.place) return start.place;
  const [near] = await features("/v1/places", { ...(start ? queryAt(start.value) : { bbox: viewBox() }), limit: 1 }, signal);
  return near ?? (await features("/v1/places", { limit: 1 }, signal))[0];
}

function fields(chosen, zone, lifetime) {
  const given = parameters();
  const ending = select(ENDINGS, !chosen.to ? "anywhere" : chosen.to.value === chosen.from.value ? "start" : "elsewhere");
  const length = lengths(given);
  const days = select(Array.from({ length: MOST_DAYS }, (_, n) => [`${n + 1}`, count(n + 1, "day")]), given.get("days"));
  const start = el("input", { type: "datetime-local", required: true, min: "2000-01-01T00:00", max: "2999-12-31T23:59" });
  const [from, to] = [endPicker("from", "From"), endPicker("to", "To")];
  const mustSees = el("ul.choices.wrapped");
  let usual = usualStart(zone);
  start.value = given.get("local_at") ?? usual;

  function note() {
    const [limit, amount] = length.value.split(":");
    const end = { start: chosen.from, elsewhere: chosen.to }[ending.value];
    amend({
      ...NO_STOPS,
      change: true,
      from: chosen.from.value,
      to: end?.value,
      via: chosen.via.map(({ value }) => value).join(),
      at: null,
      local_at: start.value,
      minutes: limit === "minutes" && amount,
      stops: limit === "stops" && amount,
      days: days.value !== "1" && days.value,
    });
    to.hidden = to.input.disabled = ending.value !== "elsewhere";
    draw(chosen.from, end, chosen.via);
  }

  function endPicker(name, label) {
    async function choose(choice) {
      lifetime.throwIfAborted(); // or a late position would go into another view's address
      chosen[name] = choice;
      picker.showChoice(choice.label);
      note();
      if (!map.getBounds().contains(choice.position)) fit([choice.position], { maxZoom: CLOSEST_ZOOM });
      if (name === "from") await followZone(choice).catch(() => {}); // the time that is shown still holds
    }
    async function tap() {
      const picking = pickOnMap(`Tap your hotel, or wherever the day ${name === "from" ? "begins" : "ends"}`, lifetime);
      queueMicrotask(() => showHotels(true)); // after any earlier picking has ended
      const picked = await picking;
      showHotels(false);
      if (picked) await choose((await lookUp(picked.id, lifetime)) ?? spotChoice(picked.spot));
    }
    async function locate() {
      const before = chosen[name];
      const spot = await findMe();
      if (chosen[name] === before) await choose(spotChoice(spot, "Where I am"));
    }
    const tools = [iconAction("locate", `${label} where I am`, locate), iconAction("pin", `${label} a spot on the map`, tap)];
    const picker = placePicker(label, (place) => choose(placeChoice(place)), { placeholder: "A hotel, a station, a sight", required: true, tools });
    picker.showChoice(chosen[name]?.label ?? "");
    return picker;
  }

  /** A start time that the user has not touched follows the clock of the start. */
  async function followZone(choice) {
    const { time_zone } = (await bestAround(choice, lifetime)).properties;
    if (start.value !== usual || lifetime.aborted) return;
    start.value = usual = usualStart(time_zone);
    note();
  }

  function setMustSees(via) {
    chosen.via = via;
    const remove = (choice) => {
      setMustSees(via.filter((each) => each !== choice));
      note();
    };
    const item = (choice) =>
      el("li", {}, action("choice", { "aria-label": `Remove ${choice.label}` }, () => remove(choice), el("bdi", {}, choice.label), icon("close")));
    fill(mustSees, via.map(item));
  }
  function addMustSee(place) {
    setMustSees([...chosen.via.filter(({ value }) => value !== place.id), placeChoice(place)]);
    amend({ exclude: listIn(parameters(), "exclude").filter((id) => id !== place.id).join() });
    note();
  }
  setMustSees(chosen.via);
  to.hidden = to.input.disabled = ending.value !== "elsewhere";
  draw(chosen.from, chosen.to, chosen.via);
  fit([chosen.from, chosen.to, ...chosen.via].filter(Boolean).map(({ position }) => position), { maxZoom: CLOSEST_ZOOM });

  const content = [
    from,
    el("div.pair", {}, field("Ending", ending), field("Each day", length)),
    to,
    el("div.pair.uneven", {}, field("Days", days), field("Starting, in local time", start)),
    placePicker("Must-sees", addMustSee, { placeholder: "Add a place" }),
    mustSees,
    el("div.field", { role: "group", "aria-label": "Kinds" }, el("span", {}, "Only these kinds"), el("div.choices", {}, kindChips(OUTINGS))),
    toggle("Lunch and dinner", null, given.has("meals"), (isOn) => amend({ meals: isOn })),
    toggle("Walking only", null, given.get("mode") === "walk", (isOn) => amend({ mode: isOn && "walk" })),
    leftOut(listIn(given, "exclude")),
  ];
  function submit() {
    note();
    goTo(linkTo("plan", changed(parameters(), { change: null })));
  }
  return form(content, "Plan my day", submit, { class: "wishes", onchange: note });
}

/** A remedy may have set a length that is none of the usual. */
function lengths(given) {
  const withOwn = (usual, name) => [...new Set([...usual, parseInt(given.get(name))])].filter(Boolean).sort((one, other) => one - other);
  const options = [
    ...withOwn(MINUTES, "minutes").map((minutes) => [`minutes:${minutes}`, minutes % 60 ? duration(60 * minutes) : count(minutes / 60, "hour")]),
    ...withOwn(STOPS, "stops").map((stops) => [`stops:${stops}`, count(stops, "stop")]),
  ];
  return select(options, given.has("stops") ? `stops:${given.get("stops")}` : `minutes:${given.get("minutes") ?? 360}`);
}

function leftOut(ids) {
  function allow() {
    amend({ exclude: null });
    note.remove();
  }
  const note = el("p.note", {}, `Leaves out ${count(ids.length, "place")} that you removed. `, action("link", {}, allow, "Allow again"));
  return ids.length > 0 && note;
}

function draw(from, to, via) {
  const pin = (choice, mark, label) => (choice.place ? placePin(choice.place, { mark, tone: "personal" }) : spotPin(choice.position, label));
  const hasOwnEnd = to && to.value !== from.value;
  show({ pins: [pin(from, "A", "Your start"), hasOwnEnd && pin(to, "B", "Your end"), ...via.map((each) => pin(each, "★"))].filter(Boolean) });
}

/** The next quarter hour while most of a day is left there, or else the coming morning. As a `datetime-local` field takes it. */
function usualStart(zone) {
  const start = new Date(Math.ceil(Date.parse(`${nowIn(zone)}Z`) / QUARTER_MS) * QUARTER_MS);
  if (start.getUTCHours() >= EVENING_H) start.setUTCHours(24 + MORNING_H, 0);
  else if (start.getUTCHours() < MORNING_H) start.setUTCHours(MORNING_H, 0);
  return start.toISOString().slice(0, 16);
}
