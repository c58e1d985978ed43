// Shows the view that the address names. A view is `(signal, parameters) => nodes`; leaving aborts the signal.

import { show } from "./chart/chart.js";
import { byId, fill } from "./dom.js";
import { markTab } from "./frame.js";
import { session } from "./session.js";
import { account } from "./views/account.js";
import { explore } from "./views/explore.js";
import { forYou } from "./views/for-you.js";
import { here } from "./views/here.js";
import { near } from "./views/near.js";
import { place } from "./views/place.js";
import { plan } from "./views/plan.js";
import { signIn } from "./views/sign-in.js";
import { timeline } from "./views/timeline.js";

const WELCOME = "Wellworn learns where to go from where people really went. Sign in to see the map.";

// `invitation` marks a view that needs a traveller, and is what others see above the sign-in form.
const VIEWS = new Map(
  Object.entries({
    explore: { view: explore },
    place: { view: place, tab: "explore" },
    near: { view: near, tab: "explore" },
    here: { view: here, tab: "for-you", invitation: "Get suggestions as soon as you stop somewhere." },
    "for-you": { view: forYou, invitation: "See places that suit your taste, each with its reason." },
    plan: { view: plan, invitation: "Plan a day out that fits your time and your taste." },
    timeline: { view: timeline, invitation: "Look back over each day's stays. Only you can see them." },
    account: { view: account, invitation: "Set up your phone, bring your history and choose what you share." },
  }),
);

let leaving = new AbortController();

function render() {
  const [, named, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const name = VIEWS.has(named) ? named : "explore";
  const { view, tab = name, invitation } = VIEWS.get(name);
  const isAllowed = invitation ? session.isTraveller : session.seesPlaces;

  leaving.abort();
  leaving = new AbortController();
  show({});
  markTab(tab);
  fill(byId("panel"), isAllowed ? view(leaving.signal, new URLSearchParams(query)) : signIn(invitation ?? WELCOME));
  byId("panel").scrollTop = 0;
}

function navigate() {
  render();
  byId("panel").querySelector("h2")?.focus({ preventScroll: true });
}

export function startRouter() {
  addEventListener("hashchange", navigate);
  session.addEventListener("change", navigate);
  render();
}

/** Unlike a link, also starts afresh a view that is already showing. */
export function goTo(hash) {
  if (location.hash === hash) navigate();
  else location.hash = hash;
}
