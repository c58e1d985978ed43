// The best places and routes around this device, as in Figure 2 of Zheng and Xie.

import { features } from "../api.js";
import { show } from "../chart/chart.js";
import { fit, nearView, positionOf } from "../chart/map.js";
import { rankedPins } from "../chart/pins.js";
import { sequenceRoute } from "../chart/routes.js";
import { heading } from "../controls.js";
import { el, linkTo } from "../dom.js";
import { locate } from "../live/position.js";
import { empty, loaded } from "../states.js";
import { distance, facts } from "../words.js";
import { placeList, section, sequenceList, summary } from "./lists.js";

const RADII_M = [1000, 3000, 10_000, 50_000];
const LIMIT = 5;

export function near(lifetime) {
  const lists = loaded(lifetime, async (signal) => {
    const { lat, lon } = await locate();
    const { circle, places } = await searchOutwards(lat, lon, signal);
    const me = nearView([lon, lat]);
    if (!places.length) {
      const back = el("a.button", { href: linkTo("explore") }, "Explore the map");
      return empty("locate", `Nothing within ${distance(circle.radius_m)}`, "Too few people have stayed around here yet.", back);
    }
    const sequences = await features("/v1/sequences", circle, signal);
    fit([me, ...places.map(positionOf)]);
    show({ pins: rankedPins(places, "top"), routes: sequences.map(sequenceRoute) });
    return [
      el("p.note", {}, `The best within ${distance(circle.radius_m)} of you.`),
      placeList(places, "top", (place) => facts(distance(me.distanceTo(positionOf(place))), summary(place))),
      sequences.length > 0 && section("Classic routes nearby", sequenceList(sequences)),
    ];
  });
  return [heading("Near me"), lists];
}

/** The smallest circle that fills the list. Its centre is rounded to about 100 m, as it goes in a URL. */
async function searchOutwards(lat, lon, signal) {
  for (const radius_m of RADII_M) {
    const circle = { lat: lat.toFixed(3), lon: lon.toFixed(3), radius_m, limit: LIMIT };
    const places = await features("/v1/places", circle, signal);
    if (places.length === LIMIT || radius_m === RADII_M.at(-1)) return { circle, places };
  }
}
