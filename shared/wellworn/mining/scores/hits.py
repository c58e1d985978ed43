"""HITS by power iteration: Equations 6 to 11 of Zheng and Xie."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from wellworn.core.arrays import Floats, Ints

_TOLERANCE = 1e-9
_ITERATIONS_A_ROUND, _MAX_ROUNDS = 10, 30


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
    by_place = matrix.T.tocsr()
    users, places = matrix.shape
    graph = matrix.data, matrix.indices + users, np.pad(matrix.indptr, (0, places), "edge")
    parts, part = connected_components(csr_array(graph, shape=(users + places,) * 2), directed=False)
    hub_part, authority_part = np.split(part.astype(np.int64), [users])
    authorities = _leading_vectors(by_place, authority_part)
    links = np.bincount(hub_part, weights=np.diff(matrix.indptr), minlength=parts)
    hubs = _shares(matrix @ authorities, hub_part) * links[hub_part]
    authorities *= links[authority_part]
    return Hits(hubs / np.linalg.norm(hubs), authorities / np.linalg.norm(authorities))


def _leading_vectors(by_place: csr_array, part: Ints) -> Floats:
    """Equation 10, with a sum of 1 in each part. Parts drop out as they settle: most do so early."""
    authorities = np.ones(len(part))
    unsettled = np.arange(len(part))
    for _ in range(_MAX_ROUNDS):
        links, own_part, scores = by_place[unsettled], part[unsettled], authorities[unsettled]
        by_user = links.T
        for _ in range(_ITERATIONS_A_ROUND):
            before, scores = scores, _shares(links @ (by_user @ scores), own_part)
        authorities[unsettled] = scores
        unsettled = unsettled[np.isin(own_part, own_part[np.abs(scores - before) > _TOLERANCE])]
        if not len(unsettled):
            break
    return authorities


def _shares(scores: Floats, part: Ints) -> Floats:
    totals = np.bincount(part, weights=scores)
    return np.asarray(scores / np.where(totals > 0, totals, 1)[part])
