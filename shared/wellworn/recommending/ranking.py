"""One method's scores for one trail. They hold for any area and filter, so they can be kept for a while."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.mining.indexes.kernels import best_rows
from wellworn.mining.queries import RankedPlace

# For variety, each place of one category after the first few keeps less of its score. Only the leaders
# change places, so that a longer list begins with every shorter one.
_FEW, _KEPT, _LEADERS = 3, 0.75, 30

Choice = tuple[int, int, float]  # a column, its place and its score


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
    _reasons: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.total = float(np.nansum(self.scores))
        self.per_visitor = self.total / max(int(self.visitors.sum()), 1)

    def best(self, columns: Ints, limit: int) -> list[RankedPlace]:
        """Of these candidates, those that have a score."""
        best = self.scored(columns, limit)
        reasons = self.reasons(best)
        return [RankedPlace(place, score, reasons[column]) for column, place, score in best]

    def scored(self, columns: Ints, limit: int) -> list[Choice]:
        """The same, without reasons."""
        return _best(columns, self.candidates, self.scores, self.visitors, self.category, limit)

    def reasons(self, choices: list[Choice]) -> dict[int, str]:
        """By column, of these and maybe of others."""
        reasons = self._reasons
        if new := [column for column, _, _ in choices if column not in reasons]:
            reasons.update(zip(new, self.explain(np.array(new)), strict=True))
        return reasons


@kernel
def _best(
    columns: Ints, candidates: Ints, scores: Floats, visitors: Ints, category: Ints, limit: int
) -> list[Choice]:
    scored, count = np.empty_like(columns), 0
    for column in columns:
        scored[count] = column
        count += not math.isnan(scores[column])
    best: Ints = best_rows(scored[:count], scores, visitors, max(limit, _LEADERS))
    kept, leaders = scores[best], min(len(best), _LEADERS)
    kinds = category[best[:leaders]]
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
    return [(column, candidates[column], kept[index]) for index, column in enumerate(best[:limit])]
