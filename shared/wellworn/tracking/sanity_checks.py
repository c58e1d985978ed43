"""Sets aside fixes, stays and check-ins that are impossible. Noise is left to `detection`."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Ints, Mask
from wellworn.tracking.fixes import CLOCK_SLACK_S, E7, EARLIEST_TIME, Fixes, no_reasons, set_aside
from wellworn.tracking.stays import CHECK_IN, CheckIn, Stays, has_flag

# 1800. A camera with a wrong year still tells where somebody went, and in which order.
EARLIEST_CHECK_IN = -5_364_662_400
UNKNOWN_PLACE = "unknown_place"


def screen_fixes(fixes: Fixes, *, now: float) -> tuple[Fixes, Counter[str]]:
    """Sets aside the fixes that no working receiver reports."""
    if len(fixes) == 1:
        time, lat_e7, lon_e7, _ = fixes.item(0)
        if not any(_fix_faults(time, lat_e7, lon_e7, now).values()):
            return fixes, no_reasons()
    time, lat_e7, lon_e7 = (fixes[column].copy() for column in ("time", "lat_e7", "lon_e7"))
    return set_aside(fixes, _fix_faults(time, lat_e7, lon_e7, now))


def _fix_faults(time: Any, lat_e7: Any, lon_e7: Any, now: float) -> dict[str, Any]:
    """Of columns, or of one fix's plain numbers."""
    past_a_pole = (lat_e7 < -90 * E7) | (lat_e7 > 90 * E7)
    return {
        "impossible_position": past_a_pole | (lon_e7 < -180 * E7) | (lon_e7 > 180 * E7),
        "null_island": (lat_e7 == 0) & (lon_e7 == 0),
        "clock_in_past": time < EARLIEST_TIME,
        "clock_in_future": time > int(now) + CLOCK_SLACK_S,
    }


def screen_stays(stays: Stays, *, now: float) -> tuple[Stays, Counter[str]]:
    """Sets aside the stays that cannot have happened."""
    on_earth = (np.abs(stays["lat"]) <= 90) & (np.abs(stays["lon"]) <= 180)
    earliest = np.where(has_flag(stays, CHECK_IN), EARLIEST_CHECK_IN, EARLIEST_TIME)
    faults = _clock_faults(stays["arrived"], stays["left"], earliest, now)
    return set_aside(stays, {"impossible_position": ~on_earth, **faults})


def screen_check_ins(
    check_ins: Sequence[CheckIn], places: Container[str], *, now: float
) -> tuple[list[CheckIn], Counter[str]]:
    """Sets aside the check-ins that cannot have happened, or are at none of the `places`."""
    arrived = np.array([visit.time for visit in check_ins], float)
    left = np.array([visit.time if visit.until is None else visit.until for visit in check_ins], float)
    is_unknown = np.array([visit.place not in places for visit in check_ins], bool)
    faults = {UNKNOWN_PLACE: is_unknown, **_clock_faults(arrived, left, EARLIEST_CHECK_IN, now)}
    kept, reasons = set_aside(np.arange(len(check_ins)), faults)
    return [check_ins[row] for row in kept.tolist()], reasons


def _clock_faults(
    arrived: NDArray[Any], left: NDArray[Any], earliest: int | Ints, now: float
) -> dict[str, Mask]:
    return {
        "clock_in_past": arrived < earliest,
        "clock_in_future": np.maximum(arrived, left) > now + CLOCK_SLACK_S,
        "ends_before_it_begins": left < arrived,
    }
