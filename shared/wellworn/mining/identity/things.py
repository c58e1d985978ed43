"""All that some maps hold, places and labels alike, under one numbering."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import group_rows, ranges
from wellworn.geo import EARTH_RADIUS_M, Circle, distance_m
from wellworn.maps.city_map import CityMap, MappedPlaces
from wellworn.maps.details import Description
from wellworn.mining.places.sites import Site
from wellworn.tracking.stays import name_key

LARGE_M2 = 5_000.0  # a smaller outline is found by its pin
LARGEST_M2 = 10e6  # beyond the greatest city parks, an outline is a landscape with places in it

_DEGREE_M = np.radians(EARTH_RADIUS_M)
_POOLED_DEGREES, _POOLED_M = 4e-4, 65.0  # positions so close share one look into the index


class Things:
    def __init__(self, maps: Sequence[CityMap]) -> None:
        self._tables = [each.places for each in maps] + [each.labels for each in maps]
        self._starts = np.cumsum([0, *map(len, self._tables)])
        self.place_count = int(self._starts[len(maps)])  # the labels come after them
        self.lat: Floats = self._column(lambda table: table.lat)
        self.lon: Floats = self._column(lambda table: table.lon)
        self.area_m2: Floats = self._column(lambda table: table.area_m2)
        self.prominence: Floats = self._column(lambda table: table.details.prominence)
        self.current: Mask = self._column(lambda table: table.current).astype(bool)
        self.categories = sorted({name or "" for table in self._tables for name in table.details.categories})
        number = {name: index for index, name in enumerate(self.categories)}
        self.category: Ints = self._column(
            lambda table: np.array([number[name or ""] for name in table.details.categories])[
                table.details.category
            ]
        ).astype(np.int64)

    def __len__(self) -> int:
        return len(self.lat)

    def id(self, thing: int) -> str:
        table, row = self._row(thing)
        return table.ids[row]

    def description(self, thing: int) -> Description:
        table, row = self._row(thing)
        return table.details[row]

    def site(self, thing: int) -> Site:
        (table, row), category = self._row(thing), self.categories[self.category[thing]]
        lat, lon = self.lat.item(thing), self.lon.item(thing)
        return Site(table.ids[row], lat, lon, table.details.name[row], category or None)

    def opening_hours(self, thing: int) -> str | None:
        table, row = self._row(thing)
        return table.details.distinct_hours[table.details.hours.item(row)] or None

    def outlines(self, things: Ints) -> NDArray[Any]:
        """Shapely's, in (lon, lat), and None for a point."""
        distinct, each = np.unique(things, return_inverse=True)
        packed = [table.outlines[row] or None for table, row in map(self._row, distinct.tolist())]
        shapes: NDArray[Any] = shapely.from_wkb(np.array(packed, dtype=object))
        return shapes[each]

    def places_named(self, keys: NDArray[np.uint64]) -> Ints:
        """The mapped place that each `name_key` stands for, or -1."""
        found = np.full(len(keys), -1)
        for table, start in zip(self._tables[: len(self._tables) // 2], self._starts, strict=False):
            rows = table.id_index.rows_of(keys)
            is_there = np.append(table.current, False)[rows]
            found[is_there] = start + rows[is_there]
        return found

    def place_named(self, id: str) -> int:
        return self.places_named(np.array([name_key(id)], np.uint64)).item()

    def own_id(self, id: str) -> str | None:
        """Of the mapped place that `id` finds, which may be a double's or an earlier map's."""
        return self.id(thing) if (thing := self.place_named(id)) >= 0 else None

    def has_place(self, id: str) -> bool:
        return self.own_id(id) == id

    def around(self, lat: Floats, lon: Floats, reach_m: float, among: Mask) -> tuple[Ints, Ints, Floats]:
        """Sorted pairs of a position's index and a thing in reach, and the metres to its pin or outline."""
        at, thing = self._pins_around(lat, lon, reach_m + _POOLED_M + np.sqrt(LARGE_M2))
        is_small = (self.area_m2[thing] < LARGE_M2) & among[thing]
        large, tree = self._large
        wide = reach_m / _DEGREE_M / np.cos(np.radians(lat))
        at_large, which = tree.query(shapely.box(lon - wide, lat - wide, lon + wide, lat + wide))
        at_large, which = at_large[among[large[which]]], which[among[large[which]]]
        at, thing = at[is_small], thing[is_small]
        apart_m = _DEGREE_M * np.hypot(
            lat[at] - self.lat[thing],
            ((lon[at] - self.lon[thing] + 180) % 360 - 180) * np.cos(np.radians(lat))[at],
        )
        # A small outline is taken for a circle, which is as near as a phone can tell.
        apart_m = np.maximum(apart_m - np.sqrt(self.area_m2[thing] / np.pi), 0)
        edges = shapely.shortest_line(tree.geometries[which], shapely.points(lon[at_large], lat[at_large]))
        edge_lon, edge_lat = shapely.get_coordinates(edges)[::2].T
        apart_m = np.r_[apart_m, distance_m(lat[at_large], lon[at_large], edge_lat, edge_lon)]
        at, thing = np.r_[at, at_large], np.r_[thing, large[which]]
        kept = np.flatnonzero(apart_m <= reach_m)
        kept = kept[np.argsort(at[kept], kind="stable")]
        return at[kept], thing[kept], apart_m[kept]

    def lies_in(self, thing: Ints, large: Ints) -> Mask:
        """Whether each thing's pin is in the outline of the large thing beside it."""
        numbers, tree = self._large
        outlines = tree.geometries[numbers.searchsorted(large)]
        return np.asarray(shapely.intersects_xy(outlines, self.lon[thing], self.lat[thing]))

    @cached_property
    def _large(self) -> tuple[Ints, shapely.STRtree]:
        large = np.flatnonzero((self.area_m2 >= LARGE_M2) & (self.area_m2 <= LARGEST_M2) & self.current)
        return large, shapely.STRtree(self.outlines(large))

    def _pins_around(self, lat: Floats, lon: Floats, reach_m: float) -> tuple[Ints, Ints]:
        cell, firsts = group_rows(*np.floor(np.array([lat, lon]) / _POOLED_DEGREES).astype(np.int64))
        found, sizes = [np.empty(0, np.int64)], np.zeros(len(firsts), np.int64)
        for index, first in enumerate(firsts.tolist()):
            circle = Circle(lat.item(first), lon.item(first), reach_m)
            for table, start in zip(self._tables, self._starts, strict=False):
                found.append(start + table.within(circle))
                sizes[index] += len(found[-1])
        rows = ranges((sizes.cumsum() - sizes)[cell], sizes[cell])
        return np.repeat(np.arange(len(cell)), sizes[cell]), np.concatenate(found)[rows]

    def _row(self, thing: int) -> tuple[MappedPlaces, int]:
        index = int(self._starts.searchsorted(thing, "right")) - 1
        return self._tables[index], thing - self._starts.item(index)

    def _column(self, of: Callable[[MappedPlaces], NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate([np.empty(0), *map(of, self._tables)])
