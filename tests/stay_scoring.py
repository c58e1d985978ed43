"""How well a detector recovers the stays that simulated travellers really made."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wellworn.geo import distance_m
from wellworn.simulation import Sampling, simulate_day
from wellworn.tracking.fixes import Fixes
from wellworn.tracking.stays import Stays

_MATCH_M = 150
_MATCH_OVERLAP = 0.5  # of the two spans' union; above a half, no stay can match twice


@dataclass(frozen=True)
class Score:
    true: int
    found: int
    matched: int
    median_error_s: float  # of the matches' arrival and leaving times
    median_error_m: float

    @property
    def precision(self) -> float:
        return self.matched / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.matched / self.true

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.true + self.found)


def simulate_track(traveller: int, days: range, *, seed: int, sampling: Sampling) -> tuple[Fixes, Stays]:
    """The fixes of several days, and the true stays that lie wholly within them."""
    fixes, stays = zip(
        *(simulate_day(traveller, day, seed=seed, sampling=sampling) for day in days), strict=True
    )
    return np.concatenate(fixes), np.concatenate(stays)[:-1]


def score(tracks: Iterable[tuple[Stays, Stays]]) -> Score:
    """Each track is (true stays, found stays). Finds from before or after the truth are left out."""
    true_count = found_count = 0
    errors_s: list[int] = []
    errors_m: list[float] = []
    for truth, all_found in tracks:
        middle = (all_found["arrived"] + all_found["left"]) // 2
        found = all_found[(middle >= truth["arrived"][0]) & (middle <= truth["left"][-1])]
        true = truth[:, None]
        shared_s = np.minimum(true["left"], found["left"]) - np.maximum(true["arrived"], found["arrived"])
        union_s = np.maximum(true["left"], found["left"]) - np.minimum(true["arrived"], found["arrived"])
        apart_m = distance_m(true["lat"], true["lon"], found["lat"], found["lon"])
        matches = (shared_s > _MATCH_OVERLAP * union_s) & (apart_m <= _MATCH_M)
        true_count, found_count = true_count + len(truth), found_count + len(found)
        errors_m += apart_m[matches].tolist()
        for end in ("arrived", "left"):
            errors_s += np.abs(true[end] - found[end])[matches].tolist()
    medians = (float(np.median(errors or np.nan)) for errors in (errors_s, errors_m))
    return Score(true_count, found_count, len(errors_m), *medians)
