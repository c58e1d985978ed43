"""The best places from here and now: worth and taste against the walk, of what will be open on arrival."""

import math
from functools import partial

from wellworn.core.concurrency.request_steps import next_step
from wellworn.finding.asker import Asker
from wellworn.finding.filters import closeness
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import by_score, merged
from wellworn.finding.lists.parts import LONG_LIST, saved_in, view_for
from wellworn.finding.lists.searching import search
from wellworn.finding.lists.walks import add_walks
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.wanted import Opening, Wanted
from wellworn.maps.walking.network import DETOUR, WALKING_M_PER_S
from wellworn.recommending.guide import DEFAULT
from wellworn.recommending.weights import Horizon

_HALVING_M = 600.0
_STRAIGHT_M_PER_S = WALKING_M_PER_S / DETOUR
_WALKS_AT_ONCE = 16  # only these may change places once their walks are known
_SPARE = 1.25  # as some will be closed once their walks are known
_MODEL_PICKS, _LIFT_OF_A_PICK = 10, 1.4

_Picks = set[tuple[Source, int]]


async def nearby(
    finder: Finder, wanted: Wanted, asker: Asker, limit: int, revisits: bool = False
) -> list[Found]:
    position, tastes = wanted.position, asker.tastes
    assert position
    if wanted.text is not None:
        return await search(finder, wanted, position, limit, _HALVING_M)
    place_filter = PlaceFilter(
        wanted,
        tastes,
        by_taste=True,
        new_only=not revisits,
        opening=Opening.AFTER_WALK,
        start=position,
        halving_m=_HALVING_M,
    )
    view, picks = (
        await view_for(finder, wanted.area, place_filter),
        _picks_of_model(wanted, asker, place_filter),
    )
    count = math.ceil(limit * _SPARE / _WALKS_AT_ONCE) * _WALKS_AT_ONCE
    while True:
        streams = [view.unshadowed(place_filter.best(source, count)) for source in view.sources]
        found = merged([saved_in(view, place_filter, tastes, count), *streams], count)
        await next_step(count > LONG_LIST)
        add_walks(finder, position, found)
        if count > LONG_LIST:
            await next_step(after_a_long_one=True)
        if len(listed := _by_walks(found, picks)) >= limit or len(found) < count:
            return tastes.explained(listed[:limit])
        count *= 2


def _by_walks(found: list[Found], picks: _Picks) -> list[Found]:
    """Those that are reached in time, scored by the walk in place of the straight line."""
    listed, highest = [], math.inf
    for first in range(0, len(found), _WALKS_AT_ONCE):
        some = []
        for each in found[first : first + _WALKS_AT_ONCE]:
            if (walk_s := each.walk_s or 0) > each.longest_way_s:
                continue
            score = each.score
            if each.closeness < 1:
                score *= closeness(walk_s * _STRAIGHT_M_PER_S, _HALVING_M) / each.closeness
            if picks and (each.source, each.row) in picks:
                score *= _LIFT_OF_A_PICK
            each.score = score if score < highest else highest
            some.append(each)
        listed += sorted(some, key=by_score, reverse=True)
        highest = listed[-1].score if listed else highest
    return listed


def _picks_of_model(wanted: Wanted, asker: Asker, place_filter: PlaceFilter) -> _Picks:
    """What people with a history like this one went on to like."""
    if not (asker.region and asker.trail and len(asker.trail.visited)):
        return set()
    source, (trail, kept) = source_of(asker.region), asker.trail_and_rankings()
    admit = partial(place_filter.admit, source)
    ranking, admitted = asker.region.guide.ranking(
        trail,
        Horizon.LATER,
        at=wanted.at,
        area=wanted.area,
        method=DEFAULT,
        admit=admit,
        limit=_MODEL_PICKS,
        kept=kept,
    )
    return {(source, row) for row in ranking.scored(admitted, _MODEL_PICKS).places}
