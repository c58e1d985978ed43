from urllib.parse import parse_qs

import pytest

from tests.made_up_town import (
    BAR,
    CASTLE,
    CATHEDRAL,
    CHAIN,
    HOTEL,
    MARKET,
    MUSEUM,
    PARK,
    STATUE,
    TRATTORIA,
    position,
)
from tests.unit.planning.asking import stops_of
from tests.unit.planning.following import times_of
from wellworn.errors import InvalidInput
from wellworn.planning.notices import Impossible

DOOR = "{},{}".format(*position(-195, -100))
MONDAY, TUESDAY = "2027-05-03", "2027-05-04"
DAY = {"from": DOOR, "to": DOOR, "local_at": f"{TUESDAY}T09:00", "minutes": 300}


def ids(plan):
    return [stop["id"] for stop in stops_of(plan) if stop["role"] == "stop"]


def codes(plan):
    return [warning["code"] for warning in plan["warnings"]]


def refused(town, **asked):
    with pytest.raises(Impossible) as refusal:
        town.ask(**asked)
    return refusal.value.notice


def edit(town, plan, **changes):
    return town.ask(**parse_qs(plan["again"], keep_blank_values=True) | changes)


def test_a_spot_and_a_hotel_are_set_out_from_and_not_visited(town):
    start, *_, end = stops_of(town.ask(**DAY | {"to": HOTEL.id}))
    assert (start["id"], start["dwell_s"], start["arrival"]) == (None, 0, f"{TUESDAY}T09:00:00+02:00")
    assert (end["id"], end["dwell_s"], "leg_s" in start) == (HOTEL.id, 0, False)


def test_a_walk_follows_the_streets(town):
    leg = stops_of(town.ask(DOOR, to="{},{}".format(*position(200, 300)), stops=2))[1]
    assert leg["leg_m"] == pytest.approx(395 + 400, abs=10)
    assert (leg["leg_mode"], leg["leg_estimated"], len(leg["leg_path"]) > 2) == ("walk", False, True)


def test_a_plan_that_begins_beyond_the_map_follows_its_streets(town):
    plan = town.ask(**DAY | {"from": "{},{}".format(*position(12_000, 0))})
    ride, *walks = (stop["leg_estimated"] for stop in stops_of(plan)[1:])
    assert (ride, set(walks)) == (True, {False})


def test_a_long_leg_is_a_ride_unless_one_asks_to_walk(town):
    asked = {"to": "{},{}".format(*position(5000, 0)), "stops": 2}
    ride, walk = (stops_of(town.ask(DOOR, mode=mode, **asked))[1] for mode in ("any", "walk"))
    assert (ride["leg_mode"], walk["leg_mode"]) == ("ride", "walk")
    assert 25 * 60 < ride["leg_s"] < walk["leg_s"]


def test_the_museum_is_left_out_on_its_day_off(town):
    assert MUSEUM.id in ids(town.ask(**DAY))
    assert MUSEUM.id not in ids(town.ask(**DAY | {"local_at": f"{MONDAY}T09:00"}))


def test_each_day_begins_at_the_same_local_time_across_a_clock_change(town):
    plan = town.ask(**DAY | {"local_at": "2027-03-27T09:00", "days": 2, "minutes": 180})
    assert [day["begins"] for day in plan["days"]] == [
        "2027-03-27T09:00:00+01:00",
        "2027-03-28T09:00:00+02:00",
    ]
    assert len(set(ids(plan))) == len(ids(plan)) >= 4


def test_a_plan_of_more_than_a_day_rests_at_night(town):
    stops = stops_of(town.ask(DOOR, local_at=f"{TUESDAY}T15:00", minutes=3000))[1:]
    assert len({stop["arrival"][:10] for stop in stops}) > 1
    assert all("08:00" <= stop["arrival"][11:16] < stop["departure"][11:16] <= "22:00" for stop in stops)


def test_meals_come_at_their_hours_and_only_when_asked_for(town):
    meals = {stop["meal"]: stop for stop in stops_of(town.ask(**DAY | {"minutes": 420, "meals": "true"}))}
    assert (set(meals), meals["lunch"]["id"]) == ({None, "lunch"}, TRATTORIA.id)
    assert TRATTORIA.id not in ids(town.ask(**DAY | {"minutes": 420}))


def test_a_plan_through_the_night_says_that_it_has_one_day_of_meals(town):
    asked = DAY | {"minutes": 2000, "meals": "true"}
    (warning,) = (each for each in town.ask(**asked)["warnings"] if each["code"] == "no_meal")
    plan = town.ask(**asked | warning["remedies"][0]["set"])
    assert [stop["day"] for stop in stops_of(plan) if stop["meal"] == "lunch"] == [1, 2]


def test_saved_places_are_favoured_and_dismissed_or_excluded_ones_never_come(town):
    short = DAY | {"minutes": 120}
    usual = ids(town.ask(**short))
    unusual = next(each.id for each in (STATUE, MARKET, PARK) if each.id not in usual)
    assert unusual in ids(town.ask(**short, saved=[unusual]))
    assert not {*usual} & {
        *ids(town.ask(**short, dismissed=usual)),
        *ids(town.ask(**short, exclude=",".join(usual))),
    }


def test_a_must_see_comes_though_it_was_dismissed(town):
    assert STATUE.id in ids(town.ask(**DAY, via=STATUE.id, dismissed=[STATUE.id]))


