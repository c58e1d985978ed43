import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.unit.recommending.city import Built, City
from wellworn.core.catalog import Catalog
from wellworn.evaluation.peers import full_ease
from wellworn.geo import distance_m
from wellworn.model import pack_model, unpack_model
from wellworn.recommending.blend.signals import Signal
from wellworn.recommending.pairs import also_visited, products_at, strongest_pairs
from wellworn.recommending.weights import Horizon

IDS = "".join(chr(0x4E00 + number) for number in range(120))
CIRCLES = [IDS[first::4] for first in range(4)]


@pytest.fixture(scope="module")
def city():
    """Four circles of people, each with places of its own all over the city."""
    city, rng = City.scattered(IDS), np.random.default_rng(0)
    for person in range(240):
        city.add(1, " ".join(map("".join, rng.choice(list(CIRCLES[person % 4]), (5, 2), replace=False))))
    return city


@pytest.fixture(scope="module")
def built(city):
    return city.built()


def test_a_large_city_learns_from_its_future_and_a_small_one_keeps_the_simple_blend(built):
    result = built.recommender.validation.recommendations
    assert built.recommender.large_blends
    assert result.cases == result.travellers > 200
    assert result.ndcg_at_10["blend"] > 2 * result.ndcg_at_10["count"]
    assert not City.scattered("ABCDEF").add_wanderers(200).built().recommender.large_blends


def test_a_city_of_middling_size_earns_the_richer_blend_only_for_later(city):
    fewer = City.scattered(IDS)
    fewer.travellers = city.travellers[:120]
    built = fewer.built()
    assert list(built.recommender.large_blends) == [Horizon.LATER]
    assert built.recommender.validation.next.travellers > 100
    for horizon in (Horizon.LATER, Horizon.NEXT):
        assert built.order(CIRCLES[1][:6], horizon)[0] in CIRCLES[1]


def test_a_taste_comes_out_with_true_reasons_also_from_the_stored_model(city, built):
    history = CIRCLES[1][:6]
    ranked = built.ranked(history, limit=10)
    assert set(ranked) <= set(CIRCLES[1][6:])
    assert Built(unpack_model(pack_model(built.model))).ranked(history, limit=10) == ranked
    for id, (_, _, reason) in ranked.items():
        if said := re.fullmatch(r"(\d+) m from Place (.)", reason):
            assert int(said[1]) == pytest.approx(
                distance_m(*city.positions[id], *city.positions[said[2]]), abs=6
            )
        else:
            assert re.fullmatch(r"People who visit Place (.) come here too", reason)[1] in history


def test_going_back_follows_ones_own_habit_and_leaves_out_only_where_one_is():
    built = City.scattered("ABCDE").add(6, "A B C D E").built()
    ranked = built.ranked("BDBDBDCB", Horizon.NEXT_OR_BACK)
    assert (next(iter(ranked)), set(ranked)) == ("D", set("ACDE"))
    assert ranked["D"].reason.startswith("You have")
    assert built.order("CACACBDB", Horizon.NEXT_OR_BACK, method="habit")[0] == "D"
    assert built.order("CACACBDB", Horizon.NEXT_OR_BACK, method="favourite")[0] == "C"


def test_a_list_of_one_category_makes_room_for_another():
    def order(categories):
        city = City({"A": (0, 0), **dict.fromkeys("BCDEFGP", (500, 0)), "Z": (9000, 0)}, categories)
        for id in "BCDEFG":
            city.add(21, id)
        return city.add(20, "P").add(5, "A").add(5, "Z").built().order("A")

    assert order({}).index("P") == 6
    assert order({**dict.fromkeys("BCDEFG", "cafe"), "P": "park"}).index("P") == 3


