"""The tasks that rank places: what is known, what is asked, and how each method answers."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.evaluation.listing import LIST_LENGTH, finder_of, listed, with_history, with_visited
from wellworn.evaluation.peers import Predictor, best_new, fit_peers
from wellworn.evaluation.printed_pearson import PRINTED_PEARSON, PrintedPearson
from wellworn.evaluation.score_tables import MethodResult, Trial
from wellworn.evaluation.training import OTHER_CITIES, Fold
from wellworn.finding.finder import Finder
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.tree import Places
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.cases import first_visits
from wellworn.recommending.blend.ranking_quality import average_precision, ndcg, precision
from wellworn.recommending.blend.validation import BLEND
from wellworn.recommending.counting import ratings_of
from wellworn.recommending.guide import DEFAULT, METHOD_NAMES, Guide
from wellworn.recommending.papers.plsa import TOPIC_METHODS, fit_plsa
from wellworn.recommending.weights import Horizon
from wellworn.tracking.stays import Stays
from wellworn.tracking.timeline import reconcile

AS_LISTED = "default, as the routes list it"
TOPIC_COUNTS = (2, 5, 10, 15, 20)
MIN_KNOWN_PLACES = 3

_MIN_PLACES_IN_STAY = 5


@dataclass(frozen=True)
class RankingCase:
    """What `visited=` and `at=` would carry, and what the traveller then did."""

    traveller: str
    horizon: Horizon
    visited: list[str]
    at: int  # the end of the last known visit: the time of a hidden one would be a hint
    chosen: set[str]
    timeline: Stays | None = None  # the stored history, where the question is asked without `visited=`


Ranker = Callable[[RankingCase], list[str]]


def rest_of_stay_cases(fold: Fold) -> Iterator[RankingCase]:
    """The first quarter of a traveller's distinct places is known, rounded up."""
    for traveller in fold.split.held_out:
        visits = fold.guide.atlas.visits_of(traveller)
        if len(firsts := first_visits(visits.place)) >= _MIN_PLACES_IN_STAY:
            known = math.ceil(len(firsts) / 4)
            chosen = visits.place[firsts[known:]]
            yield _case(fold, traveller.name, Horizon.LATER, visits, firsts[known - 1] + 1, chosen)


def next_place_cases(fold: Fold) -> Iterator[RankingCase]:
    """Each step within a trip to a place that is new to the traveller."""
    for traveller in fold.split.held_out:
        visits = fold.guide.atlas.visits_of(traveller)
        for step in first_visits(visits.place)[1:]:
            if visits.trip[step] == visits.trip[step - 1]:
                yield _case(fold, traveller.name, Horizon.NEXT, visits, step, visits.place[[step]])


def new_places_cases(fold: Fold) -> Iterator[RankingCase]:
    for earlier, later in zip(fold.split.training, fold.split.held_out, strict=True):
        visits = fold.guide.atlas.visits_of(earlier)
        chosen = np.setdiff1d(fold.guide.atlas.visits_of(later).place, visits.place)
        if len(chosen) and len(np.unique(visits.place)) >= MIN_KNOWN_PLACES:
            case, timeline = (
                _case(fold, earlier.name, Horizon.LATER, visits, len(visits), chosen),
                reconcile(earlier.stays).stays,
            )
            yield replace(case, at=int(timeline["left"].max()), timeline=timeline)


def all_rankers(fold: Fold) -> dict[str, Ranker]:
    rankers: dict[str, Ranker] = {method: partial(rank, fold.guide, method) for method in METHOD_NAMES}
    finder = finder_of(fold.guide)
    rankers[AS_LISTED] = lambda case: asyncio.run(_as_listed(finder, case))
    for name, guide in fold.variants.items():
        rankers[name] = partial(rank, guide, BLEND if name == OTHER_CITIES else DEFAULT)
    rankers[PRINTED_PEARSON] = _printed_pearson_ranker(fold)
    atlas = fold.guide.atlas
    peers = fit_peers(ratings_of(fold.visits, atlas.places.finest_count), atlas.rules.min_travellers)
    rankers |= {name: partial(_by_peer, atlas.places, predict) for name, predict in peers.items()}
    return rankers


def topic_rankers(fold: Fold, rules: MiningRules) -> dict[str, Ranker]:
    atlas = fold.guide.atlas
    rankers: dict[str, Ranker] = {}
    for count in TOPIC_COUNTS:
        topics = fit_plsa(fold.visits, atlas.places, rules, count)
        guide = Guide(atlas, replace(fold.guide.recommender, topics=topics))
        rankers |= {f"{method}, {count} topics": partial(rank, guide, method) for method in TOPIC_METHODS}
    return {**rankers, "count": partial(rank, fold.guide, "count")}


def rank(guide: Guide, method: str, case: RankingCase) -> list[str]:
    places = guide.atlas.places
    if case.timeline is None:
        trail = guide.trail_through(np.array([places.index(id) for id in case.visited]))
    else:
        trail = guide.trail_of(case.timeline)
    ranked = guide.rank(trail, case.horizon, at=case.at, method=method, limit=LIST_LENGTH)
    return [places.ids[each.place] for each in ranked]


def try_rankers(
    fold: Fold, cases: Iterator[RankingCase], rankers: dict[str, Ranker], depth: int
) -> Iterator[Trial]:
    for case in cases:
        outcomes = {}
        for name, ranker in rankers.items():
            began = time.thread_time()
            ranked = ranker(case)
            outcomes[name] = score_ranking(ranked, case.chosen, depth, time.thread_time() - began)
        yield Trial(fold.city, case.traveller, fold.guide.atlas.places.finest_count, outcomes)


def ranking_measures(depth: int) -> tuple[str, ...]:
    return f"nDCG@{depth}", f"Precision@{depth}", f"MAP@{LIST_LENGTH}"


def score_ranking(ranked: Sequence[str], chosen: set[str], depth: int, cpu_s: float) -> MethodResult:
    hits = np.array([item in chosen for item in ranked], dtype=bool)
    findable = min(len(chosen), LIST_LENGTH)
    scores = float(ndcg(hits, findable, depth)), precision(hits, depth), average_precision(hits, findable)
    return MethodResult(scores, ranked[:depth], cpu_s)


def _case(
    fold: Fold, traveller: str, horizon: Horizon, visits: Visits, known: int, chosen: Ints
) -> RankingCase:
    ids = fold.guide.atlas.places.ids
    visited = [ids[place] for place in visits.place[:known]]
    return RankingCase(
        traveller, horizon, visited, int(visits.left[known - 1]), {ids[place] for place in chosen}
    )


async def _as_listed(finder: Finder, case: RankingCase) -> list[str]:
    """Less what is likely to be closed, and kinds such as hotels. No other method is held to that."""
    if case.timeline is None:
        asker = await with_visited(finder, case.visited)
    else:
        asker = await with_history(finder, case.timeline)
    return [each.id for each in await listed(finder, asker, case.horizon, case.at, DEFAULT)]


def _printed_pearson_ranker(fold: Fold) -> Ranker:
    places = fold.guide.atlas.places
    pearson = PrintedPearson(fold.visits.user, fold.visits.place, places.finest_count)

    def rank_by_pearson(case: RankingCase) -> list[str]:
        order = pearson.rank(np.array([places.index(id) for id in case.visited]))
        return [places.ids[place] for place in order[:LIST_LENGTH]]

    return rank_by_pearson


def _by_peer(places: Places, predict: Predictor, case: RankingCase) -> list[str]:
    history = np.array([places.index(id) for id in case.visited])
    return [places.ids[place] for place in best_new(predict, history, LIST_LENGTH)]
