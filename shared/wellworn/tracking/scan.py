"""The detector's last stage: Definition 3 over samples, where leaving the radius takes evidence.

As in the paper, each sample is tried in turn as the anchor of a stay. Once a dwell is a stay, its
mean position replaces the anchor, which lies on the way in and so at the rim of the true spot.
"""

import numpy as np
from numba import njit

from wellworn.arrays import Floats
from wellworn.times import MINUTE_S
from wellworn.tracking.dwell import (
    DWELL,
    FAR_IN_RADII,
    Dwell,
    centre_of,
    extend,
    extend_into_silence,
    is_at_known_echo,
    is_stay,
    note_bounce,
    side_with_majority,
    write_stay,
)
from wellworn.tracking.points import Point, apart_m, row
from wellworn.tracking.samples import Samples, end_of, point_of
from wellworn.tracking.stays import OPEN, STAY, StayRules, Stays

_STRIDE_IN_RADII = 0.5  # a change of position that is movement, not jitter
_PATH_STRIDES = 3
_BRISK_WALK_M_S = 2.0
_NEXT_DOOR_IN_RADII = 3.0
_NEXT_DOOR_SAMPLES, _NEXT_DOOR_S = 5, 4 * MINUTE_S
_ECHO_IN_MIN_STAYS = 3


@njit(cache=True)
def scan(under_way: Samples, samples: Samples, rules: StayRules, at_end: bool) -> tuple[Stays, Samples]:
    """The stays that have ended, and the samples that are still undecided.

    `under_way` is an array of one dwell: the stay in progress, or zeros. It is updated in place.
    """
    points = np.empty((len(samples), 3))
    for index in range(len(samples)):
        points[index, 0], points[index, 1], points[index, 2] = point_of(samples[index])
    dwell, no_dwell = under_way[0], np.zeros(1, DWELL)[0]
    ended = np.empty(len(samples) + 1, DWELL)
    count = start = 0
    while start < len(samples) or dwell["fixes"]:
        after, has_left = _follow(dwell, samples, points, start, rules)
        if not (has_left or at_end):
            if is_stay(dwell, rules):
                start = after
            else:
                under_way[0] = no_dwell
            break
        if after < len(samples):
            extend_into_silence(dwell, samples[after], rules)
        else:
            dwell["flags"] |= OPEN
        if is_stay(dwell, rules):
            ended[count] = dwell
            count += 1
            start = after
        else:
            start += 1
        under_way[0] = no_dwell
    stays = np.zeros(count, STAY)
    for index in range(count):
        write_stay(ended[index], stays[index])
    return stays, samples[start:]


@njit(cache=True)
def _follow(dwell: Dwell, samples: Samples, points: Floats, start: int, rules: StayRules) -> tuple[int, bool]:
    """Extends the dwell, or begins one at `start`. Gives the index after it, and whether it has ended."""
    after = start
    if not dwell["fixes"]:
        extend(dwell, samples[start], row(points, start), rules)
        after += 1
    while after < len(samples):
        slept = samples[after]["time"] - dwell["left"] >= rules.min_stay_s
        centre = centre_of(dwell) if slept or is_stay(dwell, rules) else row(points, start)
        back, has_left = _excursion(dwell, centre, samples, points, after, rules)
        if has_left or back == len(samples):
            return after, has_left
        extend(dwell, samples[back], row(points, back), rules)
        if back > after:
            note_bounce(dwell, samples[after:back], rules)
        if is_stay(dwell, rules):
            side_with_majority(dwell)
        after = back + 1
    return after, False


@njit(cache=True)
def _excursion(
    dwell: Dwell, centre: Point, samples: Samples, points: Floats, first: int, rules: StayRules
) -> tuple[int, bool]:
    """Reads from `first` to the next sample inside the radius, or until it is sure that the person left.

    Reception jumps away and back. People leave a path, or stay away.
    """
    far_m, stride_m = FAR_IN_RADII * rules.radius_m, _STRIDE_IN_RADII * rules.radius_m
    set_out, first_point = samples[first]["time"], row(points, first)
    first_m = apart_m(centre, first_point)
    on_foot = first_m <= far_m + _BRISK_WALK_M_S * (set_out - dwell["left"])
    next_door = first_m <= _NEXT_DOOR_IN_RADII * rules.radius_m
    strides, stride_ended_m = 0, 0.0
    went_far, moved, only_echo = False, False, True
    for index in range(first, len(samples)):
        sample, point = samples[index], row(points, index)
        if sample["time"] - dwell["left"] > rules.max_gap_s:
            return index, True
        away_m = apart_m(centre, point)
        if away_m <= rules.radius_m:
            return index, index > first and not only_echo and _slept_away(
                dwell, samples[first : index + 1], rules
            )

        error_m = sample["accuracy_m"]
        if away_m >= stride_ended_m + max(stride_m, error_m):
            strides, stride_ended_m = strides + 1, away_m
        went_far |= away_m - error_m > far_m
        moved |= apart_m(first_point, point) > stride_m + error_m
        only_echo &= is_at_known_echo(dwell, point, rules)
        away_s = end_of(sample) - set_out
        if only_echo:
            has_left = away_s >= _ECHO_IN_MIN_STAYS * rules.min_stay_s
        else:
            lingered = index - first + 1 >= _NEXT_DOOR_SAMPLES and away_s >= _NEXT_DOOR_S
            has_left = away_s >= rules.min_stay_s or (
                went_far and (strides >= _PATH_STRIDES or (on_foot and moved) or (next_door and lingered))
            )
        if has_left:
            return index, True
    return len(samples), False


@njit(cache=True)
def _slept_away(dwell: Dwell, out_and_back: Samples, rules: StayRules) -> bool:
    """Whether the phone went straight to another spot and fell silent there. One stray ends no stay."""
    return bool(
        out_and_back[0]["time"] - dwell["left"] < rules.min_stay_s
        and out_and_back[-1]["time"] - end_of(out_and_back[-2]) >= rules.min_stay_s
        and (len(out_and_back) > 2 or not is_stay(dwell, rules))
    )
