// A plan on screen, a day at a time.

import { amend, goTo, linkTo, parameters } from "../../address.js";
import { download } from "../../api.js";
import { show } from "../../chart/chart.js";
import { fit, positionOf } from "../../chart/map.js";
import { placePin, spotPin } from "../../chart/pins.js";
import { wayRoute } from "../../chart/routes.js";
import { action, chip, iconAction } from "../../controls.js";
import { el } from "../../dom.js";
import { icon } from "../../icons.js";
import { lighting, line, rowText, tellingReason } from "../../places/lists.js";
import { placePicker } from "../../places/picker.js";
import { session } from "../../session.js";
import { toast, toastFailure } from "../../toast.js";
import { count, distance, duration, facts, kindOf, localClock, localDate, nameOf, sentence } from "../../words.js";
import { adding, moving, removing, swapping } from "./editing.js";
import { discard, isKept, keep } from "./kept.js";
import { hasOwnEnds, isOwn, sharePlan } from "./sharing.js";

const WAIT_WORTH_TELLING_S = 5 * 60;

let showsEdits = false;

export function titleOf({ days }) {
  const [first, last] = [days[0], days.at(-1)].map(({ begins }) => begins);
  return days.length > 1 ? `${localDate(first)} to ${localDate(last)}` : localDate(first, { weekday: "long", day: "numeric", month: "long" });
}

export const remedyButtons = (remedies, apply) =>
  remedies.length > 0 && el("div.buttons", {}, remedies.map(({ label, set }) => action("button", {}, () => apply(set), label)));

/** `edit(changes, told)` and `remedy(set, chooseAgain)` lead to another plan; `reload()` draws this one again. */
export function itinerary(planned, { edit, remedy, reload }) {
  const { answer, wasChosen, isOffline } = planned;
  const day = answer.days.find((each) => `${each.day}` === parameters().get("day")) ?? answer.days[0];
  const stops = numbered(answer.features.filter((stop) => stop.properties.day === day.day));
  const warning = ({ message, remedies }) =>
    el("div.caution", { role: "status" }, el("p", {}, message), remedyButtons(remedies, (set) => remedy(set, wasChosen)));
  const add = (place) => edit(adding(parameters(), place.id), `${nameOf(place)} is added.`).catch(toastFailure);
  draw(stops);
  return [
    el("p.note.totals", {}, facts(placesIn(stops), `${localClock(day.begins)} to ${localClock(day.ends)}`, day.walk_m && `${distance(day.walk_m)} on foot`)),
    toolbar(planned, reload),
    answer.days.length > 1 && dayChips(answer.days, day, reload),
    isOffline && el("p.caution", { role: "status" }, "Wellworn cannot be reached. This is the plan as this browser last saw it."),
    answer.warnings.filter((each) => [null, day.day].includes(each.day)).map(warning),
    showsEdits && placePicker("Add a stop", add),
    el("ol.rows.steps", { "aria-label": "Stops" }, stops.map((stop) => step(stop, edit))),
    el(
      "p.note",
      {},
      `Times are those of ${answer.time_zone.split("/").at(-1).replaceAll("_", " ")}.`,
      hasOwnEnds(answer) && " This page's address holds where you start and end. “Share” gives a link without that.",
    ),
  ];
}

const placesIn = (stops) => count(new Set(stops.filter((stop) => !isOwn(stop)).map((stop) => stop.id)).size, "place");

/** A round trip's end has the number of its start. */
function numbered(stops) {
  const ids = [...new Set(stops.map((stop) => stop.id).filter(Boolean))];
  return stops.map((stop) => ({ ...stop, mark: stop.id ? `${ids.indexOf(stop.id) + 1}` : "●" }));
}

const labelOf = (stop) => (stop.id ? nameOf(stop) : `Your ${stop.properties.role}`);

const keyOf = (stop) => stop.id ?? labelOf(stop);

function draw(stops) {
  const isBackAtStart = (stop) => stop.properties.role === "end" && positionOf(stop).equals(positionOf(stops[0]));
  const pin = (stop) => (stop.id ? placePin(stop, { mark: stop.mark, tone: "personal" }) : spotPin(positionOf(stop), labelOf(stop)));
  const routes = stops.filter((stop) => stop.properties.leg_path).map((stop) => wayRoute(keyOf(stop), stop.properties.leg_path, "personal"));
  fit([...stops.map(positionOf), ...routes.flatMap((route) => route.path)]);
  show({ pins: stops.filter((stop) => !isBackAtStart(stop)).map(pin), routes, alone: true });
}

