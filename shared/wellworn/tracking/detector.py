"""Finds the stays in one device's fixes, all at once or as they arrive.

Fixes pass through three compiled stages: `samples`, `noise` and `scan`. Each decides only what no
later fix can change, so stays and state are the same however the fixes are cut into calls.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wellworn.geo import EARTH_RADIUS_M, chord
from wellworn.tracking.dwell import DWELL
from wellworn.tracking.fixes import Fixes, in_order, no_fixes
from wellworn.tracking.noise import NEIGHBOURS, denoise
from wellworn.tracking.plain import plain_stays
from wellworn.tracking.samples import GATHERING, SAMPLE, gather
from wellworn.tracking.scan import scan
from wellworn.tracking.stays import StayRules, Stays, no_stays, with_local_time

# A state is each stage's memory, back to back, and then the samples that are still undecided.
_NEIGHBOURS_AT = GATHERING.itemsize
_DWELL_AT = _NEIGHBOURS_AT + NEIGHBOURS.itemsize
_SAMPLES_AT = _DWELL_AT + DWELL.itemsize

_DEFAULT_RULES = StayRules()


def advance(state: bytes, fixes: Fixes, rules: StayRules) -> tuple[bytes, Stays]:
    """The next state, and the stays that are now final.

    The first state is `b""`. The fixes must be `in_order`, and later than all that went before.
    """
    return _feed(state, fixes, rules, at_end=False) if len(fixes) else (state, no_stays())


def unfinished(state: bytes, rules: StayRules) -> Stays:
    """The further stays if no more fixes ever come. One that is still in progress is `OPEN`."""
    return _feed(state, no_fixes(), rules, at_end=True)[1]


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
    memory = np.frombuffer(bytearray(state or _SAMPLES_AT), np.uint8)
    # Numba is slow to recognise a named tuple, so the rules cross over as plain numbers.
    memory, stays = _run_stages(
        memory, _compiled_layout(fixes), float(rules.radius_m), rules.min_stay_s, rules.max_gap_s, at_end
    )
    return memory.tobytes(), with_local_time(stays) if len(stays) else stays


def _compiled_layout(fixes: Fixes) -> Fixes:
    """Contiguous and read-only, since Numba would compile all over again for each other kind of array."""
    view = np.ascontiguousarray(fixes).view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _run_stages(
    memory: NDArray[np.uint8], fixes: Fixes, radius_m: float, min_stay_s: int, max_gap_s: int, at_end: bool
) -> tuple[NDArray[np.uint8], Stays]:
    rules = StayRules(radius_m, min_stay_s, max_gap_s)
    samples = gather(memory[:_NEIGHBOURS_AT].view(GATHERING)[0], fixes, rules, at_end)
    samples = denoise(memory[_NEIGHBOURS_AT:_DWELL_AT].view(NEIGHBOURS)[0], samples, rules, at_end)
    samples = np.concatenate((memory[_SAMPLES_AT:], samples.view(np.uint8))).view(SAMPLE)
    stays, undecided = scan(memory[_DWELL_AT:_SAMPLES_AT].view(DWELL), samples, rules, at_end)
    return np.concatenate((memory[:_SAMPLES_AT], undecided.view(np.uint8))), stays