def test_a_place_keeps_its_strongest_pairs_of_people_enough():
    rng = np.random.default_rng(0)
    dense = rng.random((30, 12)) * (rng.random((30, 12)) < 0.35)
    people, products = np.sign(dense).T @ np.sign(dense), dense.T @ dense
    allowed = products * (people >= 3) * (1 - np.eye(12))
    kept = allowed * (allowed >= np.sort(allowed)[:, [-4]])
    pairs = strongest_pairs(csr_array(dense), csr_array(dense), min_people=3, most=4)
    assert pairs.likeness.toarray() == pytest.approx(kept, abs=1e-5)
    assert (pairs.people.toarray() == people * (kept > 0)).all()
    assert products_at(pairs.people, csr_array(dense), csr_array(dense)) == pytest.approx(
        kept[kept > 0], abs=1e-5
    )


def test_a_small_place_says_more_of_a_large_one_than_the_reverse_and_two_people_say_nothing():
    small_and_large, large_alone, large_and_rare = [[1, 1, 0]] * 5, [[0, 1, 0]] * 45, [[0, 1, 1]] * 2
    ratings = csr_array(np.array(small_and_large + large_alone + large_and_rare, dtype=float))
    leads = also_visited(ratings, min_people=3).toarray()
    assert leads[0, 1] > 5 * leads[1, 0] > 0
    assert np.count_nonzero(leads) == 2


def test_the_full_ease_baseline_equals_the_closed_form():
    visited = (np.random.default_rng(0).random((40, 9)) < 0.5).astype(float)
    inverse, others = np.linalg.inv(visited.T @ visited + 200 * np.eye(9)), 1 - np.eye(9)
    found = full_ease(csr_array(visited), csr_array(others)).toarray()
    assert found == pytest.approx(-inverse / inverse.diagonal() * others, abs=1e-5)


def test_an_itinerary_in_a_large_city_keeps_to_one_circle_and_names_ones_own_places(built):
    history = CIRCLES[1][:6]
    stops = built.stops(CIRCLES[1][8], CIRCLES[1][9], visited=history, stops=6)
    ids = [stop["id"] for stop in stops]
    assert (ids[0], ids[-1], len(set(ids))) == (*CIRCLES[1][8:10], 6)
    assert set(ids[1:-1]) <= set(CIRCLES[1])
    for stop in stops[1:-1]:
        assert re.fullmatch(r"People who visit Place (.) come here too", stop["reason"])[1] in history


def test_a_small_town_beside_a_large_city_learns_and_is_judged_by_itself(city):
    """Whoever goes on from A rides past its neighbours to Z, which the built-in weights would not expect."""
    both = City({"A": (300e3, 0), "B": (300.1e3, 0), "C": (300e3, 100), "Z": (320e3, 0)})
    both.add(30, "AZ").add(100, "A").add(100, "B").add(100, "C")
    alone = both.built()
    both.travellers += [replace(each, id=f"{each.id}+", name=f"{each.name}+") for each in city.travellers]
    both.catalog = Catalog(both.catalog.places + city.catalog.places)
    built = both.built()
    assert built.recommender.large_blends
    for horizon in Horizon:
        assert built.order("A", horizon)[0] == alone.order("A", horizon)[0] == "Z"


@pytest.mark.parametrize(("people", "is_shown"), [(4, False), (5, True)])
def test_newcomers_count_only_from_five_people_up(people, is_shown):
    city = City.scattered("AB").add(6, "A").add(people, "B " * 100 + "A A")
    assert (standing(city.built(), "A", Signal.NEW_IN_FORTNIGHT) > 0) == is_shown


def test_a_crowd_that_came_for_one_event_counts_for_less_than_visitors_on_many_days():
    city = City.scattered("AES")
    for day in range(1, 21):
        city.add(1, "A " * day + "S").add(1, "A A E")
    built = city.built()
    assert standing(built, "S", Signal.STEADY) == 0
    assert standing(built, "E", Signal.STEADY) < -0.5


def test_a_place_that_people_travel_to_draws_more_than_one_at_their_door():
    city = City({"A": (0, 0), "L": (100, 0), "Z": (20_000, 0), "F": (0, 100)})
    built = city.add(20, "A A A L").add(20, "Z Z Z F").built()
    assert standing(built, "F", Signal.DRAW) > 0 > standing(built, "L", Signal.DRAW)


def standing(built, id, signal):
    return built.recommender.evidence.popularity[built.places.index(id), 1 + signal - Signal.VISITORS]
