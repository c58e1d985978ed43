"""Which places lie in an area, at a cost that follows the area and not the whole map."""

import math

import numpy as np

from wellworn.arrays import Floats, Ints
from wellworn.geo import EARTH_RADIUS_M, Area, Box, unit_vectors
from wellworn.mining.kernels import BAND_DEGREES, BAND_STRIDE, places_within


class AreaIndex:
    """Keeps the places in bands of latitude, each from west to east, and scans a stretch of a few bands."""

    def __init__(self, places: Ints, lat: Floats, lon: Floats) -> None:
        self._places = places
        keys = np.floor(lat / BAND_DEGREES) * BAND_STRIDE + lon
        order = np.argsort(keys)
        self._banded = places[order], keys[order], np.column_stack([lat, lon, unit_vectors(lat, lon)])[order]

    def within(self, area: Area | None) -> Ints:
        """In ascending order."""
        if area is None:
            return self._places
        found: Ints
        if isinstance(area, Box):
            found = places_within(*self._banded, area.west, area.south, area.east, area.north, 0, 0, math.inf)
        else:
            angle = min(area.radius_m / EARTH_RADIUS_M, math.pi)
            box, reach = _box_around(area.lat, area.lon, angle), 2 * math.sin(angle / 2) + 1e-12
            found = places_within(*self._banded, *box, area.lat, area.lon, reach)
        found.sort()
        return found


def _box_around(lat: float, lon: float, angle: float) -> tuple[float, float, float, float]:
    """West, south, east and north, with a little to spare."""
    angle += 1e-10
    south, north = lat - math.degrees(angle), lat + math.degrees(angle)
    if south <= -90 or north >= 90:
        return -180, south, 180, north
    half_width = math.degrees(math.asin(min(math.sin(angle) / math.cos(math.radians(lat)), 1)))
    west, east = lon - half_width, lon + half_width
    return (west, south, east, north) if -180 < west <= east < 180 else (-180, south, 180, north)
