"""The first user of a town that has only a map."""

import re
import time
from dataclasses import replace

import pytest

from tests import made_up_town as town
from tests.e2e.test_updates import listening
from tests.instances import iso, wait_for
from tests.tracks import HOUR, MINUTE, stay

CENTRE = (-23.7, 120.3)  # eight hours ahead of UTC, all year
LISTS = "/v1/places", "/v1/recommendations", "/v1/next", "/v1/nearby"
TUESDAY_NOON, TUESDAY_NIGHT = "2026-06-02T12:00:00+08:00", "2026-06-02T03:00:00+08:00"
HERE = {"lat": CENTRE[0], "lon": CENTRE[1]}
AROUND = HERE | {"radius_m": 2000}


def id_of(thing):
    return replace(thing, number=thing.number + 880_000).id


def ids(caller, path, **params):
    return [each["id"] for each in caller.properties(path, **params)]


def when(path, at=TUESDAY_NOON):
    return {} if path == "/v1/places" else {"at": at}


@pytest.fixture(scope="module", autouse=True)
def loaded(instance, tmp_path_factory):
    things = [replace(each, number=each.number + 880_000) for each in town.TOWN]
    file = town.write_town(tmp_path_factory.mktemp("guide") / "pilbara.osm", things, centre=CENTRE)
    instance.run("catalog", file)
    yield
    instance.admin.query.delete("/v1/maps/pilbara").raise_for_status()


@pytest.mark.parametrize("path", LISTS)
def test_every_list_ranks_by_the_map_and_credits_it(user, path):
    answer = user.get(path, **AROUND, **when(path))
    places = [each["properties"] for each in answer["features"]]
    assert answer["features"][0]["id"] == id_of(town.CATHEDRAL)
    assert all(
        re.search("map$|Wikipedia|[Hh]eritage|attraction", each["reason"]) and not each["visitors"]
        for each in places
    )
    assert all(each["walk_s"] >= 0 and each["walk_estimated"] is False for each in places)
    assert not {each["group"] for each in places} & {"lodging", "transport"}
    assert "OpenStreetMap" in answer["attribution"]


@pytest.mark.parametrize("path", LISTS)
def test_every_list_takes_the_filters(user, path):
    def found(**params):
        return ids(user, path, **AROUND, **when(path), **params)

    assert found(q="twon museum") == found(q="CIVIC") == found(category="museums") == [id_of(town.MUSEUM)]
    assert found(q="主教") == [id_of(town.CATHEDRAL)]
    assert found(q="caffe")[0] == found(q="cafe")[0] == id_of(town.CAFE)
    assert found(category="pharmacy") == [id_of(town.PHARMACY)]
    assert found(category="food,nightlife", open_at=TUESDAY_NIGHT) == [id_of(town.CHAIN)]
    assert id_of(town.CATHEDRAL) not in found(exclude=f"gone,{id_of(town.CATHEDRAL)}")

    page = user.get(path, **AROUND, **when(path), limit=4)
    pages = [each["id"] for each in page["features"]]
    while "next" in page:
        page = user.query.get(page["next"]).json()
        pages += [each["id"] for each in page["features"]]
    assert pages == found(limit=100)
    assert len(set(pages)) == len(pages) > 8


@pytest.mark.parametrize(
    ("lang", "accepted", "name"),
    [
        (None, None, "Duomo di Valfinta"),
        (None, "fr-CH, en;q=0.5, de;q=0.8", "Dom zu Valfinta"),
        ("en-GB", "de", "Valfinta Cathedral"),
        ("local", "de", "Duomo di Valfinta"),
        (None, ";;q=,*", "Duomo di Valfinta"),
    ],
)
def test_names_follow_lang_then_the_browser(user, lang, accepted, name):
    asked = {
        "params": {"lang": lang} if lang else {},
        "headers": {"Accept-Language": accepted} if accepted else {},
    }
    answer = user.query.get(f"/v1/places/{id_of(town.CATHEDRAL)}", **asked)
    assert (answer.json()["properties"]["name"], "Accept-Language" in answer.headers["vary"]) == (name, True)


def test_one_place_says_when_it_is_open_in_its_own_time(user):
    bar = user.get(f"/v1/places/{id_of(town.BAR)}", at="2026-06-01T15:00:00Z")["properties"]
    assert (bar["open"], bar["open_until"], bar["time_zone"]) == (
        True,
        "2026-06-02T02:00:00+08:00",
        "Australia/Perth",
    )
    assert bar["week"][0] == {"date": "2026-06-01", "weekday": "Monday", "hours": ["18:00-02:00"]}


