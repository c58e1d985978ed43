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
_MIN_TRAVELLERS = 20  # fewer cannot tell who is ahead
# These take over with any lead. The others need a clear one: of many baselines, one would lead by luck.
_FLOORS = ("count", "markov")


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
    chosen = np.concatenate([case.chosen * (case.weight / np.count_nonzero(case.chosen)) for case in cases])
    return learn_weights(
        np.concatenate([case.signals for case in cases]), np.cumsum(sizes) - sizes, chosen, prior
    )


def judge(cases: Sequence[Case], prior: Floats) -> Verdict:
    """Each half of the travellers is scored with the weights that the other half taught."""
    travellers = len({case.traveller for case in cases})
    if travellers < _MIN_TRAVELLERS:
        return Verdict(BLEND, len(cases), travellers, {})
    halves = [[case for case in cases if case.traveller % 2 == half] for half in (0, 1)]
    contenders = [np.array([learn(half, prior), *BASELINES.values()]) for half in reversed(halves)]
    scores = np.array([_scores(case, contenders[case.traveller % 2]) for case in cases])
    shares = np.array([case.weight for case in cases]) / sum(case.weight for case in cases)
    means = dict(zip([BLEND, *BASELINES], (shares @ scores).round(3).tolist(), strict=True))

    leads = (scores - scores[:, :1]).T[1:]
    ahead = [BLEND]
    for method, lead in zip(BASELINES, leads, strict=True):
        by_traveller = np.bincount([case.traveller for case in cases], shares * (lead - shares @ lead))
        standard_error = float(np.linalg.norm(by_traveller))
        if method in _FLOORS or shares @ lead > 2 * standard_error:
            ahead.append(method)
    return Verdict(max(ahead, key=means.__getitem__), len(cases), travellers, means)


def _scores(case: Case, contenders: Floats) -> Floats:
    rankings = np.argsort(-contenders @ case.signals.T, axis=1, kind="stable")[:, :_DEPTH]
    return ndcg(case.chosen[rankings], int(case.chosen.sum()), _DEPTH)
