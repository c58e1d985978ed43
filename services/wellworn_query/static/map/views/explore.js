// The best of whatever is in view: places, routes and experts, as in Figure 1 of Zheng and Xie. Also the search.

import { amend, linkTo, parameters, remember } from "../address.js";
import { features, get } from "../api.js";
import { hasStreets, show } from "../chart/chart.js";
import { FINEST_ZOOM, fit, fitCity, forgetFit, map, onMove, positionOf, presentView, setView, viewBox } from "../chart/map.js";
import { extentOf, rankedPins } from "../chart/pins.js";
import { sequenceRoute } from "../chart/routes.js";
import { action, heading, segments, toggle } from "../controls.js";
import { el } from "../dom.js";
import { icon } from "../icons.js";
import { knownSpot, positionAt, queryAt, unlessSlow } from "../live/position.js";
import { filterChips, filterQuery, isFiltered, morePlaces, noMatch, searchBox, searched } from "../places/filters.js";
import { placeList, rowText, sequenceList, summary } from "../places/lists.js";
import { opinions } from "../places/opinions.js";
import { howFar } from "../places/way.js";
import { plainly } from "../refusals.js";
import { empty, loaded } from "../states.js";
import { announce } from "../toast.js";
import { count } from "../words.js";

const [PLACES, SEQUENCES, EXPERTS] = [10, 8, 10];
const HERE_M = 2000; // a search starts from the user if the map's middle is so near them
const TITLES = { place: "Top places in view", district: "Top districts in view", city: "Top cities in view" };
const LISTS = { places: "Places", routes: "Routes", experts: "Experts" };

const chosenList = () => (!isFiltered() && Object.hasOwn(LISTS, parameters().get("list")) ? parameters().get("list") : "places");
const routeLength = () => (parameters().get("length") === "3" ? 3 : 2);

export function explore(lifetime) {
  const [title] = heading(TITLES.place);
  const lists = loaded(lifetime, async (signal) => {
    const content = await (searched() ? matches(signal) : inView(signal));
    kinds.hidden = isFiltered();
    lengths.hidden = chosenList() !== "routes";
    return content;
  });

  async function matches(signal) {
    if (!history.state.beforeSearch) remember({ beforeSearch: presentView() });
    const [lat, lon] = history.state.beforeSearch.map((degrees) => degrees.toFixed(3));
    const spot = await unlessSlow(knownSpot());
    const isHere = spot && positionAt(spot).distanceTo([lat, lon]) < HERE_M;
    const answer = await get("/v1/places", { ...filterQuery(), ...(isHere ? queryAt(spot) : { lat, lon }) }, signal);
    title.textContent = "Best matches";
    fitCity(answer.features.map(positionOf));
    show({ pins: rankedPins(answer.features, "top") });
    return places(answer, isHere ? (place) => [summary(place), howFar(place)] : undefined);
  }

  async function inView(signal) {
    // Kept, so that Back finds the same list even if the sheet has since changed the map's size.
    if (!history.state.bbox) remember({ bbox: viewBox() });
    const [view, list] = [{ bbox: history.state.bbox, zoom: map.getZoom() }, chosenList()];
    const [answer, sequences, experts] = await Promise.all([
      get("/v1/places", { ...view, ...filterQuery() }, signal),
      isFiltered() ? [] : features("/v1/sequences", { ...view, length: routeLength(), limit: SEQUENCES }, signal),
      list === "experts" && get("/v1/experts", { bbox: view.bbox, limit: EXPERTS }, signal),
    ]);
    const best = answer.features;
    const routes = hasStreets && list !== "routes" ? [] : sequences.map(sequenceRoute); // streets have lines enough
    show({
      pins: rankedPins(best, "top"),
      routes,
      circles: best.filter((place) => place.properties.visitors).map(extentOf),
      legend: routes.length > 0,
      alone: isFiltered(),
    });
    const titles = { places: TITLES[best[0]?.properties.scale], routes: "Classic routes in view", experts: "Who knows this area" };
    title.textContent = titles[list] ?? TITLES.place;
    if (!best.length && !isFiltered()) return nothingInView(signal);
    if (list === "places") return places(answer);
    return list === "routes" ? routeList(sequences) : expertList(experts.experts);
  }

  function places(answer, describe) {
    if (isFiltered()) announce(count(answer.features.length, "place"));
    if (answer.features.length) return [placeList(answer.features, "top", { describe }), morePlaces(answer, lists.reload)];
    return noMatch("Turn off a chip above, or look further afield.", !searched() && zoomOut());
  }

  function onSearch() {
    const { beforeSearch } = history.state;
    if (!searched() && beforeSearch) {
      remember({ beforeSearch: null });
      setView(beforeSearch);
    }
    lists.reload();
  }

  function choose(change) {
    amend(change);
    lists.reload();
  }
  const kinds = segments("List", LISTS, chosenList(), (list) => choose({ list: list !== "places" && list }));
  const lengths = toggle("Three stops", null, routeLength() === 3, (three) => choose({ length: three && 3 }));
  kinds.hidden = isFiltered();
  lengths.hidden = true;
  onMove(lifetime, () => {
    remember({ bbox: null });
    if (!searched()) lists.reload();
  });
  opinions.addEventListener("dismissal", lists.reload, { signal: lifetime });
  return [searchBox(lifetime, onSearch), filterChips(lists.reload), el("div.titled", {}, title, kinds), lengths, lists];
}

const zoomOut = () => action("button", {}, () => map.zoomOut(2), "Zoom out");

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
    return empty("compass", "No places yet", missing && `${plainly(missing).replace(/\.$/, "")}.`, start);
  }
  function go() {
    fit(anywhere.map(positionOf), { minZoom: FINEST_ZOOM });
    forgetFit();
  }
  return empty(
    "compass",
    "Nothing in view",
    "No place is known around here.",
    el("div.buttons", {}, zoomOut(), action("button.primary", {}, go, "Go to the top places")),
  );
}
