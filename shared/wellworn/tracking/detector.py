"""Finds the stays in one device's fixes, all at once or as they arrive."""

import numpy as np

from wellworn.geo import EARTH_RADIUS_M, chord
from wellworn.tracking.detection.plain import plain_stays
from wellworn.tracking.detection.stages import BLANK_MEMORY, run_stages
from wellworn.tracking.fixes import Fixes, in_order, no_fixes
from wellworn.tracking.stays import StayRules, Stays, no_stays, set_local_time, with_local_time

_DEFAULT_RULES = StayRules()
_NO_FIXES = no_fixes()


def advance(state: bytes, fixes: Fixes, rules: StayRules) -> tuple[bytes, Stays]:
    """The next state, and the stays that are now final.

    The first state is `b""`. The fixes must be `in_order`, and later than all that went before.
    However they are cut into calls, the stays and the bytes of the state are the same.
    """
    return _feed(state, fixes, rules, at_end=False) if len(fixes) else (state, no_stays())


def unfinished(state: bytes, rules: StayRules) -> Stays:
    """The further stays if no more fixes ever come. One that is still in progress is `OPEN`."""
    return _feed(state, _NO_FIXES, rules, at_end=True)[1]


def detect_stays(fixes: Fixes, rules: StayRules = _DEFAULT_RULES) -> Stays:
    """The stays in a whole track, whose fixes may be in any order, with noise and silence handled."""
    return _feed(b"", in_order(fixes), rules, at_end=True)[1]


def detect_plain_stays(fixes: Fixes, rules: StayRules = _DEFAULT_RULES) -> Stays:
    """The stays by the paper's definition, which believes every fix and infers nothing."""
    chord_m = EARTH_RADIUS_M * chord(rules.radius_m)
    return with_local_time(
        plain_stays(_compiled_layout(in_order(fixes)), chord_m, rules.min_stay_s, rules.max_gap_s)
    )


def _feed(state: bytes, fixes: Fixes, rules: StayRules, *, at_end: bool) -> tuple[bytes, Stays]:
    memory = np.frombuffer(bytearray(state or BLANK_MEMORY), np.uint8)
    memory, stays = run_stages(
        memory, _compiled_layout(fixes), float(rules.radius_m), rules.min_stay_s, rules.max_gap_s, at_end
    )
    if len(stays):
        set_local_time(stays)
    return memory.tobytes(), stays


def _compiled_layout(fixes: Fixes) -> Fixes:
    """Contiguous and read-only, since Numba would compile all over again for each other kind of array."""
    view = np.ascontiguousarray(fixes).view()
    view.flags.writeable = False
    return view
