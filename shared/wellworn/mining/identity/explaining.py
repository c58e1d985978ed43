"""Which mapped thing drew a crowd, by Bayes' rule.

A thing's weight is its draw (kind, fame and size) times the likelihood of the crowd's position, and of the
lengths and hours of its stays. One more candidate is always something that the map lacks.
"""

from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import group_rows, run_starts, sums
from wellworn.mining.identity.crowds import LENGTHS_MIN, Crowds
from wellworn.mining.identity.things import LARGE_M2, Things
from wellworn.mining.identity.traits import Traits

REACH_M = 150.0
_CANDIDATES = 16  # by draw and position, before the times are weighed
_LANDMARK_M = 60.0  # a landmark so far off counts half

_STAY_M = 20.0  # the error of one stay's position
_UNMAPPED_A_M2 = 1 / 15_000  # the draw of what maps lack
_UNMAPPED_IN_A_SIGHT = 5  # times that
_UNMAPPED_BEDS_A_M2 = 1 / 8_000
_BED_REACH_M = 60.0

_LENGTH_SPREAD, _ANY_LENGTH_SPREAD, _ANY_LENGTH_MIN = 0.65, 1.0, 50  # of the logarithm
_ODD_LENGTHS = 0.05
_MOST_WITNESSES = 3.0  # a kind's usual times are wrong for all of a crowd alike, so more stays add little

_SURE = 0.5
_STEADY = 3.0  # the favour shown to the last build's choice
_PRIVATE_ENOUGH = 0.2  # where nothing is sure, so that little is lost by withholding
_LEAST_SHARE = 0.4  # of a crowd that must be at the door of a thing that is neither large nor well known
_WELL_KNOWN = 0.3
_AS_PROMINENT = 0.9  # as the park that it stands in


class Explanations(NamedTuple):
    """One of each for a crowd. Things are numbered by `Things`, and -1 is none."""

    thing: Ints
    is_private: Mask  # at an office, a school, a clinic or the like, whether or not it is clear which
    landmark: Ints  # the best known place close by


