"""Runs the tasks on a data set. Tasks that split it alike share their models."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from wellworn.evaluation import Task, splits
from wellworn.evaluation.datasets import Dataset
from wellworn.evaluation.rankings import (
    all_rankers,
    new_places_cases,
    next_place_cases,
    ranking_measures,
    rest_of_stay_cases,
    topic_rankers,
    try_rankers,
)
from wellworn.evaluation.routes import ITINERARY_MEASURES, try_itineraries, try_sequences
from wellworn.evaluation.tally import Tally, Trial
from wellworn.evaluation.training import Fold, train
from wellworn.mining.rules import MiningRules

_DEPTH, _NEW_PLACES_DEPTH = 5, 10
_RESEARCH_VISITORS = 3

_Trials = Callable[[Fold], Iterator[Trial]]


def run_tasks(
    dataset: Dataset,
    tasks: Collection[Task],
    on_progress: Callable[[str], None] = lambda _: None,
) -> Iterator[tuple[Task, Tally]]:
    rules = MiningRules()

    def folds(split: Callable[..., Iterator[splits.Split]], rules: MiningRules, what: str) -> Iterator[Fold]:
        for number, each in enumerate(
            zip(*(split(city.travellers) for city in dataset.cities), strict=True), 1
        ):
            on_progress(f"{dataset.name}: {what}, fold {number}")
            yield from train(dataset.cities, each, rules)

    if wanted := [entry for entry in _on_held_out_travellers(rules) if entry[0] in tasks]:
        for fold in folds(splits.by_traveller, rules, "holding out travellers"):
            for _, tally, trials in wanted:
                tally.trials.extend(trials(fold))
        yield from ((task, tally) for task, tally, _ in wanted)

    if Task.NEW_PLACES in tasks:
        research = replace(rules, min_visitors=_RESEARCH_VISITORS, drop_routine=False)
        for title, each_rules in (("routine kept, 3 visitors", research), ("default privacy", rules)):
            tally = Tally(f"New places, {title}", ranking_measures(_NEW_PLACES_DEPTH), "count")
            for fold in folds(lambda travellers: iter([splits.by_time(travellers)]), each_rules, title):
                tally.trials.extend(
                    try_rankers(fold, new_places_cases(fold), all_rankers(fold), _NEW_PLACES_DEPTH)
                )
            yield Task.NEW_PLACES, tally

    if Task.ITINERARIES in tasks:
        trials_made = [
            trial
            for fold in folds(splits.by_trip, rules, "holding out trips")
            for trial in try_itineraries(fold)
        ]
        yield Task.ITINERARIES, Tally("Itineraries", ITINERARY_MEASURES, "count", trials_made)


def _on_held_out_travellers(rules: MiningRules) -> list[tuple[Task, Tally, _Trials]]:
    measures = ranking_measures(_DEPTH)
    return [
        (
            Task.REST_OF_STAY,
            Tally("Rest of the stay", measures, "count"),
            lambda fold: try_rankers(fold, rest_of_stay_cases(fold), all_rankers(fold), _DEPTH),
        ),
        (
            Task.NEXT_PLACE,
            Tally("Next place", measures, "markov"),
            lambda fold: try_rankers(fold, next_place_cases(fold), all_rankers(fold), _DEPTH),
        ),
        (
            Task.SEQUENCES,
            Tally("Sequences of 2", measures, "count"),
            lambda fold: try_sequences(fold, 2, _DEPTH),
        ),
        (
            Task.SEQUENCES,
            Tally("Sequences of 3", measures, "count"),
            lambda fold: try_sequences(fold, 3, _DEPTH),
        ),
        (
            Task.TOPICS,
            Tally("Topics and context", measures, "plsa, 10 topics"),
            lambda fold: try_rankers(fold, rest_of_stay_cases(fold), topic_rankers(fold, rules), _DEPTH),
        ),
    ]
