"""A map is loaded under places that people have made, and unloaded again."""

import pytest

from tests.e2e.small_maps import load_museum
from tests.instances import iso
from tests.tracks import DAY, NOON, tour

MUSEUM, ELSEWHERE, OTHER_MUSEUM = (-30.20, 125.30), (-30.23, 125.30), (-30.26, 125.30)
AREA = {"lat": MUSEUM[0], "lon": MUSEUM[1], "radius_m": 500}
MAPPED, OTHER_ID, NAME = "way/880001", "way/880002", "Musée du port"
MORNING = NOON - DAY // 3


@pytest.fixture
def people(instance):
    people = [instance.add_user() for _ in range(6)]
    yield people
    instance.admin.query.delete("/v1/maps/port")
    instance.admin.query.delete(f"/v1/edits/{OTHER_ID}")
    for person in people:
        person.query.delete("/v1/me")


def test_a_place_takes_a_maps_identity_and_its_ids_lead_on(instance, people):
    def shown():
        instance.rebuild()
        return {
            each["id"]: (each["name"], each["visitors"]) for each in late.properties("/v1/places", **AREA)
        }

    *crowd, late = people
    for day, person in enumerate(crowd):
        person.send(tour(MORNING + day * DAY, [MUSEUM, ELSEWHERE]))
    (discovered,) = shown()
    assert instance.admin.query.patch(f"/v1/places/{discovered}", json={"name": "Ours"}).is_success

    load_museum(instance, "port", MAPPED, lat=MUSEUM[0], lon=MUSEUM[1])
    assert shown() == {MAPPED: ("Ours", 5)}
    assert late.get(f"/v1/places/{discovered}")["id"] == MAPPED
    assert (
        late.get("/v1/sequences", **{"from": discovered})["features"][0]["properties"]["places"][0] == MAPPED
    )
    visit = {"place": discovered, "time": iso(MORNING)}
    assert late.ingest.post("/v1/visits", json={"visits": [visit]}).json()["accepted"] == 1
    assert instance.admin.query.patch(f"/v1/places/{discovered}", json={"name": None}).json()["id"] == MAPPED
    assert shown() == {MAPPED: (NAME, 6)}
    assert [(stay["place"], stay["name"]) for stay in late.stays()] == [(MAPPED, NAME)]
    assert late.get("/v1/me/export")["features"][0]["properties"]["kind"] == "check_in"

    assert instance.admin.query.delete("/v1/maps/port").is_success
    assert shown() == {discovered: (None, 6)}
    assert late.get(f"/v1/places/{MAPPED}")["id"] == discovered


def test_ones_own_stays_are_named_from_the_map_but_not_ones_home_nor_what_is_hidden(instance, people):
    def first_stay(person):
        stay = person.stays()[0]
        assert person.properties("/v1/me/trips")[0]["stays"][0]["name"] == stay["name"]
        assert person.get("/v1/me/export")["features"][0]["properties"].get("place_name") == stay["name"]
        return stay["place"], stay["name"]

    visitor, caretaker, *_ = people
    visitor.send(tour(MORNING, [OTHER_MUSEUM, ELSEWHERE]))
    caretaker.send([(NOON + minute * 60, *OTHER_MUSEUM) for minute in range(0, 12 * 60, 10)])
    assert first_stay(visitor) == (None, None)
    load_museum(instance, "port", OTHER_ID, lat=OTHER_MUSEUM[0], lon=OTHER_MUSEUM[1])
    assert (first_stay(visitor), first_stay(caretaker)) == ((OTHER_ID, NAME), (None, None))

    assert instance.admin.query.patch(f"/v1/places/{OTHER_ID}", json={"hidden": True}).is_success
    instance.rebuild()
    assert (first_stay(visitor), visitor.query.get(f"/v1/places/{OTHER_ID}").status_code) == (
        (None, None),
        404,
    )


def test_a_saved_and_renamed_place_without_visitors_follows_its_new_id(instance, people):
    point, building, spot = "node/880003", "way/880004", (-30.29, 125.30)
    *crowd, fan = people
    load_museum(instance, "port", point, lat=spot[0] + 0.0002, lon=spot[1])
    assert fan.query.put(f"/v1/me/places/{point}", json={"opinion": "saved"}).is_success
    assert instance.admin.query.patch(f"/v1/places/{point}", json={"name": "Ours"}).is_success

    load_museum(instance, "port", building, lat=spot[0], lon=spot[1])
    assert fan.get(f"/v1/places/{point}")["id"] == building
    assert [(each["id"], each["name"]) for each in fan.properties("/v1/me/places")] == [(building, "Ours")]

    for day, person in enumerate(crowd):
        person.send(tour(MORNING + day * DAY, [spot, ELSEWHERE]))
    instance.rebuild()
    assert [(each["name"], each["visitors"]) for each in fan.properties("/v1/me/places")] == [("Ours", 5)]
    assert instance.admin.query.delete(f"/v1/edits/{building}").is_success
    assert point not in [each["id"] for each in instance.admin.get("/v1/edits")["edits"]]
