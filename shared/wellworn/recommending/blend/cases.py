"""Choices that travellers really made, each seen through evidence that they had no part in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiling import kernel
from wellworn.core.groups import run_starts, sorted_rows
from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.visits import Elsewhere, Visits
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.candidates import within_reach
from wellworn.recommending.blend.evidence import Evidence, gather_evidence
from wellworn.recommending.blend.habits import add_habits
from wellworn.recommending.blend.signals import SIGNALS, read_signals
from wellworn.recommending.counting import select
from wellworn.recommending.geography import Geography
from wellworn.recommending.neighbourhoods import Neighbourhoods, among
from wellworn.recommending.trails import NO_PLACE, Located, Trail, ruled_out, trail_along
from wellworn.recommending.weights import Horizon

_FOLDS = 5
_MAX_CASES = 5_000  # for each horizon
_MIN_ROWS = 250_000  # candidates over all cases; a larger instance may have one for each of its visits
_MAX_STEPS_EACH = 12  # so that no one traveller sets the weights
_CUTS = (0.25, 0.5, 0.75)  # shares of a traveller's places that are taken as known
_EVERY_SIGNAL = np.ones(SIGNALS)


@dataclass(frozen=True)
class Case:
    traveller: int  # numbered in a random order
    city: int
    signals: NDArray[np.float32]  # shape (candidates, signals)
    chosen: Mask
    weight: float
    left_out: int = 0  # chosen places that are not among the candidates


class Choice(NamedTuple):
    horizon: Horizon
    traveller: int
    trail: Trail
    at: int
    local_time: int
    chosen: Ints


def held_out_cases(
    visits: Visits,
    elsewhere: Elsewhere,
    atlas: Atlas,
    geography: Geography,
    rules: MiningRules,
    horizons: Collection[Horizon],
) -> dict[Horizon, list[Case]]:
    """Holds out one fifth of the travellers after another, until there are cases enough."""
    cases: dict[Horizon, list[Case]] = {horizon: [] for horizon in horizons}
    if not cases:
        return cases
    rows_left = dict.fromkeys(Horizon, max(_MIN_ROWS, len(visits)))
    spans, pasts, neighbourhoods = shuffled_spans(visits), Pasts(visits, elsewhere), Neighbourhoods(atlas)
    for fold in range(min(_FOLDS, len(spans))):
        wanted = [each for each in cases if rows_left[each] > 0 and len(cases[each]) < _MAX_CASES]
        if not wanted:
            break
        others = ~np.isin(visits.user, visits.user[spans[fold::_FOLDS, 0]])
        evidence = gather_evidence(select(visits, others), atlas.places, rules)
        for horizon in wanted:
            for traveller in range(fold, len(spans), _FOLDS):
                if rows_left[horizon] <= 0 or len(cases[horizon]) >= _MAX_CASES:
                    break
                for known, chosen in _choices(visits, slice(*spans[traveller]), horizon):
                    trail = trail_along(pasts.located(known), geography.position_m)
                    at = int(visits.arrived[known.stop])
                    choice = Choice(
                        horizon, traveller, trail, at, at + int(visits.utc_offset_s[known.stop]), chosen
                    )
                    around = within_reach(neighbourhoods, trail, horizon)
                    if case := case_of(choice, around, evidence, geography, neighbourhoods):
                        cases[horizon].append(case)
                        rows_left[horizon] -= len(case.chosen)
    return cases


def first_visits(place: Ints) -> Ints:
    """Where in a history each place appears for the first time."""
    return np.sort(np.unique(place, return_index=True)[1])


def shuffled_spans(visits: Visits) -> Ints:
    """The first and end row of each traveller who went somewhere new, whatever their order in `visits`."""
    starts = np.flatnonzero(run_starts(visits.user))
    spans = np.array(list(pairwise([*starts, len(visits)])), dtype=np.int64).reshape(-1, 2)
    fingerprints = np.add.reduceat((visits.place + 1) * visits.arrived, starts)
    spans = spans[fingerprints.argsort(kind="stable")]
    return np.random.default_rng(0).permutation(spans[spans[:, 1] - spans[:, 0] > 1])


def _choices(visits: Visits, own: slice, horizon: Horizon) -> Iterator[tuple[slice, Ints]]:
    """The rows that were known at some moment, and the new places that were chosen after it."""
    if horizon is not Horizon.LATER:
        yield from next_steps(visits, own, own.start, horizon, _MAX_STEPS_EACH)
        return
    firsts = own.start + first_visits(visits.place[own])
    for known in sorted({int(np.ceil(share * len(firsts))) for share in _CUTS} - {len(firsts)}):
        yield slice(own.start, firsts[known - 1] + 1), visits.place[firsts[known:]]


def next_steps(
    visits: Visits, own: slice, since: int, horizon: Horizon, most: int
) -> Iterator[tuple[slice, Ints]]:
    trip, first = visits.trip, max(since, own.start + 1)
    steps = first + np.flatnonzero(trip[first : own.stop] == trip[first - 1 : own.stop - 1])
    if horizon is Horizon.NEXT:
        steps = steps[among(steps, own.start + first_visits(visits.place[own]))]
    for step in steps[:: len(steps) // most + 1].tolist():
        yield slice(own.start, step), visits.place[step : step + 1]


class Pasts:
    """Everybody's visits and stays at no place in one line, so that a history up to any visit is a slice."""

    def __init__(self, visits: Visits, elsewhere: Elsewhere) -> None:
        user, unused = np.r_[visits.user, elsewhere.user], np.zeros(len(visits))
        order = sorted_rows(user, np.r_[visits.arrived, elsewhere.arrived])
        self._visits, self._row = visits, np.flatnonzero(order < len(visits))
        self._first = user[order].searchsorted(visits.user)
        self._place = np.r_[visits.place, np.full(len(elsewhere.user), NO_PLACE)][order]
        self._lat, self._lon = (np.r_[unused, each][order] for each in (elsewhere.lat, elsewhere.lon))

    def located(self, known: slice) -> Located:
        """One traveller's first visits, and the stays at no place that came before the last of them."""
        stays = slice(self._first[known.start], self._row[known.stop - 1] + 1)
        visited, arrived = self._visits.place[known], self._visits.arrived[known]
        return Located(visited, self._place[stays], self._lat[stays], self._lon[stays], arrived)


