"""How much each signal counts. A place's score is the weighted sum: a conditional logit."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.recommending.blend.signals import SIGNALS, Signal

_TEMPERED_TO = 0.6
_MAX_NEWTON_STEPS = 20
_CLOSE_ENOUGH = 1e-3  # log-likelihood still to be gained, for each case
_TIE_BREAK = 1e-6


class Horizon(StrEnum):
    LATER = "later"  # any place still to be visited
    NEXT = "next"  # the next step of this trip, to a new place
    NEXT_OR_BACK = "next or back"  # the next step, which may be to a place of the history


def _weights(**by_name: float) -> Floats:
    weights = np.zeros(SIGNALS)
    for name, weight in by_name.items():
        weights[Signal[name.upper()]] = weight
    return weights


_NEXT = _weights(
    visitors=0.7, moves=0.1, share=2.5, onward=0.15, either_way=0.35, close=0.9, stride=0.4, same_city=1,
    together=0.4, category=0.1, crowding=-0.25, hour=0.3, month=0.1, lately=0.2,
)  # fmt: skip
_HABITS = _weights(
    known=0.8, own_visits=-0.1, own_lately=0.6, own_moves=0.15, own_steps=0.5, own_route=0.3,
    own_outings=0.1, own_hour=0.55, just_left=0.15, today=-1.4,
)  # fmt: skip

# Where learning starts, and what serves an instance that is too small to learn from.
PRIORS = {
    Horizon.NEXT: _NEXT,
    Horizon.NEXT_OR_BACK: _NEXT + _HABITS,
    Horizon.LATER: _weights(
        visitors=1, share=0.5, close=0.1, next_door=0.15, same_city=2,
        together=0.7, district=0.1, category=0.1, crowding=-0.1, hour=0.2, month=0.1, lately=0.2,
    ),
}  # fmt: skip
# Small cities learn these besides the signals of their prior.
ALSO_LEARNED = _weights(
    next_door=1, walkable=1, district=1, affinity=1, moves=1, onward=1, either_way=1, stride=1
).astype(bool)

# Large cities use only the signals that are named here.
LARGE_PRIORS = {
    Horizon.NEXT: _weights(
        visitors=0.35, crowding=-0.3, unvisited=0.6, discovery=0.15, activity=0.05, steady=0.8, draw=0.6,
        taste=0.6, best_taste=0.6, category=0.2, close=1.25, stride=0.1, same_city=0.5, next_door=0.15,
        walkable=-0.25, moves=0.2, share=0.6, either_way=0.3, hour=0.5,
    ),
    Horizon.NEXT_OR_BACK: _HABITS + _weights(
        visitors=0.05, crowding=-0.15, unvisited=0.3, activity=0.15, breadth=-0.4, category=0.2, close=0.55,
        same_city=0.6, next_door=0.15, walkable=-0.1, moves=0.5, share=0.6, either_way=0.45, hour=0.35,
    ),
    Horizon.LATER: _weights(
        visitors=0.7, crowding=-0.55, new_in_fortnight=0.3, steady=1.6, breadth=-0.9, draw=1.3,
        taste=0.8, best_taste=1.6, affinity=3.5, category=0.3,
        beside=0.2, next_door=0.2, walkable=0.55, same_city=0.5,
    ),
}  # fmt: skip

# Simple baselines, with ties going to more visitors.
BASELINES = {
    "count": _weights(visitors=1),
    "markov": _weights(moves=1, visitors=_TIE_BREAK),
    "nearest": _weights(close=1, visitors=_TIE_BREAK),
    "nearby": _weights(next_door=1, visitors=_TIE_BREAK),
    "ease": _weights(affinity=1, visitors=_TIE_BREAK),
    "neighbours": _weights(taste=1, visitors=_TIE_BREAK),
    "gravity": _weights(visitors=1, close=1.5),
    "favourite": _weights(own_visits=1, visitors=_TIE_BREAK),
    "habit": _weights(own_moves=1, own_visits=1e-3, visitors=_TIE_BREAK),
}


@dataclass(frozen=True)
class Blend:
    """Cities differ: people walk across one and ride across another."""

    overall: Floats
    by_city: dict[int, Floats]

    def in_city(self, city: int) -> Floats:
        return self.by_city.get(city, self.overall)

    def tempered(self) -> "Blend":
        """Part of the way back to ranking by visitors, but as loath as before to leave the city."""
        kept = np.full(SIGNALS, _TEMPERED_TO)
        kept[Signal.SAME_CITY] = 1
        rest = (1 - kept) * BASELINES["count"]
        return Blend(
            kept * self.overall + rest, {city: kept * own + rest for city, own in self.by_city.items()}
        )


def chances_within(scores: NDArray[np.floating], starts: Ints) -> Floats:
    """The softmax of each case, which begin at `starts`."""
    sizes = np.diff(starts, append=len(scores))
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes), dtype=np.float64)
    return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts), sizes))


def learn_weights(
    signals: NDArray[np.float32], starts: Ints, chosen: Floats, prior: Floats, pull: float
) -> Floats:
    """The weights under which the choices were likeliest, with a `pull` towards `prior`. Newton's method.

    `signals` has a row for each candidate of each case, and the cases begin at `starts`.
    `chosen` is how much a row counts as chosen.
    """
    signals = np.asfortranarray(signals)  # sums over a case are several times faster along the memory
    sizes = np.diff(starts, append=len(signals))
    case_weight = np.add.reduceat(chosen, starts)
    observed, picked = chosen.astype(np.float32) @ signals, np.flatnonzero(chosen)

    def loss_and_shares(weights: Floats) -> tuple[float, Floats]:
        shares = chances_within(signals @ weights.astype(np.float32), starts)
        surprise = -chosen[picked] @ np.log(shares[picked] + 1e-300)
        return float(surprise + pull / 2 * np.sum((weights - prior) ** 2)), shares

    weights = prior
    loss, shares = loss_and_shares(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        expected = signals.T * (shares * np.repeat(case_weight, sizes)).astype(np.float32)
        by_case = np.add.reduceat(expected, starts, axis=1).T.astype(np.float64)
        curvature = expected @ signals - by_case.T @ (by_case / case_weight[:, None])
        slope = observed - by_case.sum(axis=0) - pull * (weights - prior)
        step = np.linalg.solve(curvature + pull * np.eye(len(prior)), slope)
        if step @ slope < _CLOSE_ENOUGH * len(starts):
            return np.asarray(weights + step)
        for length in 0.5 ** np.arange(8):
            new_loss, new_shares = loss_and_shares(weights + length * step)
            if new_loss < loss:
                weights, loss, shares = weights + length * step, new_loss, new_shares
                break
        else:
            break
    return weights
