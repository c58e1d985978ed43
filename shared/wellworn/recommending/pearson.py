"""User-based collaborative filtering: Equations 16 and 17 of Zheng and Xie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from wellworn.arrays import Floats, Ints
from wellworn.recommending.counting import entries_of

_MAX_NEIGHBOURS = 500
_NO_SIMILARITY = 1e-9


@dataclass(frozen=True)
class Pearson:
    """Holds a row for each traveller, without name, time or order. Only means over several leave it."""

    deviations: csr_array  # travellers by places: their visits less their own mean, zeros included
    min_neighbours: int

    def predict(self, history: Ints, candidates: Ints) -> Floats:
        """The visits expected at each candidate, or NaN where too few similar people have been."""
        known, ratings = np.unique(history, return_counts=True)
        entries, place, traveller = entries_of(self._by_place, known)
        theirs = self._by_place.data[entries]
        own = (ratings - ratings.mean())[place]
        spread = np.sqrt(np.bincount(traveller, own**2) * np.bincount(traveller, theirs**2))
        similarity = np.bincount(traveller, own * theirs) / np.where(spread > _NO_SIMILARITY, spread, np.inf)
        similar = np.flatnonzero(np.abs(similarity) > _NO_SIMILARITY)
        neighbours = similar[np.argsort(-np.abs(similarity[similar]), kind="stable")[:_MAX_NEIGHBOURS]]

        entries, neighbour, place = entries_of(self.deviations, neighbours)
        theirs = self.deviations.data[entries]
        weights, size = similarity[neighbours][neighbour], self.deviations.shape[1]
        enough = np.bincount(place, minlength=size)[candidates] >= self.min_neighbours
        # As printed, the divisor is a signed sum, which can be zero or turn the prediction around.
        totals = np.where(enough, np.bincount(place, np.abs(weights), size)[candidates], np.nan)
        return np.asarray(ratings.mean() + np.bincount(place, weights * theirs, size)[candidates] / totals)

    @cached_property
    def _by_place(self) -> csr_array:
        return csr_array(self.deviations.T)


def fit_pearson(ratings: csr_array, min_neighbours: int) -> Pearson:
    lengths = np.diff(ratings.indptr)
    deviations = ratings.copy()
    deviations.data -= np.repeat(ratings.sum(axis=1) / lengths, lengths)
    return Pearson(deviations, min_neighbours)
