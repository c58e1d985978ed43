// The best of whatever is in view: places, routes and experts, as in Figure 1 of Zheng and Xie.

import { features, get } from "../api.js";
import { show } from "../chart/chart.js";
import { FINEST_ZOOM, fit, map, onMove, positionOf, viewBox } from "../chart/map.js";
import { extentOf, rankedPins } from "../chart/pins.js";
import { sequenceRoute } from "../chart/routes.js";
import { action, heading, segments, toggle } from "../controls.js";
import { el, linkTo } from "../dom.js";
import { icon } from "../icons.js";
import { empty, loaded } from "../states.js";
import { sentence } from "../words.js";
import { placeList, rowText, sequenceList } from "./lists.js";

const [PLACES, SEQUENCES, EXPERTS] = [10, 8, 10];
const TITLES = { place: "Top places in view", district: "Top districts in view", city: "Top cities in view" };

// Outlives the view, so that coming back from a place finds the list as it was left.
const chosen = { list: "places", length: 2 };

export function explore(lifetime) {
  const [title, lead] = heading(TITLES.place, "Ranked by where experienced travellers really went.");
  const lists = loaded(lifetime, async (signal) => {
    const view = { bbox: viewBox(), zoom: map.getZoom() };
    const [places, sequences, experts] = await Promise.all([
      features("/v1/places", { ...view, limit: PLACES }, signal),
      features("/v1/sequences", { ...view, length: chosen.length, limit: SEQUENCES }, signal),
      chosen.list === "experts" && get("/v1/experts", { bbox: view.bbox, limit: EXPERTS }, signal),
    ]);
    show({
      pins: rankedPins(places, "top"),
      routes: sequences.map(sequenceRoute),
      circles: places.map(extentOf),
      legend: places.length > 0,
    });
    const titles = { places: TITLES[places[0]?.properties.scale], routes: "Classic routes in view", experts: "Who knows this area" };
    title.textContent = titles[chosen.list] ?? TITLES.place;
    lengths.hidden = chosen.list !== "routes" || !places.length;
    if (!places.length) return nothingInView(signal);
    if (chosen.list === "places") return placeList(places, "top");
    return chosen.list === "routes" ? routeList(sequences) : expertList(experts.experts);
  });
  const choose = (change) => {
    Object.assign(chosen, change);
    lists.reload();
  };
  const lengths = toggle("Three stops", null, chosen.length === 3, (three) => choose({ length: three ? 3 : 2 }));
  lengths.hidden = true;
  onMove(lifetime, lists.reload);
  const options = { places: "Places", routes: "Routes", experts: "Experts" };
  return [title, lead, segments("List", options, chosen.list, (list) => choose({ list })), lengths, lists];
}

function routeList(sequences) {
  if (sequences.length) return sequenceList(sequences);
  return empty("route", "No routes in view", "A route shows once several people have taken it, and all of it is in view.");
}

function expertList(experts) {
  if (!experts.length) {
    const why = "Experts are travellers who chose to be listed, and show for a district or more.";
    return empty("person", "No listed experts here", why, el("a.button", { href: linkTo("account") }, "Be listed"));
  }
  const row = ({ name, score }) => {
    const detail = `Experience of the area: ${Math.round(10 * score)} out of 10`;
    return el("li.row", {}, el("b.mark.way", {}, icon("person")), rowText(name, detail));
  };
  return el("ol.rows", {}, experts.map(row));
}

async function nothingInView(signal) {
  const [anywhere, { missing }] = await Promise.all([features("/v1/places", { limit: PLACES }, signal), get("/v1/model", {}, signal)]);
  if (!anywhere.length) {
    const start = el("a.button", { href: linkTo("account") }, "Add your travels");
    return empty("compass", "No places yet", missing && `${sentence(missing).replace(/\.$/, "")}.`, start);
  }
  const go = () => fit(anywhere.map(positionOf), { minZoom: FINEST_ZOOM });
  return empty(
    "compass",
    "Nothing in view",
    "Too few people have stayed around here for a place to show.",
    el("div.buttons", {}, action("button", {}, () => map.zoomOut(2), "Zoom out"), action("button.primary", {}, go, "Go to the top places")),
  );
}
