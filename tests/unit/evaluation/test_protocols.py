from dataclasses import replace

import numpy as np
import pytest

from tests.unit.mining.town import person, position, stay
from tests.unit.recommending.city import City as MadeUpCity
from wellworn.evaluation import Task, splits
from wellworn.evaluation.datasets import City, Dataset, read_datasets
from wellworn.evaluation.plain_places import plain_places
from wellworn.evaluation.ranking_tasks import new_places_cases, next_place_cases, rest_of_stay_cases
from wellworn.evaluation.tasks import run_tasks
from wellworn.evaluation.training import train
from wellworn.evaluation.whole_cities import ONE_MODEL
from wellworn.formats.sources import ReadOptions
from wellworn.geo import Circle
from wellworn.mining.rules import MiningRules
from wellworn.model import Model, pack_model


@pytest.fixture(scope="module")
def made_up():
    return MadeUpCity.scattered("ABCDEFGHIJ").add_wanderers(50)


def fold_of(made_up, split):
    return train([City("city", made_up.travellers, made_up.catalog)], [split], MiningRules())[0]


def records(travellers):
    return sorted((each.id, record.tobytes()) for each in travellers for record in each.stays)


@pytest.mark.parametrize("split", [splits.by_traveller, splits.by_trip])
def test_every_visit_is_held_out_once_and_trains_the_other_folds(made_up, split):
    everything, folds = records(made_up.travellers), list(split(made_up.travellers))
    assert records([each for fold in folds for each in fold.held_out]) == everything
    assert all(records(fold.training + fold.held_out) == everything for fold in folds)


@pytest.mark.parametrize(
    "first_split",
    [lambda all: next(splits.by_traveller(all)), lambda all: next(splits.by_trip(all)), splits.by_time],
    ids=["by traveller", "by trip", "by time"],
)
def test_shuffling_the_held_out_visits_changes_nothing_in_the_model(made_up, first_split):
    def model_from(travellers):
        guide = fold_of(made_up, first_split(travellers)).guide
        return pack_model(Model(guide.atlas, guide.recommender, 0, 0, 0))

    def shuffled(chosen):
        times = {(each.id, time) for each in chosen for time in each.stays["arrived"].tolist()}
        stays = np.concatenate([each.stays for each in made_up.travellers])
        rows = np.flatnonzero(
            [(each.id, time) in times for each in made_up.travellers for time in each.stays["arrived"]]
        )
        for field in ("place", "lat", "lon"):
            stays[field][rows] = stays[field][np.random.default_rng(0).permutation(rows)]
        parts = np.split(stays, np.cumsum([len(each.stays) for each in made_up.travellers])[:-1])
        return [replace(each, stays=own) for each, own in zip(made_up.travellers, parts, strict=True)]

    split, original = first_split(made_up.travellers), model_from(made_up.travellers)
    assert records(shuffled(split.held_out)) != records(made_up.travellers)
    assert model_from(shuffled(split.held_out)) == original
    assert model_from(shuffled(split.training)) != original


def test_the_cases_are_those_of_the_protocols(made_up):
    newcomer = MadeUpCity.scattered("ABCDEFGHIJ").add(1, "ABAC DAE").travellers
    fold = fold_of(made_up, splits.Split(made_up.travellers, newcomer))

    def described(cases):
        return [("".join(case.visited), "".join(sorted(case.chosen))) for case in cases]

    assert described(rest_of_stay_cases(fold)) == [("AB", "CDE")]
    assert described(next_place_cases(fold)) == [("A", "B"), ("ABA", "C"), ("ABACDA", "E")]
    assert described(new_places_cases(replace(fold, split=splits.by_time(newcomer)))) == [("ABAC", "DE")]
    assert next(next_place_cases(fold)).at == newcomer[0].stays["left"][0]


def test_a_recording_filed_under_two_names_counts_for_the_first_alone(made_up):
    stays = made_up.travellers[0].stays.copy()
    stays["flags"] = stays["place"] = 0
    split = splits.by_time([replace(each, stays=stays) for each in made_up.travellers[:2]])
    assert [len(each.stays) > 0 for each in split.training + split.held_out] == [True, False, True, False]


def test_plain_places_gather_three_peoples_stays_around_the_busiest():
    crowd = [person(stay((east, 0))) for east in (0, 10, 20, 190)]
    pair = [person(stay((900, 0)), stay((900, 0), day=1)) for _ in range(2)]
    (place,) = plain_places([*crowd, *pair]).places
    assert (place.lat, place.lon) == pytest.approx(position((55, 0)), abs=1e-6)
    assert not plain_places([]).places


def first_measure(dataset, task):
    _, table = next(run_tasks(dataset, [task]))
    return len(table.trials), {row.method: row.means[0] for row in table.rows()}


def test_data_of_two_regions_is_scored_as_an_instance_would_answer():
    """Everybody goes on to D, but half of them were last seen in another region, whose Y comes first."""
    spots = {"A": (0, 0), "B": (900, 0), "C": (0, 900), "D": (900, 900), "Y": (500e3, 900), "Z": (500e3, 0)}
    towns = MadeUpCity(spots).add(6, "Y")
    towns.add(6, "D").add(6, "A B C Z D").add(6, "Z A B C D")
    now = int(towns.travellers[-1].stays["arrived"][-1])
    dataset = Dataset("towns", [City("towns", towns.travellers, towns.catalog, now)])
    cases, scores = first_measure(dataset, Task.WHOLE_CITY)
    assert cases == 12
    assert scores["default"] == scores[ONE_MODEL] == pytest.approx((1 + 1 / np.log2(3)) / 2)


def test_a_whole_city_is_scored_on_the_lists_that_the_routes_give():
    """A list leaves out an office unless it is asked for, though everybody goes on to it."""
    town = MadeUpCity.scattered("ABCD", categories={"D": "office"}).add(6, "D").add(6, "A B C D")
    now = int(town.travellers[-1].stays["arrived"][-1])
    _, scores = first_measure(
        Dataset("town", [City("town", town.travellers, town.catalog, now)]), Task.WHOLE_CITY
    )
    assert (scores["default"], scores["EASE, all places"]) == (0, 1)


def test_on_flickr_the_default_beats_the_markov_chain(datasets):
    (flickr,) = read_datasets([datasets / "flickr"], None, ReadOptions())
    glasgow = [city for city in flickr.cities if city.name == "Glas"]
    cases, scores = first_measure(Dataset("flickr", glasgow), Task.NEXT_PLACE)
    assert cases > 300
    assert scores["default"] > scores["markov"] > scores["count"]


def test_on_geolife_the_default_beats_the_most_visited_and_the_papers_methods(datasets):
    (geolife,) = read_datasets([datasets / "geolife"], None, ReadOptions())
    beijing = geolife.cities[0].within(Circle(39.9, 116.4, 60_000))
    cases, scores = first_measure(Dataset("geolife", [beijing]), Task.NEW_PLACES)
    assert cases > 60
    assert scores["default"] > max(scores[method] for method in ("count", "hits", "correlation", "plsa"))
