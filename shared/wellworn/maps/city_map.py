"""All that one extract gives. It is made once and never changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.catalog import Label
from wellworn.core.columns import Blobs, Texts
from wellworn.core.packing import unpack
from wellworn.geo import EARTH_RADIUS_M, Area, Box, Circle, distance_m
from wellworn.maps.details import Description, Details
from wellworn.maps.tiles.drawing import NO_DRAWING, Drawing
from wellworn.maps.walking.network import NO_NETWORK, WalkingNetwork
from wellworn.mining.indexes.area_index import AreaIndex
from wellworn.mining.indexes.id_index import IdIndex

CREDIT = "© OpenStreetMap contributors"
CREDIT_URL = "https://www.openstreetmap.org/copyright"
_MARGIN_M = 500  # streets run on past the last place


class Thing(msgspec.Struct, gc=False):
    """One row of `MappedPlaces`."""

    id: str
    lat: float
    lon: float
    description: Description
    outline: bytes | None = None  # WKB in (lon, lat)
    area_m2: float = 0.0
    other_ids: tuple[str, ...] = ()  # under which it is mapped as well
    part_of: int = -1


@dataclass(frozen=True)
class MappedPlaces:
    """The most prominent come first."""

    ids: Texts
    lat: Floats
    lon: Floats
    details: Details
    outlines: Blobs  # WKB in (lon, lat); empty for a point
    area_m2: Floats
    part_of: Ints  # the row of the larger sight that it stands in, or -1
    current: Mask  # false where a map that was loaded later has the place, or shows that it is gone
    id_index: IdIndex
    area_index: AreaIndex

    @classmethod
    def of(cls, things: Sequence[Thing]) -> Self:
        lat, lon = (np.array([getattr(thing, axis) for thing in things], float) for axis in ("lat", "lon"))
        rows = np.arange(len(things))
        by_id = IdIndex.of([id for thing in things for id in (thing.id, *thing.other_ids)])
        owners = np.repeat(rows, [1 + len(thing.other_ids) for thing in things])
        return cls(
            ids=Texts.of(thing.id for thing in things),
            lat=lat,
            lon=lon,
            details=Details.of([thing.description for thing in things]),
            outlines=Blobs.of(thing.outline for thing in things),
            area_m2=np.array([thing.area_m2 for thing in things], float),
            part_of=np.array([thing.part_of for thing in things], np.int64),
            current=np.ones(len(things), bool),
            id_index=IdIndex(by_id.keys, owners[by_id.rows]),
            area_index=AreaIndex.of(rows, lat, lon),
        )

    def __len__(self) -> int:
        return len(self.lat)

    def row_of(self, id: str) -> int:
        """-1 if there is none. A thing that is mapped twice is found by either id."""
        row = self.id_index.row_of(id)
        return row if row >= 0 and self.current[row] else -1

    def within(self, area: Area | None) -> Ints:
        """In ascending order."""
        rows = self.area_index.within(area)
        return rows[self.current[rows]]

    def label(self, row: int) -> Label:
        category = self.details.categories[self.details.category.item(row)]
        at = self.lat.item(row), self.lon.item(row)
        return Label(self.ids[row], self.details.name[row], category, *at, self.outlines[row] or None)


@dataclass(frozen=True)
class View:
    """Where a page should open: on the best of the places."""

    lat: float
    lon: float
    zoom: int


@dataclass(frozen=True)
class CityMap:
    places: MappedPlaces
    labels: MappedPlaces  # no places, but they may name a region or a person's own stay
    bounds: Box
    view: View
    mapped_at: int | None  # the date of the extract's data, if it gives one
    walking: WalkingNetwork = NO_NETWORK
    drawing: Drawing = NO_DRAWING

    def holds(self, lat: float, lon: float) -> bool:
        return self._is_within_bounds(lat, lon) or self.reaches(Circle(lat, lon, _MARGIN_M))

    def reaches(self, area: Area) -> bool:
        """Whether the bounds meet the area, or for a circle the box around it."""
        if isinstance(area, Box):
            south, north, west, width = area.south, area.north, area.west, _width(area)
        elif self._is_within_bounds(area.lat, area.lon):
            return True
        else:
            reach = math.degrees(area.radius_m / EARTH_RADIUS_M)
            south, north = area.lat - reach, area.lat + reach
            half_width = reach / math.cos(math.radians(min(max(-south, north), 90)))
            west, width = area.lon - half_width, 2 * half_width
        own = self.bounds
        meets_in_width = (own.west - west) % 360 <= width or (west - own.west) % 360 <= _width(own)
        return meets_in_width and south <= own.north and north >= own.south

    def _is_within_bounds(self, lat: float, lon: float) -> bool:
        """Plainly so, as most positions are."""
        own = self.bounds
        return own.south <= lat <= own.north and own.west <= lon <= own.east

    def metres_to_a_place(self, lat: float, lon: float) -> float:
        """Infinite if none is near."""
        places = self.places
        rows = places.within(Circle(lat, lon, 4 * _MARGIN_M))
        return float(distance_m(lat, lon, places.lat[rows], places.lon[rows]).min(initial=math.inf))


def _width(box: Box) -> float:
    return box.east - box.west + (360 if box.west > box.east else 0)


def unpack_map(packed: bytes | memoryview) -> CityMap:
    _, body, view_array = unpack(packed, "the map")
    return msgspec.msgpack.decode(body, type=CityMap, dec_hook=view_array)
