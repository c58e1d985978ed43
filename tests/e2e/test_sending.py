"""From a phone's request to its owner's stays and trips."""

import random
import time
from datetime import datetime

import pytest

from tests.instances import iso
from tests.tracks import DAY, HOUR, MINUTE, NOON, stay, tour
from wellworn.adapters.redis.users.devices import MAX_DEVICES

CAFE, MUSEUM, PARK = (10.50, 0.10), (10.52, 0.10), (10.52, 0.14)


def fix(**changes):
    return {"time": iso(NOON), "lat": 10.5, "lon": 0.1} | changes


def test_fixes_become_stays(user):
    user.send(tour(NOON, [CAFE, MUSEUM]))
    user.flush()
    cafe, museum = user.get("/v1/me/stays")["features"]
    assert cafe["geometry"] == {"type": "Point", "coordinates": pytest.approx([CAFE[1], CAFE[0]])}
    assert museum["geometry"]["coordinates"] == pytest.approx([MUSEUM[1], MUSEUM[0]])
    expected = {
        "arrived": iso(NOON),
        "left": iso(NOON + 30 * MINUTE),
        "fixes": 31,
        "place": None,
        "ongoing": False,
    }
    assert cafe["properties"].items() >= expected.items()


def test_order_and_repeats_do_not_matter(instance, user):
    fixes = tour(NOON + 11 * HOUR, [CAFE, MUSEUM, PARK])
    user.send(fixes)
    other, shuffled = instance.add_user(), random.Random(1).sample(fixes * 2, 2 * len(fixes))
    for start in range(0, len(shuffled), 7):
        other.send(shuffled[start : start + 7])
    assert len(user.stays()) == 3
    assert other.stays() == user.stays()


def test_a_stay_is_ongoing_until_the_phone_leaves(user):
    start = int(time.time()) - HOUR
    user.send(stay(start, 25, *CAFE))
    assert [each["ongoing"] for each in user.stays()] == [True]
    user.send(tour(start, [CAFE]))
    assert [each["ongoing"] for each in user.stays()] == [False]


def test_the_last_stay_of_an_old_history_is_not_ongoing(user):
    user.send(stay(NOON, 25, *CAFE))
    assert [each["ongoing"] for each in user.stays()] == [False]


@pytest.mark.parametrize(("silent_h", "ongoing"), [(9, True), (19, False)])
def test_a_stay_is_ongoing_only_while_a_sleeping_phone_explains_the_silence(user, silent_h, ongoing):
    user.send(stay(int(time.time()) - silent_h * HOUR, 25, *CAFE))
    assert [(each["ongoing"], each["open"]) for each in user.stays()] == [(ongoing, True)]
    assert [trip["ongoing"] for trip in user.properties("/v1/me/trips")] == [ongoing]


@pytest.mark.parametrize(
    ("evening", "offsets_h"), [("2025-03-29T21:00Z", (1, 2)), ("2025-10-25T21:00Z", (2, 1))]
)
def test_each_end_of_a_night_across_a_clock_change_has_its_own_offset(user, evening, offsets_h):
    vienna = 48.2, 16.37
    user.send(stay(int(datetime.fromisoformat(evening).timestamp()), 9 * 60, *vienna))
    (night,) = user.stays()
    assert (night["utc_offset_s"] / HOUR, night["left_utc_offset_s"] / HOUR) == offsets_h


def test_a_long_gap_or_a_night_ends_a_trip(user):
    user.send(tour(NOON, [CAFE, MUSEUM]))
    evening = NOON + 3 * DAY + 9 * HOUR
    user.send(
        tour(evening, [PARK], minutes=11 * 60) + tour(evening + 11 * HOUR + 10 * MINUTE, [(10.6, 0.14)])
    )
    user.flush()
    assert [len(trip["stays"]) for trip in user.properties("/v1/me/trips")] == [2, 1, 1]


def test_a_long_history_comes_in_pages(user):
    user.send(tour(NOON, [CAFE, MUSEUM, PARK]))
    everything = user.stays()
    first = user.get("/v1/me/stays", limit=2)
    rest = user.query.get(first["next"]).json()
    assert [each["id"] for each in first["features"] + rest["features"]] == [
        each["id"] for each in everything
    ]
    assert "next" not in rest
    assert user.stays(since=everything[1]["left"], order="newest") == everything[:0:-1]