def test_a_category_keeps_to_its_kinds_but_for_must_sees(town):
    stops = stops_of(town.ask(**DAY, category="outdoors", via=CATHEDRAL.id))[1:-1]
    assert {stop["group"] for stop in stops if stop["id"] != CATHEDRAL.id} == {"outdoors"}


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"local_at": f"{MONDAY}T09:00", "via": MUSEUM.id}, "closed", "It opens at 10:00 on Tuesday 4 May"),
        ({"minutes": 90, "via": f"{MUSEUM.id},{CASTLE.id}"}, "too_short", "must be seen take"),
        ({"local_at": f"{TUESDAY}T03:00", "minutes": 120}, "nothing_open", "open at 03:00"),
        ({"stops": 3, "via": f"{MUSEUM.id},{CASTLE.id}"}, "conflict", "4 stops"),
        ({"stops": 1, "via": f"{MUSEUM.id},{CASTLE.id}"}, "conflict", "4 stops"),
        ({"minutes": 60, "stops": 6, "via": STATUE.id}, "too_short", "quickest 6 stops"),
        ({"via": MUSEUM.id, "exclude": MUSEUM.id}, "conflict", "both"),
        ({"minutes": 2000, "days": 2}, "conflict", "24 hours"),
        ({"minutes": None, "stops": 40}, "too_few_places", "stops at most"),
    ],
)
def test_a_refusal_says_why_and_its_first_remedy_works(town, changes, code, words):
    notice = refused(town, **DAY | changes)
    assert (notice.code, words in notice.message) == (code, True)
    assert ids(town.ask(**DAY | changes | notice.remedies[0].set))


def test_a_start_that_is_closed_is_named_and_is_visited_on_the_way_back(town):
    plan = town.ask(**DAY | {"from": MUSEUM.id, "to": None})
    assert (stops_of(plan)[0]["dwell_s"], codes(plan)) == (0, ["closed"])
    assert plan["warnings"][0]["remedies"][0]["set"]["local_at"] == f"{TUESDAY}T10:00"
    assert stops_of(town.ask(**DAY | {"from": MUSEUM.id, "to": MUSEUM.id}))[-1]["dwell_s"]


def test_an_order_is_kept_whatever_it_costs_and_its_faults_are_named(town):
    order = [MUSEUM.id, "node/404", BAR.id, CATHEDRAL.id, MUSEUM.id]
    plan = town.ask(**DAY | {"local_at": f"{MONDAY}T13:00"}, order=",".join(order))
    assert ids(plan) == [MUSEUM.id, BAR.id, CATHEDRAL.id]
    assert [bool(stop["dwell_s"]) for stop in stops_of(plan)[1:-1]] == [False, True, False]
    assert sorted(codes(plan)) == ["closed", "closed", "gone", "long_wait", "overrun", "twice"]


def test_a_lunch_that_an_edit_makes_late_is_not_put_off_until_tomorrow(town):
    order = f"{CATHEDRAL.id},{CHAIN.id}"
    lunch = stops_of(town.ask(DOOR, local_at=f"{TUESDAY}T13:30", order=order, lunch=CHAIN.id))[-1]
    assert (lunch["arrival"][:10], lunch["wait_s"]) == (TUESDAY, 0)


def test_an_edit_offers_another_start_only_if_that_reaches_the_closed_place(town):
    asked = DAY | {"local_at": f"{MONDAY}T09:00"}
    first, second, on_day_2 = (
        [each["remedies"] for each in town.ask(**asked, order=order)["warnings"] if each["code"] == "closed"]
        for order in (MUSEUM.id, f"{CASTLE.id},{MUSEUM.id}", [CASTLE.id, BAR.id])
    )
    assert (second, on_day_2) == ([[]], [[]])
    assert codes(town.ask(**asked | first[0][0]["set"], order=MUSEUM.id)) == []


def test_a_later_start_for_a_closed_must_see_is_not_refused_for_that_again(town):
    asked = DAY | {"minutes": 15, "via": MUSEUM.id}
    assert refused(town, **asked | refused(town, **asked).remedies[0].set).code == "too_short"


def test_adding_a_stop_keeps_the_order_of_the_others(town):
    plan = town.ask(**DAY, order=f"{CATHEDRAL.id},{CASTLE.id}")
    longer = edit(town, plan, via=MUSEUM.id)
    assert [id for id in ids(longer) if id != MUSEUM.id] == ids(plan)
    assert (MUSEUM.id in ids(longer), codes(longer)) == (True, [])
    assert times_of(edit(town, longer)) == times_of(longer)


def test_a_swap_changes_one_stop_for_one_that_is_open(town):
    plan = town.ask(**DAY, order=f"{CATHEDRAL.id},{PARK.id},{CASTLE.id}")
    swapped = edit(town, plan, swap=PARK.id)
    assert [old == new for old, new in zip(ids(plan), ids(swapped), strict=True)] == [True, False, True]
    assert not codes(swapped)
    assert codes(edit(town, plan, swap=PARK.id, category="nightlife")) == ["no_swap"]


@pytest.mark.parametrize(
    "changes",
    [
        {"from": "91,7"},
        {"from": "nan,7"},
        {"to": "46.5,10.5,3"},
        {"local_at": "2027-05-04"},
        {"local_at": "2027-05-04T09:00+02:00"},
        {"local_at": "0001-01-01T00:00"},
        {"at": "2027-05-04T09:00Z"},
        {"swap": PARK.id},
        {"order": [""] * 15},
    ],
)
def test_bad_input_names_its_parameter_and_repeats_no_spot(town, changes):
    with pytest.raises(InvalidInput, match=r"^(from|to|local_at|order): ") as error:
        town.ask(**DAY | changes)
    assert "46.5" not in str(error.value)
