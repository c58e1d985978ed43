"""What the default recommender knows of other people: counts that each rest on several of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from wellworn.arrays import Floats, Ints
from wellworn.geo import chord
from wellworn.mining.groups import count_people
from wellworn.mining.places import CITY, DISTRICT, Places
from wellworn.mining.rules import MiningRules
from wellworn.mining.visits import Visits
from wellworn.recommending.counting import (
    common_pairs,
    count_people_by,
    ratings_of,
    select,
    shared_visitors,
)
from wellworn.recommending.ease import ease
from wellworn.times import DAY_S, HOUR_S

Rows = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]  # a sparse matrix, for numba

_STEPS = range(1, 7)  # how far along a trip correlation reaches
_RIVALS, _RIVALRY_M = 24, 500.0
_PARTS_OF_DAY, _MONTHS, _QUARTERS = 8, 12, 4 * 200
_MONTH_S = round(365.2425 / 12 * DAY_S)


@dataclass(frozen=True)
class Evidence:
    """Columns are the finest places, and so are rows unless stated."""

    visitors: Floats
    crowding: Floats  # the visitors of the places around, fading with distance
    moves: csr_array  # people who went straight from the row's place to the column's
    onward: csr_array  # location correlation: the same within a trip, halved for each place in between
    together: csr_array  # people who visited both, at any time
    from_district: csr_array  # the same, with a row for each place of any level and entries for districts
    affinity: csr_array  # EASE
    by_period: csr_array  # visitors in each of `periods_of`

    @cached_property
    def standing(self) -> Floats:
        """A row for each place: its visitors, and `log1p` of them and of its crowding."""
        return np.column_stack([self.visitors, np.log1p(self.visitors), np.log1p(self.crowding)])

    @cached_property
    def tables(self) -> tuple[Rows, ...]:
        backward = csr_array(self.onward.T)
        matrices = (
            self.moves,
            self.onward,
            backward,
            self.together,
            self.from_district,
            self.affinity,
            self.by_period,
        )
        return tuple(rows_of(matrix) for matrix in matrices)


def gather_evidence(visits: Visits, places: Places, rules: MiningRules) -> Evidence:
    size = places.finest_count
    visitors = count_people(visits.place, visits.user, size)
    visitors[visitors < rules.min_visitors] = 0
    visits = select(visits, visitors[visits.place] > 0)
    ratings = ratings_of(visits, size)
    shared = shared_visitors(ratings)
    periods = periods_of(visits.arrived + visits.utc_offset_s)
    return Evidence(
        visitors=visitors.astype(np.float64),
        crowding=_crowding(places.vectors[:size], visitors),
        moves=_onward(visits, size, _STEPS[:1], rules.min_travellers),
        onward=_onward(visits, size, _STEPS, rules.min_travellers),
        together=common_pairs(shared, rules.min_travellers),
        from_district=_from_district(ratings, places, rules.min_travellers),
        affinity=ease(shared, places.ancestors[CITY], rules.min_travellers),
        by_period=count_people_by(
            np.concatenate(periods),
            np.tile(visits.place, len(periods)),
            np.tile(visits.user, len(periods)),
            shape=(_PARTS_OF_DAY + _MONTHS + _QUARTERS, size),
            min_people=rules.min_visitors,
        ),
    )


def periods_of(local_time: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows of `by_period` for a wall clock: its three hours of the day, its month and its quarter."""
    months = local_time // _MONTH_S
    return (
        local_time // (3 * HOUR_S) % _PARTS_OF_DAY,
        _PARTS_OF_DAY + months % _MONTHS,
        _PARTS_OF_DAY + _MONTHS + months // 3 % _QUARTERS,
    )


def rows_of(matrix: csr_array) -> Rows:
    """Always the same types, so that numba compiles once."""
    return (
        np.require(matrix.indptr, np.int64, "W"),
        np.require(matrix.indices, np.int32, "W"),
        np.require(matrix.data, np.float32, "W"),
    )


def _crowding(vectors: Floats, visitors: Ints) -> Floats:
    crowding, visited = np.zeros(len(visitors)), np.flatnonzero(visitors)
    if len(visited):
        apart, rivals = KDTree(vectors[visited]).query(
            vectors[visited], range(1, min(_RIVALS, len(visited)) + 1)
        )
        crowding[visited] = np.sum(visitors[visited[rivals]] / (1 + (apart / chord(_RIVALRY_M)) ** 2), axis=1)
    return crowding


def _from_district(ratings: csr_array, places: Places, min_people: int) -> csr_array:
    size = places.finest_count
    membership = np.ones(size), (places.ancestors[DISTRICT, :size], np.arange(size))
    districts_visited = (csr_array(membership, shape=(len(places), size)) @ ratings.T).sign()
    return common_pairs(csr_array(districts_visited @ ratings.sign()), min_people)


def _onward(visits: Visits, size: int, steps: range, min_people: int) -> csr_array:
    # Nearer steps come first, so each person counts at their most direct way between two places.
    starts = [np.flatnonzero(visits.trip[step:] == visits.trip[:-step]) for step in steps]
    earlier = np.concatenate(starts)
    later = earlier + np.repeat(steps, [len(rows) for rows in starts])
    elsewhere = visits.place[earlier] != visits.place[later]
    earlier, later = earlier[elsewhere], later[elsewhere]
    return count_people_by(
        visits.place[earlier],
        visits.place[later],
        visits.user[earlier],
        shape=(size, size),
        min_people=min_people,
        weights=0.5 ** (later - earlier - 1),
    )
