"""What lies around the places that a traveller names."""

from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.times import MINUTE_S
from wellworn.finding.finder import View
from wellworn.finding.found import Found
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.tastes import NO_TASTES, Tastes
from wellworn.finding.wanted import Opening, Position, Wanted
from wellworn.geo import Circle
from wellworn.maps.details import Description
from wellworn.maps.hours import is_open
from wellworn.maps.kinds import KINDS
from wellworn.maps.walking.network import NO_NETWORK, WalkingNetwork
from wellworn.planning.route_likelihood import Crowd
from wellworn.planning.wishes import USUAL_STOPS, Spot, Wish
from wellworn.recommending.neighbourhoods import REACH_M

MEAL_FAMILIES = frozenset({"restaurant", "fast food"})

_MEAL_CATEGORIES = frozenset(name for name, kind in KINDS.items() if kind.family in MEAL_FAMILIES) - {"food"}
_SIGHTS, _MORE_FOR_A_DAY, _MOST_SIGHTS = 55, 20, 400
_OPEN_HALFWAY, _NEAR_A_NAMED_PLACE, _MOST_NAMED, _MOST_SAVED = 25, 15, 6, 60
_EATERIES_AT_EACH, _TO_AN_EATERY_M = 7, 300.0
# The distance that halves a place's claim to be considered, for each minute of a day.
_ON_FOOT_M, _WITH_RIDES_M = 5.0, 12.0
_LONGEST_DAY_MIN = 720
_CHOICES_A_STOP = 3


class Named(NamedTuple):
    start: Found | Spot
    end: Found | Spot | None = None  # the start again makes a round trip; without one, it may end anywhere
    via: Sequence[Found] = ()


class Surroundings(NamedTuple):
    network: WalkingNetwork = NO_NETWORK
    tastes: Tastes = NO_TASTES
    region: Source | None = None  # of the start
    crowd: Crowd | None = None  # of that region
    name_of: Callable[[Description], str | None] = attrgetter("name")
    has_map: bool = False
    sights: Sequence[Found] = ()
    eateries: Sequence[Found] = ()
    visited: Ints = np.empty(0, np.int64)  # rows of the region that are within reach and wanted

    def lift_of(self, found: Found) -> float:
        lifts = self.tastes.within(found.source).lifts if self.tastes is not NO_TASTES else None
        return 1.0 if lifts is None else lifts.item(found.source.details.category.item(found.row))


def look_around(
    view: View, wish: Wish, named: Named, known: Surroundings, swap: Found | None = None
) -> Surroundings:
    """Adds the places that could be chosen to what is `known`."""
    minutes = min(wish.minutes or (wish.stops or USUAL_STOPS) * 60, _LONGEST_DAY_MIN)
    halving_m = minutes * (_WITH_RIDES_M if wish.may_ride else _ON_FOOT_M) * wish.days**0.5
    days = wish.days + (wish.minutes or 0) // (24 * 60)
    count = min(max(_SIGHTS + _MORE_FOR_A_DAY * days, 2 * (wish.stops or 0) * days), _MOST_SIGHTS)
    halfway = wish.at + minutes * MINUTE_S // 2

    def place_filter(
        at: Found | Spot, halving_m: float, categories: frozenset[str] | None, opening: Opening = Opening.ANY
    ) -> PlaceFilter:
        area, start = Circle(at.lat, at.lon, REACH_M), Position(at.lat, at.lon)
        wanted = Wanted(at=halfway, area=area, categories=categories, without=wish.without)
        return PlaceFilter(
            wanted, known.tastes, by_taste=True, opening=opening, start=start, halving_m=halving_m
        )

    usual = place_filter(named.start, halving_m, wish.categories)
    takes_any_kind = not (view.maps or wish.minutes or wish.categories)
    visited, saved = _visited(wish, named, known, usual, takes_any_kind), _saved(view, usual, known.tastes)
    known = known._replace(has_map=bool(view.maps), sights=saved, visited=visited)
    is_the_crowds_trip = (
        takes_any_kind and wish.may_begin_later and wish.days == 1 and not (wish.meals or swap)
    )
    if is_the_crowds_trip and _are_enough_visited(known, wish):
        return known

    best = _best(view, usual, count)
    sights = [*saved, *best]
    # To ask for open ones works out the whole city's hours for that date, which by day is seldom needed.
    opening = Opening.ANY if _are_enough_open(best, halfway) else Opening.AFTER_WALK_OR_RIDE
    sights += _best(view, place_filter(named.start, halving_m / 2, wish.categories, opening), _OPEN_HALFWAY)
    others = [each for each in (swap, named.end, *named.via) if each and each != named.start][:_MOST_NAMED]
    for other in others:
        sights += _best(view, place_filter(other, halving_m / 4, wish.categories), _NEAR_A_NAMED_PLACE)

    anchors = [named.start, *others, *best[: 2 + 2 * days]] if wish.meals else [swap] if swap else []
    count = _EATERIES_AT_EACH + days
    eateries = [
        _best(view, place_filter(anchor, _TO_AN_EATERY_M, _MEAL_CATEGORIES), count) for anchor in anchors
    ]
    return known._replace(sights=sights, eateries=list(chain(*eateries)))


def _are_enough_open(places: list[Found], at: int) -> bool:
    count = 0
    for place in places:
        own = is_open(place.opening_hours, locality := place.locality, at)
        count += bool(is_open(place.kind.usual_hours, locality, at) if own is None else own)
        if count == _OPEN_HALFWAY:
            return True
    return False


def _are_enough_visited(around: Surroundings, wish: Wish) -> bool:
    """So that no others are needed to make up the number."""
    atlas = around.region and around.region.atlas
    with_visitors = np.count_nonzero(atlas.places.visitors[around.visited]) if atlas else 0
    return bool(with_visitors >= _CHOICES_A_STOP * (wish.stops or USUAL_STOPS))


def _best(view: View, place_filter: PlaceFilter, count: int) -> list[Found]:
    streams = (view.unshadowed(place_filter.best(source, count)) for source in (*view.regions, *view.maps))
    best_first = sorted(chain(*streams), key=attrgetter("score"), reverse=True)
    return list({(found.source, found.row): found for found in best_first}.values())[:count]


def _saved(view: View, place_filter: PlaceFilter, tastes: Tastes) -> list[Found]:
    saved = []
    for source in (*view.regions, *view.maps) if tastes.saved else ():
        rows = tastes.within(source).saved
        saved += view.unshadowed(place_filter.weigh(source, rows[place_filter.admit(source, rows)]))
    return sorted(saved, key=attrgetter("score"), reverse=True)[:_MOST_SAVED]


def _visited(
    wish: Wish, named: Named, known: Surroundings, place_filter: PlaceFilter, takes_any_kind: bool
) -> Ints:
    """People's real trips pass stations too, but time is not spent on one."""
    region = known.region
    ends = [end.row for end in named[:2] if isinstance(end, Found) and end.source is region]
    if not (ends and region and known.crowd):
        return known.visited
    rows = np.unique(np.concatenate([known.crowd.guide.neighbourhoods.around(end) for end in ends]))
    if takes_any_kind:
        return np.setdiff1d(rows, region.rows_of(wish.without | known.tastes.dismissed))
    return rows[place_filter.admit(region, rows)]
