"""HITS by power iteration: Equations 6 to 11 of Zheng and Xie."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from wellworn.arrays import Floats, Ints

_TOLERANCE = 1e-9
_MAX_ITERATIONS = 300


class Hits(NamedTuple):
    hubs: Floats  # of the rows: travel experience
    authorities: Floats  # of the columns: interest


def hits(matrix: csr_array) -> Hits:
    """Scores of unit length for a users-by-places matrix: its leading singular vectors, if connected.

    Plain HITS gives 0 to all but the strongest connected part. Here each part is solved by itself, and
    gets a share of the scores in proportion to its links.
    """
    if not matrix.nnz:
        return Hits(np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1]))
    transposed = matrix.T.tocsr()
    parts, part = connected_components(block_array([[None, matrix], [transposed, None]]), directed=False)
    hub_part, authority_part = np.split(part, [matrix.shape[0]])
    authorities = np.ones(matrix.shape[1])
    for _ in range(_MAX_ITERATIONS):
        before, authorities = authorities, _shares(transposed @ (matrix @ authorities), authority_part)
        if np.abs(authorities - before).max() < _TOLERANCE:
            break
    links = np.bincount(hub_part, weights=np.diff(matrix.indptr), minlength=parts)
    hubs = _shares(matrix @ authorities, hub_part) * links[hub_part]
    authorities *= links[authority_part]
    return Hits(hubs / np.linalg.norm(hubs), authorities / np.linalg.norm(authorities))


def _shares(scores: Floats, part: Ints) -> Floats:
    totals = np.bincount(part, weights=scores)
    return np.asarray(scores / np.where(totals > 0, totals, 1)[part])
