// The best places to go to now, from this device or a tapped spot, as in Figure 2 of Zheng and Xie.

import { linkTo } from "../address.js";
import { features, get, getPlace } from "../api.js";
import { show } from "../chart/chart.js";
import { fit, positionOf } from "../chart/map.js";
import { pickOnMap } from "../chart/picking.js";
import { rankedPins, spotPin } from "../chart/pins.js";
import { sequenceRoute } from "../chart/routes.js";
import { action, heading } from "../controls.js";
import { el } from "../dom.js";
import { icon } from "../icons.js";
import { findMe, positionAt, queryAt, standAt, tappedSpot } from "../live/position.js";
import { filterChips, filterQuery, isFiltered, morePlaces, noMatch } from "../places/filters.js";
import { openNow } from "../places/hours.js";
import { line, placeList, section, sequenceList, tellingReason } from "../places/lists.js";
import { opinions } from "../places/opinions.js";
import { howFar } from "../places/way.js";
import { empty, loaded } from "../states.js";
import { kindOf } from "../words.js";

const ROUTES = { radius_m: 1000, limit: 3 };
const HOURS_AHEAD = [1, 2, 3, 4, 6, 8, 12, 16, 20, 24];
const SOONEST = 5;

export function near(lifetime) {
  const lists = loaded(lifetime, async (signal) => {
    const spot = tappedSpot() ?? (await findMe().catch((error) => error));
    signal.throwIfAborted();
    if (spot instanceof Error) return unlocated(spot);
    const [answer, sequences] = await Promise.all([
      get("/v1/nearby", { ...queryAt(spot), ...filterQuery() }, signal),
      isFiltered() ? [] : features("/v1/sequences", { ...queryAt(spot), ...ROUTES }, signal),
    ]);
    const places = answer.features.length ? answer.features : await openingNext(spot, signal);
    const list = placeList(places, "top", { describe, mayDismiss: true });
    fit([positionAt(spot), ...places.map(positionOf)]);
    const you = tappedSpot() ? [spotPin(positionAt(spot), "Your spot")] : [];
    show({ pins: [...you, ...rankedPins(places, "top")], routes: sequences.map(sequenceRoute), alone: true });
    return [
      answer.features.length ? list : places.length ? section("Nothing is open now. Next to open", list) : nothing(),
      morePlaces(answer, lists.reload),
      sequences.length > 0 && section("Classic routes nearby", sequenceList(sequences)),
    ];
  });

  function standOn(spot) {
    standAt(spot);
    locateButton.hidden = !spot;
    return lists.reload();
  }
  async function tap() {
    const picked = await pickOnMap("Tap where you are", lifetime);
    if (picked) await standOn(picked.spot);
  }
  const locateButton = action("link", { hidden: !tappedSpot() }, () => standOn(null), "Use my position");

  function unlocated({ message }) {
    show({});
    const buttons = [action("button", {}, lists.reload, "Try again"), action("button.primary", {}, tap, icon("pin"), "Tap where I am")];
    const state = empty("locate", "Where are you?", message, el("div.buttons", {}, buttons));
    state.setAttribute("role", "alert");
    return state;
  }

  opinions.addEventListener("dismissal", lists.reload, { signal: lifetime });
  // A phone that is taken out again is somewhere else, at another hour.
  document.addEventListener("visibilitychange", () => !document.hidden && navigator.onLine && lists.reload(), { signal: lifetime });
  const elsewhere = el("div.buttons", {}, locateButton, action("link", {}, tap, "Choose a spot"));
  return [el("div.titled", {}, heading("Near me"), elsewhere), filterChips(lists.reload), lists];
}

const describe = (place) => [line(kindOf(place), howFar(place)), openNow(place), tellingReason(place)];

/** A list tells of the time that it is asked about, so when each one opens comes from its own page. */
async function openingNext(spot, signal) {
  const ids = new Set();
  for (const hours of HOURS_AHEAD) {
    const at = new Date(Date.now() + hours * 3_600_000).toISOString();
    const later = await features("/v1/nearby", { ...queryAt(spot), ...filterQuery(), open_at: null, at, limit: 50 }, signal);
    const withHours = later.filter(({ properties }) => properties.open != null);
    for (const { id } of withHours.slice(0, 2 * SOONEST)) ids.add(id);
    if (ids.size >= SOONEST) break;
  }
  const pages = await Promise.all([...ids].map((id) => getPlace(id, queryAt(spot), signal)));
  const opensAt = (place) => Date.parse(place?.properties.opens_at);
  return pages.filter(opensAt).sort((one, other) => opensAt(one) - opensAt(other)).slice(0, SOONEST);
}

function nothing() {
  if (isFiltered()) return noMatch("Nothing of that kind will be open when you get there. Turn off a chip above.");
  const why = "No known place within 10 km is new to you and will be open when you get there.";
  return empty("locate", "Nothing nearby just now", why, el("a.button", { href: linkTo("explore") }, "Explore the map"));
}
