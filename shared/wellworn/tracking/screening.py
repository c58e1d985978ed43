"""Checks stays and check-ins that arrive ready-made, as `screen_fixes` checks fixes."""

from collections import Counter

import numpy as np

from wellworn.tracking.fixes import CLOCK_SLACK_S, EARLIEST_TIME, set_aside
from wellworn.tracking.stays import CHECK_IN, Stays, has_flag

# 1800. A camera with a wrong year still tells where somebody went, and in which order.
EARLIEST_CHECK_IN = -5_364_662_400


def screen_stays(stays: Stays, *, now: float) -> tuple[Stays, Counter[str]]:
    """Sets aside the stays that cannot have happened."""
    faults = {
        "impossible_position": ~((np.abs(stays["lat"]) <= 90) & (np.abs(stays["lon"]) <= 180)),
        "clock_in_past": stays["arrived"]
        < np.where(has_flag(stays, CHECK_IN), EARLIEST_CHECK_IN, EARLIEST_TIME),
        "clock_in_future": np.maximum(stays["arrived"], stays["left"]) > now + CLOCK_SLACK_S,
        "ends_before_it_begins": stays["left"] < stays["arrived"],
    }
    return set_aside(stays, faults)
