"""The places that a plan may be made of, and what each is worth to this traveller."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wellworn.core.times import HOUR_S, MINUTE_S
from wellworn.finding.found import Found
from wellworn.maps.details import Mark
from wellworn.maps.hours import Locality, locality_at
from wellworn.maps.kinds import Kind, kind_of
from wellworn.planning.surroundings import MEAL_FAMILIES, Named, Surroundings
from wellworn.planning.wishes import USUAL_STOPS, Wish
from wellworn.recommending.travel_times import USUAL_DWELL_S

_LONGEST_DWELL_S, _SHORTEST_MEAL_S = 4 * HOUR_S, 30 * MINUTE_S
_DWELL_STEP_S = 5 * MINUTE_S
_GROWS_WITH_FAME = frozenset({"museum", "castle", "worship", "animals", "park", "landmark", "mall", "beach"})
_GOOD_PLACES = 3  # the worth of the town's few best is 1
_FAVOUR_FOR_THE_BEST = 1.5  # a power: one great sight is worth more than two that are half as good
_LEAST_IF_CHOSEN = 0.3
_WORTH_OF_SAVING = 1.0
_ANY_VISITED = 0.02  # a place without visitors is worth less, so it only makes up the number
_FOR_EVENTS = frozenset({"stage", "stadium", "venue"})
_LOOK_S, _SHARE_FROM_OUTSIDE = 15 * MINUTE_S, 0.7
_OF_A_SIGHT = int(Mark.ATTRACTION | Mark.HERITAGE | Mark.WORLD_HERITAGE)


@dataclass(frozen=True, eq=False)
class Candidate:
    lat: float
    lon: float
    found: Found | None = None  # None for a spot
    name: str = ""  # for sentences
    worth: float = 0.0
    score: float = 1.0  # as shown
    own_reason: str | None = None
    is_only_for_meals: bool = False

    @cached_property
    def id(self) -> str | None:
        return self.found.id if self.found else None

    @property
    def locality(self) -> Locality:
        return self.found.locality if self.found else locality_at(lat=self.lat, lon=self.lon)

    @cached_property
    def kind(self) -> Kind:
        return self.found.kind if self.found else kind_of(None)

    @property
    def serves_meals(self) -> bool:
        return self.kind.family in MEAL_FAMILIES

    @property
    def is_worth_a_visit(self) -> bool:
        """As an end. A hotel or a station is only set out from."""
        return self.found is not None and self.kind.group not in ("lodging", "transport")

    @cached_property
    def dwell_s(self) -> int:
        """What visitors take, or else what is usual for its kind: less for a small one than for a great."""
        if self.found and (seen_s := self.found.dwell_s):
            return min(max(seen_s, _SHORTEST_MEAL_S * self.serves_meals), _LONGEST_DWELL_S)
        if not self.found or self.kind.family == "other":
            return USUAL_DWELL_S
        if _is_only_looked_at(self.found):
            return _LOOK_S
        share = 1.0
        if self.kind.family in _GROWS_WITH_FAME and self.found.is_mapped:
            share = min(0.35 + self.found.description.prominence, 1.2)
        return max(round(self.kind.visit_min * MINUTE_S * share / _DWELL_STEP_S), 1) * _DWELL_STEP_S


class Pool(NamedTuple):
    places: list[Candidate]  # the start, the end (or the start again), and then those that may lie between
    has_end: bool
    follows_crowd: bool = False  # worths are the chances that such a trip passes each place

    def indices_of(self, places: Iterable[Found]) -> list[int]:
        """Each once, and without the ends."""
        index = {place.id: index for index, place in enumerate(self.places) if index > 1}
        return list(dict.fromkeys(index[found.id] for found in places if found.id in index))


def gather(wish: Wish, named: Named, around: Surroundings) -> Pool:
    """With no map and no time to fill, a plan is the trip that people would most likely make."""
    chances = _chances(wish, named, around)
    follows_crowd = bool(chances) and not (around.has_map or wish.minutes or wish.days > 1)
    ends = [named.start, named.end or named.start]
    sights = [Found(around.region, row) for row in chances if around.region]
    sights += [
        found for found in around.sights if found.id in around.tastes.saved or _is_a_sight(found, wish)
    ]
    by_id = {found.id: found for found in (*named.via, *sights, *around.eateries)}
    end_ids, sight_ids = ({each.id for each in some if isinstance(each, Found)} for some in (ends, sights))
    places = [found for id, found in by_id.items() if id not in end_ids]

    is_visited = np.array([found.source is around.region and found.visitors > 0 for found in places], bool)
    chance, taste = (
        np.array([chances.get(found.row, 0.0) for found in places]) * is_visited,
        np.zeros(len(places)),
    )
    if around.crowd:
        taste[is_visited] = around.crowd.taste(np.array([found.row for found in places], int)[is_visited])
    worth = np.array([found.worth * around.lift_of(found) * _share_seen(found) for found in places])
    if follows_crowd:
        worth = np.where(is_visited, chance + _ANY_VISITED, _ANY_VISITED * worth / (2 + 2 * worth))
    elif places:
        worth *= np.exp(np.clip(taste, -1, 1) / 2) * (1 + np.minimum(chance, 1) / 2)
        worth = (worth / np.sort(worth)[-_GOOD_PLACES:].mean()) ** _FAVOUR_FOR_THE_BEST

    candidates = [_candidate(end, around) if isinstance(end, Found) else Candidate(*end) for end in ends]
    for index, found in enumerate(places):
        is_saved, reason = found.id in around.tastes.saved, None
        if around.crowd and is_visited[index]:
            reason = around.crowd.reason(found.row, taste[index])
        # A map has everything, but somebody chose a catalog's places, and people chose the visited ones.
        is_chosen = not follows_crowd and (is_visited[index] or not found.is_mapped)
        is_wanted_eatery = not wish.meals and (wish.categories or is_visited[index])
        is_a_stop = is_saved or is_wanted_eatery or found.kind.family not in MEAL_FAMILIES
        candidates.append(
            _candidate(
                found,
                around,
                worth=max(worth.item(index), _LEAST_IF_CHOSEN * bool(is_chosen))
                + _WORTH_OF_SAVING * is_saved,
                score=min((chance if follows_crowd else worth).item(index), 1.0),
                own_reason="You saved it" if is_saved else reason,
                is_only_for_meals=not (is_a_stop and found.id in sight_ids),
            )
        )
    return Pool(candidates, named.end is not None, follows_crowd)


def _is_a_sight(found: Found, wish: Wish) -> bool:
    """One goes to a theatre for what is on and to a mall to shop, unless the building itself is a sight."""
    kind = found.kind
    if kind.family not in (*_FOR_EVENTS, "cinema", "mall") or not found.is_mapped or found.visitors:
        return True
    is_asked_for = {found.description.category, kind.group} & (wish.categories or set()) - {"sights"}
    return bool(is_asked_for or (kind.family != "cinema" and found.description.marks & _OF_A_SIGHT))


def _is_only_looked_at(found: Found) -> bool:
    """Nothing says when it has anything on."""
    is_for_events = found.kind.family in _FOR_EVENTS and found.is_mapped and not found.dwell_s
    return is_for_events and bool(found.description.marks & _OF_A_SIGHT)


def _share_seen(found: Found) -> float:
    return _SHARE_FROM_OUTSIDE if _is_only_looked_at(found) else 1.0


def _candidate(found: Found, around: Surroundings, **values: Any) -> Candidate:
    name = around.name_of(found.description) or "A place without a name"
    return Candidate(found.lat, found.lon, found, name, **values)


def _chances(wish: Wish, named: Named, around: Surroundings) -> dict[int, float]:
    """By row of the start's region. None are known unless the start is a place in it."""
    start, end = (
        each.row if isinstance(each, Found) and each.source is around.region else None for each in named[:2]
    )
    if start is None or around.crowd is None or not len(around.visited):
        return {}
    stops = wish.stops or (wish.minutes // 60 if wish.minutes else USUAL_STOPS)
    return around.crowd.chances(start, end, around.visited, min(stops, 50) - 1 - (named.end is not None))
