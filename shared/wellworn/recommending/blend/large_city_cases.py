"""The cases of large cities. They ask what serving is asked: from the past alone, what will people do?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Ints, Mask
from wellworn.core.compiling import kernel
from wellworn.core.groups import run_starts
from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.visits import Elsewhere, Visits
from wellworn.mining.places.tree import CITY
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.candidates import AROUND, LARGE, shortlist
from wellworn.recommending.blend.cases import Case, Choice, Pasts, case_of, next_steps, shuffled_spans
from wellworn.recommending.blend.evidence import gather_evidence
from wellworn.recommending.blend.habits import SAME_OUTING_S
from wellworn.recommending.blend.signals import Signal
from wellworn.recommending.counting import select
from wellworn.recommending.geography import Geography
from wellworn.recommending.neighbourhoods import Neighbourhoods, among
from wellworn.recommending.trails import trail_along
from wellworn.recommending.weights import BASELINES, LARGE_PRIORS, Horizon

STEPS_EACH = 4  # of a traveller, that become cases

_PAST_SHARE = 0.8  # of the visits
_MIN_PLACES, _MIN_TRAVELLERS, _MIN_VISITS = 100, 75, 5  # in one city, with a case, and of each of them
_MIN_TRAVELLERS_FOR_STEPS = 150  # since few take a next step
_MAX_TRAVELLERS, _MAX_STEPS, _MAX_CHOSEN = 1_500, 1_000, 20
_TRENDS = slice(Signal.DISCOVERY, Signal.STEADY + 1)
# A list shows only the best, so a case keeps the likeliest candidates and a sample of the rest.
_LIKELIEST, _OF_EACH_BASELINE, _SAMPLED = 50, 10, 15
_CONTENDERS = {each: np.array([LARGE_PRIORS[each], *BASELINES.values()], np.float32) for each in Horizon}
_NEEDED = {each: np.asarray(weights.any(axis=0), np.float64) for each, weights in _CONTENDERS.items()}


def future_cases(
    visits: Visits,
    elsewhere: Elsewhere,
    atlas: Atlas,
    geography: Geography,
    rules: MiningRules,
    steps_each: int = STEPS_EACH,
) -> dict[Horizon, list[Case]]:
    """Empty without a large city, and it lacks a horizon for which too few people make a case.

    The last fifth of all visits is held out. People who had gone by then would else have no say,
    so some of them have their own last fifth held out.
    """
    places, finest = atlas.places, slice(atlas.places.finest_count)
    if np.bincount(places.ancestors[CITY, finest], places.visitors[finest] > 0).max(initial=0) < _MIN_PLACES:
        return {}
    served, elsewhere = _as_served(visits, elsewhere, atlas)
    spans = shuffled_spans(served)
    spans = spans[spans[:, 1] - spans[:, 0] >= _MIN_VISITS][:_MAX_TRAVELLERS]
    if len(spans) < _MIN_TRAVELLERS:
        return {}
    now = int(np.quantile(visits.arrived, _PAST_SHARE))
    held_from = [_held_from(served.arrived, first, end, now) for first, end in spans]
    past_until = np.full(served.user.max() + 1, now)
    past_until[served.user[held_from]] = np.minimum(served.arrived[held_from], now)
    past = select(visits, visits.arrived < past_until[visits.user])
    evidence, neighbourhoods = gather_evidence(past, places, rules, for_towns=False), Neighbourhoods(atlas)

    cases: dict[Horizon, list[Case]] = {horizon: [] for horizon in Horizon}
    has_catalog = bool(places.is_catalog.any())
    pasts, rng = Pasts(served, elsewhere), np.random.default_rng(0)
    for horizon, found in cases.items():
        for traveller, ((first, end), since) in enumerate(zip(spans, held_from, strict=True)):
            if horizon is not Horizon.LATER and len(found) >= _MAX_STEPS:
                break
            for known, chosen in _choices(served, slice(first, end), since, horizon, steps_each):
                if horizon is not Horizon.LATER and _is_out_of_sight(
                    chosen.item(), served.place[known], neighbourhoods
                ):
                    continue
                trail = trail_along(pasts.located(known), geography.position_m)
                around = shortlist(neighbourhoods, evidence, geography, trail, horizon)
                at = int(served.left[known.stop - 1])
                choice = Choice(
                    horizon, traveller, trail, at, neighbourhoods.local_time(at, trail.last), chosen
                )
                is_fair = (
                    has_catalog
                    and horizon is not Horizon.LATER
                    and places.is_catalog[around] & among(around, neighbourhoods.beside(trail.last))
                )
                case = case_of(choice, around, evidence, geography, neighbourhoods, is_fair, _NEEDED[horizon])
                if case and len(around) >= LARGE:
                    if served.arrived[since] < now:  # the trends are those of a later day
                        case.signals[:, _TRENDS] = 0
                    found.append(_shortened(case, horizon, len(chosen), rng))
        if len(later := cases[Horizon.LATER]) < _MIN_TRAVELLERS_FOR_STEPS:
            return {Horizon.LATER: later} if len(later) >= _MIN_TRAVELLERS else {}
    return cases


def _is_out_of_sight(step: int, visited: Ints, neighbourhoods: Neighbourhoods) -> bool:
    """Most new steps are on no shortlist, which this tells for far less than a trail costs."""
    last = visited.item(-1)
    return not any(
        step in each for each in (neighbourhoods.around(last, AROUND), visited, neighbourhoods.beside(last))
    )


def _held_from(arrived: Ints, first: int, end: int, now: int) -> int:
    """The first row of one traveller's future. Of a newcomer, the first half is taken as known."""
    since = first + int(arrived[first:end].searchsorted(now))
    if since == end:
        return first + int(_PAST_SHARE * (end - first))
    return since if since > first else (first + end) // 2


