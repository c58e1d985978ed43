"""Places in the making: what is known of them before any statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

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


class Locator:
    """Finds the site of a check-in by its id, and of any other stay by its position."""

    def __init__(self, ids: Sequence[str], vectors: Floats) -> None:
        self._index_of_key = {name_key(id): index for index, id in enumerate(ids)}
        # Of several sites with one position, the first gets the stays. A miss lands on the final -1.
        distinct, firsts = np.unique(vectors, axis=0, return_index=True)
        self._tree, self._index_at = KDTree(distinct), np.append(firsts, -1)

    def locate(self, stays: Stays) -> Ints:
        """Indices into the ids, or -1. A check-in whose id is gone counts by its position."""
        place = _look_up(self._index_of_key, stays)
        unnamed = np.flatnonzero(place < 0)
        if len(unnamed):
            points = unit_vectors(stays["lat"][unnamed], stays["lon"][unnamed])
            _, found = self._tree.query(points, distance_upper_bound=chord(PLACE_RADIUS_M))
            place[unnamed] = self._index_at[found]
        return place


def checked_in_at(sites: Sequence[Site], stays: Stays) -> Ints:
    """The index of the site that each check-in names; -1 for any other record."""
    return _look_up({name_key(site.id): index for index, site in enumerate(sites)}, stays)


def _look_up(index_of_key: dict[int, int], stays: Stays) -> Ints:
    place, named = np.full(len(stays), -1), np.flatnonzero(stays["place"])
    place[named] = [index_of_key.get(key, -1) for key in stays["place"][named].tolist()]
    return place
