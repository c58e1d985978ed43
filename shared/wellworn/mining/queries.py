"""The generic recommendations of Zheng and Xie's section 7.1: the best of whatever is in view."""

import math
from bisect import bisect_left, bisect_right
from operator import itemgetter
from typing import Literal, NamedTuple, get_args

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.errors import InvalidInput
from wellworn.geo import EARTH_RADIUS_M, Area, Circle
from wellworn.mining.atlas import Atlas
from wellworn.mining.indexes.kernels import best_rows
from wellworn.mining.places.tree import CITY, DISTRICT, FINEST, ROOT, Places
from wellworn.mining.rules import EXPERT_MIN_VIEW_M, EXPERT_REGION_MIN_PLACES
from wellworn.mining.scores.sequences import Sequences

PlaceMethod = Literal["interest", "hits", "count", "frequency"]
SequenceMethod = Literal["classical", "count", "interest", "experience"]

PLACE_METHODS, SEQUENCE_METHODS = get_args(PlaceMethod), get_args(SequenceMethod)
_DISTRICTS_FROM_ZOOM, _FINEST_FROM_ZOOM = 10, 13
_MAX_UNVISITED_IN_VIEW = 50


class RankedPlace(NamedTuple):
    place: int
    score: float
    reason: str


class RankedSequence(NamedTuple):
    places: list[int]
    travellers: int
    score: float


class RankedExpert(NamedTuple):
    user: str  # the traveller's id
    name: str
    score: float


def level_at(zoom: float | None) -> int:
    """The level that suits a web map's zoom, where 0 shows the world and 18 a street."""
    if zoom is None or zoom >= _FINEST_FROM_ZOOM:
        return FINEST
    return DISTRICT if zoom >= _DISTRICTS_FROM_ZOOM else CITY


def top_places(
    atlas: Atlas,
    *,
    area: Area | None = None,
    zoom: float | None = None,
    method: str = "interest",
    limit: int = 10,
) -> list[RankedPlace]:
    """Catalog places that nobody visits come last, and only once the view is close enough to hold few."""
    _check_method(method, PLACE_METHODS)
    level, visitors = level_at(zoom), atlas.places.visitors
    visited = atlas.visited_within(area, level)
    above = atlas.places.common_level(visited) if len(visited) else ROOT
    best = best_rows(visited, place_scores(atlas, method, above), visitors, limit).tolist()
    if room := limit - len(best):
        in_view = atlas.within(area, level)
        if 0 < len(in_view) - len(visited) <= _MAX_UNVISITED_IN_VIEW:
            best += in_view[visitors.take(in_view) == 0][:room].tolist()
    return [rank_place(atlas, place, method, above) for place in best]


def rank_place(atlas: Atlas, place: int, method: str, above: int) -> RankedPlace:
    reason = by_visitors(atlas.places, place)
    if not atlas.places.visitors.item(place):
        return RankedPlace(place, 0.0, reason)
    score = place_scores(atlas, method, above).item(place)
    return RankedPlace(place, score, _reason(method, reason, score))


def place_scores(atlas: Atlas, method: str, above: int) -> Floats:
    """Of every place, conditioned on its region of level `above`."""
    scores: Floats = getattr(atlas.scores, method)
    return scores[above] if scores.ndim > 1 else scores


def rank_in_own_region(atlas: Atlas, place: int) -> RankedPlace:
    """One place by itself, scored by its interest within its parent."""
    score = atlas.scores.interest.item(max(atlas.places.level.item(place) - 1, ROOT), place)
    return RankedPlace(place, score, by_visitors(atlas.places, place))


