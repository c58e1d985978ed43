"""Runs the default detector's three stages, `samples`, `noise` and `scan`, over one block of memory.

Each decides only what no later fix can change, so stays and memory come out the same however the
fixes are cut into calls.
"""

import numpy as np
from numpy.typing import NDArray

from wellworn.tracking.detection.compiling import entry_point
from wellworn.tracking.detection.dwell import DWELL
from wellworn.tracking.detection.noise import NEIGHBOURS, denoise
from wellworn.tracking.detection.samples import GATHERING, SAMPLE, gather
from wellworn.tracking.detection.scan import scan
from wellworn.tracking.fixes import Fixes
from wellworn.tracking.stays import StayRules, Stays

# Each stage's record, back to back, and then the samples that are still undecided.
_NEIGHBOURS_AT = GATHERING.itemsize
_DWELL_AT = _NEIGHBOURS_AT + NEIGHBOURS.itemsize
_SAMPLES_AT = _DWELL_AT + DWELL.itemsize

BLANK_MEMORY = bytes(_SAMPLES_AT)


@entry_point
def run_stages(
    memory: NDArray[np.uint8], fixes: Fixes, radius_m: float, min_stay_s: int, max_gap_s: int, at_end: bool
) -> tuple[NDArray[np.uint8], Stays]:
    """Takes the rules as plain numbers, because Numba is slow to recognise a named tuple."""
    rules = StayRules(radius_m, min_stay_s, max_gap_s)
    samples = gather(memory[:_NEIGHBOURS_AT].view(GATHERING)[0], fixes, rules, at_end)
    samples = denoise(memory[_NEIGHBOURS_AT:_DWELL_AT].view(NEIGHBOURS)[0], samples, rules, at_end)
    samples = np.concatenate((memory[_SAMPLES_AT:], samples.view(np.uint8))).view(SAMPLE)
    stays, undecided = scan(memory[_DWELL_AT:_SAMPLES_AT].view(DWELL), samples, rules, at_end)
    return np.concatenate((memory[:_SAMPLES_AT], undecided.view(np.uint8))), stays
