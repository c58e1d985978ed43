"""The fixed cells that stays are filed by, and which of them make a region.

Cells are cubes around the Earth, so the poles and the antimeridian are no special case.
"""

import math
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import group_rows
from wellworn.geo import chord
from wellworn.mining.places.clustering import cover, grid_cells, nearest
from wellworn.recommending.neighbourhoods import REACH_M

CELL_M = 8_000.0
MARGIN_M = 1_000.0  # several times as far as a stay or a home can bear on a place
LINK_M = REACH_M + math.sqrt(3) * CELL_M  # so nothing in one region is within a traveller's reach of another
MOST_STAYS = 500_000  # shared stays and catalog places in a region, past which it is cut between its cities

_CENTRES_APART_M = 60_000.0  # a cut then runs further from each centre than a city reaches
_SHIFTS, _AXIS = np.array([42, 21, 0]), (1 << 21) - 1  # of `grid_cells`
_CORNERS, _STEPS = np.arange(8), np.array(list(product((0, 1), repeat=3))) @ (1 << _SHIFTS)


def cells_of(points: Floats) -> Ints:
    return grid_cells(points, CELL_M)


def zones_of(points: Floats) -> Ints:
    """Points of one zone are in, or within the margin of, the same cells.

    A zone is the lowest of those cells, and a bit for each axis along which the next is among them too.
    """
    low, high = (cells_of((points + side * chord(MARGIN_M)).clip(-1, 1)) for side in (-1, 1))
    x, y, z = ((high - low) >> shift & 1 for shift in _SHIFTS)
    return np.asarray(low << 3 | x << 2 | y << 1 | z)


def cells_in(zones: Ints) -> tuple[Ints, Ints]:
    """A row and a cell for each cell of each zone."""
    row, corner = np.nonzero((_CORNERS & ~zones[:, None]) == 0)
    return row, (zones[row] >> 3) + _STEPS[corner]


def zones_with(cells: Ints) -> Ints:
    """All zones that have any of these cells, in ascending order."""
    axes, corner = np.nonzero((_CORNERS & ~_CORNERS[:, None]) == 0)
    return np.unique((cells[:, None] - _STEPS[corner]) << 3 | axes)


def is_among(zones: Ints, ascending: Ints) -> Mask:
    return np.asarray(ascending.take(ascending.searchsorted(zones), mode="clip") == zones)


def touching(points: Floats, cells: Ints) -> Mask:
    return is_among(zones_of(points), zones_with(cells))


def centres_of(cells: Ints) -> Floats:
    steps = cells[:, None] >> _SHIFTS & _AXIS
    return np.asarray((steps + 0.5) * chord(CELL_M) - 1)


def group_cells(cells: Ints, may_have_place: Mask, stays: Floats) -> Ints:
    """The region of each cell, or -1. It depends on no earlier build.

    Cells that may have a place are linked to all such nearby, and each other cell joins the nearest of them.
    """
    centres, stays = centres_of(cells[may_have_place]), stays[may_have_place]
    one, other = KDTree(centres).query_pairs(chord(LINK_M), output_type="ndarray").T
    links = coo_array((np.ones(len(one), dtype=bool), (one, other)), shape=(len(centres),) * 2)
    count, linked = connected_components(links, directed=False)
    part = np.zeros(len(centres), dtype=np.int64)
    for large in np.flatnonzero(np.bincount(linked, stays, count) > MOST_STAYS):
        own = linked == large
        # To a power of two, so that most new stays move no border.
        part[own] = cover(centres[own], 2 ** np.floor(np.log2(stays[own] + 1)), radius_m=_CENTRES_APART_M)
    return np.append(group_rows(linked.astype(np.int64), part)[0], -1)[
        nearest(centres, centres_of(cells), LINK_M)
    ]
