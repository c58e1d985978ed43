"""Where people live and work, so that it can be kept out of the shared model."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from wellworn.arrays import Floats, Ints, Mask
from wellworn.geo import chord, unit_vectors
from wellworn.mining.clustering import grid_cells
from wellworn.mining.groups import count_people, group_rows, ranges, sum_vectors
from wellworn.times import DAY_S, HOUR_S
from wellworn.tracking.stays import Stays
from wellworn.tracking.trips import is_overnight

SPOT_RADIUS_M = 200.0

_LONG_STAY_S = 8 * HOUR_S
_MANY_DAYS = 20
_SOME_DAYS, _SHARE_OF_DAYS_PERCENT = 5, 15
_HOME_NIGHTS = 3
_CELL_M = 40.0
_MAX_DAYS_A_STAY = 31  # more than any threshold, so that a stay of years costs no more


class Routine(NamedTuple):
    stays: Mask
    homes: Floats  # unit vectors of the spots where somebody habitually sleeps


def find_routine(stays: Stays, user: Ints) -> Routine:
    """Takes many users' stays together, without their check-ins, which are never routine."""
    overnight, lasted_s = is_overnight(stays), stays["left"] - stays["arrived"]
    routine = overnight | (lasted_s > _LONG_STAY_S)

    # One row for each day of each stay.
    spans = np.clip(lasted_s // DAY_S + 1, 1, _MAX_DAYS_A_STAY)
    stay = np.repeat(np.arange(len(stays)), spans)
    day = ranges((stays["arrived"] + stays["utc_offset_s"]) // DAY_S, spans)
    night = ranges((stays["left"] + stays["utc_offset_s"]) // DAY_S - spans + 1, spans)
    days_tracked = count_people(user[stay], day, int(user.max(initial=0)) + 1)
    nights_tracked = np.bincount(user[stay], weights=overnight[stay], minlength=len(days_tracked))
    could_have_habits = ((days_tracked >= _SOME_DAYS) | (nights_tracked >= _HOME_NIGHTS))[user[stay]]
    stay, day, night = stay[could_have_habits], day[could_have_habits], night[could_have_habits]
    if not len(stay):
        return Routine(routine, np.empty((0, 3)))

    points = unit_vectors(stays["lat"][stay], stays["lon"][stay])
    spot, firsts = group_rows(user[stay], grid_cells(points, _CELL_M))
    centres = sum_vectors(spot, points, len(firsts)) / np.bincount(spot)[:, None]
    owner = user[stay[firsts]]
    nearby = _own_spots_nearby(centres, owner)
    slept = overnight[stay]
    days = _distinct_days(nearby, spot, day)
    at_home = _distinct_days(nearby, spot[slept], night[slept]) >= _HOME_NIGHTS
    regular = (days >= _SOME_DAYS) & (100 * days >= _SHARE_OF_DAYS_PERCENT * days_tracked[owner])
    routine[stay] |= (at_home | regular | (days >= _MANY_DAYS))[spot]
    beds = np.unique(spot[slept])
    return Routine(routine, centres[beds[at_home[beds]]])


def _own_spots_nearby(centres: Floats, owner: Ints) -> csr_array:
    # The owner as a fourth coordinate puts different people out of each other's reach.
    tree = KDTree(np.column_stack([centres, owner]), balanced_tree=False)
    one, other = tree.query_pairs(chord(SPOT_RADIUS_M), output_type="ndarray").T
    itself = np.arange(len(centres))
    rows, columns = np.r_[one, other, itself], np.r_[other, one, itself]
    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)))


def _distinct_days(nearby: csr_array, spot: Ints, day: Ints) -> Ints:
    """On how many of these days each spot's owner was at it or near it."""
    days, column = np.unique(day, return_inverse=True)
    present = csr_array((np.ones(len(day), dtype=bool), (spot, column)), shape=(nearby.shape[0], len(days)))
    return np.asarray(np.diff((nearby @ present).indptr), dtype=np.int64)
