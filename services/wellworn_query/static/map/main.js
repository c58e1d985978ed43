// Starts the page.

import { get } from "./api.js";
import { openChart } from "./chart/chart.js";
import { byId, fill } from "./dom.js";
import { buildFrame } from "./frame.js";
import { followArrivals } from "./live/arrivals.js";
import { buildTools } from "./live/tools.js";
import { startRouter } from "./router.js";
import { session } from "./session.js";
import { failure } from "./states.js";

async function resumeSession() {
  try {
    session.caller = await get("/v1/whoami");
  } catch (error) {
    if (error.status !== 401) throw error;
    session.keep(null);
  }
}

try {
  session.settings = await get("/map/settings.json");
  if (session.token) await resumeSession();
  buildFrame();
  buildTools();
  await openChart();
  startRouter();
  followArrivals();
} catch (error) {
  fill(byId("panel"), failure(error, () => location.reload()));
}
