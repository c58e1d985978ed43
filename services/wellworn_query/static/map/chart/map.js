// The Leaflet map, and what it has in view.

import { byId } from "../dom.js";

export const FINEST_ZOOM = 13; // from here in, the service answers with places rather than regions

const CLOSEST_FIT = 16;
const MARGIN_PX = 44;
const TOOLS_PX = 44; // the buttons along the top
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

// Leaflet rounds these to whole pixels, which makes a gentle curve wobble.
map.latLngToLayerPoint = (position) => map.project(position).subtract(map.getPixelOrigin());

// The phone's sheet resizes the map without resizing the window.
new ResizeObserver(() => map.invalidateSize({ debounceMoveend: true })).observe(byId("map"));

/** The copy of a position that is nearest the view, which matters beside the antimeridian. */
export const nearView = ([lon, lat]) => L.latLng(lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360));

export const positionOf = (feature) => nearView(feature.geometry.coordinates);

export const pathOf = (feature) => feature.geometry.coordinates.map(nearView);

/** The view, widened by a share of its size, as the service's `bbox`. */
export function viewBox(padding = 0) {
  const bounds = map.getBounds().pad(padding);
  const wrap = (lon) => L.Util.wrapNum(lon, [-180, 180], true);
  const isWhole = bounds.getEast() - bounds.getWest() >= 360;
  const [west, east] = isWhole ? [-180, 180] : [wrap(bounds.getWest()), wrap(bounds.getEast())];
  const edges = [west, Math.max(bounds.getSouth(), -90), east, Math.min(bounds.getNorth(), 90)];
  return edges.map((edge) => edge.toFixed(5)).join();
}

export function onMove(signal, listener) {
  map.on("moveend", listener);
  signal.addEventListener("abort", () => map.off("moveend", listener));
}

/** Shows all the positions, unless that would take a zoom below `minZoom`: then, those around the first. */
export function fit(positions, { minZoom = 0, maxZoom = CLOSEST_FIT } = {}) {
  if (!positions.length) return;
  map.invalidateSize();
  const bounds = L.latLngBounds(positions);
  const margin = Math.min(MARGIN_PX, map.getSize().y / 10);
  const padding = { paddingTopLeft: [MARGIN_PX, margin + TOOLS_PX], paddingBottomRight: [MARGIN_PX, margin] };
  const zoom = map.getBoundsZoom(bounds, false, L.point(padding.paddingTopLeft).add(padding.paddingBottomRight));
  if (zoom < minZoom) map.setView(middleOfNeighbours(positions, minZoom), minZoom, { animate: false });
  else map.fitBounds(bounds, { ...padding, maxZoom, animate: false });
}

function middleOfNeighbours(positions, zoom) {
  const points = positions.map((position) => map.project(position, zoom));
  const reach = map.getSize().multiplyBy(0.4);
  const near = points.filter((point) => L.bounds(points[0].subtract(reach), points[0].add(reach)).contains(point));
  return map.unproject(near.reduce((sum, point) => sum.add(point)).divideBy(near.length), zoom);
}
