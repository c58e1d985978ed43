"""What one user brings to the regions. It is worked out when their stays or choices change, and kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import shake_128
from typing import NamedTuple, Self

import numpy as np
import zstandard
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.catalog import CatalogPlace
from wellworn.core.groups import run_starts
from wellworn.core.traveller import Traveller
from wellworn.geo import unit_vectors
from wellworn.mining.indexes.id_index import IdIndex
from wellworn.mining.inputs.histories import OwnHistory, own_histories
from wellworn.mining.inputs.homes import Homes
from wellworn.mining.rules import MiningRules
from wellworn.regions.building.cells import cells_in, is_among, zones_of
from wellworn.tracking.packed_stays import packed
from wellworn.tracking.stays import STAY, Stays, no_stays

# No row says where in the history it stands, so a trip has the same bytes whatever happens to the others.
# A row is a whole number of 32-bit words.
_ROW = np.dtype(
    [
        ("stay", STAY),
        ("shared", "?"),
        ("starts_trip", "?"),
        ("unused", "u1"),
        ("not_visited_s", "<i8"),
        ("zone", "<i8"),
    ]
)
_IDENTITY = ["arrived", "track", "place"]

FOOTPRINT = np.dtype([("cell", "<i8"), ("shared_stays", "<i4"), ("digest", "<u8")])
Footprint = NDArray[np.void]
"""A row for each cell that a user bears on. Its digest changes with anything that its region would read."""


@dataclass(frozen=True)
class Share:
    name: str
    listed: bool
    rows: bytes
    homes: Homes
    stored: bytes | None  # the stays that it was made from, where they are not simply those of `rows`

    def admitted(self, present: Stays) -> Stays:
        """The stays that it was made from, less those that are no longer present.

        They are matched by arrival. One that has grown is kept as it was, but not one that was cut.
        """
        then = _expanded(self.rows, _ROW)["stay"] if self.stored is None else _expanded(self.stored, STAY)
        row_of = {stay: row for row, stay in enumerate(present[_IDENTITY].tolist())}
        rows = np.array([row_of.get(stay, -1) for stay in then[_IDENTITY].tolist()], dtype=np.int64)
        then, now = then.compress(rows >= 0), present.take(rows[rows >= 0])
        is_cut = now["left"] < then["left"]
        then[is_cut] = now[is_cut]
        return then

    def within(self, user: str, zones: Ints) -> tuple[Traveller, OwnHistory, Mask]:
        """The whole trips that touch these ascending zones, and all homes. The mask has the stays that do."""
        rows = _expanded(self.rows, _ROW)
        trip, is_near = rows["starts_trip"].cumsum(), is_among(rows["zone"], zones)
        kept = (np.bincount(trip, is_near) > 0)[trip]
        rows = rows.compress(kept)
        left = rows["stay"]["left"] - rows["not_visited_s"]
        history = OwnHistory(rows["stay"], rows["shared"], left, trip[kept], self.homes)
        return Traveller(user, self.name, no_stays(), listed=self.listed), history, is_near[kept]


class CatalogPositions(NamedTuple):
    """A check-in holds the position that its place had then, and must be filed by the one that it has now."""

    ids: IdIndex
    lat: Floats
    lon: Floats

    @classmethod
    def of(cls, places: Sequence[CatalogPlace]) -> Self:
        lat, lon = np.array([(place.lat, place.lon) for place in places]).reshape(-1, 2).T
        return cls(IdIndex.of([place.id for place in places]), lat, lon)


def make_shares(
    travellers: Sequence[Traveller], catalog: CatalogPositions, rules: MiningRules
) -> Iterator[tuple[Share, Footprint]]:
    for traveller, history in zip(travellers, own_histories(travellers, rules), strict=True):
        rows = np.zeros(len(history.stays), _ROW)
        rows["stay"], rows["shared"], rows["starts_trip"] = (
            history.stays,
            history.shared,
            run_starts(history.trip),
        )
        rows["not_visited_s"] = history.stays["left"] - history.left
        if history.stays["place"].any():
            place = catalog.ids.rows_of(history.stays["place"])
            for axis, positions in (("lat", catalog.lat), ("lon", catalog.lon)):
                rows["stay"][axis][place >= 0] = positions[place[place >= 0]]
        rows["zone"] = zones_of(unit_vectors(rows["stay"]["lat"], rows["stay"]["lon"]))
        is_as_stored = packed(rows["stay"]) == traveller.stays.tobytes()
        stored = None if is_as_stored else _compressed(traveller.stays)
        share = Share(traveller.name, traveller.listed, _compressed(rows), history.homes, stored)
        yield share, _footprint(f"{traveller.id} {traveller.listed}".encode(), rows, history.homes)


def _footprint(owner: bytes, rows: NDArray[np.void], homes: Homes) -> Footprint:
    trips = np.add.reduceat(_digests(owner, rows), np.flatnonzero(rows["starts_trip"]))
    beds = _digests(owner, np.column_stack([homes.points, homes.is_settled, homes.is_guessed]))
    digests = np.concatenate([trips[rows["starts_trip"].cumsum() - 1], beds])

    zones, zone = np.unique(np.r_[rows["zone"], zones_of(homes.points)], return_inverse=True)
    shared_stays = np.bincount(zone[: len(rows)], rows["shared"], len(zones))
    np.add.at(zone_digests := np.zeros(len(zones), np.uint64), zone, digests)

    zone, cell = cells_in(zones)
    cells, cell = np.unique(cell, return_inverse=True)
    footprint = np.zeros(len(cells), FOOTPRINT)
    footprint["cell"], footprint["shared_stays"] = cells, np.bincount(cell, shared_stays[zone])
    np.add.at(footprint["digest"], cell, zone_digests[zone])
    return footprint


def _digests(owner: bytes, rows: NDArray[np.void] | Floats) -> NDArray[np.uint64]:
    """Of each row, by multilinear hashing, since a call to a hash for each row is slow."""
    words = np.frombuffer(rows.tobytes(), np.uint32).reshape(len(rows), -1 if len(rows) else 0)
    keys = np.frombuffer(shake_128(owner).digest(8 * words.shape[1]), "<u8")
    sums: NDArray[np.uint64] = words.astype(np.uint64) @ keys
    return (sums ^ sums >> 32) * (sums | 1)  # or changes to two rows could cancel out in their sum


def _compressed(records: NDArray[np.void]) -> bytes:
    """The same byte of every record side by side, since most of them hardly vary."""
    by_byte = np.frombuffer(records.tobytes(), np.uint8).reshape(-1, records.itemsize).T
    return zstandard.compress(by_byte.tobytes(), 1)


def _expanded(compressed: bytes, dtype: np.dtype[np.void]) -> NDArray[np.void]:
    by_byte = np.frombuffer(zstandard.decompress(compressed), np.uint8).reshape(dtype.itemsize, -1)
    return np.frombuffer(bytearray(by_byte.T.tobytes()), dtype)
