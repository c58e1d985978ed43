// Where this device is, and its dot on the map.

import { map, nearView } from "../chart/map.js";
import { session } from "../session.js";
import { isJustNow } from "../words.js";
import { arrivals } from "./arrivals.js";

const FAULTS = {
  1: "This site may not use your position. Allow it in the browser's settings for the site, then try again.",
  2: "This device cannot find its position just now.",
  3: "Finding your position took too long.",
};
const OPTIONS = { enableHighAccuracy: true, maximumAge: 0, timeout: 20_000 };
const RECENT_MS = 30_000;
const PATIENCE_MS = 300; // for a position, before a view is shown without it

let latest;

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
  latest = { time: new Date().toISOString(), lat: coords.latitude, lon: coords.longitude, accuracy_m: coords.accuracy };
  return latest;
}

/** A spot is "lat,lon", to about 10 m, as it goes in a URL. */
export const spotOf = ({ lat, lon }) => `${lat.toFixed(4)},${lon.toFixed(4)}`;

export const isSpot = (text) => /^-?\d+(\.\d+)?,-?\d+(\.\d+)?$/.test(text);

export function queryAt(spot) {
  const [lat, lon] = spot?.split(",") ?? [];
  return { lat, lon };
}

export const positionAt = (spot) => nearView(spot.split(",").map(Number).reverse());

/** The spot of this device or, where the browser gives none, the tapped one or that of the traveller's tracker app. */
export async function findMe() {
  try {
    return spotOf(latest && Date.now() - Date.parse(latest.time) < RECENT_MS ? latest : await locate());
  } catch (error) {
    if (tappedSpot()) return tappedSpot();
    const { stay, position = stay, last_seen } = arrivals.latest ?? {};
    if (!isJustNow(last_seen)) throw error;
    const [lon, lat] = position.geometry.coordinates;
    return spotOf({ lat, lon });
  }
}

/** The spot that the user has tapped to stand for "here", or null. It lasts until the tab closes. */
export const tappedSpot = () => session.read("spot", sessionStorage);

export const standAt = (spot) => session.write("spot", spot, sessionStorage);

/** Where the user is, if that can be had without asking them. */
export async function knownSpot() {
  const isAllowed = latest || (await navigator.permissions?.query({ name: "geolocation" }))?.state === "granted";
  return tappedSpot() ?? (isAllowed ? await findMe().catch(() => null) : null);
}

/** What `locating` gives, or nothing if a view should not wait for it any longer. */
export const unlessSlow = (locating) => Promise.race([locating, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
