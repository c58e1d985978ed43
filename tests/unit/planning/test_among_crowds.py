from datetime import datetime
from itertools import pairwise, product

import numpy as np
import pytest

from tests.unit.recommending.city import MIDNIGHT, City
from wellworn.errors import InvalidInput
from wellworn.planning.route_likelihood import chances_on_the_way

IDS = "ABCDEFGHIJKLMN"


@pytest.fixture(scope="module")
def lively():
    return City.scattered(IDS).add_wanderers(100, hours=range(7, 20)).built()


@pytest.fixture(scope="module")
def two_ways():
    """From S to E, the museum people go by the north and the park people by the south."""
    spots = {
        "S": (0, 0),
        "A": (500, 300),
        "B": (1000, 300),
        "X": (500, -300),
        "Y": (1000, -300),
        "E": (1500, 0),
    }
    city = City(spots | {"M": (0, 3000), "P": (0, -3000), "Q": (750, 0)})
    return (
        city.add(9, "SABE M", dwell_min=40, travel_min=10)
        .add(7, "SXYE P", dwell_min=40, travel_min=10)
        .built()
    )


def minutes_of(stops):
    return minutes_to(stops[-1], stops) + stops[-1]["dwell_s"] / 60


def minutes_to(stop, stops):
    first, this = (datetime.fromisoformat(each["arrival"]) for each in (stops[0], stop))
    return (this - first).total_seconds() / 60


def test_the_route_is_the_one_that_people_take_with_their_times(two_ways):
    stops = two_ways.stops("S", "E", stops=4)
    assert two_ways.route("S", "E", stops=4) == "SABE"
    assert [(minutes_to(stop, stops), stop["dwell_s"] / 60) for stop in stops] == [
        (0, 40),
        (50, 40),
        (100, 40),
        (150, 40),
    ]


def test_the_route_follows_the_callers_taste(two_ways):
    assert two_ways.route("S", "E", visited="P", stops=4) == "SXYE"
    assert (
        two_ways.stops("S", "E", visited="P", stops=4)[1]["reason"]
        == "People who visit Place P come here too"
    )


def test_a_place_without_visitors_only_makes_up_the_number(two_ways):
    assert "Q" not in two_ways.route("S", "E", stops=8)
    assert "Q" in two_ways.route("S", "E", stops=9)


def test_check_ins_without_an_end_do_not_count_the_visit_twice():
    built = City({"A": (0, 0), "B": (500, 0)}).add(6, "AB", dwell_min=0, travel_min=44).built()
    stops = built.stops("A", "B", stops=2)
    assert minutes_to(stops[1], stops) == 44


@pytest.mark.parametrize(
    ("apart_m", "taken_min", "mode", "leg_min"),
    [
        (460, 11, "walk", 11),
        (460, 1, "walk", 8),  # by car
        (460, 50, "walk", 8),  # with a stop on the way
        (6000, 30, "ride", 30),
        (6000, 5, "ride", 36),
    ],
)
def test_a_learned_time_counts_only_if_it_is_plausible_for_its_mode(apart_m, taken_min, mode, leg_min):
    built = City({"A": (0, 0), "B": (apart_m, 0)}).add(6, "AB", travel_min=taken_min).built()
    leg = built.stops("A", "B", stops=2)[1]
    assert (leg["leg_mode"], leg["leg_s"] / 60) == (mode, leg_min)


def test_without_hours_a_place_is_visited_when_people_are_there():
    city = City({"S": (0, 0), "M": (300, 0), "N": (0, 300)}).add(30, "M", hour=9, dwell_min=60)
    built = city.add(30, "N", hour=19, dwell_min=60).add(30, "M", hour=10).add(30, "N", hour=20).built()
    assert built.route("S", minutes=180, local_at="2024-03-18T08:30") == "SM"
    assert built.route("S", minutes=180, local_at="2024-03-18T18:30") == "SN"


