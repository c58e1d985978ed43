"""Distances and areas on the sphere, right at the poles and the antimeridian."""

from dataclasses import dataclass
from math import cos, radians, sin
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wellworn.core.arrays import Floats, Mask

EARTH_RADIUS_M = 6_371_008.8


def on_sphere(phi: Any, lam: Any, radius: float = 1.0) -> tuple[Any, Any, Any]:
    """The x, y and z of a latitude and longitude in radians: numbers or arrays, in compiled code too."""
    from_axis = radius * np.cos(phi)
    return from_axis * np.cos(lam), from_axis * np.sin(lam), radius * np.sin(phi)


def in_space(lat: float, lon: float) -> tuple[float, float, float]:
    """One position in degrees as x, y and z in metres. NumPy would take five times as long."""
    phi, lam = radians(lat), radians(lon)
    from_axis = EARTH_RADIUS_M * cos(phi)
    return from_axis * cos(lam), from_axis * sin(lam), EARTH_RADIUS_M * sin(phi)


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Positions in degrees as points on the unit sphere, shape (..., 3)."""
    return np.stack(on_sphere(np.radians(lat), np.radians(lon)), axis=-1)


def lat_lon(vectors: Floats) -> tuple[Floats, Floats]:
    """The direction of each vector in degrees. A sum of unit vectors gives their mean position."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def chord(arc_m: float) -> float:
    """The straight distance between two unit vectors that lie `arc_m` apart on the ground."""
    return float(2 * np.sin(min(arc_m / (2 * EARTH_RADIUS_M), np.pi / 2)))


def arc_m(chords: ArrayLike) -> Floats:
    """The inverse of `chord`."""
    angles: Floats = 2 * np.arcsin(np.minimum(np.asarray(chords, dtype=np.float64) / 2, 1.0))
    return EARTH_RADIUS_M * angles


def distance_m(lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike) -> Floats:
    """Great-circle distances; the arguments broadcast."""
    return arc_m(np.linalg.norm(unit_vectors(lat, lon) - unit_vectors(to_lat, to_lon), axis=-1))


@dataclass(frozen=True)
class Box:
    """Crosses the antimeridian when `west` is greater than `east`."""

    west: float
    south: float
    east: float
    north: float

    def contains(self, lat: Floats, lon: Floats) -> Mask:
        past_west, before_east = lon >= self.west, lon <= self.east
        in_width = past_west & before_east if self.west <= self.east else past_west | before_east
        return in_width & (lat >= self.south) & (lat <= self.north)


@dataclass(frozen=True)
class Circle:
    lat: float
    lon: float
    radius_m: float

    def contains(self, lat: Floats, lon: Floats) -> Mask:
        return distance_m(lat, lon, self.lat, self.lon) <= self.radius_m


Area = Box | Circle
