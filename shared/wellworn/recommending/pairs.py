"""Tables of pairs of places. A row keeps only its strongest pairs, so none grows with a city's square."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.core.groups import sorted_rows
from wellworn.recommending.counting import Rows, compact, rows_of

MAX_PAIRS_EACH = 100

_MAX_ALSO_VISITED = 50
_FULL_RATING = 3  # visits; more say no more

_Columns = NDArray[np.uint32]


class Pairs(NamedTuple):
    """Two values for the same pairs."""

    people: csr_array  # who visited both
    likeness: csr_array  # the product of their ratings, summed over those people


def shared_visitors(ratings: csr_array, min_people: int) -> csr_array:
    """The people whom each place shares with those most like it, by the cosine of their ratings."""
    liking, size = _likings(ratings, by_visits=0.7, by_breadth=0.25)
    liking.data /= np.sqrt(size)
    return strongest_pairs(liking, liking, min_people, MAX_PAIRS_EACH).people


def also_visited(ratings: csr_array, min_people: int) -> csr_array:
    """The share of each place's visitors who go to another too, less a little for that one's own size.

    It is a step of RP3-beta (Paudel et al., 2016), which predicts as well as EASE and needs no solve.
    """
    origin, size = _likings(ratings, by_visits=0.4, by_breadth=0.35)
    destination = origin.copy()
    origin.data /= size
    destination.data /= size**0.2
    return strongest_pairs(origin, destination, min_people, _MAX_ALSO_VISITED).likeness


def _likings(ratings: csr_array, *, by_visits: float, by_breadth: float) -> tuple[csr_array, Floats]:
    """Somebody who goes everywhere says less about each pair. Each entry comes with its place's size."""
    liking, breadth = ratings.copy(), np.diff(ratings.indptr)
    liking.data = np.minimum(liking.data, _FULL_RATING) ** by_visits
    liking.data /= np.repeat((breadth + 5) ** by_breadth, breadth)
    return liking, np.asarray(np.bincount(liking.indices, liking.data**2), np.float64)[liking.indices]


def strongest_pairs(left: csr_array, right: csr_array, min_people: int, most: int) -> Pairs:
    """The largest entries in each row of `left.T @ right`, off its diagonal, that have people enough."""
    shape = left.shape[1], right.shape[1]
    starts, columns, *values = _strongest(
        _by_place(left), rows_of(compact(right)), shape[1], min_people, most
    )
    order = sorted_rows(np.repeat(np.arange(shape[0]), np.diff(starts)), columns.astype(np.int64))
    return Pairs(*(compact(csr_array((each[order], columns[order], starts), shape=shape)) for each in values))


def products_at(pairs: csr_array, left: csr_array, right: csr_array) -> Floats:
    """The entries of `left.T @ right` where `pairs` has one, in the order of `pairs.data`."""
    return _products(rows_of(pairs), _by_place(left), rows_of(compact(right)), right.shape[1])


def _by_place(matrix: csr_array) -> Rows:
    return rows_of(compact(csr_array(matrix.T)))


@kernel
def _multiply(
    row: int, left: Rows, right: Rows, sums: Floats, people: NDArray[np.int32], touched: _Columns
) -> _Columns:
    """Adds one row of the product to `sums` and `people`, and returns its columns."""
    count = 0
    for entry in range(left[0][row], left[0][row + 1]):
        person, weight = left[1][entry], left[2][entry]
        for other in range(np.uint64(right[0][person]), np.uint64(right[0][person + 1])):
            column = np.uint64(right[1][other])
            touched[np.uint64(count)] = column
            count += people[column] == 0
            people[column] += 1
            sums[column] += weight * right[2][other]
    return touched[:count]


@kernel
def _strongest(
    left: Rows, right: Rows, width: int, min_people: int, most: int
) -> tuple[Ints, NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
    rows = len(left[0]) - 1
    room = np.count_nonzero(np.diff(left[0]) >= min_people) * min(most, width)
    starts, columns = np.zeros(rows + 1, np.int64), np.empty(room, np.int32)
    counts, totals = np.empty(room, np.float32), np.empty(room, np.float32)
    sums, people, touched = np.zeros(width), np.zeros(width, np.int32), np.empty(width + 1, np.uint32)
    common, end = np.empty(width, np.int64), 0
    for row in range(rows):
        found, count = _multiply(row, left, right, sums, people, touched), 0
        for column in found:
            common[np.uint64(count)] = column
            count += (people[column] >= min_people) & (column != row)
        kept = common[:count]
        if count > most:
            kept = kept[np.argpartition(-sums[kept], most)[:most]]
        for column in kept:
            columns[end], counts[end], totals[end] = column, people[column], sums[column]
            end += 1
        starts[row + 1] = end
        for column in found:
            sums[column], people[column] = 0, 0
    return starts, columns[:end], counts[:end], totals[:end]


@kernel
def _products(pairs: Rows, left: Rows, right: Rows, width: int) -> Floats:
    products, sums = np.empty(len(pairs[1])), np.zeros(width)
    for row in range(len(pairs[0]) - 1):
        wanted = range(pairs[0][row], pairs[0][row + 1])
        for entry in wanted:  # the other sums are never read
            sums[pairs[1][entry]] = 0
        for entry in range(left[0][row], left[0][row + 1] if len(wanted) else 0):
            person, weight = left[1][entry], left[2][entry]
            for other in range(np.uint64(right[0][person]), np.uint64(right[0][person + 1])):
                sums[np.uint64(right[1][other])] += weight * right[2][other]
        for entry in wanted:
            products[entry] = sums[pairs[1][entry]]
    return products
