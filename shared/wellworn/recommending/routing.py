"""Chooses and orders stops. Places are rows of small square matrices, and row 0 is the start."""

import math

import numpy as np

from wellworn.arrays import Floats, Ints

OPEN_END = -1


def chances_on_the_way(steps: Floats, end: int, between: int) -> Floats:
    """How often each place is among the `between` stops of a random walk from the start to `end`.

    `steps[a, b]` is the chance of going from a to b. Choosing the likeliest stops one by one matches real
    trips better than choosing the single likeliest route does.
    """
    is_inner = np.ones(len(steps))
    is_inner[[0, max(end, 0)]] = 0
    inner = steps * is_inner
    forward, backward = (
        [_scaled(inner[0])],
        [is_inner if end == OPEN_END else _scaled(steps[:, end] * is_inner)],
    )
    for _ in range(between - 1):
        forward.append(_scaled(forward[-1] @ inner))
        backward.append(_scaled(inner @ backward[-1] * is_inner))
    return np.sum([_scaled(f * b) for f, b in zip(forward, reversed(backward), strict=True)], axis=0)


class Route:
    """Grows by cheapest insertion. `legs[a, b]` is what it costs to go from a to b."""

    def __init__(self, legs: Floats, dwells: Floats, end: int) -> None:
        # An open end is one more place, which is free to reach from anywhere.
        self._legs, self._dwells = np.pad(legs, (0, 1)), np.append(dwells, 0)
        self._rows = [0, end]

    @property
    def stops(self) -> list[int]:
        return [row for row in self._rows if row != OPEN_END]

    @property
    def cost(self) -> float:
        return float(
            self._legs[self._rows[:-1], self._rows[1:]].sum() + self._dwells[list({*self._rows})].sum()
        )

    def fill(self, wishes: Ints, *, stops: int, budget: float = math.inf) -> None:
        """Takes the first wish that still fits, again and again, up to `stops` in all."""
        while len(self.stops) < stops and len(wishes):
            added = self._added_costs(wishes)
            fitting = np.flatnonzero(added.min(axis=0) <= budget - self.cost)
            if not len(fitting):
                return
            self._rows.insert(int(added[:, fitting[0]].argmin()) + 1, int(wishes[fitting[0]]))
            wishes = np.delete(wishes, fitting[0])
            self._untangle()

    def fill_cheaply(self, wishes: Ints, *, stops: int) -> None:
        while len(self.stops) < stops and len(wishes):
            cheapest = self._added_costs(wishes).min(axis=0).argmin()
            self.fill(wishes[[cheapest]], stops=stops)
            wishes = np.delete(wishes, cheapest)

    def _added_costs(self, places: Ints) -> Floats:
        """Shape (gaps, places)."""
        before, after = np.array(self._rows[:-1])[:, None], np.array(self._rows[1:])[:, None]
        detours = self._legs[before, places] + self._legs[places, after] - self._legs[before, after]
        return np.asarray(detours + self._dwells[places])

    def _untangle(self) -> None:
        """Walks a stretch backwards wherever that saves most (2-opt), until none does."""
        for _ in self._rows[3:]:
            legs = self._legs[np.ix_(self._rows, self._rows)]
            ahead = np.diagonal(legs, 1)
            turning = np.cumsum(np.r_[0, np.diagonal(legs, -1) - ahead])[1:-1]
            # Entry (a, b): what it adds to reverse the inner stops from a to b.
            joins = legs[:-2, 1:-1] + legs[1:-1, 2:] - ahead[:-1, None] - ahead[1:]
            added = np.triu(joins + turning - turning[:, None], 1)
            first, last = np.unravel_index(added.argmin(), added.shape)
            if added[first, last] > -1e-6:
                return
            self._rows[first + 1 : last + 2] = self._rows[last + 1 : first : -1]


def _scaled(chances: Floats) -> Floats:
    return np.asarray(chances / (chances.sum() or 1))
