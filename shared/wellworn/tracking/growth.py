"""Most changes to a history only lengthen a stay in progress. A reader follows those without a new read.

Each change stores a `Growth` beside the stays: a random name for the history as it was at its last other
change, and then the packed records that have grown since. Equal ones mean equal stays, after a restore too.
"""

import math
import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.geo import EARTH_RADIUS_M, chord, in_space
from wellworn.tracking.listing import Listing
from wellworn.tracking.packed_stays import STAY_RECORD, join_records, split_records
from wellworn.tracking.reconciling.wrong_clocks import SAME_DURATION_S, WORST_ERROR_S
from wellworn.tracking.stays import CHECK_IN, OPEN, READY_MADE, StayRules, Stays, has_flag
from wellworn.tracking.timeline import (
    TOUCHING_S,
    WRONG_CLOCK,
    Timeline,
    doubts_about,
    reconcile,
    touches_earlier,
)

Growth = bytes
Point = tuple[float, float, float]

_NAME_BYTES = 8
_MOST_GROWING = 8  # since every request reads them


def growth_after(growth: Growth, removed: Collection[bytes], added: Collection[bytes]) -> Growth:
    if growth and len(removed) == len(added) == 1:
        (before,), (after,) = removed, added
        if (key := _key(after)) and key == _key(before):
            others = b"".join([each for each in _records_in(growth) if each != before and _key(each) != key])
            if len(others) < _MOST_GROWING * len(after):
                return growth[:_NAME_BYTES] + others + after
    return secrets.token_bytes(_NAME_BYTES)


def grown_between(known: Growth, growth: Growth) -> list[bytes] | None:
    """The records that differ, or None if more than that has changed."""
    if not known or known == growth or known[:_NAME_BYTES] != growth[:_NAME_BYTES]:
        return None
    before, grown = _records_in(known), _records_in(growth)
    for record in before:
        if record in grown:
            grown.remove(record)
        elif _key(record) not in map(_key, grown):
            return None
    return grown


def _records_in(growth: Growth) -> list[bytes]:
    packed = growth[_NAME_BYTES:]
    return [packed] if len(packed) == STAY_RECORD.size else split_records(packed)


def _key(record: bytes) -> tuple[int, int] | None:
    """The arrival and track of a detected stay in progress."""
    arrived, _, _, _, _, _, track, _, _, flags = STAY_RECORD.unpack(record)
    return (arrived, track) if flags & (OPEN | READY_MADE | CHECK_IN) == OPEN else None


@dataclass(slots=True)
class _Growing:
    """The doubts about all records hold while this one passes no arrival, and is near the same records."""

    row: int
    first: int  # the records from here on are settled apart from the earlier ones
    arrivals: list[int]  # of those
    compared: list[int]  # the rows whose positions any doubt compares with this one's
    standing: list[int] = field(default_factory=list)  # among the arrivals, and towards each of those


class GrowingListing:
    """A listing that equals that of all its records, but reconciles only those that a growing one touches."""

    def __init__(self, records: Stays, rules: StayRules) -> None:
        """Takes distinct records by arrival, and changes them as they grow."""
        self._rules, self._same_spot_m = rules, EARTH_RADIUS_M * chord(rules.radius_m)
        self._doubts = doubts_about(records, rules)
        self.listing = Listing(records, rules, reconcile(records, rules, self._doubts))
        self._points: dict[int, Point] = {}
        self._growing: dict[tuple[int, int], _Growing] = {}
        spans = np.flatnonzero(~has_flag(records, CHECK_IN))
        latest = spans[::-1][np.unique(records["track"][spans[::-1]], return_index=True)[1]]
        for row in np.sort(latest[has_flag(records, OPEN)[latest]])[-_MOST_GROWING:].tolist():
            self._watch(row, spans)
        # At most, how many records one that grows is reconciled with.
        self.reach = max((len(records) - each.first for each in self._growing.values()), default=0)

    def grow(self, record: bytes) -> int | None:
        """Gives the first row of the timeline that may have changed, or None if it must be made anew."""
        arrived, left, lat, lon, _, _, track, _, _, _ = fields = STAY_RECORD.unpack(record)
        if not (growing := self._growing.get((arrived, track))):
            return None
        records, row, point = self.listing.records, growing.row, in_space(lat, lon)
        if self._standing(growing, left, point) != growing.standing:
            return None
        records[row], self._points[row] = fields, point
        if growing.first == len(records) - 1 and not self._doubts.item(row) & WRONG_CLOCK:
            stays = self.listing.timeline.stays
            stays[-1] = fields
            return len(stays) - 1
        since = records["arrived"][growing.first]
        earlier = [part[: part["arrived"].searchsorted(since)] for part in self.listing.timeline]
        later = reconcile(records[growing.first :], self._rules, self._doubts[growing.first :])
        parts = (join_records([a.tobytes(), b.tobytes()]) for a, b in zip(earlier, later, strict=True))
        self.listing = Listing(records, self._rules, Timeline(*parts))
        return len(earlier[0])

    def _standing(self, growing: _Growing, left: int, point: Point) -> list[int]:
        standing = [bisect_left(growing.arrivals, left), bisect_right(growing.arrivals, left + TOUCHING_S)]
        for row in growing.compared:
            standing.append(math.dist(point, self._points[row]) <= self._same_spot_m)
        return standing

    def _watch(self, row: int, spans: Ints) -> None:
        records = self.listing.records
        arrived, own = records["arrived"], spans[records["track"][spans] == records["track"][row]]
        if not (key := _key(records[row].tobytes())) or np.count_nonzero(arrived[own] == arrived[row]) > 1:
            return
        apart = spans[~touches_earlier(records.take(spans))]
        first = int(arrived.searchsorted(arrived[apart[apart <= row][-1]]))
        since = min(arrived[first], arrived[row] - WORST_ERROR_S - SAME_DURATION_S)
        # With equal arrivals, any of them may count as the device's first record, or as the one before.
        ends = own[np.isin(arrived[own], arrived[[own[0], own[-2:][0]]])]
        rows = np.union1d(ends, spans[arrived[spans] >= since]).tolist()
        self._points |= {each: in_space(*records.item(each)[2:4]) for each in rows}
        compared = [each for each in rows if each != row]
        self._growing[key] = growing = _Growing(row, first, arrived[spans[spans >= first]].tolist(), compared)
        growing.standing = self._standing(growing, records.item(row)[1], self._points[row])
