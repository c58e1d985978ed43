"""One user's stays and trips as GeoJSON. Each that has ended is written once, when it is first asked for."""

import time
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress, count, islice, repeat
from operator import is_
from typing import Any, Literal
from weakref import ref

import numpy as np
from msgspec import Raw, Struct
from msgspec.json import encode
from msgspec.structs import astuple

from wellworn.core.arrays import Ints
from wellworn.core.concurrency.large_work import sized_for
from wellworn.core.times import iso, utc_offset_s
from wellworn.finding.finder import Finder
from wellworn.mining.identity.own_stays import beds_of
from wellworn.tracking.listing import Listing
from wellworn.tracking.stays import CHECK_IN, INFERRED, OPEN, READY_MADE
from wellworn.tracking.timeline import is_ongoing
from wellworn.tracking.trips import trip_numbers
from wellworn_query.geojson import Time, line, point
from wellworn_query.history.stay_names import Record, StayName, StayNames

MAX_PAGE = 10_000  # stays, in a page of trips too

_WRITTEN_BYTES = 650  # for a stay, in any of the three forms
_NAMED_BYTES = 400
_MOST_WRITTEN = 4 * MAX_PAGE
_COST_IN_ROWS = 20  # of describing a stay, beside reconciling one


class Stay(Struct, gc=False):
    id: str
    arrived: Time
    left: Time
    utc_offset_s: int
    left_utc_offset_s: int
    fixes: int
    place: str | None
    name: str | None
    open: bool
    ongoing: bool
    inferred: bool
    source: Literal["fixes", "import", "check_in"]


class DeviceStay(Stay, gc=False):
    device: str | None
    left_behind: bool


class Trip(Struct, gc=False):
    started: Time
    ended: Time
    ongoing: bool
    places: list[str]
    stays: list[Stay]


class _Order:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing

    @cached_property
    def by_time(self) -> Ints:
        return np.argsort(self._listing.stays["arrived"], kind="stable")

    @cached_property
    def trip_starts(self) -> Ints:
        """Each trip's first row, and then the end of the last."""
        return np.append(0, np.bincount(trip_numbers(self._listing.timeline.stays)).cumsum())


class Pages:
    """Open stays are written anew each time: they grow in place, and the clock ends them."""

    def __init__(self, listing: Listing) -> None:
        self.listing, self.order = listing, _Order(listing)
        self.devices: dict[int, str] | None = None  # by track
        self._finder: ref[Finder] | None = None
        self._ids: dict[int, str] = {}  # this and the next two by row
        self._described: dict[int, Stay] = {}
        self._stays: dict[int, Raw] = {}
        self._trips: dict[int, Raw] = {}  # by number
        self._written = 0
        self._names, self._has_new_stays = StayNames(np.empty((0, 3))), True

    @property
    def size_bytes(self) -> int:
        return _WRITTEN_BYTES * self._written + _NAMED_BYTES * len(self._names)

    def follow(self, listing: Listing, first: int) -> None:
        """Takes a listing that is the same before this row. Stays that have only grown keep their ids."""
        have_only_grown = _beginnings(self.listing, first) == _beginnings(listing, first)
        for row in range(first, len(self.listing.stays)):
            self._described.pop(row, None)
            self._stays.pop(row, None)
            if not have_only_grown:
                self._ids.pop(row, None)
        if self._trips:
            for number in np.flatnonzero(self.order.trip_starts[1:] >= first).tolist():
                self._trips.pop(number, None)
        self.listing, self.order, self._has_new_stays = listing, _Order(listing), True

    async def stays(self, rows: list[int], finder: Finder) -> Sequence[object]:
        self._make_ready(finder)
        features = list(map(self._stays.get, rows))
        missing = _gaps(features)
        for at, stay in zip(missing, await self._describe([rows[at] for at in missing], finder), strict=True):
            _, _, lat, lon, _, _, track, *_ = self.listing.stays.item(row := rows[at])
            whose = (self.devices or {}).get(track), row >= len(self.listing.timeline.stays)
            written = Raw(encode(point(stay.id, DeviceStay(*astuple(stay) + whose), lat=lat, lon=lon)))
            features[at] = written
            if not stay.open:
                self._stays[row] = written
                self._written += 1
        return features

    async def trips(self, numbers: list[int], finder: Finder) -> Sequence[object]:
        self._make_ready(finder)
        features, starts = list(map(self._trips.get, numbers)), self.order.trip_starts
        missing = {
            at: range(starts.item(numbers[at]), starts.item(numbers[at] + 1)) for at in _gaps(features)
        }
        described = iter(await self._describe([*chain(*missing.values())], finder))
        for at, rows in missing.items():
            stays = [*islice(described, len(rows))]
            _, _, lat, lon, *_ = zip(*self.listing.stays[rows.start : rows.stop].tolist(), strict=True)
            ended, ongoing = max(stay.left for stay in stays), any(stay.ongoing for stay in stays)
            properties = Trip(stays[0].arrived, ended, ongoing, [s.place for s in stays if s.place], stays)
            features[at] = written = Raw(encode(line(str(numbers[at]), properties, lat=lat, lon=lon)))
            if not any(stay.open for stay in stays):
                self._trips[numbers[at]] = written
                self._written += len(stays)
        return features

    def _make_ready(self, finder: Finder) -> None:
        if self._has_new_stays:
            beds, self._has_new_stays = beds_of(self.listing.timeline.stays), False
            if not np.array_equal(beds, self._names.beds):
                self._names, self._finder = StayNames(beds), None
        if not self._finder or self._finder() is not finder or self._written > _MOST_WRITTEN:
            self._finder, self._written = ref(finder), 0
            self._ids, self._described, self._stays, self._trips = {}, {}, {}, {}

    async def _describe(self, rows: list[int], finder: Finder) -> list[Stay]:
        known = self._described
        if new := [row for row in rows if row not in known or known[row].open]:
            stays: list[Any] = list(map(self.listing.stays.item, new))
            names = await self._names.of_records(finder, stays)
            described = await sized_for(_COST_IN_ROWS * len(new), self._described_anew, new, stays, names)
            known.update(zip(new, described, strict=True))
        return [known[row] for row in rows]

    def _described_anew(self, rows: list[int], stays: list[Record], names: list[StayName]) -> list[Stay]:
        if unnamed := [row for row in rows if row not in self._ids]:
            self._ids.update(zip(unnamed, self.listing.ids(np.array(unnamed)), strict=True))
            self._written += len(unnamed)
        now = time.time()
        return [
            Stay(
                id=self._ids[row],
                arrived=iso(arrived),
                left=iso(left),
                utc_offset_s=offset_s,
                left_utc_offset_s=utc_offset_s(left, lat=lat, lon=lon) if left > arrived else offset_s,
                fixes=fixes,
                place=place,
                name=name,
                open=bool(flags & OPEN),
                ongoing=is_ongoing(flags, left, now),
                inferred=bool(flags & INFERRED),
                source="check_in" if flags & CHECK_IN else "import" if flags & READY_MADE else "fixes",
            )
            for row, (arrived, left, lat, lon, fixes, offset_s, *_, flags), (place, name) in zip(
                rows, stays, names, strict=True
            )
        ]


def _gaps(features: list[Raw | None]) -> list[int]:
    return list(compress(count(), map(is_, features, repeat(None))))


def _beginnings(listing: Listing, first: int) -> object:
    return len(listing.timeline.stays), listing.stays[first:][["arrived", "track"]].tolist()
