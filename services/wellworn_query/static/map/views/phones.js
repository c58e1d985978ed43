// Settings for tracker apps, and the devices that have reported.

import { get, send } from "../api.js";
import { action, confirmed, field, select } from "../controls.js";
import { el, fill } from "../dom.js";
import { session } from "../session.js";
import { loaded } from "../states.js";
import { toast } from "../toast.js";
import { facts, moment, tally } from "../words.js";
import { rowText } from "./lists.js";

export function phones(lifetime) {
  const setup = el("div");
  const devices = loaded(lifetime, async (signal) => {
    const reported = (await get("/v1/me/devices", {}, signal)).devices;
    return reported.length ? el("ul.outcomes", {}, reported.map(deviceRow)) : el("p", {}, "None has reported yet.");
  });
  async function begin() {
    const consequence = "They hold a new token that can only send. An app that you set up before will need the new settings.";
    if (!(await confirmed("Make settings for an app?", consequence, "Make settings"))) return;
    const { apps } = await send("POST", "/v1/me/setup", { query: { ingest_url: session.settings.ingest_url ?? location.origin } });
    const chooser = select(apps.map((app) => [app.name, app.name]));
    const guide = el("div.guide", {}, instructions(apps[0]));
    chooser.addEventListener("change", () => fill(guide, instructions(apps[chooser.selectedIndex])));
    fill(setup, field("App", chooser), guide);
    chooser.focus();
  }
  fill(setup, action("button.primary", {}, begin, "Show app settings"));
  return [
    el("p", {}, "“Share my position” needs no app, but works only while this page is open. A tracker app records all day."),
    setup,
    el("div.buttons.spaced", {}, el("h3", {}, "My devices"), action("link", {}, devices.reload, "Refresh")),
    devices,
  ];
}

function deviceRow({ name, app, last_reported, rejected }) {
  const details = [facts(app, `last reported ${moment(last_reported)}`), tally(rejected) && `Rejected: ${tally(rejected)}`];
  return el("li", {}, rowText(name || "Default device", ...details));
}

function instructions({ name, steps, settings, link, qr_svg }) {
  return [
    el("ol", {}, steps.map((step) => el("li", {}, step))),
    qr_svg && el("img.qr", { src: `data:image/svg+xml,${encodeURIComponent(qr_svg)}`, alt: `QR code that sets up ${name}` }),
    link && el("a.button", { href: link, rel: "noreferrer" }, `Open in ${name}`),
    el("dl.settings", {}, Object.entries(settings).map(([label, value]) => copyable(label, value))),
  ];
}

/** The clipboard is there only over HTTPS; elsewhere one click selects the whole value. */
export function copyable(label, value) {
  const copy = () => navigator.clipboard.writeText(value).then(() => toast("Copied."));
  const button = navigator.clipboard && action("link", { "aria-label": `Copy ${label}` }, copy, "Copy");
  return el("div", {}, el("dt", {}, label), el("dd", {}, el("code", {}, `${value}`), button));
}
