// The two buttons on the map: "Near me" and "Share my position".

import { FINEST_ZOOM, map, nearView } from "../chart/map.js";
import { byId, el, fill, linkTo } from "../dom.js";
import { icon } from "../icons.js";
import { goTo } from "../router.js";
import { session } from "../session.js";
import { toast } from "../toast.js";
import { share } from "./sharing.js";

const shareButton = el("button.tool", { type: "button", onclick: () => (sharing ? stop() : start()) });
let sharing = null;

export function buildTools() {
  const onclick = () => goTo(linkTo("near"));
  fill(byId("tools"), el("button.tool", { type: "button", onclick }, icon("locate"), "Near me"), shareButton);
  stop();
  session.addEventListener("change", stop);
}

function label(state, text) {
  shareButton.dataset.state = state;
  fill(shareButton, icon("signal"), text);
}

function stop() {
  sharing?.abort();
  sharing = null;
  label("off", "Share my position");
}

async function start() {
  if (!session.isTraveller) return goTo(linkTo("here"));
  sharing = new AbortController();
  label("starting", "Stop sharing");
  try {
    await share(sharing.signal, report);
  } catch (error) {
    stop();
    toast(error.message);
  }
}

function report({ fix, fault }) {
  const before = shareButton.dataset.state;
  shareButton.dataset.state = fault ? "stalled" : "on";
  if (fault && before !== "stalled") toast(`${fault.message} Sharing keeps trying.`);
  if (fix && before === "starting") {
    map.setView(nearView([fix.lon, fix.lat]), Math.max(map.getZoom(), FINEST_ZOOM));
    toast("Sharing while this page is open. Suggestions appear once you have stayed somewhere a while.");
  }
}
