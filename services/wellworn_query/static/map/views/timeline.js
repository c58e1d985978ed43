// My stays, a day at a time.

import { amend, linkTo, parameters } from "../address.js";
import { get, request } from "../api.js";
import { show } from "../chart/chart.js";
import { fit, positionOf } from "../chart/map.js";
import { confirmed, heading, iconAction } from "../controls.js";
import { el } from "../dom.js";
import { icon } from "../icons.js";
import { arrivals, forgetArrival } from "../live/arrivals.js";
import { lighting, rowText } from "../places/lists.js";
import { empty, loaded } from "../states.js";
import { UNNAMED, clock, count, duration, facts, isJustNow, localDate } from "../words.js";
import { addPrivateZone, zoneCircle } from "./account/privacy.js";
import { dayOf, latestDay, loadDay, wallTime } from "./days.js";

const DAY_S = 86_400;

export function timeline(lifetime) {
  let drawn;
  const picker = el("input", { type: "date", "aria-label": "Day", min: "1800-01-01", max: "2999-12-31" });
  const [back, forward] = [stepper("back", "Earlier day"), stepper("forward", "Later day")];
  const controls = el("div.days", { hidden: true }, back, picker, forward);

  const list = loaded(lifetime, async (signal) => {
    const named = Date.parse(parameters().get("day"));
    const day = named ? dayOf(named) : await latestDay(signal);
    controls.hidden = !day;
    if (!day) {
      show({});
      const start = el("a.button", { href: linkTo("account") }, "Add your travels");
      return empty("clock", "No stays yet", "Share your position, set up a phone or import a file, and your days appear here.", start);
    }
    const [{ stays, earlier, later }, me] = await Promise.all([loadDay(day, signal), get("/v1/me", {}, signal)]);
    const zones = me.private_zones.map(zoneCircle);
    if (picker.value !== day) picker.value = day;
    for (const [button, target] of [[back, earlier], [forward, later]]) {
      button.value = target ?? "";
      button.ariaDisabled = !target;
    }
    // A stay that has only grown leaves the map where the user has put it.
    const ids = stays.map((stay) => stay.id).join();
    if (ids !== drawn) fit(stays.map(positionOf), { maxZoom: 16 });
    drawn = ids;
    draw(stays, zones);
    if (!stays.length) return empty("clock", "No stays on this day");
    const title = new Date(day).toLocaleDateString([], { weekday: "long", day: "numeric", month: "long", timeZone: "UTC" });
    return [
      el("h3", {}, facts(title, count(stays.length, "stay"))),
      el("ol.rows.steps", {}, stays.map((stay, n) => stayRow(stay, n, day, zones, list.reload))),
    ];
  });

  function turnTo({ currentTarget }) {
    if (!currentTarget.value || !currentTarget.validity.valid) return;
    amend({ day: currentTarget.value });
    list.reload();
  }
  arrivals.addEventListener("stays", list.reload, { signal: lifetime });
  picker.addEventListener("change", turnTo);
  for (const button of [back, forward]) button.addEventListener("click", turnTo);
  return [heading("My timeline", "Only you can see this. Times are local to each stay."), controls, list];
}

const stepper = (symbol, label) => el("button.icon-button", { type: "button", "aria-label": label, title: label }, icon(symbol));

const keyOf = (stay) => stay.properties.place ?? `stay ${stay.id}`;

const placeLink = ({ properties }) => properties.place && linkTo("place", { id: properties.place });

function draw(stays, zones) {
  const pin = (stay, n) => ({
    key: keyOf(stay),
    position: positionOf(stay),
    label: stay.properties.name,
    mark: `${n + 1}`,
    tone: "mine",
    href: placeLink(stay),
  });
  const path = stays.filter((stay) => !stay.properties.left_behind).map(positionOf);
  show({ pins: stays.map(pin), routes: [{ key: "day", path, tone: "mine" }], circles: zones });
}

function stayRow(stay, n, day, zones, reload) {
  const { name, place, arrived, left, open, inferred, source, left_behind, device } = stay.properties;
  const length_s = (Date.parse(left) - Date.parse(arrived)) / 1000;
  const isPrivate = zones.some(({ position, radius_m }) => position.distanceTo(positionOf(stay)) <= radius_m);
  const at = (end) => {
    const wallMs = wallTime(stay, end);
    const date = length_s >= DAY_S ? localDate(dayOf(wallMs)) : dayOf(wallMs) !== day && localDate(dayOf(wallMs), { weekday: "short" });
    return `${date ? `${date} ` : ""}${clock(wallMs, "UTC")}`;
  };
  const ending = !open ? ` to ${at("left")}` : isJustNow(left) ? " to now" : `, last seen ${at("left")}`;
  const span = length_s ? facts(at("arrived") + ending, duration(length_s)) : at("arrived");
  const note = facts(source === "check_in" && "Check-in", left_behind && `${device || "A device"} was left here, or its clock is wrong`);
  const tags = [
    inferred && el("span.tag", {}, "Inferred: your phone was silent"),
    isPrivate && el("span.tag", {}, icon("lock"), "Private zone"),
  ].filter(Boolean);
  const hide = () => addPrivateZone(positionOf(stay).wrap()).then(reload);
  const title = place ? el("a", { href: placeLink(stay), "data-key": `stay ${stay.id}` }, name || UNNAMED) : name || "A spot of your own";
  return el(
    "li.row",
    lighting(keyOf(stay)),
    el("b.mark.mine", {}, `${n + 1}`),
    rowText(title, span, note, tags.length > 0 && tags),
    !isPrivate && iconAction("lock", `Keep the spot of stay ${n + 1} private`, hide, { "data-key": `hide ${stay.id}` }),
    iconAction("bin", `Delete stay ${n + 1}`, () => deleteStay(stay, reload), { "data-key": `delete ${stay.id}` }),
  );
}

async function deleteStay({ id, properties: { left } }, reload) {
  if (!(await confirmed("Delete this stay?", "Its raw fixes go too. This cannot be undone.", "Delete"))) return;
  await request("DELETE", `/v1/me/stays/${id}`);
  if (Date.parse(arrivals.latest?.stay?.properties.arrived) <= Date.parse(left)) forgetArrival();
  await reload();
}
