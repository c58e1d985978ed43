"""What a newly loaded map means for an earlier one of the same ground."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from wellworn.core.arrays import Ints, Mask
from wellworn.geo import distance_m, unit_vectors
from wellworn.maps.city_map import CityMap, MappedPlaces
from wellworn.maps.search import words_of
from wellworn.mining.indexes.id_index import IdIndex

_NEIGHBOURS = 24
_LEAST_SHARED = 0.5
_MOST_OUTSIDE, _FEW = 0.005, 2  # bounds shrink when the outermost places close
_MOVED_M = 60  # beyond the size of either, when a place is drawn anew
_SEEN = {"sights", "outdoors"}


def with_earlier_ids(new: CityMap, earlier: Sequence[CityMap]) -> CityMap:
    """Its places are found by their ids in earlier maps too, as when a point has been redrawn as a building.

    It is the same object if there are none to add.
    """
    for old in filter(lambda each: each.reaches(new.bounds), earlier):
        index, theirs = new.places.id_index, old.places.id_index
        rows = _successors(old.places, new.places)[theirs.rows]
        if (lost := (rows >= 0) & (index.rows_of(theirs.keys) < 0)).any():
            keys, rows = np.append(index.keys, theirs.keys[lost]), np.append(index.rows, rows[lost])
            order = np.argsort(keys)
            new = replace(new, places=replace(new.places, id_index=IdIndex(keys[order], rows[order])))
    return new


def replaces(new: CityMap, old: CityMap) -> bool:
    """Whether it is another edition of the old one, or covers it.

    Bounds cannot tell by themselves: those of a country take in its small neighbours.
    """
    own = old.places if len(old.places) else old.labels
    shared = _shared(own, new.places) | _shared(own, new.labels)
    outside = np.count_nonzero(~shared & ~new.bounds.contains(own.lat, own.lon))
    return bool(shared.mean() >= _LEAST_SHARED and outside <= max(_MOST_OUTSIDE * len(own), _FEW))


def superseded(old: CityMap, new: CityMap) -> Mask:
    """The old places that the new map has too, and those that it lacks although it has all around them."""
    places = old.places
    shared = _shared(places, new.places)
    no_longer_places = _shared(places, new.labels)
    if not shared.any():
        return no_longer_places
    missing = np.flatnonzero(~shared & new.bounds.contains(places.lat, places.lon))
    gone = np.zeros(len(places), bool)
    gone[missing] = _is_surrounded(places, missing, by=shared)
    return shared | no_longer_places | gone


def _successors(old: MappedPlaces, places: MappedPlaces) -> Ints:
    """Each old place's new row, or -1: by any id, or else as a newcomer of its name and group beside it."""
    successors = np.full(len(old), -1)
    np.maximum.at(successors, old.id_index.rows, places.id_index.rows_of(old.id_index.keys))
    newcomers = defaultdict(list)
    for row in np.flatnonzero(~_shared(places, old)).tolist():
        for key in _names_in_group(places, row):
            newcomers[key].append(row)
    for row in np.flatnonzero((successors < 0) & old.current).tolist():
        if namesakes := [each for key in _names_in_group(old, row) for each in newcomers.get(key, ())]:
            apart_m = distance_m(old.lat[row], old.lon[row], places.lat[namesakes], places.lon[namesakes])
            apart_m -= np.sqrt(np.maximum(places.area_m2[namesakes], old.area_m2[row]))
            if apart_m.min() <= _MOVED_M:
                successors[row] = namesakes[apart_m.argmin()]
    return successors


def _names_in_group(places: MappedPlaces, row: int) -> set[tuple[str, ...]]:
    """A station is not the square that it is called after."""
    described, group = places.details[row], places.details.kind(row).group
    names = (described.name or "", *described.names.values(), *described.aliases)
    return {("" if group in _SEEN else group, *(words_of(name) or [name])) for name in names}


def _shared(old: MappedPlaces, new: MappedPlaces) -> Mask:
    shared = np.zeros(len(old), bool)
    shared[old.id_index.rows[new.id_index.rows_of(old.id_index.keys) >= 0]] = True
    return shared


def _is_surrounded(places: MappedPlaces, rows: Ints, by: Mask) -> Mask:
    """Whether their nearest neighbours include one of `by` in each quarter of the compass."""
    vectors = unit_vectors(places.lat, places.lon)
    near = KDTree(vectors).query(vectors[rows], k=list(range(1, min(_NEIGHBOURS, len(places)) + 1)))[1]
    quarter = 2 * (places.lat[near] > places.lat[rows, None]) + (places.lon[near] > places.lon[rows, None])
    surrounded: Mask = np.bitwise_or.reduce(by[near] << quarter, axis=1) == 0b1111
    return surrounded
