"""The tasks that predict several places in order: itineraries, and a city's classical sequences."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np

from wellworn.errors import InvalidInput
from wellworn.evaluation.listing import LIST_LENGTH
from wellworn.evaluation.ranking_tasks import score_ranking
from wellworn.evaluation.score_tables import MethodResult, Trial
from wellworn.evaluation.training import Fold
from wellworn.finding.finder import View
from wellworn.finding.found import Found
from wellworn.finding.source import Source
from wellworn.mining.places.tree import Places
from wellworn.mining.queries import SequenceMethod, top_sequences
from wellworn.planning.planner import plan_itinerary
from wellworn.planning.route_likelihood import Crowd
from wellworn.planning.surroundings import Named, Surroundings, look_around
from wellworn.planning.wishes import MAX_STOPS, Wish
from wellworn.recommending.blend.cases import first_visits
from wellworn.recommending.guide import DEFAULT, Guide

ITINERARY_MEASURES = ("F1", "Pairs-F1")

_NOW = 1_777_885_200  # a Monday in May; any fixed time would do, as such a plan begins when it can
_sources = WeakKeyDictionary[Guide, Source]()


def try_itineraries(fold: Fold) -> Iterator[Trial]:
    """Chen, Ong and Xie's task: a trip of three or more places, from its ends and its length."""
    places = fold.guide.atlas.places
    planners: dict[str, Callable[[str, str, int], list[str]]] = {
        **{name: partial(plan, guide) for name, guide in {DEFAULT: fold.guide, **fold.variants}.items()},
        "count": partial(_most_visited, fold.guide),
    }
    for trip in fold.split.held_out:
        visited = fold.guide.atlas.visits_of(trip).place
        taken = [places.ids[place] for place in visited[first_visits(visited)]]
        if not 3 <= len(taken) <= MAX_STOPS:
            continue
        outcomes = {}
        for name, planner in planners.items():
            began = time.thread_time()
            planned = planner(taken[0], taken[-1], len(taken))
            cpu_s = time.thread_time() - began
            outcomes[name] = MethodResult(
                (f1(planned, taken), pairs_f1(planned, taken)), planned[1:-1], cpu_s
            )
        yield Trial(fold.city, trip.name, places.finest_count, outcomes)


def plan(guide: Guide, start: str, end: str, stops: int, now: int = _NOW) -> list[str]:
    """As the route does when it is given no time. A refusal gets nothing right, not even the ends."""
    source = _sources.get(guide) or _sources.setdefault(guide, Source.of_region(guide.atlas))
    wish = Wish(at=now, may_begin_later=True, stops=stops)
    named = Named(
        Found(source, guide.atlas.places.index(start)), Found(source, guide.atlas.places.index(end))
    )
    around = look_around(
        View([source], [], True), wish, named, Surroundings(region=source, crowd=Crowd.of(guide))
    )
    try:
        outing, (route,), _ = plan_itinerary(wish, named, around)
    except InvalidInput:
        return []
    return [str(outing.places[stop.place].id) for stop in route]


def f1(planned: Sequence[object], taken: Sequence[object]) -> float:
    return 2 * len({*planned} & {*taken}) / (len(planned) + len(taken))


def pairs_f1(planned: Sequence[str], taken: Sequence[str]) -> float:
    """On every pair of places, in the order in which they come."""
    return f1(list(combinations(planned, 2)), list(combinations(taken, 2)))


def try_sequences(fold: Fold, length: int, depth: int) -> Iterator[Trial]:
    """A city's top sequences, against those that each held-out traveller really took."""
    atlas, answers = fold.guide.atlas, {}
    for method in get_args(SequenceMethod):
        began = time.thread_time()
        top = top_sequences(atlas, length=length, method=method, limit=LIST_LENGTH)
        answers[method] = [_named(atlas.places, each.places) for each in top], time.thread_time() - began
    table = atlas.pairs if length == 2 else atlas.triples
    on_offer = int(np.count_nonzero(table.places[:, 0] < atlas.places.finest_count))
    for traveller in fold.split.held_out:
        visits = atlas.visits_of(traveller)
        starts = np.flatnonzero(visits.trip[length - 1 :] == visits.trip[: 1 - length])
        runs = (visits.place[start : start + length].tolist() for start in starts)
        if taken := {_named(atlas.places, run) for run in runs if run[0] != run[-1]}:
            outcomes = {
                name: score_ranking(top, taken, depth, cpu_s) for name, (top, cpu_s) in answers.items()
            }
            yield Trial(fold.city, traveller.name, on_offer, outcomes)


def _most_visited(guide: Guide, start: str, end: str, stops: int) -> list[str]:
    places = guide.atlas.places
    first, last = places.index(start), places.index(end)
    between = guide.neighbourhoods.outward_from(
        first, None, wanted=lambda pool: np.setdiff1d(pool, [first, last]), limit=stops - 2
    )
    return [start, *(places.ids[place] for place in between), end]


def _named(places: Places, sequence: list[int]) -> str:
    return " ".join(places.ids[place] for place in sequence)
