// Settings for tracker apps, and the devices that have reported.

import { get, send } from "../../api.js";
import { action, confirmed, copyable, field, select } from "../../controls.js";
import { el, fill } from "../../dom.js";
import { rowText } from "../../places/lists.js";
import { session } from "../../session.js";
import { loaded } from "../../states.js";
import { toast } from "../../toast.js";
import { facts, moment, sentence, tally } from "../../words.js";

const LOOK_EVERY_MS = 3000; // no event tells of a report that was rejected

export function phones(lifetime) {
  const setup = el("div");
  const devices = loaded(lifetime, async (signal) => {
    const reported = (await get("/v1/me/devices", {}, signal)).devices;
    return reported.length ? el("ul.outcomes", {}, reported.map(deviceRow)) : el("p", {}, "None has reported yet.");
  });
  const isDue = () => !document.hidden && devices.closest("details").open && !devices.ariaBusy; // a reload would drop a slow answer
  const looking = setInterval(() => isDue() && devices.reload(), LOOK_EVERY_MS);
  lifetime.addEventListener("abort", () => clearInterval(looking));
  async function begin() {
    const query = { ingest_url: session.settings.ingest_url ?? location.origin };
    const { apps, warning } = await send("POST", "/v1/me/setup", { query });
    const chooser = select(apps.map((app) => [app.name, app.name]));
    const guide = el("div.guide", {}, instructions(apps[0]));
    chooser.addEventListener("change", () => fill(guide, instructions(apps[chooser.selectedIndex])));
    fill(setup, warning && el("p.caution", {}, sentence(warning)), field("App", chooser), guide);
    chooser.focus();
  }
  const start = action("button.primary", {}, begin, "Show app settings");
  async function disconnect() {
    if (!(await confirmed("Disconnect all phones?", "Each app is refused until you give it new settings.", "Disconnect"))) return;
    await send("POST", "/v1/me/token", { query: { kind: "send" } });
    fill(setup, start);
    toast("Your phones are disconnected.");
  }
  fill(setup, start);
  return [
    el("p", {}, "“Share my position” needs no app, but works only while this page is open. A tracker app records all day."),
    setup,
    el("h3", {}, "My devices"),
    devices,
    action("button.danger", {}, disconnect, "Disconnect all phones"),
  ];
}

function deviceRow({ name, app, last_reported, rejected }) {
  const details = [facts(app, `last reported ${moment(last_reported)}`), tally(rejected) && `Rejected: ${tally(rejected)}`];
  return el("li", {}, rowText(name || "Default device", ...details));
}

function instructions({ name, steps, settings, link, qr_svg }) {
  const opensApp = link && !link.startsWith("http"); // a web address is for the app's scanner, and holds the token
  return [
    el("ol", {}, steps.map((step) => el("li", {}, step))),
    qr_svg && el("img.qr", { src: `data:image/svg+xml,${encodeURIComponent(qr_svg)}`, alt: `QR code that sets up ${name}` }),
    opensApp && el("a.button", { href: link }, `Open in ${name}`),
    el("dl.settings", {}, Object.entries(settings).map(([label, value]) => copyable(label, value))),
  ];
}
