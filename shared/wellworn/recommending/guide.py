"""Answers one traveller's questions from a finished model."""

import math
from collections.abc import Callable
from functools import partial
from typing import get_args

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.times import MINUTE_S
from wellworn.errors import InvalidInput
from wellworn.geo import Area, in_space
from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.histories import StayTable
from wellworn.mining.places.tree import FINEST
from wellworn.mining.queries import PlaceMethod, RankedPlace, by_visitors, top_places
from wellworn.recommending.blend.candidates import LARGE, shortlist, union, within_reach
from wellworn.recommending.blend.validation import BLEND
from wellworn.recommending.methods import METHODS, Question, Scored
from wellworn.recommending.neighbourhoods import REACH_M, Neighbourhoods, among
from wellworn.recommending.ranking import Ranking, needed_for
from wellworn.recommending.recommender import Recommender
from wellworn.recommending.trails import NO_PLACE, PRESENT_SPOT, Located, Trail, ruled_out, trail_along
from wellworn.recommending.weights import Horizon
from wellworn.tracking.stays import Stays

DEFAULT = "default"
METHOD_NAMES = (DEFAULT, *METHODS)

Admit = Callable[[Ints, int], Ints]  # the indices of the first so many of those places that may be in a list

_AT_A_PLACE_M = 75.0  # further from it, somebody who has not stayed may only be passing
_WEIGHT_OF_HERE = 0.5  # among the recent spots, whose weights sum to 1
_BESIDE_HERE, _PRESENT = np.array([1, 1, 1, 1 - _WEIGHT_OF_HERE]), np.array([PRESENT_SPOT])
_KEPT_FOR_S = 15 * MINUTE_S  # every zone's hours begin with such a step
_MOST_KEPT = 4  # rankings of one trail


