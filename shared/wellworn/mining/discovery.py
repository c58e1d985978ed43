"""The finest level: the spots where enough different people stay, beside the catalog's places."""

from typing import NamedTuple

import numpy as np

from wellworn.arrays import Floats, Ints
from wellworn.mining.clustering import grid_cells, nearest, peaks
from wellworn.mining.groups import count_people, group_rows, sum_vectors
from wellworn.mining.routine import SPOT_RADIUS_M
from wellworn.mining.rules import MiningRules

_APART_M = 200.0  # a stay's own radius: nearer spots cannot be told apart
_SAME_AS_CATALOG_M = 100.0
_DENSITY_A_VISITOR = 0.25  # the least that a visitor adds to a summit when stays scatter widely


class Discovery(NamedTuple):
    centres: Floats  # unit vectors of the discovered places that may be published
    place: Ints  # of each stay: the catalog's places first, then those, or -1


def discover(points: Floats, user: Ints, catalog: Floats, homes: Floats, rules: MiningRules) -> Discovery:
    """Finds the places of the stays at `points`. All positions are unit vectors."""
    if not len(points):
        return Discovery(np.empty((0, 3)), np.empty(0, dtype=np.int64))
    centres = _summits(points, user, rules) if rules.discover_places else points[:0]
    distinct, catalog_place = np.unique(catalog, axis=0, return_index=True)

    # Stray summits go first, so that they cannot take a real place's outlying visitors.
    for min_visitors in ((rules.min_visitors + 1) // 2, 1):
        centres, visitors, _ = _settle(centres, points, user, distinct, rules.place_radius_m)
        centres = centres[visitors >= min_visitors]
        centres = centres[nearest(distinct, centres, _SAME_AS_CATALOG_M) < 0]
    centres, visitors, place = _settle(centres, points, user, distinct, rules.place_radius_m)

    # The stays of a spot that is withheld go to no other place, or guests would pull it towards the home.
    near_home = nearest(homes, centres, SPOT_RADIUS_M) >= 0
    published = visitors >= rules.min_visitors
    published &= ~near_home | (visitors >= rules.min_visitors_near_homes)
    renumbered = np.where(published, len(catalog) + np.cumsum(published) - 1, -1)
    return Discovery(centres[published], np.r_[catalog_place, renumbered, -1][place])


def _summits(points: Floats, user: Ints, rules: MiningRules) -> Floats:
    return peaks(
        points,
        _shares(grid_cells(points, rules.place_radius_m), user),
        radius_m=rules.place_radius_m,
        apart_m=_APART_M,
        min_density=_DENSITY_A_VISITOR * rules.min_visitors,
    )


def _settle(
    centres: Floats, points: Floats, user: Ints, fixed: Floats, radius_m: float
) -> tuple[Floats, Ints, Ints]:
    """Gives each stay to the nearest fixed place or centre, and moves each centre to its visitors' mean.

    Returns the moved centres, their visitors, and each stay's index among the fixed places and centres.
    """
    place = nearest(np.concatenate([fixed, centres]), points, radius_m)
    rows = np.flatnonzero(place >= len(fixed))
    centre, user = place[rows] - len(fixed), user[rows]
    visitors = count_people(centre, user, len(centres))
    sums = sum_vectors(centre, points[rows] * _shares(centre, user)[:, None], len(centres))
    return np.where(visitors[:, None], sums / np.maximum(visitors, 1)[:, None], centres), visitors, place


def _shares(spot: Ints, user: Ints) -> Floats:
    """Weights under which each visitor of a spot counts once, however often they came."""
    group, _ = group_rows(spot, user)
    return np.asarray(1 / np.bincount(group)[group])
