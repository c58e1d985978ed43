// What is drawn on the map: a ground that follows the view, and over it whatever the open view shows.

import { features } from "../api.js";
import { byId } from "../dom.js";
import { session } from "../session.js";
import { addBasemap } from "./basemap.js";
import { addGraticule } from "./graticule.js";
import { FINEST_ZOOM, fit, map, positionOf, viewBox } from "./map.js";
import { drawPins, placePin } from "./pins.js";
import { drawRelief } from "./relief.js";
import { drawRoutes, drawTrails, pointsAlong } from "./routes.js";

const GROUND_PLACES = 200;
const GROUND_TRAILS = 70;
const GROUND_PADDING = 0.3;
const FIRST_PLACES = 30;
const CITY_ZOOM = 5;
const GROUND_OF_PLACES_FROM_ZOOM = 10; // further out, the ground is made of cities

const areas = L.layerGroup().addTo(map);
let scene = { pins: [], routes: [] };
let groundPlaces = [];
let groundLoad;

export async function openChart() {
  const { basemap } = session.settings;
  map.options.zoomSnap = basemap ? 1 : 0.25; // tiles blur between whole zooms
  L.control.zoom({ position: "bottomright" }).addTo(map);
  L.control.scale({ imperial: false, maxWidth: 120 }).addTo(map);
  if (basemap) addBasemap(basemap);
  else addGraticule();
  byId("key-relief").hidden = Boolean(basemap);

  await goToBestCity();
  map.on("moveend", loadGround);
  map.on("zoomend", redraw);
  loadGround();

  let sawPlaces = session.seesPlaces;
  session.addEventListener("change", async () => {
    if (!sawPlaces) await goToBestCity();
    sawPlaces = session.seesPlaces;
    loadGround();
  });
}

/**
 * Replaces what the last view drew.
 * A pin is `{ key, position, label, mark, tone, href }`, a route `{ key, path, tone }`,
 * and a circle `{ position, radius_m, tone }`.
 */
export function show({ pins = [], routes = [], circles = [], legend = false }) {
  scene = { pins, routes };
  areas.clearLayers();
  for (const { position, radius_m, tone } of circles) {
    L.circle(position, { radius: radius_m, className: `area ${tone}`, interactive: false }).addTo(areas);
  }
  byId("legend").hidden = !legend;
  redraw();
}

/** Makes the pin or route with this key stand out; with none, all return to normal. */
export function highlight(key) {
  for (const drawn of byId("map").querySelectorAll("[data-key]")) {
    drawn.classList.toggle("lit", drawn.dataset.key === key);
  }
}

function redraw() {
  const shown = new Set(scene.pins.map((pin) => pin.key));
  const others = groundPlaces.filter((place) => !shown.has(place.id));
  drawPins([...scene.pins, ...others.map((place) => placePin(place, { tone: "minor" }))], pointsAlong(scene.routes));
  drawRoutes(scene.routes);
}

/** The open view reports a failure, with a way to retry. Here it only means less to draw. */
const quietly = (loading) => loading.catch(() => []);

async function goToBestCity() {
  if (!session.seesPlaces) return;
  const [city] = await quietly(features("/v1/places", { zoom: CITY_ZOOM, limit: 1 }));
  if (!city) return;
  const { lat, lng: lon } = positionOf(city).wrap();
  const radius_m = Math.max(2 * city.properties.radius_m, 1000);
  const best = await quietly(features("/v1/places", { lat, lon, radius_m, limit: FIRST_PLACES }));
  fit((best.length ? best : [city]).map(positionOf), { minZoom: FINEST_ZOOM });
}

async function loadGround() {
  groundLoad?.abort();
  const { signal } = (groundLoad = new AbortController());
  const zoom = map.getZoom() < GROUND_OF_PLACES_FROM_ZOOM ? CITY_ZOOM : FINEST_ZOOM;
  const load = (path, limit) =>
    session.seesPlaces ? quietly(features(path, { bbox: viewBox(GROUND_PADDING), zoom, limit }, signal)) : [];
  const [places, trails] = await Promise.all([load("/v1/places", GROUND_PLACES), load("/v1/sequences", GROUND_TRAILS)]);
  if (signal.aborted) return;
  groundPlaces = places;
  if (!session.settings.basemap) drawRelief(places, GROUND_PADDING);
  drawTrails(trails);
  redraw();
}
