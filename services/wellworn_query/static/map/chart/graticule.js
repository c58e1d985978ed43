// Lines of latitude and longitude, numbered along the map's edges.

import { byId, el, fill } from "../dom.js";
import { map } from "./map.js";

const STEPS_DEG = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60];
const CLOSEST_PX = 130;

export function addGraticule() {
  const sheet = byId("map").appendChild(el("div.graticule", { "aria-hidden": "true" }));
  const draw = () => fill(sheet, lines());
  map.on("move resize", draw);
  map.on("zoomanim", () => fill(sheet));
  draw();
}

function lines() {
  const bounds = map.getBounds();
  const degreesPerPx = (bounds.getEast() - bounds.getWest()) / map.getSize().x;
  const step = STEPS_DEG.find((each) => each >= CLOSEST_PX * degreesPerPx) ?? STEPS_DEG.at(-1);
  const multiples = (low, high) =>
    Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, n) => (Math.ceil(low / step) + n) * step);
  const decimals = Math.max(0, Math.ceil(-Math.log10(step)));
  const label = (value, sides) => `${Math.abs(value).toFixed(decimals)}°${value ? sides[Number(value < 0)] : ""}`;
  return [
    multiples(bounds.getWest(), bounds.getEast()).map((lon) => {
      const left = `${map.latLngToContainerPoint([0, lon]).x}px`;
      return el("i.meridian", { style: { left } }, label(L.Util.wrapNum(lon, [-180, 180], true), "EW"));
    }),
    multiples(Math.max(bounds.getSouth(), -85), Math.min(bounds.getNorth(), 85)).map((lat) => {
      const top = `${map.latLngToContainerPoint([lat, 0]).y}px`;
      return el("i.parallel", { style: { top } }, label(lat, "NS"));
    }),
  ];
}
