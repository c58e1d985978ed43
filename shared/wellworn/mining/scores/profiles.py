"""What visits to a place are like. Every figure rests on enough people, each counted once."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import group_rows, medians, run_starts
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.rules import DWELL_STEP_S


class Visitors(NamedTuple):
    """A row for each visitor of each place, sorted by place."""

    place: Ints
    user: Ints
    dwell_s: Floats  # their own median; 0 if none of their visits has an end
    hours: Ints  # a bit for each local hour in which they were ever there

    @classmethod
    def of(cls, visits: Visits) -> Self:
        first_hour = (visits.arrived + visits.utc_offset_s) // HOUR_S
        last_hour = (np.maximum(visits.left - 1, visits.arrived) + visits.utc_offset_s) // HOUR_S
        hours = ((1 << np.minimum(last_hour - first_hour + 1, 24)) - 1) << first_hour % 24
        dwell_s = (visits.left - visits.arrived).astype(np.float64)
        return cls(visits.place, visits.user, dwell_s, hours | hours >> 24).at(visits.place)

    def at(self, place: Ints) -> Self:
        """With these places for its rows, and one row for each visitor of them."""
        visitor, firsts = group_rows(place, self.user)
        timed, ever = np.flatnonzero(self.dwell_s > 0), np.zeros(len(firsts), dtype=np.int64)
        np.bitwise_or.at(ever, visitor, self.hours)
        dwell_s = medians(visitor[timed], self.dwell_s[timed], len(firsts))
        return type(self)(place[firsts], self.user[firsts], dwell_s, ever)


def typical_dwell_s(visitors: Visitors, places: int, min_visitors: int) -> Ints:
    """The median of the visitors' own medians, to 5 minutes. A check-in without an end says nothing."""
    timed = visitors.dwell_s > 0
    place, own_s = visitors.place[timed], visitors.dwell_s[timed]
    steps = np.maximum(np.rint(medians(place, own_s, places) / DWELL_STEP_S), 1).astype(np.int64)
    return np.where(np.bincount(place, minlength=places) >= min_visitors, steps * DWELL_STEP_S, 0)


def busy_hours(visitors: Visitors, places: int, min_visitors: int) -> NDArray[np.uint8]:
    """The people ever present in each local hour, in percent of the busiest.

    They are counted in whole groups of `min_visitors`, so that no hour shows fewer, and so that most
    new visitors change nothing.
    """
    starts, people = np.flatnonzero(run_starts(visitors.place)), np.zeros((places, 24), dtype=np.int64)
    bits = visitors.hours.astype(np.int32) >> np.arange(24, dtype=np.int32)[:, None] & 1
    people[visitors.place[starts]] = np.add.reduceat(bits, starts, axis=1, dtype=np.int32).T
    groups = people // min_visitors
    return np.asarray(np.ceil(100 * groups / np.maximum(groups.max(axis=1, keepdims=True), 1)), np.uint8)


def visitors_a_day(visits: Visits, visitors: Ints) -> Floats:
    """The paper's frequency: a place's visitors over the days from its first visit to its last."""
    day = (visits.arrived + visits.utc_offset_s) // DAY_S
    first, last = np.full(len(visitors), day.max(initial=0)), np.full(len(visitors), day.min(initial=0))
    np.minimum.at(first, visits.place, day)
    np.maximum.at(last, visits.place, day)
    return np.asarray(visitors / np.maximum(last - first + 1, 1))
