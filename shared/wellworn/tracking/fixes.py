"""A fix is one GPS reading. Fixes travel, and are stored, as packed arrays."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wellworn.arrays import Mask
from wellworn.times import HOUR_S

FIX = np.dtype([("time", "<i8"), ("lat_e7", "<i4"), ("lon_e7", "<i4"), ("accuracy_m", "<u2")])
Fixes = NDArray[np.void]

E7 = 10_000_000
UNKNOWN_ACCURACY = 0
EARLIEST_TIME = 631_152_000  # 1990: unset clocks read 1970 or, in a GPS receiver, 1980
CLOCK_SLACK_S = HOUR_S


def no_fixes() -> Fixes:
    return np.empty(0, FIX)


def pack_fixes(
    *, time: ArrayLike, lat: ArrayLike, lon: ArrayLike, accuracy_m: ArrayLike = UNKNOWN_ACCURACY
) -> tuple[Fixes, Counter[str]]:
    """Columns in seconds, degrees and metres as fixes, and a count by reason of the rows that are none.

    An accuracy that is missing (NaN) or not above zero is unknown.
    """
    times, lats, lons = (np.asarray(column, dtype=np.float64) for column in (time, lat, lon))
    accuracy = np.broadcast_to(np.asarray(accuracy_m, dtype=np.float64), times.shape)
    on_earth = (np.abs(lats) <= 90) & (np.abs(lons) <= 180)
    kept = on_earth & (np.abs(times) < 2**53)
    fixes = np.empty(np.count_nonzero(kept), FIX)
    fixes["time"] = np.floor(times[kept])
    fixes["lat_e7"] = np.rint(lats[kept] * E7)
    fixes["lon_e7"] = np.rint(lons[kept] * E7)
    fixes["accuracy_m"] = np.ceil(np.minimum(np.fmax(accuracy[kept], UNKNOWN_ACCURACY), 2**16 - 1))
    reasons = Counter(
        impossible_position=int((~on_earth).sum()), impossible_time=int((on_earth & ~kept).sum())
    )
    return fixes, +reasons


def pack_rows(rows: Sequence[tuple[float, float, float, float]]) -> tuple[Fixes, Counter[str]]:
    """`pack_fixes` for rows of time, lat, lon and accuracy."""
    if len(rows) == 1:  # as phones send them, and NumPy's overhead would be most of the request's cost
        time, lat, lon, accuracy_m = rows[0]
        if abs(lat) <= 90 and abs(lon) <= 180 and abs(time) < 2**53 and 0 <= accuracy_m < 2**16 - 1:
            lone = math.floor(time), round(lat * E7), round(lon * E7), math.ceil(accuracy_m)
            return np.array([lone], FIX), Counter()
    times, lats, lons, accuracies_m = np.array(rows, np.float64).reshape(-1, 4).T
    return pack_fixes(time=times, lat=lats, lon=lons, accuracy_m=accuracies_m)


def screen_fixes(fixes: Fixes, *, now: float) -> tuple[Fixes, Counter[str]]:
    """Sets aside the fixes that no working receiver reports."""
    if is_sound(fixes, now=now):
        return fixes, Counter()
    return set_aside(fixes, _faults(fixes["time"], fixes["lat_e7"], fixes["lon_e7"], now))


def is_sound(fixes: Fixes, *, now: float) -> bool:
    """Whether `screen_fixes` would keep them all."""
    if len(fixes) == 1:
        time, lat_e7, lon_e7, _ = fixes.item(0)
        return not any(_faults(time, lat_e7, lon_e7, now).values())
    time, lat_e7, lon_e7 = (np.ascontiguousarray(fixes[name]) for name in ("time", "lat_e7", "lon_e7"))
    return not any(map(np.count_nonzero, _faults(time, lat_e7, lon_e7, now).values()))


def _faults(time: Any, lat_e7: Any, lon_e7: Any, now: float) -> dict[str, Any]:
    """Of columns, or of one fix's plain numbers."""
    return {
        "impossible_position": (lat_e7 < -90 * E7)
        | (lat_e7 > 90 * E7)
        | (lon_e7 < -180 * E7)
        | (lon_e7 > 180 * E7),
        "null_island": (lat_e7 == 0) & (lon_e7 == 0),
        "clock_in_past": time < EARLIEST_TIME,
        "clock_in_future": time > int(now) + CLOCK_SLACK_S,
    }


def set_aside(rows: NDArray[Any], faults: dict[str, Mask]) -> tuple[NDArray[Any], Counter[str]]:
    """The rows with no fault, and a count of the others, each under its first reason."""
    kept = np.ones(len(rows), dtype=bool)
    reasons: Counter[str] = Counter()
    for reason, faulty in faults.items():
        reasons[reason] = int(np.count_nonzero(kept & faulty))
        kept &= ~faulty
    return rows[kept], +reasons


def in_order(fixes: Fixes) -> Fixes:
    """Sorted by time, one fix a second. The smallest (lat, lon) wins, so arrival order cannot matter."""
    if len(fixes) < 2:
        return fixes
    time = fixes["time"]
    if (time[1:] > time[:-1]).all():
        return fixes
    order = np.argsort(time, kind="stable")  # near-linear on runs that are sorted already
    repeats = np.diff(time[order]) == 0
    is_tied = np.r_[repeats, False] | np.r_[False, repeats]
    tied = fixes.take(order[is_tied])
    by_position = np.lexsort((tied["accuracy_m"], tied["lon_e7"], tied["lat_e7"], tied["time"]))
    order[is_tied] = order[is_tied][by_position]
    return fixes.take(order[np.r_[True, ~repeats]])
