// Starts the page.

import { get, whoIs } from "./api.js";
import { openChart } from "./chart/chart.js";
import { byId, fill } from "./dom.js";
import { buildFrame } from "./frame.js";
import { followArrivals } from "./live/arrivals.js";
import { buildTools, resumeSharing } from "./live/tools.js";
import { applyPreferences } from "./preferences.js";
import { clearOthersStep, startRouter, viewToShow } from "./router.js";
import { session } from "./session.js";
import { failure } from "./states.js";
import { currentPlan } from "./views/plan/kept.js";

try {
  applyPreferences();
  session.settings = await get("/map/settings.json");
  await session.resume(whoIs);
  const isOffline = session.beganOffline || !navigator.onLine;
  if (isOffline && !location.hash && currentPlan()) history.replaceState(null, "", "#plan");
  clearOthersStep();
  buildFrame();
  buildTools();
  await openChart(viewToShow());
  startRouter();
  followArrivals();
  resumeSharing();
  navigator.serviceWorker?.register("/service-worker.js").catch(() => {}); // without it, the page needs a connection
} catch (error) {
  fill(byId("panel"), failure(error, () => location.reload()));
}
