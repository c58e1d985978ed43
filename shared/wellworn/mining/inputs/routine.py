"""Where people live, lodge and work, so that it can be kept out of the shared model.

What is found for a person depends on their own stays alone. `rules` has the thresholds and their reasons.
"""

from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Ints, Mask
from wellworn.core.groups import count_people, sums
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.mining import rules
from wellworn.mining.inputs.homes import Homes, find_homes
from wellworn.mining.inputs.spots import Spots
from wellworn.tracking.stays import Stays, seen_until
from wellworn.tracking.trips import is_overnight

_LEAST_WORK_S = min(rules.HALF_DAYS * rules.HALF_DAY_S, 2 * rules.SHIFT_S)


class Routine(NamedTuple):
    stays: Mask
    left: Ints  # of each stay that is no routine, less a rest that is only inferred
    homes: Homes


def find_routine(stays: Stays, user: Ints) -> Routine:
    """Takes many users' stays together, without their check-ins, which are never routine."""
    routine, left = np.zeros(len(stays), dtype=bool), stays["left"].copy()
    rows = np.flatnonzero(_could_have_routine(stays, user))
    if not len(rows):
        return Routine(routine, left, Homes())
    stays = stays.take(rows)
    spots, seen_left = Spots(stays, user[rows]), seen_until(stays)
    overnight = is_overnight(stays)
    overnight, is_rest = overnight[spots.stay], _is_rest(stays, overnight)[spots.stay]
    seen_to_end = (seen_left == stays["left"])[spots.stay]
    lived_at, homes = find_homes(spots, overnight, seen_to_end)
    habitual = lived_at | _is_frequented(spots) | _is_workplace(spots, stays, overnight)

    # A phone that falls silent for one night says nothing of where it was spent, so what was seen is a visit.
    rests, rests_about_then = spots.totals(is_rest, spots.morning), np.zeros(len(spots.spot), dtype=np.int64)
    undecided = np.flatnonzero(~habitual[spots.spot] & (rests.counts() > 0)[spots.spot])
    spot, morning = spots.spot[undecided], spots.morning[undecided]
    rests_about_then[undecided] = rests.between(
        spot, morning - rules.LODGING_DAYS, morning + rules.LODGING_DAYS
    )
    only_inferred = is_rest & (rests_about_then == 1)
    seen = stays.take(spots.stay[only_inferred])
    seen["left"] = seen_until(seen)
    only_inferred[only_inferred.copy()] = (seen["left"] > seen["arrived"]) & ~_is_rest(
        seen, is_overnight(seen)
    )
    lodging = (rests_about_then > 0) & ~only_inferred
    routine[rows[spots.stay[habitual[spots.spot] | lodging]]] = True
    left[rows[spots.stay[only_inferred]]] = seen_left[spots.stay[only_inferred]]
    return Routine(routine, left, homes)


def _is_rest(stays: Stays, overnight: Mask) -> Mask:
    return np.asarray(overnight | (stays["left"] - stays["arrived"] > rules.LONG_STAY_S))


def _could_have_routine(stays: Stays, user: Ints) -> Mask:
    """Spares the work for those who are only seen on an outing or two."""
    if np.all((stayed_s := sums(user, stays["left"] - stays["arrived"])) >= _LEAST_WORK_S):
        return np.ones(len(stays), dtype=bool)
    days = count_people(user, (stays["arrived"] + stays["utc_offset_s"]) // DAY_S, 0)
    rests = sums(user, _is_rest(stays, is_overnight(stays)))
    return np.asarray(((days >= rules.SOME_DAYS) | (stayed_s >= _LEAST_WORK_S) | (rests > 0))[user])


def _is_frequented(spots: Spots) -> Mask:
    days = spots.totals(np.ones(len(spots.day)), spots.day).counts()
    share = days / spots.tracked.counts()[spots.owner]
    return (days >= rules.MANY_DAYS) | ((days >= rules.SOME_DAYS) & (share >= rules.SHARE_OF_DAYS))


def _is_workplace(spots: Spots, stays: Stays, overnight: Mask) -> Mask:
    """A day's stays at a spot add up, so that going out for lunch changes nothing."""
    start_s = ((stays["arrived"] + stays["utc_offset_s"]) % DAY_S)[spots.stay]
    opens_s, closes_s = np.multiply(rules.WORKING_HOURS, HOUR_S)
    working_s = np.clip(start_s + spots.lasted_s, opens_s, closes_s) - np.clip(start_s, opens_s, closes_s)
    half_days = spots.totals(working_s * ~overnight, spots.day).at_least(rules.HALF_DAY_S)
    shifts = spots.totals(spots.lasted_s * ~overnight, spots.day).at_least(rules.SHIFT_S)
    is_workplace = (half_days.counts() >= rules.HALF_DAYS) | (shifts.counts() >= rules.SHIFTS)
    soon_after = shifts.between(shifts.spot, shifts.day + 1, shifts.day + rules.SHIFTS_APART_DAYS)
    is_workplace[shifts.spot[soon_after > 0]] = True
    return is_workplace
