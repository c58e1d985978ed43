"""Learns the default's weights, and keeps it in service only where it beats the simple baselines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wellworn.arrays import Floats
from wellworn.recommending.cases import Case
from wellworn.recommending.quality import ndcg
from wellworn.recommending.weights import BASELINES, learn_weights

BLEND = "blend"

_DEPTH = 10
_MIN_TRAVELLERS = 20  # fewer can tell neither who is ahead nor keep their own choices private


@dataclass(frozen=True)
class Verdict:
    """How the methods did on travellers who had no part in the evidence or the weights."""

    serving: str  # the method that answers by default
    cases: int
    travellers: int
    ndcg_at_10: dict[str, float]  # by method; empty when there are too few travellers to judge


@dataclass(frozen=True)
class Validation:
    recommendations: Verdict
    next: Verdict


def learn(cases: Sequence[Case], prior: Floats) -> Floats:
    if not cases:
        return prior
    sizes = np.array([len(case.chosen) for case in cases])
    # A case with many choices says more than one with a single choice, but not many times more.
    chosen = np.concatenate([case.chosen / np.sqrt(np.count_nonzero(case.chosen)) for case in cases])
    return learn_weights(
        np.concatenate([case.signals for case in cases]), np.cumsum(sizes) - sizes, chosen, prior
    )


def judge(cases: Sequence[Case], prior: Floats) -> Verdict:
    """Each half of the travellers is scored with the weights that the other half taught."""
    travellers = len({case.traveller for case in cases})
    if travellers < _MIN_TRAVELLERS:
        return Verdict(BLEND, len(cases), travellers, {})
    halves = [[case for case in cases if case.traveller % 2 == half] for half in (0, 1)]
    scores = []
    for taught_by, scored in (halves, halves[::-1]):
        contenders = np.array([learn(taught_by, prior), *BASELINES.values()])
        for case in scored:
            rankings = np.argsort(-contenders @ case.signals.T, axis=1, kind="stable")[:, :_DEPTH]
            scores.append(ndcg(case.chosen[rankings], np.count_nonzero(case.chosen), _DEPTH))
    means = dict(zip([BLEND, *BASELINES], np.mean(scores, axis=0).round(3).tolist(), strict=True))
    return Verdict(max(means, key=means.__getitem__), len(cases), travellers, means)
