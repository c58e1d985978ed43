"""Trips: Definition 5 of Zheng and Xie, with a night's stay as a second way for one to end."""

import numpy as np

from wellworn.arrays import Ints, Mask
from wellworn.times import DAY_S, HOUR_S
from wellworn.tracking.stays import Stays

TRIP_GAP_S = 15 * HOUR_S

# Three hours between one and seven: a late dinner is no night's stay, and a late bedtime still is.
_NIGHT_STARTS_S = HOUR_S
_NIGHT_LASTS_S = 6 * HOUR_S
_MIN_SLEEP_S = 3 * HOUR_S


def is_overnight(stays: Stays) -> Mask:
    """Which stays last through the night, by the clock of their own spot."""
    offset_s = stays["utc_offset_s"]
    night_s = _night_s_until(stays["left"] + offset_s) - _night_s_until(stays["arrived"] + offset_s)
    return night_s >= _MIN_SLEEP_S


def trip_numbers(stays: Stays, gap_s: int = TRIP_GAP_S) -> Ints:
    """The trip of each record of a timeline, counted from 0. A night's stay is the last of its trip.

    Where a file has put check-ins into trips, its word overrides the clock.
    """
    arrived, left = stays["arrived"], stays["left"]
    starts_trip = np.zeros(len(stays) + 1, dtype=bool)
    starts_trip[1:-1] = arrived[1:] - np.maximum.accumulate(left[:-1]) >= gap_s
    starts_trip[np.searchsorted(arrived, left[is_overnight(stays)])] = True

    keyed = np.flatnonzero(stays["trip"])
    if len(keyed) > 1:
        same_key = stays["trip"][keyed[1:]] == stays["trip"][keyed[:-1]]
        starts_trip[keyed[0] + 1 : keyed[-1] + 1] &= ~np.repeat(same_key, np.diff(keyed))
        trips_so_far = np.cumsum(starts_trip)[keyed]
        starts_trip[keyed[1:][~same_key & (np.diff(trips_so_far) == 0)]] = True
    return np.cumsum(starts_trip[:-1], dtype=np.int64)


def _night_s_until(local_time: Ints) -> Ints:
    """The seconds of night from 1970 to each time on the wall clock."""
    days, into_day_s = np.divmod(local_time - _NIGHT_STARTS_S, DAY_S)
    return np.asarray(days * _NIGHT_LASTS_S + np.minimum(into_day_s, _NIGHT_LASTS_S))
