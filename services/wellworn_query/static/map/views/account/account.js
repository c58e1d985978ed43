// The traveller's account, in folds.

import { amend, parameters } from "../../address.js";
import { download, request } from "../../api.js";
import { action, confirmed, heading } from "../../controls.js";
import { el } from "../../dom.js";
import { icon } from "../../icons.js";
import { forgetArrival } from "../../live/arrivals.js";
import { describeUnsent, unsent } from "../../live/unsent.js";
import { session } from "../../session.js";
import { toast } from "../../toast.js";
import { count } from "../../words.js";
import { allKept } from "../plan/kept.js";
import { hasUnseenImports, importing } from "./importing.js";
import { phones } from "./phones.js";
import { privacy } from "./privacy.js";
import { tokens } from "./tokens.js";

const FORMATS = { geojson: "GeoJSON", gpx: "GPX", csv: "CSV" };

export function account(lifetime) {
  if (hasUnseenImports()) amend({ open: "import" });
  return [
    heading(session.caller.name, "Your phones, your history and what you share."),
    fold("phone", "signal", "Set up a phone", phones(lifetime)),
    fold("import", "clock", "Import history", importing(lifetime)),
    fold("privacy", "lock", "Privacy and listing", privacy(lifetime)),
    fold("export", "download", "Export", exporting()),
    fold("delete", "bin", "Delete", deleting()),
    fold("tokens", "person", "Tokens and devices", tokens(lifetime)),
    el("div.buttons.spaced", {}, action("button", {}, signOut, "Sign out"), el("a", { href: "/docs" }, "API reference")),
  ];
}

async function signOut() {
  const losses = [
    unsent().length > 0 && `${describeUnsent()} Signing out discards what is not sent.`,
    allKept().length > 0 && `Signing out removes your ${count(allKept().length, "kept plan")} from this browser.`,
  ].filter(Boolean);
  if (losses.length && !(await confirmed("Sign out?", losses.join(" "), "Sign out"))) return;
  session.end();
}

function fold(name, symbol, title, content) {
  const isNamed = () => parameters().get("open") === name;
  const ontoggle = ({ target }) => target.isConnected && (target.open || isNamed()) && amend({ open: target.open && name });
  const summary = el("summary", {}, icon(symbol), el("span", {}, title), icon("forward"));
  return el("details", { name: "account", open: isNamed(), ontoggle }, summary, el("div.folded", {}, content));
}

function exporting() {
  const button = ([format, label]) =>
    action("button", {}, () => download(`wellworn.${format}`, "GET", "/v1/me/export", { query: { format } }), icon("download"), label);
  return [
    el("p", {}, "Your stays, your check-ins and the raw fixes that are still retained."),
    el("div.buttons", {}, Object.entries(FORMATS).map(button)),
  ];
}

function deleting() {
  async function history() {
    if (!(await confirmed("Delete all your history?", "Every stay and fix goes. This cannot be undone.", "Delete history"))) return;
    await request("DELETE", "/v1/me/stays");
    forgetArrival();
    toast("Your history has been deleted.");
  }
  async function everything() {
    if (!(await confirmed("Delete your account?", "It goes with all your data. This cannot be undone.", "Delete account"))) return;
    await request("DELETE", "/v1/me");
    session.end();
    toast("Your account has been deleted.");
  }
  return [
    el("p", {}, "Your part in the shared map goes with its next rebuild. To delete one stay, use the timeline."),
    el("div.buttons", {}, action("button.danger", {}, history, "Delete my history"), action("button.danger", {}, everything, "Delete my account")),
  ];
}
