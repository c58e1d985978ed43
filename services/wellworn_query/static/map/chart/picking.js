// Choosing a spot or a place on the map.

import { action } from "../controls.js";
import { byId, el, fill } from "../dom.js";
import { spotOf } from "../live/position.js";
import { map } from "./map.js";

let finish;

/** Resolves to `{ spot, id }`, where `id` is that of a tapped pin; or to nothing, if it is given up. */
export function pickOnMap(instruction, lifetime) {
  lifetime.throwIfAborted();
  finish?.();
  const { promise, resolve } = Promise.withResolvers();
  const [picking, opener] = [new AbortController(), document.activeElement];
  const choose = (position, id) => finish({ spot: spotOf({ lat: position.lat, lon: position.wrap().lng }), id });
  const onTap = ({ latlng }) => choose(latlng);
  function onPin(event) {
    const pin = event.target.closest(".pin[href]");
    if (!pin) return;
    event.preventDefault();
    event.stopPropagation();
    choose(map.mouseEventToLatLng(event), pin.dataset.key);
  }
  function onEnter(event) {
    if (event.key !== "Enter" || event.target !== byId("map")) return;
    event.preventDefault(); // or it would press the button that gets the focus back
    choose(map.getCenter());
  }
  finish = (picked) => {
    finish = undefined;
    picking.abort();
    map.off("click", onTap);
    fill(byId("picking"));
    opener?.focus();
    resolve(picked);
  };

  const { signal } = picking;
  map.on("click", onTap);
  byId("map").addEventListener("click", onPin, { capture: true, signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && finish(), { signal });
  byId("map").addEventListener("keydown", onEnter, { signal });
  lifetime.addEventListener("abort", () => finish(), { signal });
  const buttons = [action("button", {}, () => finish(), "Cancel"), action("button.primary", {}, () => choose(map.getCenter()), "Use the cross")];
  fill(byId("picking"), el("div.card", {}, el("p", { role: "alert" }, `${instruction}, or move the map under the cross.`), el("div.buttons", {}, buttons)));
  byId("map").focus();
  return promise;
}
