"""What is known of each place by itself. Every figure rests on at least as many people as a place does."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import group_rows, medians, run_starts, sorted_rows, sums
from wellworn.core.times import DAY_S
from wellworn.geo import chord
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.rules import DAY_STARTS_S

_RIVALS, _RIVALRY_M = 24, 500.0
_BESIDE_M, _OUT_OF_SIGHT_M = 100.0, 600.0
_LONG_AGO_DAYS = 1_000
_NEW_DAYS = 14
_NO_WAY_M, _FROM_AFAR_M = 500.0, 50_000.0  # ways that are shorter, or longer, say no more
_USUAL_BREADTHS, _USUAL_WAYS = 3, 20  # average visitors that are added to a place's own


def standing_of(vectors: Floats, visitors: Ints, visits: Visits, enough: int) -> NDArray[np.float32]:
    """A row for each finest place: its visitors, then the signals from `VISITORS` to `DRAW`."""
    size = len(visitors)
    pair, firsts = group_rows(visits.place, visits.user)
    place, user = visits.place[firsts], visits.user[firsts]
    days_ago = (visits.arrived.max(initial=0) - visits.arrived) // DAY_S
    latest = np.full(len(firsts), _LONG_AGO_DAYS)
    np.minimum.at(latest, pair, days_ago)
    newcomers = np.bincount(place[days_ago[firsts] < _NEW_DAYS], minlength=size)

    def pace(days: Ints) -> Floats:
        """From how many days it takes, going back, to gather enough people."""
        needed = np.full(size, _LONG_AGO_DAYS)
        rows = np.flatnonzero(run_starts(place)) + enough - 1
        needed[place[rows]] = days[sorted_rows(place, days)][rows]
        return np.asarray(np.log((_LONG_AGO_DAYS + 2) / (np.minimum(needed, _LONG_AGO_DAYS) + 2)))

    def above_average(of_visitors: Floats, usual: int) -> Floats:
        average = of_visitors.sum() / max(len(of_visitors), 1)
        return np.round(sums(place, of_visitors - average, size) / (visitors + usual), 1)

    first_day = (visits.arrived + visits.utc_offset_s - DAY_STARTS_S)[firsts] // DAY_S
    people = user.max(initial=-1) + 1
    centres = np.column_stack([medians(visits.user, axis[visits.place], people) for axis in vectors.T])
    way = np.minimum(np.linalg.norm(vectors[place] - centres[user], axis=1), chord(_FROM_AFAR_M))
    columns = [
        visitors,
        np.log1p(visitors),
        np.log1p(_crowding(vectors, visitors)),
        visitors == 0,
        pace(days_ago[firsts]),
        pace(latest),
        np.log1p(newcomers * (newcomers >= enough)),
        np.round(_steadiness(place, first_day, size), 1),
        above_average(np.log(np.bincount(user)[user]), _USUAL_BREADTHS),
        above_average(np.log(way + chord(_NO_WAY_M)), _USUAL_WAYS),
    ]
    return np.column_stack(columns).astype(np.float32)


def places_beside(vectors: Floats, visitors: Ints) -> csr_array:
    """For every place, the visited ones a few steps away, fading with distance."""
    visited = np.flatnonzero(visitors)
    found = KDTree(vectors[visited]).query(
        vectors, _RIVALS, distance_upper_bound=float(chord(_OUT_OF_SIGHT_M))
    )
    apart, others = map(np.asarray, found)
    kept = np.isfinite(apart)
    nearness = 1 / (1 + (apart[kept] / chord(_BESIDE_M)) ** 2)
    return csr_array((nearness, (kept.nonzero()[0], visited[others[kept]])), shape=(len(vectors),) * 2)


def _steadiness(place: Ints, day: Ints, size: int) -> Floats:
    """The log of the share of its first visits that count, if a crowd on one day counts as a few people.

    How many is a crowd depends on the place's size, and on how busy that day was everywhere.
    """
    visitors, (day, _) = np.bincount(place, minlength=size), group_rows(day)
    crowd, _ = group_rows(place, day)
    others, expected = np.bincount(crowd)[crowd] - 1, visitors[place] * np.bincount(day)[day] / len(day)
    return np.log((sums(place, 1 / (1 + others / (1 + 2 * expected)), size) + 1) / (visitors + 1))


def _crowding(vectors: Floats, visitors: Ints) -> Floats:
    """The visitors of the places around, fading with distance."""
    visited = np.flatnonzero(visitors)
    if not len(visited):
        return np.zeros(len(visitors))
    apart, rivals = KDTree(vectors[visited]).query(vectors, range(1, min(_RIVALS, len(visited)) + 1))
    return np.asarray(np.sum(visitors[visited[rivals]] / (1 + (apart / chord(_RIVALRY_M)) ** 2), axis=1))