@pytest.mark.parametrize("hour", [3, 14, 23])
def test_a_route_with_no_time_is_the_same_at_any_hour_and_begins_when_it_can(two_ways, hour, monkeypatch):
    monkeypatch.setattr("time.time", lambda: MIDNIGHT + hour * 3600)
    stops = two_ways.stops("S", "E", stops=4, local_at=None)
    assert "".join(stop["id"] for stop in stops) == "SABE"
    assert "08:00" <= stops[0]["arrival"][11:16] <= "14:01"
    assert all(stop["dwell_s"] and not stop["wait_s"] for stop in stops)


@pytest.mark.parametrize("end", ["C", "A", None])
@pytest.mark.parametrize("stops", [3, 6, 14])
def test_there_are_as_many_stops_as_asked_and_no_repeats(lively, end, stops):
    route = lively.route("A", end, stops=stops)
    assert (len(route), route[0], route[-1]) == (stops, "A", end or route[-1])
    assert len(set(route)) == stops - (end == "A")


@pytest.mark.parametrize("end", ["C", "A", None])
@pytest.mark.parametrize("minutes", [130, 240, 480])
def test_the_minutes_are_kept_and_well_used(lively, end, minutes):
    stops = lively.stops("A", end, minutes=minutes)
    assert minutes - 60 < minutes_of(stops) <= minutes
    assert all(later["arrival"] > each["departure"] for each, later in pairwise(stops))


def test_stops_and_minutes_together_trade_the_best_places_for_quick_ones():
    city = City({"S": (0, 0), "L": (300, 0), "Q": (300, 200), "E": (600, 0)})
    city.add(20, "SLE", travel_min=5).add(30, "L", dwell_min=180).add(5, "SQE", travel_min=5)
    built = city.add(5, "L", hour=11, dwell_min=180).add(5, "E", hour=12).add(5, "E", hour=13).built()
    assert built.route("S", "E", stops=3, minutes=300) == "SLE"
    assert built.route("S", "E", stops=3, minutes=120) == "SQE"


def test_stops_along_a_street_come_in_its_order():
    city = City({id: (300 * step, 0) for step, id in enumerate("AFCHBGDE")})
    assert city.add(5, " ".join("ABCDEFGH")).built().route("A", "E", stops=8) == "AFCHBGDE"


@pytest.mark.parametrize(
    ("end", "limits", "message"),
    [
        ("B", {"stops": 1}, "from 2 to 50"),
        ("A", {"stops": 2}, "from 3 to 50"),
        ("B", {"stops": 15}, "14 stops at most"),
        ("B", {"minutes": 20}, r"the ends alone take \d+"),
        ("A", {"minutes": 40}, r"the quickest 3 stops found take \d+"),
        ("B", {"stops": 9, "minutes": 200}, r"the quickest 9 stops found take \d+"),
    ],
)
def test_an_impossible_request_says_what_would_work(lively, end, limits, message):
    with pytest.raises(InvalidInput, match=message):
        lively.stops("A", end, **limits)


def test_the_minutes_that_a_refusal_asks_for_are_enough(lively):
    with pytest.raises(InvalidInput) as refusal:
        lively.stops("A", "B", stops=9, minutes=200)
    enough = int(str(refusal.value).split("take ")[1].split(" ")[0])
    assert len(lively.stops("A", "B", stops=9, minutes=enough)) == 9


def test_a_lone_place_is_a_route_of_one():
    assert City({"A": (0, 0)}).built().route("A") == "A"


def test_chances_on_the_way_match_a_count_of_all_walks():
    steps = np.random.default_rng(0).dirichlet(np.ones(6), 6)
    expected, total = np.zeros(6), 0
    for between in product(range(2, 6), repeat=3):
        chance = np.prod([steps[step] for step in pairwise([0, *between, 1])])
        np.add.at(expected, list(between), chance)
        total += chance
    assert chances_on_the_way(steps, 1, 3) == pytest.approx(expected / total)