def case_of(
    choice: Choice,
    around: Ints,
    evidence: Evidence,
    geography: Geography,
    neighbourhoods: Neighbourhoods,
    is_fair: Mask | bool = False,
    needed: Floats = _EVERY_SIGNAL,
) -> Case | None:
    """The candidates are the places `around` that the evidence or the traveller knows, or that are fair."""
    horizon, traveller, trail, at, local_time, chosen = choice
    revisits = horizon is Horizon.NEXT_OR_BACK
    # A place that reaches its visitor threshold only with what is held out would give that away.
    is_fair = is_fair | (evidence.visitors[around] > 0) | among(around, trail.own_places)
    wanted = np.flatnonzero(is_fair & ~among(around, ruled_out(trail, revisits)))
    is_chosen = among(around, chosen)[wanted]
    if (count := np.count_nonzero(is_chosen)) in (0, len(wanted)):
        return None
    signals = read_signals(evidence, geography, trail, local_time, around, wanted, needed)
    if revisits:
        add_habits(signals, around[wanted], trail, at)
    # Somebody who goes on to one more place has only made a next step. A list is for those who see several.
    weight = (min(int(count), 6) / 4) ** 2 if horizon is Horizon.LATER else 1.0
    _centre(signals)
    return Case(traveller, neighbourhoods.city_of(trail.last), signals.T, is_chosen, weight)


@kernel
def _centre(signals: NDArray[np.float32]) -> None:
    """Keeps single precision exact enough to learn in."""
    for row in range(len(signals)):
        values, total = signals[row], np.float32(0)
        for index in range(len(values)):
            total += values[index]
        mean = total / np.float32(len(values))
        for index in range(len(values)):
            values[index] -= mean