def _choices(
    visits: Visits, own: slice, since: int, horizon: Horizon, steps: int
) -> Iterator[tuple[slice, Ints]]:
    if horizon is not Horizon.LATER:
        yield from next_steps(visits, own, since, horizon, steps)
        return
    later = visits.place[since : own.stop]
    if len(new := later[np.bincount(visits.place[own.start : since], minlength=later.max() + 1)[later] == 0]):
        yield slice(own.start, since), np.unique(new[:_MAX_CHOSEN])


def _as_served(visits: Visits, elsewhere: Elsewhere, atlas: Atlas) -> tuple[Visits, Elsewhere]:
    """A caller's own history also has their visits to catalog places under the visitor threshold."""
    by_position = atlas.indexes.locator.by_position
    place = by_position.nearest(elsewhere.lat, elsewhere.lon, atlas.rules.place_radius_m)
    is_visit = np.isin(place, np.flatnonzero(atlas.places.visitors[: atlas.places.finest_count] == 0))
    if not is_visit.any():
        return visits, elsewhere
    more = select(elsewhere, is_visit)
    user, arrived = np.r_[visits.user, more.user], np.r_[visits.arrived, more.arrived]
    place, left, unused = np.r_[visits.place, place[is_visit]], np.r_[visits.left, more.arrived], 0 * user
    joined = select(Visits(user, place, unused, arrived, left, unused), np.lexsort((arrived, user)))
    is_start = run_starts(joined.user)
    is_start[1:] |= joined.arrived[1:] - joined.left[:-1] > SAME_OUTING_S
    joined = replace(joined, trip=np.cumsum(is_start))
    return select(joined, run_starts(joined.trip, joined.place)), select(elsewhere, ~is_visit)


def _shortened(case: Case, horizon: Horizon, chosen: int, rng: np.random.Generator) -> Case:
    is_kept = np.ones(len(case.chosen), dtype=bool)
    if len(is_kept) > _LIKELIEST:
        is_kept = _among_best(_CONTENDERS[horizon] @ case.signals.T)
        sample = rng.integers(len(is_kept), size=_SAMPLED)
        is_kept[sample[~case.chosen[sample]]] = True
    signals, is_chosen = case.signals.T.compress(is_kept, axis=1).T, case.chosen[is_kept]
    return Case(case.traveller, case.city, signals, is_chosen, 1.0, chosen - int(np.count_nonzero(is_chosen)))


@kernel
def _among_best(scores: NDArray[np.float32]) -> Mask:
    """The candidates that lead any row of scores, the prior's being the first. Those tied for last do not."""
    is_among = np.zeros(scores.shape[1], np.bool_)
    for row in range(len(scores)):
        values, most = scores[row], _OF_EACH_BASELINE if row else _LIKELIEST
        best = np.full(most + 1, -np.inf, np.float32)
        for value in values:
            if value > best[most]:
                rank = most
                while rank and value > best[rank - 1]:
                    best[rank], rank = best[rank - 1], rank - 1
                best[rank] = value
        for index in range(len(values)):
            is_among[index] |= values[index] > best[most]
    return is_among