def top_sequences(
    atlas: Atlas,
    *,
    area: Area | None = None,
    zoom: float | None = None,
    start: int | None = None,
    length: int = 2,
    method: str = "classical",
    limit: int = 10,
    above: int | None = None,
) -> list[RankedSequence]:
    """Sequences that lie wholly in the area. A `start` picks the level, and may itself lie outside."""
    _check_method(method, SEQUENCE_METHODS)
    if length not in (2, 3):
        raise InvalidInput(f"length is {length}, but sequences have 2 or 3 places.")
    table = atlas.pairs if length == 2 else atlas.triples
    in_view = atlas.visited_within(area, level_at(zoom) if start is None else int(atlas.places.level[start]))
    starts = in_view if start is None else np.array([start])
    rows = table.starting_at(starts, among=None if area is None else in_view)
    if not len(rows):
        return []
    if above is None:
        above = atlas.places.common_level(in_view if start is None else table.places[rows].ravel())
    travellers, scores = table.travellers.take(rows), sequence_scores(atlas, table, rows, method, above)
    best = best_rows(np.arange(len(rows)), scores, travellers, limit)
    stops = table.places.take(rows.take(best), axis=0)
    return list(map(RankedSequence, stops.tolist(), travellers[best].tolist(), scores[best].tolist()))


def sequence_scores(atlas: Atlas, table: Sequences, rows: Ints, method: str, above: int) -> Floats:
    scores: Floats
    match method:
        case "classical":
            scores = table.classical[above].take(rows)
        case "experience":
            scores = table.experience[above].take(rows)
        case "interest":
            scores = atlas.scores.interest[above].take(table.places[rows]).sum(axis=1)
        case _:
            scores = table.travellers.take(rows).astype(np.float64)
    return scores


def next_places(atlas: Atlas, place: int, *, limit: int = 10) -> list[RankedPlace]:
    """Where most people go straight from a place. The score is the share of its visitors who have."""
    visitors, pairs = atlas.places.visitors.item(place), atlas.pairs
    first, end = bisect_left(origins := pairs.origins.data, place), bisect_right(origins, place)
    onward = zip(pairs.places[first:end, 1].tolist(), pairs.travellers[first:end].tolist(), strict=True)
    return [
        RankedPlace(there, people / visitors, f"{people} of its {visitors} visitors went here next")
        for there, people in sorted(onward, key=itemgetter(1), reverse=True)[:limit]
    ]


def top_experts(atlas: Atlas, *, area: Area | None = None, limit: int = 10) -> list[RankedExpert]:
    """The listed travellers who best know the region that holds the view.

    The answer is always a whole region's, and a view narrower than a district gets none, so that moving
    a small area about cannot trace where one of them went.
    """
    region = expert_region(atlas, area)
    return [] if region is None else experts_of(atlas, region, limit)


def expert_region(atlas: Atlas, area: Area | None) -> int | None:
    if area is not None and _narrowest_m(area) < EXPERT_MIN_VIEW_M:
        return None
    places, visited = atlas.places, atlas.visited_within(area)
    if not len(visited):
        return None
    region = places.ancestors[places.common_level(visited), visited[0]]
    while places.visited_places[region] < EXPERT_REGION_MIN_PLACES and places.level[region] != ROOT:
        region = places.parent[region]
    return int(region)


def experts_of(atlas: Atlas, region: int, limit: int) -> list[RankedExpert]:
    experts = atlas.experts
    first, end = experts.region.searchsorted([region, region + 1])
    best = slice(first, min(end, first + limit))
    return list(map(RankedExpert, experts.users[best], experts.names[best], experts.score[best].tolist()))


def by_visitors(places: Places, place: int) -> str:
    """The reason that every kind of ranking can give."""
    if visitors := places.visitors.item(place):
        return f"Visited by {people(visitors)}"
    return "In the catalog, with too few visitors to rank yet"


def people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def _check_method(method: str, valid: tuple[str, ...]) -> None:
    if method not in valid:
        raise InvalidInput(f"There is no method {method!r}. Use one of: {', '.join(valid)}.")


def _reason(method: str, people: str, score: float) -> str:
    match method:
        case "interest":
            return f"{people}, weighted by how well they know the area"
        case "hits":
            return f"{people}, weighted by how well they know the area and how often they came"
        case "frequency":
            return f"{people}, or {score:.3g} for each day from the first visit to the last"
        case _:
            return people


def _narrowest_m(area: Area) -> float:
    if isinstance(area, Circle):
        return 2 * area.radius_m
    width = area.east - area.west + (360 if area.east < area.west else 0)
    shrinkage = math.cos(math.radians((area.south + area.north) / 2))
    return math.radians(min(width * shrinkage, area.north - area.south)) * EARTH_RADIUS_M
