"""Which places lie in an area, at a cost that follows the area and not the whole map."""

import math

import numpy as np

from wellworn.arrays import Floats, Ints
from wellworn.geo import EARTH_RADIUS_M, Area, Box, Circle, unit_vectors

_SLACK_DEGREES = 1e-9


class AreaIndex:
    """Keeps the places in order of latitude and of longitude, and scans the narrower strip."""

    def __init__(self, places: Ints, lat: Floats, lon: Floats) -> None:
        self._places, self._lat, self._lon, self._vectors = places, lat, lon, unit_vectors(lat, lon)
        self._by_lat, self._by_lon = np.argsort(lat), np.argsort(lon)
        self._sorted_lat, self._sorted_lon = lat[self._by_lat], lon[self._by_lon]

    def within(self, area: Area | None) -> Ints:
        """In ascending order."""
        if area is None:
            return self._places
        box = area if isinstance(area, Box) else _box_around(area)
        rows = _strip(self._by_lat, self._sorted_lat, box.south, box.north)
        if box.west <= box.east:
            rows = min(rows, _strip(self._by_lon, self._sorted_lon, box.west, box.east), key=len)
        if isinstance(area, Box):
            inside = area.contains(self._lat.take(rows), self._lon.take(rows))
        else:
            offsets = self._vectors.take(rows, axis=0) - _unit_vector(area)
            reach = 2 * math.sin(min(area.radius_m / EARTH_RADIUS_M, math.pi) / 2) + 1e-12
            inside = np.einsum("ij,ij->i", offsets, offsets) <= reach * reach
        found = self._places.take(rows[inside])
        found.sort()
        return found


def _strip(order: Ints, values: Floats, low: float, high: float) -> Ints:
    return order[values.searchsorted(low - _SLACK_DEGREES) : values.searchsorted(high + _SLACK_DEGREES)]


def _unit_vector(circle: Circle) -> tuple[float, float, float]:
    # `math` is ten times faster than numpy on one point, and this runs for every query.
    lat, lon = math.radians(circle.lat), math.radians(circle.lon)
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


def _box_around(circle: Circle) -> Box:
    angle = circle.radius_m / EARTH_RADIUS_M
    south, north = circle.lat - math.degrees(angle), circle.lat + math.degrees(angle)
    if south <= -90 or north >= 90:
        return Box(-180, south, 180, north)
    half_width = math.degrees(math.asin(min(math.sin(angle) / math.cos(math.radians(circle.lat)), 1)))
    west, east = circle.lon - half_width, circle.lon + half_width
    return Box(west, south, east, north) if -180 < west <= east < 180 else Box(-180, south, 180, north)
