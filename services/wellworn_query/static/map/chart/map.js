// The Leaflet map, and what it has in view.

import { byId } from "../dom.js";

export const FINEST_ZOOM = 13; // from here in, the service answers with places rather than regions

const CLOSEST_FIT = 16;
const MARGIN_PX = 56;
const moves = !matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map(byId("map"), {
  center: [25, 0],
  zoom: 2,
  minZoom: 2,
  maxZoom: 19,
  zoomControl: false,
  attributionControl: false,
  worldCopyJump: true,
  zoomAnimation: moves,
  fadeAnimation: moves,
  trackResize: false,
});

// The phone's sheet resizes the map without resizing the window.
new ResizeObserver(() => map.invalidateSize({ debounceMoveend: true })).observe(byId("map"));

/** The copy of a position that is nearest the view, which matters beside the antimeridian. */
export const nearView = ([lon, lat]) => L.latLng(lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360));

export const positionOf = (feature) => nearView(feature.geometry.coordinates);

export const pathOf = (feature) => feature.geometry.coordinates.map(nearView);

/** The view, widened by a share of its size, as the service's `bbox` and `zoom`. */
export function viewQuery(padding = 0) {
  const bounds = map.getBounds().pad(padding);
  const wrap = (lon) => L.Util.wrapNum(lon, [-180, 180], true);
  const isWhole = bounds.getEast() - bounds.getWest() >= 360;
  const [west, east] = isWhole ? [-180, 180] : [wrap(bounds.getWest()), wrap(bounds.getEast())];
  const edges = [west, Math.max(bounds.getSouth(), -90), east, Math.min(bounds.getNorth(), 90)];
  return { bbox: edges.map((edge) => edge.toFixed(5)).join(), zoom: map.getZoom() };
}

export function onMove(signal, listener) {
  map.on("moveend", listener);
  signal.addEventListener("abort", () => map.off("moveend", listener));
}

/** Shows all the positions, unless that would take a zoom below `minZoom`: then, the first. */
export function fit(positions, { minZoom = 0, maxZoom = CLOSEST_FIT } = {}) {
  if (!positions.length) return;
  const bounds = L.latLngBounds(positions);
  const margin = Math.min(MARGIN_PX, map.getSize().y / 6);
  const zoom = Math.min(map.getBoundsZoom(bounds, false, L.point(2 * MARGIN_PX, 2 * margin)), maxZoom);
  if (zoom < minZoom) map.setView(positions[0], minZoom, { animate: false });
  else map.setView(bounds.getCenter(), zoom, { animate: false });
}
