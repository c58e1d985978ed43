// Shows the view that the address names. A view is `(signal) => nodes`; leaving aborts the signal.

import { amend, linkTo, parameters, remember, viewName } from "./address.js";
import { show } from "./chart/chart.js";
import { holdView, onMove, presentView } from "./chart/map.js";
import { byId, fill } from "./dom.js";
import { enlargeSheet, isSheetLarge, markTab } from "./frame.js";
import { session } from "./session.js";
import { controlOf } from "./states.js";
import { account } from "./views/account/account.js";
import { explore } from "./views/explore.js";
import { forYou } from "./views/for-you.js";
import { here } from "./views/here.js";
import { near } from "./views/near.js";
import { place } from "./views/place.js";
import { plan } from "./views/plan/plan.js";
import { signIn } from "./views/sign-in.js";
import { timeline } from "./views/timeline.js";

const WELCOME = "Wellworn learns where to go from where people really went. Sign in to see the map.";

// `invitation` marks a view that needs a traveller, and is what others see above the sign-in form.
// Only a view that `showsMap` puts the map's position in its address: others may be looking at someone's home.
const VIEWS = new Map(
  Object.entries({
    explore: { view: explore, showsMap: true },
    place: { view: place, tab: "explore" },
    near: { view: near, tab: "explore" },
    plan: { view: plan },
    here: { view: here, tab: "for-you", invitation: "Get suggestions as soon as you stop somewhere." },
    "for-you": { view: forYou, invitation: "See places that suit your taste, each with its reason." },
    timeline: { view: timeline, invitation: "Look back over each day's stays. Only you can see them." },
    account: { view: account, invitation: "Set up your phone, bring your history and choose what you share." },
  }),
);

const panel = byId("panel");
let leaving = new AbortController();

/** The map's position as this step of the history left it, or as its address gives it. */
export function viewToShow() {
  const given = parameters().get("map")?.split(",").map(Number);
  return history.state?.map ?? (given?.length === 3 && given.every(Number.isFinite) ? given : undefined);
}

const user = () => session.caller?.name ?? session.caller?.role;

/** Steps of the history outlast a sign-out, and their plans and map positions may show where that user lives. */
export function clearOthersStep() {
  if (history.state?.user && history.state.user !== user()) history.replaceState({}, "", linkTo(viewName() === "place" ? "explore" : viewName()));
}

function render(cameFrom) {
  const name = VIEWS.has(viewName()) ? viewName() : "explore";
  const { view, tab = name, invitation, showsMap } = VIEWS.get(name);
  const isAllowed = invitation ? session.isTraveller : session.seesPlaces;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  if (!history.state) remember({ cameFrom, tab: name === "place" && cameFrom ? document.body.dataset.tab : tab });
  remember({ user: user() });
  show({});
  markTab(history.state.tab ?? tab);
  fill(panel, isAllowed ? view(signal) : signIn(invitation ?? WELCOME));
  panel.scrollTop = 0;
  enlargeSheet(history.state.isSheetLarge);
  holdView(viewToShow());
  nameThePage();
  if (!isAllowed) return;

  function noteMap() {
    remember({ map: presentView() });
    if (showsMap) amend({ map: presentView().join() });
  }
  onMove(signal, noteMap);
  if (showsMap) noteMap();
  const { scroll, focus } = history.state;
  if (scroll === undefined) return;
  function returnToRow() {
    panel.scrollTop = scroll;
    controlOf(focus, panel)?.focus({ preventScroll: true });
  }
  panel.addEventListener("filled", returnToRow, { once: true, signal });
}

const title = () => panel.querySelector("h2")?.textContent;

const nameThePage = () => (document.title = [title(), "Wellworn"].filter(Boolean).join(" · "));

function navigate() {
  clearOthersStep();
  document.querySelector("dialog")?.close(); // it was asked of another view, or of another user
  render(title());
  panel.querySelector("h2")?.focus({ preventScroll: true });
}

export function startRouter() {
  addEventListener("hashchange", navigate);
  session.addEventListener("change", () => {
    fill(byId("toast")); // its Undo would act as the next user
    clearOthersStep();
    history.replaceState({}, "");
    navigate();
  });
  panel.addEventListener("filled", nameThePage);
  addEventListener("click", noteRow, { capture: true });
  render();
}

/** Before a link is followed, so that Back finds the list as it was. */
function noteRow({ target }) {
  const link = target.closest("a[href^='#']");
  if (link) remember({ scroll: panel.scrollTop, focus: link.dataset.key, map: presentView(), isSheetLarge: isSheetLarge() });
}