def test_impossible_fixes_are_counted_and_the_rest_kept(user):
    bad = [(NOON - 1, 400, 0.1), (NOON - 2, 0, 0), (5, *CAFE), (int(time.time()) + 365 * DAY, *CAFE)]
    rejected = {"impossible_position": 1, "null_island": 1, "clock_in_past": 1, "clock_in_future": 1}
    assert user.send(bad + stay(NOON, 30, *CAFE), device="pixel") == {"accepted": 31, "rejected": rejected}
    assert [each["fixes"] for each in user.stays()] == [31]
    (device,) = user.get("/v1/me/devices")["devices"]
    assert (device["name"], device["rejected"]) == ("pixel", rejected)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "fixes"),
        ({"fixes": [fix(), fix(lat="north")]}, "fixes[1].lat"),
        ({"fixes": [fix(lon=True)]}, "fixes[0].lon"),
        ({"fixes": [fix(time="2024-05-01T10:00:00")]}, "fixes[0].time"),
        ({"fixes": [{"lat": 1, "lon": 2}]}, "fixes[0].time"),
        ({"fixes": [], "device": "x" * 101}, "device"),
        ([], "body"),
    ],
)
def test_a_malformed_request_gets_a_problem_that_names_the_field(user, body, field):
    answer = user.ingest.post("/v1/fixes", json=body)
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")
    assert answer.json()["detail"].startswith(f"{field}: ")


def test_a_user_cannot_invent_devices_without_end(user):
    for number in range(MAX_DEVICES):
        user.send([], device=f"device {number}")
    assert user.send([(NOON, *CAFE)], device="one more") == {
        "accepted": 0,
        "rejected": {"too_many_devices": 1},
    }
    assert user.send([(NOON, *CAFE)], device="device 0")["accepted"] == 1


def test_json_is_read_whatever_curl_calls_it(user):
    body = '{"fixes": [{"time": "2024-05-01T12:00+0200", "lat": 10.5, "lon": 0.1}]}'
    answer = user.ingest.post(
        "/v1/fixes", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert answer.json() == {"accepted": 1, "rejected": {}}


def test_check_ins_at_catalog_places_are_visits(instance, user, tmp_path):
    catalog = tmp_path / "places.csv"
    catalog.write_text(
        "id,name,category,lat,lon\nfort,Old Fort,history,11.5,0.1\ngate,Fort Gate,history,11.5003,0.1\n"
    )
    instance.run("catalog", catalog)
    assert user.query.get("/v1/next", params={"visited": "fort"}).status_code == 200
    visits = [
        {"place": place, "time": iso(NOON + HOUR * n)} for n, place in enumerate(["gate", "fort", "moat"])
    ]
    assert user.ingest.post("/v1/visits", json={"visits": visits}).json() == {
        "accepted": 2,
        "rejected": {"unknown_place": 1},
    }
    assert user.ingest.post("/v1/visits", json={"visits": visits[2:]}).status_code == 422
    instance.rebuild()
    assert [trip["places"] for trip in user.properties("/v1/me/trips")] == [["gate", "fort"]]

    catalog.write_text(
        "id,name,category,lat,lon\nnew,New,park,12.5,0.1\nfort,Another Fort,history,12.6,0.1\n"
    )
    refused = instance.run("catalog", catalog, check=False)
    assert refused.returncode == 1
    assert "--id-prefix" in refused.stderr
    assert user.ingest.post("/v1/visits", json={"visits": [visits[0] | {"place": "new"}]}).status_code == 422


def test_a_deletion_with_an_unclear_time_deletes_nothing(user):
    user.send([(NOON + 60 * minute, 11.7, 0.1) for minute in range(40)])
    for since in ("2026", [iso(NOON + HOUR), iso(NOON)]):
        refused = user.query.delete("/v1/me/stays", params={"since": since})
        assert (refused.status_code, refused.json()["detail"][:6]) == (422, "since:")
    assert len(user.stays()) == 1


def test_a_watch_two_hours_slow_displaces_none_of_the_phones_stays(user):
    user.send(tour(NOON, [CAFE, MUSEUM, PARK], minutes=100), device="phone")
    expected = user.stays()
    user.send(tour(NOON - 2 * HOUR, [CAFE, MUSEUM, PARK], minutes=100), device="watch")
    assert [each for each in user.stays() if not each["left_behind"]] == expected