class Explainer:
    def __init__(self, things: Things) -> None:
        self.things, self.traits = things, Traits(things)

    def explain(self, crowds: Crowds, before: Ints | None = None) -> Explanations:
        """`before` is the thing that explained each crowd last time, or -1."""
        things, traits, count = self.things, self.traits, len(crowds.lat)
        crowd, thing, apart_m = things.around(crowds.lat, crowds.lon, REACH_M, among=traits.may_explain)
        is_sight = traits.is_sight[thing]
        landmark = _best(
            crowd, thing, is_sight * traits.draw[thing] / (1 + (apart_m / _LANDMARK_M) ** 2), count
        )[0]
        holds = is_sight & (apart_m < 1) & (things.area_m2[thing] >= LARGE_M2)
        whole = _best(crowd, thing, holds * (things.prominence[thing] + 1e-6 * traits.size[thing]), count)[0]

        weight = traits.draw[thing] * self._by_position(thing, apart_m, crowds.people[crowd])
        if before is not None:
            weight[thing == before[crowd]] *= _STEADY
        order = np.lexsort((-weight, crowd))
        kept = order[np.arange(len(order)) - crowd.searchsorted(crowd) < _CANDIDATES]
        crowd, thing = crowd[kept], thing[kept]
        weight = weight[kept] * self._by_times(crowds, crowd, thing)

        # Within a sight, what is unmapped or a mere part of it speaks for the sight.
        thing = np.where(self._is_part(thing, whole[crowd]), whole[crowd], thing)
        unmapped = _UNMAPPED_A_M2 * np.where(whole >= 0, _UNMAPPED_IN_A_SIGHT, 1)
        crowd, thing, weight = np.r_[crowd, :count], np.r_[thing, whole], np.r_[weight, unmapped]
        pair, firsts = group_rows(crowd, thing)
        crowd, thing, chance = crowd[firsts], thing[firsts], sums(pair, weight)
        chance /= sums(crowd, chance)[crowd]

        best, best_chance = _best(crowd, thing, chance * (thing >= 0), count)
        is_small = (things.area_m2[best] < LARGE_M2) & (things.prominence[best] < _WELL_KNOWN)
        is_sure = (best_chance >= _SURE) & (~is_small | (crowds.share >= _LEAST_SHARE))
        private_chance = sums(crowd, chance * traits.is_private[thing] * (thing >= 0), count)
        is_private = np.where(is_sure, traits.is_private[best], private_chance >= _PRIVATE_ENOUGH)
        return Explanations(np.select([is_sure, is_private], [best, -1], whole), is_private, landmark)

    def explain_rests(self, lat: Floats, lon: Floats) -> Ints:
        """The hotel or block that each night was spent in, or -1: never the shop downstairs."""
        crowd, thing, apart_m = self.things.around(lat, lon, _BED_REACH_M, among=self.traits.has_beds)
        weight = self.traits.size[thing] * self._by_position(thing, apart_m, np.ones(len(thing)))
        chance = weight / (sums(crowd, weight) + _UNMAPPED_BEDS_A_M2)[crowd]
        return _best(crowd, thing, chance * (chance >= _SURE), len(lat))[0]

    def _by_position(self, thing: Ints, apart_m: Floats, people: Floats) -> Floats:
        """Even over an outline, and Student's t beyond it."""
        area_m2 = self.things.area_m2[thing]
        variance = self.traits.pin_m[thing] ** 2 + _STAY_M**2 / np.maximum(people, 1)
        spread_m2 = area_m2 + 5 * np.sqrt(area_m2 * variance) + 2 * np.pi * variance
        return np.asarray((1 + apart_m**2 / (4 * variance)) ** -3 / spread_m2)

    def _by_times(self, crowds: Crowds, crowd: Ints, thing: Ints) -> Floats:
        """Beside the likelihood for a thing of no known kind."""
        distinct, each = np.unique(thing, return_inverse=True)
        usual = _lengths(self.traits.visit_min[distinct, None], _LENGTH_SPREAD)
        usual /= _lengths(_ANY_LENGTH_MIN, _ANY_LENGTH_SPREAD)
        by_length = np.log(usual * (1 - _ODD_LENGTHS) + _ODD_LENGTHS)
        fit = np.einsum("ij,ij->i", crowds.lengths[crowd], by_length[each])
        fit += np.einsum("ij,ij->i", crowds.hours[crowd], self.traits.hours_fit(distinct)[each])
        people = crowds.people[crowd]
        return np.asarray(np.exp(fit * people / (1 + (people - 1) / _MOST_WITNESSES)))

    def _is_part(self, thing: Ints, whole: Ints) -> Mask:
        rows, traits, prominence = np.flatnonzero(whole >= 0), self.traits, self.things.prominence
        inner, outer = thing[rows], whole[rows]
        stands_out = traits.is_venue[inner] | (prominence[inner] >= _AS_PROMINENT * prominence[outer])
        is_itself = traits.is_itself[inner] | (stands_out & ~traits.has_roof[outer])
        is_part = np.zeros(len(thing), dtype=bool)
        is_part[rows] = ~is_itself & self.things.lies_in(inner, outer)
        return is_part


def _best(crowd: Ints, thing: Ints, score: Floats, count: int) -> tuple[Ints, Floats]:
    """Each crowd's thing of the highest score above 0, or -1; and that score."""
    order = np.lexsort((thing, -score, crowd))
    firsts = order[run_starts(crowd[order])]
    firsts = firsts[score[firsts] > 0]
    best, best_score = np.full(count, -1), np.zeros(count)
    best[crowd[firsts]], best_score[crowd[firsts]] = thing[firsts], score[firsts]
    return best, best_score


def _lengths(median_min: Floats | float, spread: float) -> Floats:
    return np.asarray(np.exp(-0.5 * (np.log(LENGTHS_MIN / median_min) / spread) ** 2) / spread)
