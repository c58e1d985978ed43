// One place: what it looks like, when it is open, the way there, and what its visitors do.

import { linkTo, parameters } from "../address.js";
import { features, getPlace } from "../api.js";
import { show } from "../chart/chart.js";
import { FINEST_ZOOM, fit, map, positionOf } from "../chart/map.js";
import { pickOnMap } from "../chart/picking.js";
import { extentOf, placePin, rankedPins, spotPin } from "../chart/pins.js";
import { wayRoute } from "../chart/routes.js";
import { action, heading, outward } from "../controls.js";
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { findMe, knownSpot, positionAt, queryAt, standAt, tappedSpot, unlessSlow } from "../live/position.js";
import { busyChart, openingHours } from "../places/hours.js";
import { line, placeList, section } from "../places/lists.js";
import { changeOpinion, opinionButtons, opinions } from "../places/opinions.js";
import { photo } from "../places/photo.js";
import { directions, howFar, isWalkable } from "../places/way.js";
import { session } from "../session.js";
import { empty, loaded } from "../states.js";
import { duration, kindOf, nameOf } from "../words.js";
import { placeAdmin } from "./place-admin.js";
import { linkToAdd } from "./plan/editing.js";

const STREET_ZOOM = 15;

export function place(lifetime) {
  const id = parameters().get("id");
  const [title] = heading("Place");
  const ownButtons = el("div.own");
  let spot;
  let isShown = false;
  const locating = knownSpot().then((known) => {
    spot ??= known;
    if (known && isShown) details.reload();
  });

  const details = loaded(lifetime, async (signal) => {
    await unlessSlow(locating);
    isShown = true;
    const [found, dismissed] = await Promise.all([
      id && getPlace(id, queryAt(spot), signal),
      session.isTraveller ? features("/v1/me/places", { opinion: "dismissed" }, signal) : [],
    ]);
    if (!found) return empty("compass", "This place is no longer on the map");
    const isDismissed = dismissed.some((each) => each.id === found.id);
    title.textContent = nameOf(found);
    draw(found, spot);
    if (found.properties.scale !== "place") return region(found);
    const isAdmin = session.caller?.role === "admin";
    fill(ownButtons, session.isTraveller && !isDismissed && opinionButtons(found, { mayDismiss: true }));
    return [isDismissed && dismissal(found), describe(found, wayThere(found)), crowd(found), isAdmin && placeAdmin(found, details.reload)];
  });

  async function showWay() {
    spot = await findMe().catch(async ({ message }) => {
      const picked = await pickOnMap(`${message} Tap where you are`, lifetime);
      if (picked) standAt(picked.spot);
      return picked?.spot;
    });
    await details.reload();
  }

  function wayThere(found) {
    const way = spot ? `${howFar(found)}${tappedSpot() ? " from your spot" : ""}` : action("link", {}, showWay, "Show the way from here");
    return el("p.fact", {}, icon("walk"), el("span", {}, way));
  }

  opinions.addEventListener("dismissal", details.reload, { signal: lifetime });
  return [backLink(), el("div.titled.named", {}, title, ownButtons), details];
}

function backLink() {
  const { cameFrom } = history.state;
  if (!cameFrom) return el("a.back", { href: linkTo("explore") }, icon("back"), "Top places");
  return action("back", { "aria-label": `Back to ${cameFrom}` }, () => history.back(), icon("back"), el("span", {}, cameFrom));
}

function draw(found, spot) {
  const { next, scale, visitors, walk_path } = found.properties;
  const position = positionOf(found);
  const pins = [placePin(found, { mark: "★", tone: "top" })];
  const circles = visitors ? [extentOf(found)] : [];
  if (scale === "place" && isWalkable(found)) {
    const way = wayRoute("way", walk_path, "me");
    fit([position, positionAt(spot), ...way.path]);
    return show({ pins: tappedSpot() ? [...pins, spotPin(positionAt(spot), "Your spot")] : pins, routes: [way], circles, alone: true });
  }
  const isTooFar = scale === "place" && map.getZoom() < FINEST_ZOOM;
  if (isTooFar || !map.getBounds().pad(-0.1).contains(position)) {
    fit([position, ...next.map(positionOf)], scale === "place" ? { minZoom: STREET_ZOOM } : { maxZoom: map.getZoom() });
  }
  const routes = next.map((each) => ({ key: each.id, path: [position, positionOf(each)], tone: "classic" }));
  show({ pins: [...pins, ...rankedPins(next, "onward")], routes, circles });
}

function describe(found, way) {
  const { name, local_name, reason, visitors, website } = found.properties;
  const site = /^https?:/i.test(website) && URL.canParse(website) && new URL(website);
  const add = linkToAdd(found.id);
  return [
    el("p.note", {}, line(el("span", {}, kindOf(found)), local_name !== name && local_name && el("bdi", {}, local_name), !visitors && reason)),
    el(
      "div.choices.actions",
      {},
      directions(found),
      add && el("a.button", { href: add }, icon("plus"), "Add to my plan"),
      el("a.button", { href: linkTo("plan", { from: found.id, change: true }) }, icon("route"), "Plan a day from here"),
    ),
    el(
      "div.facts",
      {},
      way,
      openingHours(found),
      site && el("p.fact", {}, icon("globe"), el("a", outward(site.href), site.hostname.replace(/^www\./, ""))),
      photo(found),
    ),
  ];
}

const dismissal = (found) =>
  el("p.caution", {}, "You dismissed this place, so it is not suggested. ", action("link", {}, () => changeOpinion(found, null, "dismissed"), "Bring it back"));

/** Nothing until enough people have been. */
function crowd({ properties: { visitors, typical_visit_s, busy_hours, busiest, next } }) {
  const figure = (label, value) => value && el("div", {}, el("dt", {}, label), el("dd", {}, value));
  return [
    visitors > 0 &&
      el(
        "dl.figures",
        {},
        figure("Visitors", visitors.toLocaleString()),
        figure("Typical visit", typical_visit_s && duration(typical_visit_s)),
        figure("Busiest at", busiest.join(", ").replaceAll("-", "–")),
      ),
    busy_hours && section("Busy hours", busyChart(busy_hours)),
    next.length > 0 && section("Where people go next", placeList(next, "onward", { describe: (each) => [each.properties.reason] })),
  ];
}

function region(found) {
  function enter() {
    const position = positionOf(found);
    const bounds = position.toBounds(2 * found.properties.radius_m);
    fit([position, bounds.getSouthWest(), bounds.getNorthEast()], { minZoom: FINEST_ZOOM });
    location.hash = linkTo("explore");
  }
  return [el("p.note", {}, kindOf(found)), action("button.primary", {}, enter, icon("compass"), "Explore its places"), crowd(found)];
}
