"""Which places lie in an area, at a cost that follows the area and not the whole map."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import types

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiled_geo import point_on_sphere
from wellworn.core.compiling import compiled
from wellworn.geo import EARTH_RADIUS_M, Area, Box, unit_vectors

_BAND_DEGREES = 1 / 32
_BAND_STRIDE = 1024

_FLOAT, _COLUMN = types.float64, types.Array(types.float64, 1, "A", readonly=True, aligned=False)
_INDEX = (types.int64[::1], _FLOAT[::1], _FLOAT[:, ::1])

_Vector = tuple[float, float, float]


@dataclass(frozen=True)
class AreaIndex:
    """Keeps the places in bands of latitude, each from west to east, and scans a stretch of a few bands."""

    everywhere: Ints
    places: Ints  # this and the rest are parallel
    keys: Floats  # ascending: a band's number times `_BAND_STRIDE`, plus a longitude
    positions: Floats  # a row is a latitude, a longitude and their unit vector

    @classmethod
    def of(cls, places: Ints, lat: Floats, lon: Floats) -> Self:
        """`places` ascend."""
        keys = np.floor(lat / _BAND_DEGREES) * _BAND_STRIDE + lon
        order = np.argsort(keys)
        positions = np.column_stack([lat, lon, unit_vectors(lat, lon)])
        return cls(places, places[order], keys[order], positions[order])

    def within(self, area: Area | None, is_sorted: bool = True) -> Ints:
        """In ascending order, unless any will do."""
        if area is None:
            return self.everywhere
        found: Ints
        if isinstance(area, Box):
            rows = _in_box(self.keys, self.positions, area.west, area.south, area.east, area.north)
            found = self.places[rows]
        else:
            found = _in_circle(self.places, self.keys, self.positions, area.lat, area.lon, area.radius_m)
        if is_sorted:
            found.sort()
        return found

    def nearest(self, lat: Floats, lon: Floats, radius_m: float) -> Ints:
        """For each position, the nearest place within the radius, or -1. A tie goes to the lowest."""
        found: Ints = _nearest(self.places, self.keys, self.positions, lat, lon, radius_m)
        return found


@compiled((*_INDEX[1:], *[_FLOAT] * 4))
def _in_box(keys: Floats, positions: Floats, west: float, south: float, east: float, north: float) -> Ints:
    """Rows of the index."""
    wraps = west > east
    first_lon, last_lon = (-180.0, 180.0) if wraps else (west, east)
    band, last_band = np.floor(south / _BAND_DEGREES), np.floor(north / _BAND_DEGREES)
    rows, count = np.empty(64, np.int64), 0
    while band <= last_band:
        first = end = np.searchsorted(keys, band * _BAND_STRIDE + first_lon)
        while end < len(keys) and keys[end] <= band * _BAND_STRIDE + last_lon:
            end += 1
        if count + end - first > len(rows):
            rows, before = np.empty(4 * (count + end - first), np.int64), rows
            for at in range(count):
                rows[at] = before[at]
        for row in range(first, end):  # with no branch, as none could be foreseen
            lat, lon = positions[row, 0], positions[row, 1]
            past_west, before_east = lon >= west, lon <= east
            rows[count] = row
            count += (
                (south <= lat)
                & (lat <= north)
                & (past_west & before_east | wraps & (past_west | before_east))
            )
        if end == len(keys):
            break
        band = max(band + 1, np.rint(keys[end] / _BAND_STRIDE))  # past the empty ones
    return rows[:count]


@compiled()
def box_around(lat: float, lon: float, angle: float) -> tuple[float, float, float, float]:
    """West, south, east and north, with a little to spare."""
    angle += 1e-10
    south, north = lat - math.degrees(angle), lat + math.degrees(angle)
    if south <= -90 or north >= 90:
        return -180.0, south, 180.0, north
    half_width = math.degrees(math.asin(min(math.sin(angle) / math.cos(math.radians(lat)), 1)))
    west, east = lon - half_width, lon + half_width
    return (west, south, east, north) if -180 < west <= east < 180 else (-180.0, south, 180.0, north)


@compiled()
def _unit_vector(lat: float, lon: float) -> _Vector:
    return point_on_sphere(math.radians(lat), math.radians(lon), 1.0)


@compiled(inline="always")
def _squared_chord(positions: Floats, row: int, to: _Vector) -> float:
    x, y, z = positions[row, 2] - to[0], positions[row, 3] - to[1], positions[row, 4] - to[2]
    return float(x * x + y * y + z * z)


@compiled((*_INDEX, *[_FLOAT] * 3))
def _in_circle(
    places: Ints, keys: Floats, positions: Floats, lat: float, lon: float, radius_m: float
) -> Ints:
    angle = min(radius_m / EARTH_RADIUS_M, math.pi)
    centre, reach = _unit_vector(lat, lon), 2 * math.sin(angle / 2) + 1e-12
    rows = _in_box(keys, positions, *box_around(lat, lon, angle))
    count = 0
    for row in rows:
        rows[count] = places[row]
        count += _squared_chord(positions, row, centre) <= reach * reach
    return rows[:count]


@compiled((*_INDEX, _COLUMN, _COLUMN, _FLOAT), nogil=True)
def _nearest(
    places: Ints, keys: Floats, positions: Floats, lat: Floats, lon: Floats, radius_m: float
) -> Ints:
    angle, found = radius_m / EARTH_RADIUS_M, np.full(len(lat), -1)
    for index in range(len(lat)):
        point, least = _unit_vector(lat[index], lon[index]), (2 * math.sin(angle / 2)) ** 2
        for row in _in_box(keys, positions, *box_around(lat[index], lon[index], angle)):
            apart = _squared_chord(positions, row, point)
            if apart < least or (apart == least and places[row] < found[index]):
                least, found[index] = apart, places[row]
    return found