function toolbar(planned, reload) {
  const { answer } = planned;
  const button = (symbol, label, work, attributes) => action("choice", { "data-key": label, ...attributes }, work, icon(symbol), label);
  const file = (format) => () =>
    download(`plan-${answer.days[0].begins.slice(0, 10)}.${format}`, "POST", "/v1/itinerary/download", { query: { format }, json: answer });
  function flipEdits() {
    showsEdits = !showsEdits;
    return reload();
  }
  function flipKept() {
    const names = answer.features.filter((stop) => stop.id).map(nameOf);
    if (isKept(planned)) discard(planned);
    else keep({ ...planned, isOffline: false, title: titleOf(answer), summary: facts(placesIn(answer.features), names.slice(0, 3).join(", ")) });
    toast(isKept(planned) ? "Kept in this browser. Kept plans are listed under “Change”." : "The plan is no longer kept.");
    return reload();
  }
  return el(
    "div.choices.toolbar",
    { role: "group", "aria-label": "This plan" },
    button("pencil", "Edit", flipEdits, { "aria-pressed": `${showsEdits}` }),
    button("bookmark", "Keep", flipKept, { "aria-pressed": `${isKept(planned)}` }),
    button("share", "Share", () => sharePlan(planned)),
    button("download", "GPX", file("gpx"), { "aria-label": "Download as GPX" }),
    button("calendar", "Calendar", file("ics"), { "aria-label": "Download for a calendar" }),
  );
}

function dayChips(days, shown, reload) {
  function dayChip({ day, begins }) {
    const button = chip(localDate(begins, { weekday: "short", day: "numeric" }), day === shown.day, () => {
      amend({ day });
      reload();
    });
    button.dataset.key = `day ${day}`;
    return button;
  }
  return el("div.choices", { role: "group", "aria-label": "Days" }, days.map(dayChip));
}

function step(stop, edit) {
  const { role, arrival, dwell_s, meal, hours_from, leg_mode } = stop.properties;
  const isGuessed = dwell_s > 0 && hours_from !== "listed";
  const details = stop.id && [
    line(meal ? el("b", {}, sentence(meal)) : kindOf(stop), dwell_s && duration(dwell_s), isGuessed && "hours not known"),
    role === "stop" && tellingReason(stop),
  ];
  return el(
    "li",
    {},
    leg_mode && leg(stop.properties),
    el(
      stop.id ? "a.row" : "div.row",
      { href: stop.id && linkTo("place", { id: stop.id }), ...lighting(keyOf(stop)) },
      el(`b.mark.${stop.id ? "personal" : "me"}`, {}, stop.mark),
      rowText(labelOf(stop), ...(details || [])),
      el("time", { datetime: arrival }, localClock(arrival)),
    ),
    showsEdits && role === "stop" && editButtons(stop, edit),
  );
}

function leg({ leg_mode, leg_s, leg_m, leg_path, wait_s }) {
  const isEstimate = leg_mode === "ride" || leg_path.length <= 2;
  const words = facts(
    `${isEstimate ? "About " : ""}${duration(leg_s)} ${leg_mode}`,
    distance(leg_m),
    wait_s >= WAIT_WORTH_TELLING_S && `then ${duration(wait_s)} free`,
  );
  return el("p.leg", {}, icon(leg_mode), words);
}

function editButtons(stop, edit) {
  const [name, given, before] = [nameOf(stop), parameters(), location.hash];
  const button = (symbol, label, changes, work) =>
    iconAction(symbol, label, () => changes && work(changes), { "data-key": `${symbol} ${stop.id}`, "aria-disabled": `${!changes}` });
  const move = (told) => (changes) => edit(changes, `${name} is now ${changes.day ? `on day ${changes.day}` : told}.`);
  const undo = { label: "Undo", act: () => goTo(before) };
  const remove = async (changes) => (await edit(changes)) && toast(`${name} is removed.`, undo);
  async function swap(changes) {
    const had = given.getAll("order").join().split(",");
    const other = (await edit(changes))?.features.find((each) => each.properties.role === "stop" && !had.includes(each.id));
    if (other) toast(`${nameOf(other)} replaces ${name}.`, undo); // or else a warning says why not
  }
  return el(
    "div.edits",
    {},
    button("up", `Move ${name} earlier`, moving(given, stop.id, -1), move("earlier")),
    button("down", `Move ${name} later`, moving(given, stop.id, 1), move("later")),
    button("swap", `Swap ${name} for another place`, swapping(given, stop.id), swap),
    button("bin", `Remove ${name}`, removing(given, stop.id), remove),
  );
}
