// Sends this device's position, so that a phone needs no app.

import { request } from "../api.js";
import { locate } from "./position.js";

// Asked for by the clock: `watchPosition` falls silent when the device is still, which is just when a stay forms.
const EVERY_MS = 20_000;
const DEVICE = "wellworn.device";

/** Each browser is a device of its own, so that a laptop at home does not break up a phone's track. */
function deviceName() {
  if (!localStorage.getItem(DEVICE)) localStorage.setItem(DEVICE, `browser-${Math.random().toString(36).slice(2, 6)}`);
  return localStorage.getItem(DEVICE);
}

/**
 * Runs until `signal` aborts, or rejects once the position is refused. `report` gets each fix and each fault.
 * Fixes that could not be sent go with the next.
 */
export async function share(signal, report) {
  const unsent = [];
  let wakeLock;
  try {
    while (!signal.aborted) {
      // A locked screen would stop the page. A browser may refuse, and sharing then lasts while the page is open.
      if (!wakeLock || wakeLock.released) wakeLock = await navigator.wakeLock?.request().catch(() => null);
      try {
        const fix = await locate();
        signal.throwIfAborted();
        unsent.push(fix);
        await request("POST", "/v1/fixes", { ingest: true, json: { device: deviceName(), fixes: unsent }, signal });
        unsent.length = 0;
        report({ fix });
      } catch (fault) {
        if (fault.isFinal) throw fault;
        if (!signal.aborted) report({ fault });
      }
      await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    }
  } finally {
    wakeLock?.release();
  }
}
