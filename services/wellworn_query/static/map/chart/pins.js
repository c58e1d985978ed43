// Markers, with labels set so that they cover neither each other nor a pin.

import { el, linkTo } from "../dom.js";
import { nameOf } from "../words.js";
import { map, positionOf } from "./map.js";

const MAJOR = { radius: 14, font: "700 13px" };
const MINOR = { radius: 5, font: "400 11.5px" };
const LABEL = { height: 16, maxWidth: 170, gap: 3 };

const layer = L.layerGroup().addTo(map);
const ruler = document.createElement("canvas").getContext("2d");

export const placePin = (place, more) => ({
  key: place.id,
  position: positionOf(place),
  label: place.properties.name,
  title: nameOf(place),
  href: linkTo("place", { id: place.id }),
  ...more,
});

export const rankedPins = (places, tone) => places.map((place, rank) => placePin(place, { mark: `${rank + 1}`, tone }));

/** The earlier a pin, the higher it lies and the better its label's chance. */
export function drawPins(pins) {
  layer.clearLayers();
  const spots = pins.map((pin) => ({ ...map.latLngToContainerPoint(pin.position), ...(pin.mark ? MAJOR : MINOR) }));
  const taken = spots.filter((_, index) => pins[index].mark).map(discOf);
  const dots = spots.filter((_, index) => !pins[index].mark).map(discOf);
  pins.forEach((pin, index) => {
    const box = pin.label && freeBox(pin.label, spots[index], pin.mark ? taken : [...taken, ...dots]);
    if (box) taken.push(box);
    const icon = L.divIcon({ html: pinElement(pin, spots[index], box), className: "", iconSize: [0, 0] });
    // The list beside the map is the way to every pin by keyboard.
    L.marker(pin.position, { icon, keyboard: false, zIndexOffset: 1000 * (pins.length - index) }).addTo(layer);
  });
}

function pinElement({ key, label, title = label, mark, tone, href }, spot, box) {
  const style = box && { left: `${box.min.x - spot.x}px`, top: `${box.min.y - spot.y}px` };
  return el(
    `a.pin.${tone}`,
    { href, title, tabindex: -1, draggable: "false", "data-key": key },
    el("b", {}, mark),
    box && el("bdi", { style }, label),
  );
}

const discOf = ({ x, y, radius }) => L.bounds([x - radius, y - radius], [x + radius, y + radius]);

/** Tries beside, below, above and then the corners. A label in view is never cut by the map's edge. */
function freeBox(label, { x, y, radius, font }, taken) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const width = Math.min(ruler.measureText(label).width, LABEL.maxWidth);
  const { height } = LABEL;
  const reach = radius + LABEL.gap;
  const [right, left, middle] = [x + reach, x - reach - width, x - width / 2];
  const [below, above, level] = [y + reach - 2, y - reach - height + 2, y - height / 2];
  const corners = [[right, level], [left, level], [middle, below], [middle, above], [x, below], [x, above], [x - width, below], [x - width, above]];
  const view = L.bounds([0, 0], map.getSize());
  return corners
    .map((corner) => L.bounds(corner, L.point(corner).add([width, height])))
    .find((box) => (view.contains(box) || !view.contains([x, y])) && !taken.some((other) => other.overlaps(box)));
}
