"""One method's scores for one trail. They hold for any area and filter, so they can be kept for a while."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.mining.indexes.kernels import best_rows
from wellworn.mining.queries import RankedPlace

# For variety, each place of one category after the first few keeps less of its score. Only the leaders
# change places, so that a longer list begins with every shorter one.
_FEW, _KEPT, _LEADERS = 3, 0.75, 30


class Choices(NamedTuple):
    """Best first."""

    columns: list[int]
    places: list[int]
    scores: list[float]


@dataclass(slots=True)
class Ranking:
    centre: int  # whose surroundings are ranked
    around: Ints  # their places, in ascending order
    without: Ints  # the places that are not to be suggested
    candidates: Ints  # the others; the rest is parallel to these
    scores: Floats  # NaN where the method has no opinion
    visitors: Ints
    category: Ints  # 0 where variety does not matter
    explain: Callable[[Ints], list[str]]
    total: float = 0.0  # of the scores
    per_visitor: float = 0.0  # what one visitor is worth in them
    best_first: Ints = field(init=False)  # the candidates, so that a filter can stop once it has enough
    _columns: Ints = field(init=False)  # of those
    _reasons: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.total, self.per_visitor = _totals(self.scores, self.visitors)
        _settle_ties(columns := (-self.scores).argsort(), self.scores, self.visitors)
        self._columns = columns
        self.best_first = self.candidates[self._columns]

    def best(self, admitted: Ints, limit: int) -> list[RankedPlace]:
        """Of these indices into `best_first`, those that have a score. See `needed_for`."""
        columns, places, scores = self.scored(admitted, limit)
        return list(map(RankedPlace, places, scores, self.reasons(columns)))

    def scored(self, admitted: Ints, limit: int) -> Choices:
        """The same, without reasons."""
        return Choices(*_varied(admitted, self._columns, self.candidates, self.scores, self.category, limit))

    def reasons(self, columns: list[int]) -> Iterator[str]:
        reasons = self._reasons
        if new := list(filterfalse(reasons.__contains__, columns)):
            reasons.update(zip(new, self.explain(np.array(new)), strict=True))
        return map(reasons.__getitem__, columns)


def needed_for(limit: int) -> int:
    """How many of the first that a filter admits decide a list of this length."""
    return max(limit, _LEADERS)


@kernel
def _totals(scores: Floats, visitors: Ints) -> tuple[float, float]:
    total = float(np.nansum(scores))
    return total, total / max(int(visitors.sum()), 1)


@kernel
def _settle_ties(by_score: Ints, scores: Floats, visitors: Ints) -> None:
    first = 0
    for end in range(1, len(by_score) + 1):
        if end == len(by_score) or scores[by_score[end]] != scores[by_score[first]]:
            if end - first > 1:
                for offset, column in enumerate(
                    best_rows(by_score[first:end], scores, visitors, end - first)
                ):
                    by_score[first + offset] = column
            first = end


@kernel
def _varied(
    admitted: Ints, by_score: Ints, candidates: Ints, scores: Floats, category: Ints, limit: int
) -> tuple[list[int], list[int], list[float]]:
    best = [by_score[each] for each in admitted if not math.isnan(scores[by_score[each]])]
    kept, leaders = [scores[column] for column in best], min(len(best), _LEADERS)
    kinds = [category[column] for column in best[:leaders]]
    for index in range(1, leaders):
        repeats = 0
        for earlier in range(index + 1):
            repeats += kinds[earlier] == kinds[index] != 0
        if repeats > _FEW:  # none falls behind the last of the leaders
            least = kept[leaders - 1]
            kept[index] = least + (kept[index] - least) * _KEPT ** (repeats - _FEW)
        while index and kept[index] > kept[index - 1]:
            kept[index - 1], kept[index] = kept[index], kept[index - 1]
            best[index - 1], best[index] = best[index], best[index - 1]
            index -= 1
    return best[:limit], [candidates[column] for column in best[:limit]], kept[:limit]
