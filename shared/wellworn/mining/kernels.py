"""The inner loops of a query, compiled: on a hundred places, each NumPy call costs more than the work.

Their signatures are given, so that they are loaded on import and no request ever waits for the compiler.
"""

import heapq
import math

import numpy as np
from numba import njit, types

from wellworn.arrays import Floats, Ints

BAND_DEGREES = 1 / 32
BAND_STRIDE = 1024  # a key is a band's number times this, plus a longitude

_INT, _FLOAT = types.int64, types.float64
_INTS, _FLOATS, _INT_TABLE, _FLOAT_TABLE = (
    types.Array(kind, dimensions, "A", readonly=True) for dimensions in (1, 2) for kind in (_INT, _FLOAT)
)


@njit((_INTS, _FLOATS, _FLOAT_TABLE, *[_FLOAT] * 7), cache=True)
def places_within(
    places: Ints,
    keys: Floats,
    positions: Floats,
    west: float,
    south: float,
    east: float,
    north: float,
    lat: float,
    lon: float,
    reach: float,
) -> Ints:
    """Those in the box that also lie within a chord of `reach` from (`lat`, `lon`), in no order.

    `keys` ascend. A row of `positions` is a latitude, a longitude and their unit vector.
    """
    phi, lam = math.radians(lat), math.radians(lon)
    x, y, z = math.cos(phi) * math.cos(lam), math.cos(phi) * math.sin(lam), math.sin(phi)
    wraps = west > east
    first_lon, last_lon = (-180.0, 180.0) if wraps else (west, east)
    band, last_band = np.floor(south / BAND_DEGREES), np.floor(north / BAND_DEGREES)
    found = []
    while band <= last_band:
        row = np.searchsorted(keys, band * BAND_STRIDE + first_lon)
        while row < len(keys) and keys[row] <= band * BAND_STRIDE + last_lon:
            own_lat, own_lon = positions[row, 0], positions[row, 1]
            apart = (positions[row, 2] - x) ** 2 + (positions[row, 3] - y) ** 2 + (positions[row, 4] - z) ** 2
            in_width = not east < own_lon < west if wraps else west <= own_lon <= east
            if in_width and south <= own_lat <= north and apart <= reach * reach:
                found.append(places[row])
            row += 1
        if row == len(keys):
            break
        band = max(band + 1, np.rint(keys[row] / BAND_STRIDE))  # past the empty ones
    return np.array(found)


@njit((_INTS, _INT_TABLE, _INT), cache=True)
def lowest_common_level(places: Ints, ancestors: Ints, below: int) -> int:
    """The last level above `below` on which the places share a region."""
    level = max(below - 1, 0)
    for place in places:
        while level and ancestors[level, place] != ancestors[level, places[0]]:
            level -= 1
    return level


@njit((_INTS, _FLOATS, _INTS, _INT), cache=True)
def best_rows(rows: Ints, scores: Floats, people: Ints, limit: int) -> Ints:
    """Those of the highest scores, best first. A tie goes to more people, and then to the lower row."""
    kept = [(scores[row], people[row], -row) for row in rows[:limit]]
    heapq.heapify(kept)
    for row in rows[limit:]:
        if kept and scores[row] >= kept[0][0]:
            heapq.heappushpop(kept, (scores[row], people[row], -row))
    return np.array([-heapq.heappop(kept)[2] for _ in range(len(kept))][::-1])
