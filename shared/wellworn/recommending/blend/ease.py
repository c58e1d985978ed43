"""EASE (Steck, 2019): how much each place says about every other, once the rest are accounted for."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import run_starts
from wellworn.recommending.counting import compact

_RIDGE = 30.0
_MAX_BLOCK = 600  # the solve is cubic, so it takes only a city's most visited places
_PEOPLE_AT_ONCE = 2_000


def ease(ratings: csr_array, city: Ints, min_people: int) -> csr_array:
    """Solved one city at a time. Only pairs that enough people have in common are kept."""
    by_place = csr_array(ratings.T).sign()
    visitors = np.diff(by_place.indptr)
    visited = np.flatnonzero(visitors)
    ordered = visited[np.lexsort((-visitors[visited], city[visited]))]
    rows, columns, weights = [visited[:0]], [visited[:0]], [np.zeros(0)]
    for members in np.split(ordered, np.flatnonzero(run_starts(city[ordered]))[1:]):
        if len(block := members[:_MAX_BLOCK]) < 2:
            continue
        gram = _gram(csr_array(by_place[block].T))
        inverse = inv(gram + _RIDGE * np.eye(len(block)), overwrite_a=True, assume_a="pos")
        np.fill_diagonal(gram, 0)
        known, predicted = np.nonzero(gram >= min_people)
        rows.append(block[known])
        columns.append(block[predicted])
        weights.append(-inverse[known, predicted] / inverse[predicted, predicted])
    cells = np.concatenate(rows), np.concatenate(columns)
    return compact(csr_array((np.concatenate(weights), cells), shape=(len(visitors),) * 2))


def _gram(visited: csr_array) -> Floats:
    """The people whom each two places share. So few columns are multiplied fastest as dense ones."""
    people, gram = np.flatnonzero(np.diff(visited.indptr)), np.zeros((visited.shape[1],) * 2)
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        some = visited[people[start : start + _PEOPLE_AT_ONCE]].astype(np.float32).toarray()
        gram += some.T @ some
    return gram
