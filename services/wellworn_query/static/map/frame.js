// What surrounds the views: the header, the tabs and the handle of the phone's sheet.

import { action } from "./controls.js";
import { byId, el, fill, linkTo } from "./dom.js";
import { icon } from "./icons.js";
import { session } from "./session.js";
import { tryDemoTraveller } from "./views/sign-in.js";

const TABS = [
  ["explore", "compass", "Explore"],
  ["for-you", "spark", "For you"],
  ["plan", "route", "Plan"],
  ["timeline", "clock", "Timeline"],
  ["account", "person", "Account"],
];

const DRAG_PX = 24;

export function buildFrame() {
  fill(byId("tabs"), TABS.map(([view, symbol, label]) => el("a", { href: linkTo(view) }, icon(symbol), label)));
  if (session.settings.simulated) {
    document.querySelector("header").append(el("p.simulated", {}, "The places are real. Every traveller is simulated."));
  }
  showIdentity();
  session.addEventListener("change", showIdentity);
  workHandle(byId("handle"));
}

export function markTab(view) {
  document.body.dataset.tab = view;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.hash === linkTo(view) ? "page" : null;
}

function showIdentity() {
  const { caller, settings } = session;
  const href = linkTo("account");
  if (caller) fill(byId("identity"), el("a.whoami", { href }, icon("person"), el("bdi", {}, caller.name ?? "Admin")));
  else if (settings.demo) fill(byId("identity"), action("button.primary", {}, tryDemoTraveller, "Try a traveller"));
  else fill(byId("identity"), el("a.button", { href }, "Sign in"));
}

/** A tap flips the sheet's size; a drag sets it. */
function workHandle(handle) {
  let pressedAt;
  let wasDragged = false;
  handle.addEventListener("pointerdown", (event) => {
    handle.setPointerCapture(event.pointerId);
    pressedAt = event.clientY;
  });
  handle.addEventListener("pointerup", (event) => {
    wasDragged = Math.abs(event.clientY - pressedAt) > DRAG_PX;
    if (wasDragged) handle.ariaExpanded = event.clientY < pressedAt;
    setTimeout(() => (wasDragged = false));
  });
  handle.addEventListener("click", () => {
    if (!wasDragged) handle.ariaExpanded = handle.ariaExpanded !== "true";
  });
}
