"""Places in the making: what is known of them before any statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from wellworn.arrays import Floats, Ints
from wellworn.geo import chord, lat_lon, unit_vectors
from wellworn.tracking.stays import Stays, name_key

PLACE_RADIUS_M = 150.0

_PUBLISHED_DECIMALS = 4  # about 11 m


@dataclass(frozen=True)
class Site:
    id: str
    lat: float
    lon: float
    name: str | None = None
    category: str | None = None
    is_catalog: bool = False
    hidden: bool = False


def site_vectors(sites: Sequence[Site]) -> Floats:
    return unit_vectors([site.lat for site in sites], [site.lon for site in sites])


def published_positions(vectors: Floats) -> list[tuple[float, float]]:
    """Each (lat, lon), rounded so that two models cannot be subtracted to find where one visitor stood."""
    lat, lon = np.round(lat_lon(vectors), _PUBLISHED_DECIMALS).tolist()
    return list(zip(lat, lon, strict=True))


@dataclass(frozen=True)
class Locator:
    """Finds the place of a check-in by its id, and of any other stay by its position."""

    ids: Sequence[str]
    vectors: Floats

    def locate(self, stays: Stays) -> Ints:
        """Indices into `ids`, or -1. A check-in whose id is gone counts by its position."""
        place = self.by_id(stays)
        unnamed = np.flatnonzero(place < 0)
        if len(unnamed):
            tree, place_at = self._positions
            points = unit_vectors(stays["lat"][unnamed], stays["lon"][unnamed])
            place[unnamed] = place_at[tree.query(points, distance_upper_bound=chord(PLACE_RADIUS_M))[1]]
        return place

    def by_id(self, stays: Stays) -> Ints:
        find = self._index_of_key.get
        return np.array([find(key, -1) for key in stays["place"].tolist()], dtype=np.int64)

    @cached_property
    def _index_of_key(self) -> dict[int, int]:
        return {name_key(id): index for index, id in enumerate(self.ids)}

    @cached_property
    def _positions(self) -> tuple[KDTree, Ints]:
        # Of several places with one position, the first gets the stays. A miss lands on the final -1.
        distinct, firsts = np.unique(self.vectors, axis=0, return_index=True)
        return KDTree(distinct), np.append(firsts, -1)
