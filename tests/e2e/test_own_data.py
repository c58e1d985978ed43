"""Taking one's data away, and having it deleted."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.instances import iso, wait_for
from tests.tracks import DAY, MINUTE, NOON, tour

CAFE, MUSEUM, PARK = (30.50, 0.10), (30.52, 0.10), (30.52, 0.14)


def arrivals(user):
    return [each["arrived"] for each in user.stays()]


def essentials(user):
    user.flush()
    return [
        (each["geometry"], [each["properties"][name] for name in ("arrived", "left", "fixes", "inferred")])
        for each in user.get("/v1/me/stays")["features"]
    ]


@pytest.mark.parametrize("raw_fixes", ["retained", "gone"])
@pytest.mark.parametrize("format", ["geojson", "gpx", "csv"])
def test_an_export_imports_as_the_same_stays(instance, format, raw_fixes):
    user, elsewhere = instance.add_user(), instance.add_user()
    user.send(tour(NOON, [CAFE, MUSEUM, PARK]), device="=phone()")
    if raw_fixes == "gone":
        user.flush()
        document = user.get("/v1/me/export")
        document["features"] = [each for each in document["features"] if "arrived" in each["properties"]]
        user = instance.add_user()
        assert user.ingest.post("/v1/import", params={"name": "stays.geojson"}, json=document).is_success
    assert len(essentials(user)) == 3

    export = user.query.get("/v1/me/export", params={"format": format}).content
    assert (iso(NOON + MINUTE).encode() in export) == (raw_fixes == "retained")
    assert elsewhere.ingest.post("/v1/import", params={"name": f"export.{format}"}, content=export).is_success
    assert essentials(elsewhere) == essentials(user)


@pytest.mark.parametrize(
    "which",
    [
        {"since": iso(NOON + 45 * MINUTE), "until": iso(NOON + 50 * MINUTE)},
        {"lat": MUSEUM[0], "lon": MUSEUM[1], "radius_m": 300},
        {"bbox": "0.09,30.51,0.11,30.53"},
    ],
)
def test_deleted_stays_go_at_once_and_a_phone_cannot_resend_them(user, which):
    fixes = tour(NOON, [CAFE, MUSEUM, PARK])
    user.send(fixes)
    cafe, _, park = arrivals(user)
    assert user.query.delete("/v1/me/stays", params=which).status_code == 204
    assert [each["arrived"] for each in user.properties("/v1/me/stays")] == [cafe, park]
    user.send(fixes)
    assert arrivals(user) == [cafe, park]


@pytest.mark.parametrize(
    "mistake", ["/v1/me/stays?from=2024-01-01T00:00:00Z", "/v1/me/stays?bbox=", "/v1/me?since=x"]
)
def test_a_mistaken_filter_deletes_nothing(user, mistake):
    user.send(tour(NOON, [CAFE]))
    assert user.query.delete(mistake).status_code == 422
    assert len(user.stays()) == 1


def test_an_empty_id_or_a_filter_in_the_body_deletes_nothing(user):
    user.send(tour(NOON, [CAFE]))
    for path in ("/v1/me/stays", "/v1/me"):
        assert user.query.delete(f"{path}/", follow_redirects=True).status_code == 404
        assert user.query.request("DELETE", path, json={"until": iso(NOON - DAY)}).status_code == 422
    assert len(user.stays()) == 1
    assert (user.query.request("DELETE", "/v1/me/stays", json={}).status_code, user.stays()) == (204, [])


def test_a_new_user_with_an_old_name_inherits_nothing(instance, user):
    user.send(tour(NOON, [CAFE]))
    instance.run("user", "delete", user.name)
    assert user.query.get("/v1/me/stays").status_code == 401
    assert instance.add_user(user.name).stays() == []


def test_a_deletion_leaves_the_model_without_anybody_asking(instance):
    def places():
        return instance.admin.properties("/v1/places", lat=31.5, lon=0.1, radius_m=1000)

    visitors = [instance.add_user() for _ in range(5)]
    for number, visitor in enumerate(visitors):
        visitor.send(tour(NOON + number * DAY, [(31.5, 0.1)]))
    instance.rebuild()
    assert len(places()) == 1
    visitors[0].query.delete("/v1/me")
    wait_for(lambda: places() == [], 120, "the place being withdrawn")


def test_a_build_that_a_user_causes_takes_in_nobodys_new_stays(instance):
    def visitors():
        return [
            each["visitors"]
            for each in instance.admin.properties("/v1/places", lat=32.5, lon=0.1, radius_m=1000)
        ]

    *early, late = [instance.add_user() for _ in range(8)]
    for number, visitor in enumerate(early):
        visitor.send(tour(NOON + number * DAY, [(32.5, 0.1)]))
    instance.rebuild()
    late.send(tour(NOON + 9 * DAY, [(32.5, 0.1)]))
    late.flush()
    early[0].query.delete("/v1/me/stays")
    early[1].query.patch("/v1/me", json={"shares": False})
    wait_for(lambda: visitors() == [5], 120, "the two withdrawals, and nothing else, showing")
    instance.rebuild()
    assert visitors() == [6]


def test_deleting_everything_spares_what_is_sent_for_the_first_time_afterwards(user):
    user.send(tour(NOON, [CAFE]) + tour(int(time.time()) + MINUTE, [PARK]))
    assert len(user.stays()) == 2
    user.query.delete("/v1/me/stays")
    user.send(tour(NOON - DAY, [MUSEUM]))
    assert arrivals(user) == [iso(NOON - DAY)]


def test_phones_that_are_set_up_at_the_same_moment_all_work(user):
    with ThreadPoolExecutor(6) as pool:
        tokens = list(pool.map(lambda _: user.query.post("/v1/me/setup").json()["token"], range(6)))
    for token in tokens:
        assert user.ingest.post(
            "/v1/fixes", json={"fixes": []}, headers={"Authorization": f"Bearer {token}"}
        ).is_success


def test_a_replaced_token_stops_working(instance, user):
    token = instance.run("user", "token", user.name).stdout.strip()
    assert user.query.get("/v1/me").status_code == 401
    assert user.query.get("/v1/me", headers={"Authorization": f"Bearer {token}"}).json()["name"] == user.name
