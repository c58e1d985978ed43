"""The places for later and for next: the recommender's, merged with worth and taste."""

import math
from functools import partial
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from wellworn.core.concurrency.request_steps import next_step
from wellworn.finding.asker import Asker
from wellworn.finding.filters import LONGEST_WALK_S, NO_LIMIT_S, closeness
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.going_back import with_own_habits
from wellworn.finding.lists.merging import beside, followed_by, merged
from wellworn.finding.lists.parts import (
    LONG_LIST,
    by_crowds,
    by_ranking,
    by_worth,
    filled,
    saved_in,
    view_for,
)
from wellworn.finding.lists.searching import search
from wellworn.finding.lists.usual_regions import in_usual_regions
from wellworn.finding.lists.walks import add_walks
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import PEOPLE_OF_PROMINENCE
from wellworn.finding.wanted import Opening, Position, Wanted
from wellworn.geo import Circle, in_space
from wellworn.recommending.guide import DEFAULT, Admit, generic_method
from wellworn.recommending.neighbourhoods import REACH_M
from wellworn.recommending.trails import NO_PLACE
from wellworn.recommending.weights import Horizon

_NEXT_M, _LATER_M = 1_200.0, 15_000.0  # the distance that halves a score
_RIDE_M_PER_S = 8.0
_OUT_OF_REACH = 1e-6

_longest_way_s, _source = attrgetter("longest_way_s"), attrgetter("source")


async def recommended(
    finder: Finder,
    wanted: Wanted,
    asker: Asker,
    limit: int,
    horizon: Horizon = Horizon.LATER,
    method: str = DEFAULT,
) -> list[Found]:
    """For later, or for next. Those for next will be open on arrival."""
    start, is_later = asker.start, horizon is Horizon.LATER
    if wanted.text is not None:
        return await search(finder, wanted, wanted.position or start, limit)
    if horizon is Horizon.NEXT_OR_BACK and start:
        wanted = replace(wanted, without=wanted.without | asker.tastes.at(start))
    halving_m = _NEXT_M if not is_later else _LATER_M if wanted.area is None else math.inf
    place_filter = PlaceFilter(
        wanted,
        asker.tastes,
        by_taste=True,
        new_only=horizon is not Horizon.NEXT_OR_BACK,
        opening=Opening.ANY if is_later else Opening.AFTER_WALK_OR_RIDE,
        start=start if is_later else wanted.position,
        halving_m=halving_m,
    )
    position, count = None if is_later or wanted.open_at is not None else wanted.position, limit
    while True:
        found = await _personal(finder, wanted, asker, place_filter, horizon, method, halving_m, count)
        if count > LONG_LIST:
            await next_step(after_a_long_one=True)
        reached = _reached_in_time(finder, position, found) if position else found
        if len(reached) >= limit or len(found) < count:
            return reached[:limit]
        count *= 2
        await next_step(count > LONG_LIST)


def _reached_in_time(finder: Finder, position: Position, found: list[Found]) -> list[Found]:
    if min(map(_longest_way_s, found), default=NO_LIMIT_S) == NO_LIMIT_S:
        return found
    add_walks(finder, position, found)
    return [each for each in found if _way_s(each, position) <= each.longest_way_s]


async def _personal(
    finder: Finder,
    wanted: Wanted,
    asker: Asker,
    place_filter: PlaceFilter,
    horizon: Horizon,
    method: str,
    halving_m: float,
    limit: int,
) -> list[Found]:
    start, area, ranking = asker.start, wanted.area, None
    elsewhere: list[Found] = []
    trail, kept = asker.trail_and_rankings() if asker.trail else (None, {})
    if asker.region and trail and trail.centre != NO_PLACE:
        guide, source = asker.region.guide, source_of(asker.region)
        admit: Admit = partial(place_filter.admit, source)
        if horizon is Horizon.NEXT_OR_BACK and (source.has_hours or not source.recommends_all):
            admit = with_own_habits(admit, source, wanted, asker.tastes, trail)
        ranking, admitted = guide.ranking(
            trail, horizon, at=wanted.at, area=area, method=method, admit=admit, limit=limit, kept=kept
        )
        await next_step()
        crowded, per_visitor = by_ranking(source, ranking, admitted, limit), ranking.per_visitor
        if trail.usual_elsewhere and horizon is Horizon.LATER and area is None and method == DEFAULT:
            elsewhere = await in_usual_regions(finder, asker, place_filter, ranking.total, limit)
    else:
        crowded, per_visitor = await by_crowds(finder, wanted, place_filter, generic_method(method), limit)
    _note_ways(crowded, place_filter, horizon)

    around = area or (start and Circle(*start, REACH_M))
    if len(crowded) == limit and not asker.tastes.saved and await finder.has_only_crowds(around):
        return merged([crowded, elsewhere], limit) if elsewhere else crowded
    view = await view_for(finder, around, place_filter)
    mapped, saved = (
        asker.tastes.explained(by_worth(view, place_filter, limit)),
        saved_in(view, place_filter, asker.tastes, limit),
    )
    if start and crowded and (mapped or saved):  # a crowd in another town says little about this one
        apart_m = math.dist(in_space(*start), crowded[0].card.point_m)
        share = _OUT_OF_REACH if apart_m > REACH_M and area is None else closeness(apart_m, halving_m)
        for each in crowded + elsewhere:
            each.score *= share
    found = beside(crowded, mapped, per_visitor * (method == DEFAULT), limit)
    found = merged([found, elsewhere], limit)
    if saved:
        scale = max(per_visitor * PEOPLE_OF_PROMINENCE, found[0].score) if crowded else 1
        for each in saved:
            each.score *= scale
        found = merged([saved, found], limit)
    if ranking and len(found) < limit:
        further = guide.rest(ranking, ranking.best(admitted, limit), area=area, admit=admit, limit=limit)
        rest = [Found(source, row, own_reason=reason) for row, _, reason in further]
        _note_ways(rest, place_filter, horizon)
        found = followed_by(found, rest, limit)
    stays = None if horizon is Horizon.NEXT_OR_BACK else asker.stays
    return await filled(finder, wanted, place_filter, found, limit, start, stays)


def _note_ways(found: list[Found], place_filter: PlaceFilter, horizon: Horizon) -> None:
    """How long the way to each may take."""
    for source in set(map(_source, found)) if horizon is not Horizon.LATER else ():
        if source.has_hours:
            own = [each for each in found if each.source is source]
            for each, weighed in zip(
                own, place_filter.weigh(source, np.array([each.row for each in own])), strict=True
            ):
                each.longest_way_s = weighed.longest_way_s


def _way_s(found: Found, position: Position) -> float:
    """On foot, or by some ride if that would take over an hour."""
    if (walk_s := found.walk_s or 0) <= LONGEST_WALK_S:
        return walk_s
    return max(LONGEST_WALK_S, math.dist(in_space(*position), in_space(found.lat, found.lon)) / _RIDE_M_PER_S)
