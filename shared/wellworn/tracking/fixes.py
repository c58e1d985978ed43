"""A fix is one GPS reading. Fixes travel, and are stored, as packed arrays."""

import math
import struct
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wellworn.core.arrays import Mask
from wellworn.core.times import HOUR_S

FIX = np.dtype([("time", "<i8"), ("lat_e7", "<i4"), ("lon_e7", "<i4"), ("accuracy_m", "<u2")])
Fixes = NDArray[np.void]
_ONE_FIX = struct.Struct("<qiiH")  # `FIX`

E7 = 10_000_000
UNKNOWN_ACCURACY = 0
SIGN_OF_LIFE = 2**16 - 1  # the worst accuracy: no stay is inferred from such a fix's position
EARLIEST_TIME = 631_152_000  # 1990: unset clocks read 1970 or, in a GPS receiver, 1980
CLOCK_SLACK_S = HOUR_S
FRESH_S = HOUR_S // 2  # for so long, a fix says where somebody is


class LatestFix(NamedTuple):
    time: int
    lat: float
    lon: float


def no_fixes() -> Fixes:
    return np.empty(0, FIX)


def no_reasons() -> Counter[str]:
    """An empty count, without the set-up in Python that each fix would else pay for."""
    return Counter.__new__(Counter)


def pack_fixes(
    *, time: ArrayLike, lat: ArrayLike, lon: ArrayLike, accuracy_m: ArrayLike = UNKNOWN_ACCURACY
) -> tuple[Fixes, Counter[str]]:
    """Columns in seconds, degrees and metres as fixes, and a count by reason of the rows that are none.

    An accuracy that is missing (NaN) or not above zero is unknown.
    """
    times, lats, lons = (np.asarray(column, dtype=np.float64) for column in (time, lat, lon))
    accuracy = np.minimum(np.fmax(np.asarray(accuracy_m, dtype=np.float64), UNKNOWN_ACCURACY), 2**16 - 1)
    on_earth, in_time = (np.abs(lats) <= 90) & (np.abs(lons) <= 180), np.abs(times) < 2**53
    fixes = np.empty(len(times), FIX)
    with np.errstate(invalid="ignore", over="ignore"):  # in the rows that are set aside
        fixes["time"], fixes["accuracy_m"] = np.floor(times), np.ceil(accuracy)
        fixes["lat_e7"], fixes["lon_e7"] = np.rint(lats * E7), np.rint(lons * E7)
    return set_aside(fixes, {"impossible_position": ~on_earth, "impossible_time": ~in_time})


def pack_rows(rows: Sequence[tuple[float, float, float, float]]) -> tuple[Fixes, Counter[str]]:
    """`pack_fixes` for rows of time, lat, lon and accuracy."""
    if len(rows) == 1:  # as phones send them, and NumPy's overhead would be most of the request's cost
        time, lat, lon, accuracy_m = rows[0]
        if abs(lat) <= 90 and abs(lon) <= 180 and abs(time) < 2**53 and 0 <= accuracy_m < 2**16 - 1:
            lone = math.floor(time), round(lat * E7), round(lon * E7), math.ceil(accuracy_m)
            return np.frombuffer(bytearray(_ONE_FIX.pack(*lone)), FIX), no_reasons()
    times, lats, lons, accuracies_m = np.array(rows, np.float64).reshape(-1, 4).T
    return pack_fixes(time=times, lat=lats, lon=lons, accuracy_m=accuracies_m)


def is_long_ping(*, fixed_at: float, sent_at: float) -> bool:
    """Whether a repeat of an old fix is worth keeping as a sign of life. A shorter silence needs none."""
    return sent_at - fixed_at >= 12 * HOUR_S


def set_aside(rows: NDArray[Any], faults: dict[str, Mask]) -> tuple[NDArray[Any], Counter[str]]:
    """The rows with no fault, and a count of the others, each under its first reason."""
    reasons: Counter[str] = Counter()
    counted = np.zeros(len(rows), dtype=bool)
    for reason, faulty in faults.items():
        if np.count_nonzero(faulty) and (count := np.count_nonzero(faulty & ~counted)):
            reasons[reason] = int(count)
            counted |= faulty
    return rows[~counted] if reasons else rows, reasons


def in_order(fixes: Fixes) -> Fixes:
    """Sorted by time, one fix a second. The smallest (lat, lon) wins, so arrival order cannot matter."""
    if len(fixes) < 2:
        return fixes
    time = fixes["time"].copy()  # compared several times faster than within its records
    if (time[1:] > time[:-1]).all():
        return fixes
    if (time[1:] < time[:-1]).any():
        order = np.argsort(time, kind="stable")  # near-linear on runs that are sorted already
        fixes, time = fixes.take(order), time[order]
    repeats = np.flatnonzero(time[1:] == time[:-1]) + 1
    ties = np.union1d(repeats - 1, repeats)
    tied = fixes[ties]
    by_position = ties[np.lexsort((tied["accuracy_m"], tied["lon_e7"], tied["lat_e7"], tied["time"]))]
    losers = by_position[1:][np.diff(time[by_position]) == 0]
    return np.delete(fixes.view(f"V{FIX.itemsize}"), losers).view(FIX)  # opaque records are copied in runs
