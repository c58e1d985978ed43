"""What visits to a place are like. Every figure rests on enough people, each counted once."""

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import group_rows, medians, run_starts
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.rules import DWELL_STEP_S


def typical_dwell_s(visits: Visits, places: int, min_visitors: int) -> Ints:
    """The median of the visitors' own medians, to 5 minutes. A check-in without an end says nothing."""
    timed = np.flatnonzero(visits.left > visits.arrived)
    visitor, firsts = group_rows(visits.place[timed], visits.user[timed])
    own_s = medians(visitor, (visits.left - visits.arrived)[timed].astype(np.float64), len(firsts))
    place = visits.place[timed[firsts]]
    steps = np.maximum(np.rint(medians(place, own_s, places) / DWELL_STEP_S), 1).astype(np.int64)
    return np.where(np.bincount(place, minlength=places) >= min_visitors, steps * DWELL_STEP_S, 0)


def busy_hours(visits: Visits, places: int, min_visitors: int) -> NDArray[np.uint8]:
    """The people ever present in each local hour, in percent of the busiest.

    They are counted in whole groups of `min_visitors`, so that no hour shows fewer, and so that most
    new visitors change nothing.
    """
    first_hour = (visits.arrived + visits.utc_offset_s) // HOUR_S
    last_hour = (np.maximum(visits.left - 1, visits.arrived) + visits.utc_offset_s) // HOUR_S
    hours = ((1 << np.minimum(last_hour - first_hour + 1, 24)) - 1) << first_hour % 24  # one bit each
    visitor, firsts = group_rows(visits.place, visits.user)
    ever = np.zeros(len(firsts), dtype=np.int64)
    np.bitwise_or.at(ever, visitor, hours | hours >> 24)
    place, people = visits.place[firsts], np.zeros((places, 24), dtype=np.int64)
    starts, bits = (
        np.flatnonzero(run_starts(place)),
        ever.astype(np.int32) >> np.arange(24, dtype=np.int32)[:, None] & 1,
    )
    people[place[starts]] = np.add.reduceat(bits, starts, axis=1, dtype=np.int32).T
    groups = people // min_visitors
    return np.asarray(np.ceil(100 * groups / np.maximum(groups.max(axis=1, keepdims=True), 1)), np.uint8)


def visitors_a_day(visits: Visits, visitors: Ints) -> Floats:
    """The paper's frequency: a place's visitors over the days from its first visit to its last."""
    day = (visits.arrived + visits.utc_offset_s) // DAY_S
    first, last = np.full(len(visitors), day.max(initial=0)), np.full(len(visitors), day.min(initial=0))
    np.minimum.at(first, visits.place, day)
    np.maximum.at(last, visits.place, day)
    return np.asarray(visitors / np.maximum(last - first + 1, 1))
