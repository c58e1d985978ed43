// Where this device is, and its dot on the map.

import { map, nearView } from "../chart/map.js";

const FAULTS = {
  1: "This site may not use your position. Allow it in the browser's settings for the site, then try again.",
  2: "This device cannot find its position just now.",
  3: "Finding your position took too long.",
};
const OPTIONS = { enableHighAccuracy: true, maximumAge: 0, timeout: 20_000 };

const halo = L.circle([0, 0], { radius: 0, className: "area me", interactive: false });
const dot = L.marker([0, 0], {
  icon: L.divIcon({ className: "my-position", iconSize: [18, 18] }),
  interactive: false,
  keyboard: false,
  zIndexOffset: 1e6,
});

/** Resolves to a fix. An error with `isFinal` will not pass by itself. */
export async function locate() {
  if (!isSecureContext) {
    const message = "Browsers give a position only to pages served over HTTPS, and this one is not.";
    throw Object.assign(new Error(message), { isFinal: true });
  }
  const { coords } = await new Promise((resolve, reject) => {
    const fail = ({ code, PERMISSION_DENIED }) =>
      reject(Object.assign(new Error(FAULTS[code]), { isFinal: code === PERMISSION_DENIED }));
    navigator.geolocation.getCurrentPosition(resolve, fail, OPTIONS);
  });
  const position = nearView([coords.longitude, coords.latitude]);
  halo.setLatLng(position).setRadius(coords.accuracy).addTo(map);
  dot.setLatLng(position).addTo(map);
  return { time: new Date().toISOString(), lat: coords.latitude, lon: coords.longitude, accuracy_m: coords.accuracy };
}
