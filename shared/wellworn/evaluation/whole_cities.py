"""The tasks of a whole city: a model of everything before one moment predicts what came after."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.times import HOUR_S
from wellworn.evaluation.listing import LIST_LENGTH, finder_of, listed, with_history
from wellworn.evaluation.peers import Predictor, best_new, fit_peers
from wellworn.evaluation.ranking_tasks import MIN_KNOWN_PLACES
from wellworn.evaluation.score_tables import MethodResult, ScoreTable, Trial
from wellworn.evaluation.training import Fold
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.mining.atlas import Atlas
from wellworn.recommending.blend.cases import first_visits
from wellworn.recommending.blend.ranking_quality import ndcg
from wellworn.recommending.counting import ratings_of
from wellworn.recommending.guide import DEFAULT
from wellworn.recommending.trails import NO_PLACE
from wellworn.recommending.weights import Horizon
from wellworn.regions.world import World
from wellworn.tracking.stays import Stays
from wellworn.tracking.timeline import reconcile

ONE_MODEL = "default, one model for all regions"

_NEXT_WITHIN_S = 6 * HOUR_S
_DEPTHS = 1, 5, 10
_MEASURES = f"nDCG@{LIST_LENGTH}", *(f"Accuracy@{depth}" for depth in _DEPTHS), "Kinds"
_TABLES = {  # the title, and the baselines that are served. The gain is over the first.
    Horizon.LATER: ("new places", ("count", "ease", "neighbours", "nearby", "gravity")),
    Horizon.NEXT: ("next place", ("gravity", "nearest", "markov", "count")),
    Horizon.NEXT_OR_BACK: ("next place with revisits", ("habit", "favourite", "nearest", "markov")),
}


class FutureCase(NamedTuple):
    traveller: str
    horizon: Horizon
    timeline: Stays  # the stored history
    at: int  # the end of the last known stay
    chosen: Ints


def future_cases_of(fold: Fold) -> Iterator[FutureCase]:
    """Every published place counts, also one of the catalog that has too few visitors to rank."""
    guide = fold.guide
    for earlier, later in zip(fold.split.training, fold.split.held_out, strict=True):
        if not len(later.stays):
            continue
        stays = reconcile(np.concatenate([earlier.stays, later.stays])).stays
        place, since = (
            guide.atlas.locate(stays),
            int(stays["arrived"].searchsorted(later.stays["arrived"].min())),
        )
        known = np.setdiff1d(place[:since], [NO_PLACE])
        asked = []
        if len(known) >= MIN_KNOWN_PLACES:
            asked.append((Horizon.LATER, since, np.setdiff1d(place[since:], [NO_PLACE, *known])))
        for step in range(max(since, 1), len(stays)):
            is_soon = stays["arrived"][step] - stays["left"][step - 1] <= _NEXT_WITHIN_S
            if is_soon and place[step] not in (NO_PLACE, place[step - 1]):
                asked.append((Horizon.NEXT_OR_BACK, step, place[[step]]))
                if place[step] not in place[:step]:
                    asked.append((Horizon.NEXT, step, place[[step]]))
        for horizon, end, chosen in asked:
            if len(chosen):
                yield FutureCase(earlier.name, horizon, stays[:end], int(stays["left"][end - 1]), chosen)


def whole_city_tables(folds: Sequence[Fold], worlds: Sequence[World | None]) -> list[ScoreTable]:
    """Those of the next place are left out where nobody took a step within hours.

    Where a fold has a world of several regions, the default answers from that.
    """
    tables = {
        horizon: ScoreTable(f"Whole city, {title}", _MEASURES, baselines[0])
        for horizon, (title, baselines) in _TABLES.items()
    }

    async def fill() -> None:
        for fold, world in zip(folds, worlds, strict=True):
            async for horizon, trial in _trials(fold, world, any(worlds)):
                tables[horizon].trials.append(trial)

    asyncio.run(fill())
    return [table for horizon, table in tables.items() if table.trials or horizon is Horizon.LATER]


async def _trials(
    fold: Fold, regions: World | None, shows_one_model: bool
) -> AsyncIterator[tuple[Horizon, Trial]]:
    atlas, recommender = fold.guide.atlas, fold.guide.recommender
    category, whole = recommender.geography.category, finder_of(fold.guide)
    served = Finder(regions) if regions else whole
    peers = fit_peers(ratings_of(fold.visits, len(category)), atlas.rules.min_travellers)
    for case in future_cases_of(fold):
        asker = await with_history(whole, case.timeline)
        own = await with_history(served, case.timeline) if regions else asker
        rankers = {DEFAULT: partial(_listed, served, own, DEFAULT, atlas)}
        rankers |= {name: partial(_listed, whole, asker, name, atlas) for name in _TABLES[case.horizon][1]}
        if shows_one_model:
            rankers[ONE_MODEL] = partial(_listed, whole, asker, DEFAULT, atlas)
        if case.horizon is Horizon.LATER:
            rankers |= {name: partial(_by_peer, predict, asker) for name, predict in peers.items()}
        outcomes = {name: await _tried(ranker, case, category) for name, ranker in rankers.items()}
        yield case.horizon, Trial(fold.city, case.traveller, len(category), outcomes)


async def _listed(finder: Finder, asker: Asker, method: str, whole: Atlas, case: FutureCase) -> Ints:
    """As rows of the `whole` atlas, in which a region's discovered place may have another id."""
    found = await listed(finder, asker, case.horizon, case.at, method)
    rows = np.array([_row_in(whole, each) for each in found], dtype=np.int64)
    rows = rows[rows != NO_PLACE]
    return np.asarray(rows[first_visits(rows)])


def _row_in(whole: Atlas, found: Found) -> int:
    if found.atlas is whole:
        return found.row
    if (row := whole.places.id_index.row_of(found.id)) >= 0:
        return row
    lat, lon = np.array([found.lat]), np.array([found.lon])
    return int(whole.indexes.locator.by_position.nearest(lat, lon, whole.rules.place_radius_m)[0])


async def _by_peer(predict: Predictor, asker: Asker, _: FutureCase) -> Ints:
    assert asker.trail
    return best_new(predict, asker.trail.visited, LIST_LENGTH)


async def _tried(
    ranker: Callable[[FutureCase], Awaitable[Ints]], case: FutureCase, category: Ints
) -> MethodResult:
    began = time.thread_time()
    ranked = await ranker(case)
    cpu_s, hits = time.thread_time() - began, (ranked[:, None] == case.chosen).any(axis=1)
    found, kinds = (float(hits[:depth].any()) for depth in _DEPTHS), len(set(category[ranked].tolist()) - {0})
    return MethodResult(
        (float(ndcg(hits, len(case.chosen), LIST_LENGTH)), *found, kinds), ranked.tolist(), cpu_s
    )