def test_nearby_starts_at_the_latest_fix_while_that_is_fresh_and_not_erased(user):
    def refusal():
        user.flush()
        answer = user.query.get("/v1/nearby")
        return answer.status_code, answer.json()["errors"][0]["field"]

    now, door = int(time.time()), town.CASTLE.position(CENTRE)
    user.send([(now - HOUR, *CENTRE)])
    assert refusal() == (422, "lat")
    user.send([(now - MINUTE, *door)], "phone")
    user.send([(now - 10 * MINUTE, *CENTRE)], "tablet")
    user.flush()
    answer = user.get("/v1/nearby", at=TUESDAY_NOON)
    assert answer["from"] == {"lat": door[0], "lon": door[1], "fix_at": iso(now - MINUTE)}
    assert answer["features"][0]["id"] == id_of(town.CASTLE)
    start = user.get("/v1/next")["from"]
    assert (start["lat"], start["lon"]) == pytest.approx(door, abs=1e-4)
    assert user.query.delete("/v1/me/stays").is_success
    assert refusal() == (422, "lat")


def test_one_stay_gives_the_town_without_the_place_that_it_was_at(user):
    visit = int(time.time()) // (24 * HOUR) * 24 * HOUR - 45 * HOUR  # at eleven, local time
    user.send(stay(visit, 60, *town.MUSEUM.position(CENTRE)))
    user.flush()
    found = ids(user, "/v1/recommendations", limit=len(town.RECOMMENDED) - 1)
    assert set(found) == {id_of(each) for each in town.RECOMMENDED if each != town.MUSEUM}


def test_opinions_shape_only_their_owners_answers(instance, user):
    def nearby(caller):
        return caller.properties("/v1/nearby", **HERE, at=TUESDAY_NOON)

    other = instance.add_user()
    before = nearby(other)
    for thing, opinion in ((town.CATHEDRAL, "dismissed"), (town.CAFE, "saved")):
        user.query.put(f"/v1/me/places/{id_of(thing)}", json={"opinion": opinion}).raise_for_status()
    first = nearby(user)[0]
    assert (first["id"], first["saved"], first["reason"]) == (id_of(town.CAFE), True, "You saved it")
    for path in LISTS:
        assert id_of(town.CATHEDRAL) not in ids(user, path, **AROUND, **when(path), limit=100)
    assert ids(user, "/v1/places", **AROUND, q="duomo") == [id_of(town.CATHEDRAL)]
    assert nearby(other) == before


def test_suggestions_follow_a_phone_that_has_not_stayed(user):
    now = int(time.time())
    with listening(user) as events:
        for minutes, thing in ((6, town.CASTLE), (0, town.CHAIN)):
            user.send([(now - minutes * MINUTE, *thing.position(CENTRE))])
            event = next(events)
            assert event["event"] == "moved"
            assert event["data"]["position"]["geometry"]["coordinates"] == list(thing.position(CENTRE)[::-1])
    places = [each["properties"] for each in event["data"]["next"]["features"]]
    assert places
    assert all(each["open"] is not False and each["distance_m"] < 1000 for each in places)


def test_hiding_and_renaming_hold_for_mapped_places(instance, user):
    changes = [(id_of(town.CASTLE), {"hidden": True}), (id_of(town.BAKERY), {"name": "Grano Nuovo"})]
    for id, change in changes:
        instance.admin.query.patch(f"/v1/places/{id}", json=change).raise_for_status()
    wait_for(lambda: ids(user, "/v1/places", **AROUND, q="grano nuovo") == [id_of(town.BAKERY)])
    assert (
        ids(user, "/v1/places", **AROUND, q="il forno")
        == ids(user, "/v1/places", **AROUND, q="castello")
        == []
    )
    assert user.query.get(f"/v1/places/{id_of(town.CASTLE)}").status_code == 404
    for path in LISTS:
        assert id_of(town.CASTLE) not in ids(user, path, **AROUND, **when(path), limit=100)
    for id, _ in changes:
        instance.admin.query.delete(f"/v1/edits/{id}").raise_for_status()
    wait_for(lambda: ids(user, "/v1/places", **AROUND, q="il forno") == [id_of(town.BAKERY)])
    assert ids(user, "/v1/places", **AROUND, q="castello") == [id_of(town.CASTLE)]


@pytest.mark.parametrize(
    ("request_line", "advice"),
    [
        ("/v1/places?open_now=true", "did you mean `open_at`?"),
        ("/v1/me/export?fromat=gpx", "did you mean `format`?"),
        ("/v1/model?verbose=1", "no such parameter"),
        ("/v1/places?category=musuem", "did you mean 'museum'?"),
        ("/v1/places?open_at=today", "or `now`"),
        ("/v1/nearby?lat=1", "needs both"),
        ("/v1/next?lang=%3Cb%3E", "code of a language"),
    ],
)
def test_a_mistake_is_told_its_remedy(user, request_line, advice):
    answer = user.query.get(request_line)
    assert (answer.status_code, advice in answer.json()["detail"]) == (422, True)


def test_tracker_routes_pass_over_what_they_do_not_know(user):
    answer = user.ingest.post(
        "/v1/fixes?battery=80", json={"fixes": [{"time": iso(int(time.time())), **HERE}]}
    )
    assert answer.json()["accepted"] == 1