class Guide:
    """Holds the indexes that make answers fast, so keep one for as long as its model is served."""

    def __init__(self, atlas: Atlas, recommender: Recommender) -> None:
        self.atlas, self.recommender = atlas, recommender
        self.neighbourhoods = Neighbourhoods(atlas)
        validation = recommender.validation
        self._serving = {
            Horizon.LATER: validation.recommendations.serving,
            Horizon.NEXT: validation.next.serving,
            Horizon.NEXT_OR_BACK: validation.revisits.serving,
        }

    def warm_up(self) -> None:
        """Loads the compiled code, which the first request would else wait for."""
        place = self.atlas.visited_within(None)[:1]
        trail = self.trail_through(place)  # which rules nothing out below, so that there is one to recommend
        trail = trail._replace(visited=place[:0], located=trail.located._replace(place=place[:0]))
        for method in METHODS:
            self.rank(trail, Horizon.NEXT_OR_BACK, at=0, method=method)

    def trail_through(self, visited: Ints) -> Trail:
        """From finest places, oldest first."""
        unused = np.zeros(len(visited))
        return self.trail_along(Located(visited, visited, unused, unused, visited[:0]))

    def trail_of(self, timeline: Stays) -> Trail:
        """From one person's reconciled stays, routine and private ones too: only they see the answers."""
        place = self.atlas.locate(timeline)
        visits, lat, lon = StayTable.of_one(timeline).visits(place), timeline["lat"], timeline["lon"]
        return self.trail_along(Located(visits.place, place, lat.copy(), lon.copy(), visits.arrived))

    def trail_along(self, located: Located) -> Trail:
        position_m = self.recommender.geography.position_m
        trail = trail_along(located, position_m)
        if not located.ends_at_no_place:
            return trail
        here_m = trail.recent_spots[0, :3]
        if trail.last != NO_PLACE and math.dist(position_m[trail.last], here_m) <= REACH_M:
            return trail
        # They have come to a city and been to none of its places yet.
        moved = self._from_last_stay(trail)
        return trail if moved.centre == trail.centre else moved

    def trail_to(self, trail: Trail, *, lat: float, lon: float) -> Trail:
        """Goes on to where the traveller is now. They have not stayed there, so it tells nothing of taste."""
        lats, lons, before, earlier = np.array([lat]), np.array([lon]), trail.located, trail.recent_spots
        places = self.atlas.indexes.by_level[FINEST].nearest(lats, lons, _AT_A_PLACE_M)
        spots = np.empty((len(earlier) + 1, 4))
        spots[1:] = earlier * _BESIDE_HERE
        spots[0] = *in_space(lat, lon), _WEIGHT_OF_HERE if len(earlier) else 1
        trail = trail._replace(
            located=Located(
                before.visited,
                np.concatenate((before.place, places)),
                np.concatenate((before.lat, lats)),
                np.concatenate((before.lon, lons)),
                before.arrived,
            ),
            recent_spots=spots,
            spot_places=np.concatenate((_PRESENT, trail.spot_places)),
        )
        if (place := places.item()) == NO_PLACE:
            return self._from_last_stay(trail)
        return trail._replace(last=place, centre=place, visited=np.concatenate((trail.visited, places)))

    def _from_last_stay(self, trail: Trail) -> Trail:
        """Sets out from a stay at no place, around the nearest visited place if one is within reach."""
        visited, located = self.atlas.indexes.visited_by_level[FINEST], trail.located
        nearest = visited.nearest(located.lat[-1:], located.lon[-1:], REACH_M).item()
        return trail._replace(last=NO_PLACE, centre=trail.centre if nearest == NO_PLACE else nearest)

    def weights_at(self, place: int, horizon: Horizon, is_large: bool = False) -> Floats:
        """A large city has weights of its own kind, once an instance has people enough to learn them."""
        large = (is_large or self._is_large(place)) and self.recommender.large_blends.get(horizon)
        return (large or self.recommender.blends[horizon]).in_city(self.neighbourhoods.city_of(place))

    def _is_large(self, place: int) -> bool:
        return len(self.neighbourhoods.around(place)) >= LARGE

    def rank(
        self,
        trail: Trail,
        horizon: Horizon,
        *,
        at: int,
        area: Area | None = None,
        method: str = DEFAULT,
        limit: int = 10,
    ) -> list[RankedPlace]:
        """The best places that the traveller has not visited, unless the horizon allows going back.

        1. Those within reach of the trail's end that the method has an opinion on.
        2. The rest within reach, then each further city's, by visitors and with a score of 0.
        A newcomer gets the generic answer.
        """
        check_method(method)
        if trail.centre == NO_PLACE:
            return top_places(self.atlas, area=area, method=generic_method(method), limit=limit)
        admit = partial(self._inside, area)
        ranking, admitted = self.ranking(
            trail, horizon, at=at, area=area, method=method, admit=admit, limit=limit
        )
        ranked = ranking.best(admitted, limit)
        return ranked + self.rest(ranking, ranked, area=area, admit=admit, limit=limit - len(ranked))

    def ranking(
        self,
        trail: Trail,
        horizon: Horizon,
        *,
        at: int,
        area: Area | None,
        method: str,
        admit: Admit,
        limit: int,
        kept: dict[object, Ranking] | None = None,
    ) -> tuple[Ranking, Ints]:
        """Step 1, and which of its best are admitted. `kept` is this trail's own, for the next call.

        It is around the trail's centre, unless the traveller asks about somewhere out of its reach.
        """
        kept = {} if kept is None else kept
        period = at // (MINUTE_S if horizon is Horizon.NEXT_OR_BACK else _KEPT_FOR_S)

        def around(centre: "int | None") -> "tuple[Ranking, Ints]":
            if not (ranking := kept.get(key := (horizon, method, period, area is None, centre))):
                if len(kept) == _MOST_KEPT:
                    del kept[next(iter(kept))]
                ranking = kept[key] = self._ranking(trail, horizon, at, area, method, centre)
            return ranking, admit(ranking.best_first, needed_for(limit))

        ranking, admitted = around(None)
        if not len(admitted) and area is not None:
            in_area = self.atlas.within(area)
            if len(in_area) and not among(ranking.around, in_area).any():
                return around(int(in_area[self.atlas.places.visitors[in_area].argmax()]))
        return ranking, admitted

    def rest(
        self, ranking: Ranking, ranked: list[RankedPlace], *, area: Area | None, admit: Admit, limit: int
    ) -> list[RankedPlace]:
        """Step 2."""
        if limit <= 0:
            return []
        taken = np.concatenate([ranking.without, np.array([each.place for each in ranked], dtype=np.int64)])

        def wanted(places: Ints) -> Ints:
            places = places[admit(places, len(places))]
            return places[~among(places, taken)]

        rest = self.neighbourhoods.outward_from(ranking.centre, area, wanted=wanted, limit=limit)
        score = min(ranked[-1].score, 0.0) if ranked else 0.0  # Slope One can predict fewer than no visits
        return [RankedPlace(place, score, by_visitors(self.atlas.places, place)) for place in rest.tolist()]

    def _inside(self, area: Area | None, places: Ints, most: int) -> Ints:
        if area is None:
            return np.arange(min(len(places), most))
        lat, lon = self.atlas.places.lat[places], self.atlas.places.lon[places]
        return np.flatnonzero(area.contains(lat, lon))[:most]

    def _ranking(
        self, trail: Trail, horizon: Horizon, at: int, area: Area | None, method: str, centre: int | None
    ) -> Ranking:
        if horizon is Horizon.NEXT_OR_BACK and trail.last != NO_PLACE and trail.located.ends_at_no_place:
            trail = self._from_last_stay(trail)  # or the last place would lead, at no distance from itself
        is_default = method == DEFAULT
        method = self._serving[horizon] if is_default else method
        if centre is None:
            centre, (around, is_large) = trail.centre, self._candidates(trail, horizon, area, method)
        else:
            around, is_large = self.neighbourhoods.around(centre), False
        without = ruled_out(trail, horizon is Horizon.NEXT_OR_BACK)
        wanted = np.flatnonzero(~among(around, without))
        candidates, is_large = around[wanted], is_large or self._is_large(centre)
        if is_default and not is_large:
            method = self.recommender.town_serving.get(horizon, method)
        asked = Question(
            self.atlas,
            self.recommender,
            horizon,
            trail,
            self.neighbourhoods.city_of(centre),
            self.weights_at(centre, horizon, is_large),
            at,
            self.neighbourhoods.local_time(at, centre),
            around,
            wanted,
            candidates,
        )
        scores, explain = METHODS[method](asked) if len(wanted) else Scored(np.empty(0), lambda _: [])
        category = self.recommender.geography.category[candidates] * (method == BLEND)
        visitors = self.atlas.places.visitors[candidates]
        return Ranking(centre, around, without, candidates, scores, visitors, category, explain)

    def _candidates(
        self, trail: Trail, horizon: Horizon, area: Area | None, method: str
    ) -> tuple[Ints, bool]:
        """And whether they are those of a large city."""
        if method == BLEND and horizon in (learned := self.recommender).large_blends:
            places = shortlist(self.neighbourhoods, learned.evidence, learned.geography, trail, horizon)
            if len(places) >= LARGE:
                return places if area is None else union(
                    places, self.neighbourhoods.around(trail.centre)
                ), True
        return within_reach(self.neighbourhoods, trail, horizon), False


def check_method(method: str) -> None:
    if method not in METHOD_NAMES:
        raise InvalidInput(f"There is no method {method[:60]!r}. Use one of: {', '.join(METHOD_NAMES)}.")


def generic_method(method: str) -> str:
    """That a newcomer gets for it."""
    return method if method in get_args(PlaceMethod) else "interest"
