"""Density peaks: clusters of bounded size, in near-linear time.

All of it works on unit vectors, so the poles and the antimeridian are no special case. Points are first
pooled in grid cells, which bounds the neighbours of each however many stays share a spot.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import sum_vectors
from wellworn.geo import chord

_CELLS_A_RADIUS = 4
_CELLS_AT_ONCE = 20_000  # bounds the memory for pairs of neighbours
_MAX_TILT = 0.3  # in radii: how far from a summit the weight around it may be centred


class _Density(NamedTuple):
    """By the biweight kernel, at each occupied cell, densest first."""

    cells: Floats
    weight: Floats
    uphill: Floats  # the centre of that weight: one step of mean shift


def grid_cells(points: Floats, size_m: float) -> Ints:
    """The number of the cube that each point lies in. Cubes may be as small as 7 m."""
    x, y, z = cell_steps(points, size_m)
    return np.asarray(x << 42 | y << 21 | z)


def cell_steps(points: Floats, size_m: float) -> Ints:
    """The same cubes by a row for each axis. Those of one city need few bits, so they sort faster."""
    return ((points + 1) / chord(size_m)).astype(np.int64).T


def nearest(centres: Floats, points: Floats, within_m: float = np.inf) -> Ints:
    """The index of each point's nearest centre, or -1."""
    reach = chord(within_m) if np.isfinite(within_m) else np.inf
    _, index = KDTree(centres).query(points, distance_upper_bound=reach)
    return np.where(index < len(centres), index, -1)


def nearest_again(centres: Floats, points: Floats, within_m: float, guess: Ints) -> Ints:
    """As `nearest`. A guess needs no search if its centre is nearer than halfway to any other."""
    if not len(centres):
        return nearest(centres, points, within_m)
    to_second, _ = KDTree(centres).query(centres, k=[2])
    sure = np.minimum(np.ravel(to_second) / 2, chord(within_m))
    offsets, found = points - centres.take(guess, axis=0), guess.copy()
    unsure = np.flatnonzero((guess < 0) | (np.einsum("ij,ij->i", offsets, offsets) >= sure[guess] ** 2))
    found[unsure] = nearest(centres, points.take(unsure, axis=0), within_m)
    return found


def peaks(points: Floats, weights: Floats, *, radius_m: float, apart_m: float, min_density: float) -> Floats:
    """The summits of the density, densest first, no two within `apart_m`.

    The slopes of a crowded spot hold no summit, however many points lie on them.
    """
    cells, weight, uphill = _density(points, weights, radius_m)
    dense = np.count_nonzero(weight >= min_density)
    cells, uphill = cells[:dense], uphill[:dense]
    is_summit = np.linalg.norm(uphill - cells, axis=1) <= chord(radius_m * _MAX_TILT)
    _, less_dense = KDTree(cells).query_pairs(chord(radius_m / 2), output_type="ndarray").T
    is_summit[less_dense] = False
    return _spread_out(uphill[is_summit], apart_m)


def cover(points: Floats, weights: Floats, *, radius_m: float) -> Ints:
    """Puts every point in a cluster that reaches about `radius_m`, centring the densest parts first."""
    centres = _spread_out(_density(points, weights, radius_m).cells, radius_m)
    return np.unique(nearest(centres, points), return_inverse=True)[1]


def _density(points: Floats, weights: Floats, radius_m: float) -> _Density:
    numbers, cell = np.unique(grid_cells(points, radius_m / _CELLS_A_RADIUS), return_inverse=True)
    moments = sum_vectors(cell, np.column_stack([points * weights[:, None], weights]), len(numbers))
    cells = moments[:, :3] / moments[:, 3:]
    tree, reach = KDTree(cells), chord(radius_m)
    nearby = np.empty_like(moments)
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        some = slice(start, start + _CELLS_AT_ONCE)
        pairs = KDTree(cells[some]).sparse_distance_matrix(tree, reach, output_type="ndarray")
        kernel = (1 - (pairs["v"] / reach) ** 2) ** 2
        nearby[some] = sum_vectors(pairs["i"], kernel[:, None] * moments[pairs["j"]], len(cells[some]))
    order = np.argsort(-nearby[:, 3], kind="stable")
    return _Density(cells[order], nearby[order, 3], nearby[order, :3] / nearby[order, 3:])


def _spread_out(candidates: Floats, apart_m: float) -> Floats:
    """Keeps each candidate, in order, unless one already kept lies within `apart_m`."""
    tree, reach = KDTree(candidates), chord(apart_m)
    to_second, _ = tree.query(candidates, k=[2], distance_upper_bound=1.01 * reach)
    kept: Mask = np.isinf(np.ravel(to_second))  # most are alone, and need no turn of the loop
    covered = kept.copy()
    for index in np.flatnonzero(~kept).tolist():
        if not covered[index]:
            kept[index] = True
            covered[tree.query_ball_point(candidates[index], reach)] = True
    return candidates[kept]
