"""Which places are within a traveller's reach, so that an answer costs one city and not the whole map."""

from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numba import njit

from wellworn.arrays import Floats, Ints, Mask
from wellworn.geo import EARTH_RADIUS_M, Area, Circle
from wellworn.mining.atlas import Atlas
from wellworn.mining.places import CITY, DISTRICT, Places
from wellworn.times import DAY_S, zone_at

REACH_M = 50_000.0

_MAX_NEAREST = _MAX_MOST_VISITED = 1_000
_CACHED_DISTRICTS = 8_192
_LAST_ZONED_TIME = 8_000 * 365 * DAY_S  # the calendar ends soon after


class Geography(NamedTuple):
    """The finest places, as numba takes them."""

    position_m: Floats  # shape (places, 3), from the centre of the Earth
    district: Ints
    category: Ints  # 0 for none
    categories: int


def geography_of(places: Places) -> Geography:
    finest = places.finest_count
    numbers: dict[str | None, int] = {None: 0}
    category = [numbers.setdefault(name, len(numbers)) for name in places.categories[:finest]]
    return Geography(
        places.vectors[:finest] * EARTH_RADIUS_M,
        places.ancestors[DISTRICT, :finest],
        np.array(category, dtype=np.int64),
        len(numbers),
    )


class Neighbourhoods:
    def __init__(self, atlas: Atlas, geography: Geography) -> None:
        self._atlas, self._places = atlas, atlas.places
        self.geography = geography
        self._around_district = lru_cache(_CACHED_DISTRICTS)(self._shortlist)
        self._zone_of = cache(self._look_up_zone)

    def around(self, place: int) -> Ints:
        """The visited places within reach, in ascending order. A metropolis gives its nearest and best."""
        return self._around_district(self._places.ancestors.item(DISTRICT, place))

    def city_of(self, place: int) -> int:
        return self._places.ancestors.item(CITY, place)

    def in_reach(self, place: int) -> Ints:
        """All finest places around the district of this one, in ascending order."""
        district = self._places.ancestors[DISTRICT, place]
        return self._atlas.within(Circle(self._places.lat[district], self._places.lon[district], REACH_M))

    def outward_from(self, place: int, area: Area | None, *, without: Ints, limit: int) -> Ints:
        """The area's places within reach, then each further city's in turn; the most visited first."""
        in_reach = self.in_reach(place)
        pool = np.setdiff1d(self._inside(area, in_reach), without)
        if len(pool) < limit:
            pool = np.setdiff1d(self._atlas.within(area), without)
        city_m = np.where(among(pool, in_reach), 0, self.apart_m(place, self._places.ancestors[CITY, pool]))
        return pool[np.lexsort((self.apart_m(place, pool), -self._places.visitors[pool], city_m))[:limit]]

    def _inside(self, area: Area | None, places: Ints) -> Ints:
        if area is None:
            return places
        return places[area.contains(self._places.lat[places], self._places.lon[places])]

    def apart_m(self, place: int, others: Ints) -> Floats:
        """Straight through the Earth, which within a country is the distance over it."""
        offsets = self._places.vectors.take(others, axis=0) - self._places.vectors[place]
        return np.asarray(EARTH_RADIUS_M * np.sqrt(np.einsum("ij,ij->i", offsets, offsets)))

    def local_time(self, time: int, place: int) -> int:
        offset = datetime.fromtimestamp(min(max(time, 0), _LAST_ZONED_TIME), self._zone_of(place)).utcoffset()
        return time + int(offset.total_seconds()) if offset else time

    def _look_up_zone(self, place: int) -> ZoneInfo:
        return zone_at(lat=self._places.lat[place], lon=self._places.lon[place])

    def _shortlist(self, district: int) -> Ints:
        in_reach = self.in_reach(district)
        visited = in_reach[self._places.visitors[in_reach] > 0]
        if len(visited) <= _MAX_NEAREST + _MAX_MOST_VISITED:
            return visited
        nearest = np.argsort(self.apart_m(district, visited), kind="stable")[:_MAX_NEAREST]
        most_visited = np.argsort(-self._places.visitors[visited], kind="stable")[:_MAX_MOST_VISITED]
        return visited[np.union1d(nearest, most_visited)]


@njit(cache=True, boundscheck=True)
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
