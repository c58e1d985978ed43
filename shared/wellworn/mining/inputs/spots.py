"""Each person's stays, summed by the spot and the day."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiling import compiled
from wellworn.core.groups import group_rows, ranges, sorted_rows, sum_vectors
from wellworn.core.times import DAY_S
from wellworn.geo import chord, unit_vectors
from wellworn.mining.places.clustering import cell_steps
from wellworn.mining.rules import SPOT_RADIUS_M
from wellworn.tracking.stays import Stays

_CELL_M = 40.0  # pooling bounds the neighbours of a spot, however many stays it has
_MAX_DAYS_A_STAY = 31  # more than any threshold, so that a stay of years costs no more
_DAY_BITS = 24  # for any date


class SpotDays(NamedTuple):
    """A total for some days of some spots, sorted by both."""

    spot: Ints
    day: Ints
    total: Floats
    spots: int

    def where(self, kept: Mask) -> "SpotDays":
        return SpotDays(self.spot[kept], self.day[kept], self.total[kept], self.spots)

    def at_least(self, total: float) -> "SpotDays":
        return self.where(self.total >= total)

    def counts(self) -> Ints:
        """The days of each spot."""
        return np.bincount(self.spot, minlength=self.spots)

    def between(self, spot: Ints, first_day: Ints, last_day: Ints) -> Ints:
        """How many days each of these spots has in a period."""
        keys, start = (self.spot << _DAY_BITS) + self.day, spot << _DAY_BITS
        return np.asarray(keys.searchsorted(start + last_day, "right") - keys.searchsorted(start + first_day))

    def period(self) -> tuple[Ints, Ints]:
        """The first and last day of each spot. Those of a spot without any mean nothing."""
        counts, days = self.counts(), np.append(self.day, 0)
        ends = counts.cumsum()
        return days[ends - counts], days[ends - 1]


class Spots:
    """The stays as rows, one for each 24 hours of each. A spot is a small cell of one person's."""

    def __init__(self, stays: Stays, user: Ints) -> None:
        lasted_s = stays["left"] - stays["arrived"]
        spans = np.clip(lasted_s // DAY_S + 1, 1, _MAX_DAYS_A_STAY)
        self.stay = np.repeat(np.arange(len(stays)), spans)
        earlier_days = ranges(np.zeros_like(spans), spans)
        self.lasted_s = np.minimum(lasted_s[self.stay] - earlier_days * DAY_S, DAY_S)
        first_day = (stays["arrived"] + stays["utc_offset_s"]) // DAY_S
        first_morning = (stays["left"] + stays["utc_offset_s"]) // DAY_S - spans + 1
        origin = first_day.min() // 7 * 7  # whole weeks, so that nobody's depend on the others' dates
        self.day = first_day[self.stay] + earlier_days - origin
        self.morning = first_morning[self.stay] + earlier_days - origin  # the day on which the row ends

        self.points = unit_vectors(stays["lat"][self.stay], stays["lon"][self.stay])
        self._user = user = user[self.stay]
        self.spot, firsts = group_rows(user, *cell_steps(self.points, _CELL_M))
        self.owner = user[firsts]
        self._nearby = _own_spots_nearby(self.centres(np.ones(len(self.stay), dtype=bool)), self.owner)

        _, firsts = group_rows(user, self.day)
        people = int(user.max(initial=0)) + 1
        self.tracked = SpotDays(user[firsts], self.day[firsts], np.ones(len(firsts)), people)
        """The days on which each person has a stay, with the person in place of a spot."""

    def centres(self, rows: Mask) -> Floats:
        """The mean position of these rows in each spot."""
        spot, count = self.spot[rows], len(self.owner)
        sizes = np.maximum(np.bincount(spot, minlength=count), 1)
        return np.asarray(sum_vectors(spot, self.points.compress(rows, axis=0), count) / sizes[:, None])

    def totals(self, values: ArrayLike, day: Ints) -> SpotDays:
        """Sums the rows' values by day, over each spot and its owner's others nearby. Zeros are left out."""
        amounts = np.asarray(values, dtype=np.float64)
        rows = np.flatnonzero(amounts)
        rows = rows[(self._user[rows] << _DAY_BITS | day[rows]).argsort(kind="stable")]  # nearly in order
        spot, day, total = _by_spot(self.spot[rows], day[rows], amounts[rows], *self._nearby)
        # Cached code returns copies of the types, with which `ufunc.at` takes fifteen times as long.
        return SpotDays(spot.view(np.int64), day.view(np.int64), total.view(np.float64), len(self.owner))


@compiled()
def _by_spot(spot: Ints, day: Ints, amounts: Floats, starts: Ints, nearby: Ints) -> tuple[Ints, Ints, Floats]:
    """Each owner's rows come in the order of their days. One pass counts each spot's days, and one sums."""
    ends, latest = np.zeros(len(starts), np.int64), np.full(len(starts), -1)
    for row in range(len(spot)):
        for entry in range(np.uint64(starts[spot[row]]), np.uint64(starts[spot[row] + 1])):
            other = np.uint64(nearby[entry])
            ends[other + np.uint64(1)] += latest[other] != day[row]
            latest[other] = day[row]
    for each in range(1, len(ends)):
        ends[each], latest[each - 1] = ends[each] + ends[each - 1], -1
    spots, days, totals = np.zeros(ends[-1], np.int64), np.zeros(ends[-1], np.int64), np.zeros(ends[-1])
    for row in range(len(spot)):
        for entry in range(np.uint64(starts[spot[row]]), np.uint64(starts[spot[row] + 1])):
            other = np.uint64(nearby[entry])
            ends[other] += latest[other] != day[row]
            at = np.uint64(ends[other] - 1)
            spots[at], days[at], latest[other] = other, day[row], day[row]
            totals[at] += amounts[row]
    return spots, days, totals


def _own_spots_nearby(centres: Floats, owner: Ints) -> tuple[Ints, Ints]:
    """Where each spot's neighbours start, and the neighbours, among which it is itself."""
    # Each owner has a sphere of their own, out of the others' reach.
    tree = KDTree(centres + np.outer(owner, [4, 0, 0]), leafsize=16, balanced_tree=False)
    one, other = tree.query_pairs(chord(SPOT_RADIUS_M), output_type="ndarray").T
    itself = np.arange(len(centres))
    rows, columns = np.r_[one, other, itself], np.r_[other, one, itself]
    return np.r_[0, np.bincount(rows).cumsum()], columns[sorted_rows(rows)]
