// Lines between places. They bow, as nobody should take them for the streets to follow.

import { map, pathOf } from "./map.js";

const BOW = 0.16; // of a leg's length
const STEPS = 20;
const ARROW_PX = 4.5;
const SHORTEST_WITH_ARROW_PX = 48;

map.createPane("trails").style.zIndex = 350;
const trails = L.layerGroup().addTo(map);
const routes = L.layerGroup().addTo(map);

export const sequenceRoute = (sequence) => ({ key: sequence.id, path: pathOf(sequence), tone: "classic" });

/** The more people took one, the wider it is worn. */
export function drawTrails(sequences) {
  trails.clearLayers();
  const most = Math.max(...sequences.map(({ properties }) => properties.travellers));
  for (const sequence of sequences) {
    const weight = 0.8 + 4 * (sequence.properties.travellers / most);
    line(legsOf(pathOf(sequence)).flat(), { pane: "trails", className: "trail", weight }).addTo(trails);
  }
}

export function drawRoutes(wanted) {
  routes.clearLayers();
  for (const { key, path, tone } of wanted.toReversed()) {
    const legs = legsOf(path);
    const arrows = legs.filter((leg) => leg[0].distanceTo(leg[STEPS]) > SHORTEST_WITH_ARROW_PX).map(arrowOn);
    for (const className of ["casing", `route ${tone}`]) {
      for (const points of [legs.flat(), ...arrows]) {
        line(points, { className }).addTo(routes).getElement().dataset.key = key;
      }
    }
  }
}

/** Points along the routes, in the map's own pixels. */
export const pointsAlong = (wanted) =>
  wanted.flatMap(({ path }) => legsOf(path).flat()).map((point) => point.subtract(map.getPixelBounds().min));

const line = (points, options) =>
  L.polyline(points.map((point) => map.unproject(point)), { interactive: false, smoothFactor: 0, ...options });

/** Each leg bows to its own right, so that there and back do not overlap. */
function legsOf(path) {
  const stops = path.map((position) => map.project(position));
  return stops.slice(1).map((end, index) => {
    const along = end.subtract(stops[index]);
    const aside = L.point(-along.y, along.x).multiplyBy(2 * BOW);
    return Array.from({ length: STEPS + 1 }, (_, step) => {
      const share = step / STEPS;
      return stops[index].add(along.multiplyBy(share)).add(aside.multiplyBy(share * (1 - share)));
    });
  });
}

function arrowOn(leg) {
  const tip = leg[STEPS / 2];
  const back = leg[0].subtract(leg[STEPS]).multiplyBy(ARROW_PX / leg[0].distanceTo(leg[STEPS]));
  return [tip.add([back.x - back.y, back.y + back.x]), tip, tip.add([back.x + back.y, back.y - back.x])];
}
