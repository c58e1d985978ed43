// The ground when there is no basemap: visitors as hills, so that a city has a shape.
// It is made of the published places alone, and so reveals nothing more than they do.

import { contours } from "./contours.js";
import { map, positionOf } from "./map.js";

const CELL_PX = 6;
const HEIGHTS = [0.01, 0.04, 0.09, 0.16, 0.25, 0.36, 0.49, 0.64, 0.81]; // shares of the highest peak

map.createPane("relief").style.zIndex = 250;
const renderer = L.svg({ pane: "relief", padding: 0.3 });
const layer = L.layerGroup().addTo(map);

export function drawRelief(places, padding) {
  layer.clearLayers();
  const origin = map.getPixelBounds().min.subtract(map.getSize().multiplyBy(padding));
  const { x: width, y: height } = map.getSize().multiplyBy((1 + 2 * padding) / CELL_PX).ceil();
  const grid = { width, height, values: new Float32Array(width * height) };
  const spread = spreadPx() / CELL_PX;
  for (const place of places) {
    const centre = map.project(positionOf(place)).subtract(origin).divideBy(CELL_PX);
    raise(grid, centre, spread, place.properties.visitors);
    raise(grid, centre, 2.6 * spread, 0.13 * place.properties.visitors); // foothills join neighbours up
  }
  const peak = grid.values.reduce((highest, value) => Math.max(highest, value), 0);
  if (!peak) return;
  const unproject = ([x, y]) => map.unproject(origin.add([x * CELL_PX, y * CELL_PX]));
  for (const share of HEIGHTS) {
    const rings = contours(grid, share * peak).map((ring) => ring.map(unproject));
    L.polygon(rings, { renderer, className: "relief", interactive: false, smoothFactor: 0.1 }).addTo(layer);
  }
}

/** Hills grow on the screen as the map closes in, but more slowly than the land, so detail emerges. */
const spreadPx = () => Math.max(10, 18 * 1.35 ** (map.getZoom() - 13));

/** Adds a Gaussian hill. The grid's rim stays at zero, so that every contour closes. */
function raise({ width, height, values }, centre, spread, top) {
  const slope = (middle, size) => {
    const first = Math.max(1, Math.ceil(middle - 4 * spread));
    const length = Math.min(size - 1, Math.ceil(middle + 4 * spread)) - first;
    return [first, Array.from({ length }, (_, step) => Math.exp(-(((first + step - middle) / spread) ** 2) / 2))];
  };
  const [left, across] = slope(centre.x, width);
  const [upper, down] = slope(centre.y, height);
  down.forEach((row, y) => across.forEach((column, x) => (values[(upper + y) * width + left + x] += top * row * column)));
}
