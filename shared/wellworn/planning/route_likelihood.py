"""Which places people pass between two ends, by the weights that answer where to go next."""

from typing import NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.recommending.blend.evidence import Link, most_akin
from wellworn.recommending.blend.signals import Signal, Signals, read_signals
from wellworn.recommending.guide import Guide
from wellworn.recommending.reasons import by_shared_visitors
from wellworn.recommending.trails import Trail
from wellworn.recommending.weights import Horizon

OPEN_END = -1

_SHORTLIST = 80
_TASTE = [Signal.TOGETHER, Signal.AFFINITY, Signal.TASTE, Signal.CATEGORY]
_MIN_TASTE = 0.1  # in log odds, to be given as a reason


class Crowd(NamedTuple):
    """One region's visitors, and a traveller's trail there, whose places may well be returned to."""

    guide: Guide
    trail: Trail

    @classmethod
    def of(cls, guide: Guide, trail: Trail | None = None) -> Self:
        return cls(guide, trail or guide.trail_through(np.empty(0, np.int64)))

    def chances(self, start: int, end: int | None, among: Ints, between: int) -> dict[int, float]:
        """For the likeliest of `among`: how often it is one of the stops of such a trip."""
        ends = np.array(list(dict.fromkeys(place for place in (start, end) if place is not None)))
        among = np.setdiff1d(among, ends)
        if len(among) > _SHORTLIST:
            log_odds = self._step_log_odds(ends, among).mean(axis=0) + self.taste(among)
            among = among[np.argsort(-log_odds, kind="stable")[:_SHORTLIST]]
        rows = np.concatenate([ends, among])
        log_odds = self._step_log_odds(rows, rows) + self.taste(rows)
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        np.fill_diagonal(odds, 0)
        steps = odds / np.maximum(odds.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        chances = chances_on_the_way(steps, OPEN_END if end is None else len(ends) - 1, max(between, 1))
        return dict(zip(among.tolist(), chances[len(ends) :].tolist(), strict=True))

    def taste(self, rows: Ints) -> Floats:
        """The log odds that the traveller's visits add to each place, wherever it lies."""
        if not (len(self.trail.visited) and len(rows)):
            return np.zeros(len(rows))
        return self.guide.weights_at(rows[0], Horizon.LATER)[_TASTE] @ self._signals(self.trail, rows)[_TASTE]

    def reason(self, row: int, taste: float) -> str | None:
        """None unless the traveller's own visits speak for the place."""
        if taste <= _MIN_TASTE:
            return None
        evidence, trail = self.guide.recommender.evidence, self.trail
        akin = most_akin(evidence.rows, trail.known, trail.weights, row, Link.TOGETHER.value)
        return by_shared_visitors(self.guide.atlas.places, akin) if akin >= 0 else None

    def _step_log_odds(self, origins: Ints, places: Ints) -> Floats:
        """A row for each origin."""
        signals = [self._signals(self.guide.trail_through(origin), places) for origin in origins[:, None]]
        return self.guide.weights_at(origins[0], Horizon.NEXT) @ np.array(signals)

    def _signals(self, trail: Trail, places: Ints) -> Signals:
        learned = self.guide.recommender
        return read_signals(learned.evidence, learned.geography, trail, None, places, np.arange(len(places)))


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
    by_stop = [
        _scaled(to_here * from_here) for to_here, from_here in zip(forward, backward[::-1], strict=True)
    ]
    return np.asarray(np.sum(by_stop, axis=0))


def _scaled(chances: Floats) -> Floats:
    return np.asarray(chances / (chances.sum() or 1))
