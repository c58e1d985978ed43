"""Learns the default's weights, and keeps it in service only where it beats the simple baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Mask
from wellworn.core.compiling import kernel
from wellworn.recommending.blend.cases import Case
from wellworn.recommending.blend.ranking_quality import ndcg
from wellworn.recommending.blend.signals import SIGNALS
from wellworn.recommending.weights import BASELINES, Blend, chances_within, learn_weights

BLEND = "blend"

# Precisions of the Gaussians that hold an instance's weights to the prior, and a city's to its instance's.
_INSTANCE_PULL, _CITY_PULL = 8.0, 60.0
_MIN_CITY_CASES = 10  # fewer would hardly move a city's weights
_DEPTH = 10
_MIN_TRAVELLERS = 20  # fewer cannot tell who is ahead
_WIDE_LEAD = 1.1  # over "count". A narrower one is partly luck, and a tempered blend keeps more of it.
# These take over with any lead. The others need a clear one: of many baselines, one would lead by luck.
_FLOORS = ("count", "markov", "favourite", "habit")


@dataclass(frozen=True)
class ValidationResult:
    """How the methods did on choices that had no part in the evidence or the weights."""

    serving: str  # the method that answers by default
    cases: int
    travellers: int
    ndcg_at_10: dict[str, float]  # by method; empty when there are too few travellers to judge


@dataclass(frozen=True)
class Validation:
    recommendations: ValidationResult
    next: ValidationResult
    revisits: ValidationResult


def pooled(parts: Sequence[Validation]) -> Validation:
    """Of several regions, each of which serves its own best method. The one with most cases is named."""
    tasks = ([getattr(part, task.name) for part in parts] for task in fields(Validation))
    return Validation(*map(_pooled, tasks))


def _pooled(results: list[ValidationResult]) -> ValidationResult:
    judged = [result for result in results if result.ndcg_at_10]
    largest, cases = max(judged or results, key=lambda result: result.cases), [each.cases for each in judged]
    means = {
        method: round(float(np.average([each.ndcg_at_10[method] for each in judged], weights=cases)), 3)
        for method in largest.ndcg_at_10
    }
    totals = sum(each.cases for each in results), sum(each.travellers for each in results)
    return ValidationResult(largest.serving, *totals, means)


class Lesson(NamedTuple):
    """How weights are learned."""

    learned: Mask = np.ones(SIGNALS, dtype=bool)  # the others keep to the prior
    may_temper: bool = True
    caution: float = 1.0  # multiplies the pull of the prior
    # Above 0, a choice counts by its chance to this power: a place that no list would show teaches little.
    focus: float = 0.0


_PLAIN = Lesson()


def learn_and_judge(
    cases: Sequence[Case], prior: Floats, lesson: Lesson = _PLAIN
) -> tuple[Blend, ValidationResult]:
    """Each half of the travellers is scored with the weights that the other half taught."""
    blend, travellers = learn(cases, prior, lesson), len({case.traveller for case in cases})
    if travellers < _MIN_TRAVELLERS:
        return blend, ValidationResult(BLEND, len(cases), travellers, {})
    taught = [learn([case for case in cases if case.traveller % 2 != half], prior, lesson) for half in (0, 1)]
    cities = {case.city for case in cases}
    contenders = [{city: _contenders(each, city) for city in cities} for each in taught]
    full, tempered, *others = np.array(
        [_scores(case, contenders[case.traveller % 2][case.city]) for case in cases]
    ).T
    baselines = dict(zip(BASELINES, others, strict=True))
    shares = np.array([case.weight for case in cases]) / sum(case.weight for case in cases)
    is_wide = not lesson.may_temper or shares @ full > _WIDE_LEAD * shares @ baselines["count"]
    blend, own = (blend, full) if is_wide else (blend.tempered(), tempered)

    def is_clear(leads: Floats) -> bool:
        by_traveller = np.bincount([case.traveller for case in cases], shares * (leads - shares @ leads))
        return bool(shares @ leads > 2 * np.linalg.norm(by_traveller))  # standard errors

    means = {method: round(float(shares @ scores), 3) for method, scores in {BLEND: own, **baselines}.items()}
    eligible = [BLEND, *(name for name in BASELINES if name in _FLOORS or is_clear(baselines[name] - own))]
    return blend, ValidationResult(max(eligible, key=means.__getitem__), len(cases), travellers, means)


def learn(cases: Sequence[Case], prior: Floats, lesson: Lesson = _PLAIN) -> Blend:
    cases = [case for case in cases if case.chosen.any()]
    overall = _weights_for(cases, prior, lesson, _INSTANCE_PULL) if cases else prior
    by_city: defaultdict[int, list[Case]] = defaultdict(list)
    for case in cases:
        by_city[case.city].append(case)
    if len(by_city) < 2:
        return Blend(overall, {})
    own = {city: each for city, each in by_city.items() if len(each) >= _MIN_CITY_CASES}
    return Blend(
        overall, {city: _weights_for(each, overall, lesson, _CITY_PULL) for city, each in own.items()}
    )


def _weights_for(cases: Sequence[Case], prior: Floats, lesson: Lesson, pull: float) -> Floats:
    sizes, weights = np.array([len(case.chosen) for case in cases]), prior.copy()
    chosen = np.concatenate([case.chosen * (case.weight / np.count_nonzero(case.chosen)) for case in cases])
    learned = np.flatnonzero(lesson.learned)
    signals = np.concatenate([case.signals.T.take(learned, axis=0) for case in cases], axis=1).T
    starts, prior = np.cumsum(sizes) - sizes, prior[lesson.learned]
    for _ in range(2 if lesson.focus else 1):
        if lesson.focus:
            chances = chances_within(signals @ weights[lesson.learned].astype(np.float32), starts)
            chosen = (chosen > 0) * np.maximum(chances, 1e-9) ** lesson.focus
            chosen *= len(cases) / chosen.sum()
        weights[lesson.learned] = learn_weights(signals, starts, chosen, prior, pull * lesson.caution)
    return weights


def _contenders(blend: Blend, city: int) -> Floats:
    own = Blend(blend.in_city(city), {})
    return np.array([own.overall, own.tempered().overall, *BASELINES.values()])


def _scores(case: Case, contenders: Floats) -> Floats:
    hits = _hits(contenders @ case.signals.T, case.chosen)
    return ndcg(hits, int(np.count_nonzero(case.chosen)) + case.left_out, _DEPTH)


@kernel
def _hits(scores: Floats, chosen: Mask) -> Mask:
    """Which of each row's first ranks were chosen, without sorting. A tie goes to the earlier."""
    hits = np.zeros((len(scores), _DEPTH), np.bool_)
    for one in range(len(chosen)):
        for row in range(len(scores) if chosen[one] else 0):
            rank, score = 0, scores[row, one]
            for other in range(len(chosen)):
                rank += (scores[row, other] > score) | ((scores[row, other] == score) & (other < one))
            if rank < _DEPTH:
                hits[row, rank] = True
    return hits
