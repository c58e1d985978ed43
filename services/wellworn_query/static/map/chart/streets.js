// Paints a vector tile in the map's colours. It knows the layers of Protomaps and of OpenMapTiles.

import { LINE, POINT, POLYGON } from "./mvt.js";

const [LAND, WATER, GREEN, BUILDING] = ["#f1ebdd", "#b9d5dc", "#d6e0bf", "#e4dbc8"];
const [STREET, MAIN_ROAD, KERB, TRACK, LETTERING] = ["#fffdf8", "#fbe9bd", "#dcd1ba", "#c4b9a3", "#766d5c"];

const GREENS = new Set(
  "park garden forest wood grass grassland meadow scrub cemetery golf_course nature_reserve national_park zoo pitch".split(" "),
);
// Widths in pixels at zoom 15.
const ROAD_WIDTHS = new Map([
  ...["highway", "motorway", "trunk"].map((kind) => [kind, 6]),
  ...["major_road", "primary", "secondary"].map((kind) => [kind, 5]),
  ...["medium_road", "tertiary"].map((kind) => [kind, 4]),
  ...["minor_road", "minor", "other", "service"].map((kind) => [kind, 2.6]),
]);
const MAIN_FROM_WIDTH = 5;
const STREET_NAMES_FROM_ZOOM = 15;

const kindOf = ({ tags }) => tags.get("kind") ?? tags.get("pmap:kind") ?? tags.get("class");

/** `size` is the source tile's width in the pen's pixels. */
export function paintTile(pen, layers, size, zoom) {
  if (!layers.size) return;
  const all = (type, ...names) => names.flatMap((name) => layers.get(name) ?? []).filter((each) => each.type === type);
  const trace = ({ parts }) => {
    pen.beginPath();
    for (const part of parts) part.forEach(([x, y], n) => (n ? pen.lineTo(x * size, y * size) : pen.moveTo(x * size, y * size)));
  };
  const fill = (features, colour) => {
    pen.fillStyle = colour;
    for (const feature of features) {
      trace(feature);
      pen.fill();
    }
  };
  const stroke = (features, colour, width) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
    for (const feature of features) {
      trace(feature);
      pen.stroke();
    }
  };

  // Protomaps draws land on the sea; OpenMapTiles draws the sea on land.
  pen.fillStyle = layers.has("earth") ? WATER : LAND;
  pen.fillRect(0, 0, size, size);
  fill(all(POLYGON, "earth"), LAND);
  fill(all(POLYGON, "landcover", "landuse", "natural").filter((each) => GREENS.has(kindOf(each))), GREEN);
  fill(all(POLYGON, "water"), WATER);
  stroke(all(LINE, "water", "waterway"), WATER, 1.5);
  fill(all(POLYGON, "buildings", "building"), BUILDING);
  stroke(all(LINE, "boundaries", "boundary"), TRACK, 0.8);

  const roads = all(LINE, "roads", "transportation").filter((each) => kindOf(each) !== "ferry");
  const growth = Math.max(0.25, 1.5 ** (zoom - 15));
  const ofWidth = (width) => roads.filter((each) => ROAD_WIDTHS.get(kindOf(each)) === width);
  const widths = [...new Set(ROAD_WIDTHS.values())].reverse();
  stroke(ofWidth(undefined), TRACK, 0.7); // paths and railways
  for (const width of widths) stroke(ofWidth(width), KERB, width * growth + 1.2);
  for (const width of widths) stroke(ofWidth(width), width >= MAIN_FROM_WIDTH ? MAIN_ROAD : STREET, width * growth);

  const streets = zoom >= STREET_NAMES_FROM_ZOOM ? all(LINE, "roads", "transportation_name") : [];
  letter(pen, [...all(POINT, "places", "place"), ...streets], size);
}

/** A name is left out if it would cross another or the source tile's edge, beyond which it would be cut. */
function letter(pen, features, size) {
  const family = getComputedStyle(document.body).fontFamily;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: LETTERING, strokeStyle: STREET, lineWidth: 3 });
  const tile = L.bounds([0, 0], [size, size]);
  const taken = [];
  for (const { type, tags, parts } of features.filter((each) => each.tags.get("name") && each.parts.length)) {
    const name = tags.get("name");
    pen.font = `${type === POINT ? "italic 12px" : "10px"} ${family}`;
    const { width } = pen.measureText(name);
    const points = parts[0].map(([x, y]) => L.point(x * size, y * size));
    const [start, end] = type === POINT ? [points[0], points[0]] : longestStretch(points);
    if (type === LINE && start.distanceTo(end) < 0.8 * width) continue;

    const middle = start.add(end).divideBy(2);
    const angle = Math.atan((end.y - start.y) / (end.x - start.x)) || 0;
    const half = L.point(Math.cos(angle), Math.abs(Math.sin(angle))).multiplyBy(width / 2).add([6, 6]);
    const box = L.bounds(middle.subtract(half), middle.add(half));
    if (!tile.contains(box) || taken.some((other) => other.overlaps(box))) continue;
    taken.push(box);
    pen.save();
    pen.translate(middle.x, middle.y);
    pen.rotate(angle);
    pen.strokeText(name, 0, 0);
    pen.fillText(name, 0, 0);
    pen.restore();
  }
}

function longestStretch(points) {
  const corners = L.LineUtil.simplify(points, 2);
  const length = ([start, end]) => start.distanceTo(end);
  return corners
    .map((corner, index) => [corner, corners[index + 1] ?? corner])
    .reduce((longest, stretch) => (length(stretch) > length(longest) ? stretch : longest));
}
