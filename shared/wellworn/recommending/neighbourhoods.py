"""Which places are within a traveller's reach, so that an answer costs one city and not the whole map."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache, partial
from zoneinfo import ZoneInfo

import numpy as np
from numba import types

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiling import compiled
from wellworn.core.times import DAY_S, zone_at
from wellworn.geo import EARTH_RADIUS_M, Area, Circle
from wellworn.mining.atlas import Atlas
from wellworn.mining.places.tree import CITY, DISTRICT, Places

REACH_M = 50_000.0

_RIDE_M = 2 * REACH_M  # from one edge of a reach to the other
_AROUND = 1_000  # of the nearest places, and as many of the most visited
_MAX_BESIDE, _BESIDE_M = 80, 1_000.0
_CACHED_DISTRICTS = 8_192
_LAST_ZONED_TIME = 8_000 * 365 * DAY_S  # the calendar ends soon after
_VECTORS = types.Array(types.float64, 2, "A", readonly=True)
_PLACES = types.Array(types.int64, 1, "A", readonly=True)


class Neighbourhoods:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas, self._places = atlas, atlas.places
        # Cached methods would make a reference cycle, and keep a replaced model in memory.
        self._around_district = lru_cache(_CACHED_DISTRICTS)(partial(_shortlist, atlas))
        self.beside = lru_cache(_CACHED_DISTRICTS)(partial(_beside, atlas))
        self._zone_of = cache(partial(_zone_of, atlas.places))

    def around(self, place: int, most: int = _AROUND) -> Ints:
        """The visited places within reach, in ascending order. A metropolis gives its nearest and best."""
        return self._around_district(self._places.ancestors.item(DISTRICT, place), most)

    def city_of(self, place: int) -> int:
        return self._places.ancestors.item(CITY, place)

    def in_reach(self, place: int) -> Ints:
        """All finest places around the district of this one, in ascending order."""
        return _in_reach(self._atlas, self._places.ancestors.item(DISTRICT, place))

    def within_a_ride(self, place: int, others: Ints) -> Ints:
        """Those of `others` that could be the next step from this place, in ascending order."""
        return np.sort(others[apart_m(self._places, place, others) <= _RIDE_M])

    def outward_from(
        self, place: int, area: Area | None, *, wanted: Callable[[Ints], Ints], limit: int
    ) -> Ints:
        """The area's places within reach, then each further city's in turn; the most visited first."""
        if area is not None and not len(pool := wanted(self._atlas.within(area))):
            return pool
        in_reach = self.in_reach(place)
        if area is None and len(pool := wanted(in_reach)) < limit:
            pool = wanted(self._atlas.within(None))
        city_m = np.where(
            among(pool, in_reach), 0, apart_m(self._places, place, self._places.ancestors[CITY, pool])
        )
        return pool[
            np.lexsort((apart_m(self._places, place, pool), -self._places.visitors[pool], city_m))[:limit]
        ]

    def local_time(self, time: int, place: int) -> int:
        offset = datetime.fromtimestamp(min(max(time, 0), _LAST_ZONED_TIME), self._zone_of(place)).utcoffset()
        return time + int(offset.total_seconds()) if offset else time


def apart_m(places: Places, place: int, others: Ints) -> Floats:
    """Straight through the Earth, which within a country is the distance over it."""
    return _apart_m(places.vectors, place, others)


@compiled((_VECTORS, types.int64, _PLACES), boundscheck=True)
def _apart_m(vectors: Floats, place: int, others: Ints) -> Floats:
    apart = np.empty(len(others))
    for index, other in enumerate(others):
        square = 0.0
        for axis in range(3):
            square += (vectors[other, axis] - vectors[place, axis]) ** 2
        apart[index] = EARTH_RADIUS_M * math.sqrt(square)
    return apart


def _zone_of(places: Places, place: int) -> ZoneInfo:
    return zone_at(lat=places.lat[place], lon=places.lon[place])


def _in_reach(atlas: Atlas, district: int) -> Ints:
    return atlas.within(Circle(atlas.places.lat[district], atlas.places.lon[district], REACH_M))


def _shortlist(atlas: Atlas, district: int, most: int) -> Ints:
    places, in_reach = atlas.places, _in_reach(atlas, district)
    visited = in_reach[places.visitors[in_reach] > 0]
    if len(visited) <= 2 * most:
        return visited
    is_nearest = _among_lowest(apart_m(places, district, visited), most)
    return visited[is_nearest | _among_lowest(-places.visitors[visited], most)]


def _among_lowest(values: Floats | Ints, count: int) -> Mask:
    """A tie goes to the earlier."""
    last = np.partition(values, count - 1)[count - 1]
    is_among: Mask = values < last
    is_among[np.flatnonzero(values == last)[: count - np.count_nonzero(is_among)]] = True
    return is_among


def _beside(atlas: Atlas, place: int) -> Ints:
    """The nearest places, visited or not, in ascending order."""
    near = atlas.within(Circle(atlas.places.lat[place], atlas.places.lon[place], _BESIDE_M))
    return np.sort(near[np.argsort(apart_m(atlas.places, place, near), kind="stable")[:_MAX_BESIDE]])


@compiled(boundscheck=True)
def among(ascending: Ints, places: Ints) -> Mask:
    """As `np.isin`, which takes many times as long on a city's places."""
    found = np.zeros(len(ascending), np.bool_)
    if len(ascending):
        first, last = ascending[0], ascending[-1]
        is_given = np.zeros(last - first + 1, np.bool_)
        for place in places:
            if first <= place <= last:
                is_given[place - first] = True
        for index in range(len(ascending)):
            found[index] = is_given[ascending[index] - first]
    return found
