"""The operator hides, renames, lists and undoes, and no route tells a hidden place from none."""

from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import msgspec
import pytest

from tests.instances import iso
from tests.tracks import DAY, NOON, tour
from wellworn.core.catalog import Catalog, CatalogPlace

CLINIC, FOUNTAIN, TOWER = (-33.40, 121.70), (-33.405, 121.70), (-33.41, 121.70)
AREA = {"lat": -33.405, "lon": 121.70, "radius_m": 3000}


def load(instance, **spots):
    catalog = Catalog(tuple(CatalogPlace(f"edits/{id}", id, None, *at) for id, at in spots.items()))
    answer = instance.admin.query.post("/v1/catalog?rebuild=false", content=msgspec.msgpack.encode(catalog))
    assert answer.is_success


def shown(instance):
    return {each["id"]: each["name"] for each in instance.admin.properties("/v1/places", **AREA)}


def edits(instance):
    return {each["id"]: each for each in instance.admin.get("/v1/edits")["edits"] if each["lon"] > 121}


@pytest.fixture(scope="module")
def clinic(instance):
    """The id of a discovered place that was hidden before a catalog put an entry there."""
    load(instance, fountain=FOUNTAIN, tower=TOWER)
    people = [instance.add_user() for _ in range(6)]
    for day, person in enumerate(people):
        person.send(tour(NOON + day * DAY - DAY // 3, [FOUNTAIN, CLINIC, TOWER]))
    instance.rebuild()
    (id,) = (id for id, name in shown(instance).items() if name is None)
    instance.run("place", id, "--hide")
    load(instance, clinic=CLINIC)
    instance.rebuild()
    yield id
    for person in people:
        person.query.delete("/v1/me")


def test_no_route_tells_hidden_ground_from_a_place_that_never_was(instance, clinic, user):
    def answers(id):
        history = {"visited": f"edits/tower,{id}", "at": iso(NOON)}
        asked = [
            user.query.get(f"/v1/places/{id}"),
            user.query.get("/v1/sequences", params={"from": id}),
            user.query.get("/v1/itinerary", params={"from": id}),
            user.query.get("/v1/itinerary", params={"from": "edits/tower", "to": id}),
            user.ingest.post("/v1/visits", json={"visits": [{"place": id, "time": iso(NOON)}]}),
            *(user.query.get(f"/v1/{path}", params=history | AREA) for path in ("next", "recommendations")),
            user.query.get("/v1/itinerary", params=history | {"from": "edits/tower"}),
        ]
        return [(answer.status_code, answer.text.replace(id, "")) for answer in asked]

    assert shown(instance).keys() == {"edits/fountain", "edits/tower"}
    routes = user.properties("/v1/sequences", **AREA)
    assert [each["places"] for each in routes] == [["edits/fountain", "edits/tower"]]
    assert answers(clinic) == answers("edits/clinic") == answers("edits/never")
    assert [status for status, _ in answers(clinic)] == [404, 404, 404, 404, 422, 200, 200, 200]


@pytest.mark.parametrize("path", ["/v1/recommendations", "/v1/next", "/v1/itinerary"])
def test_an_id_that_has_gone_is_left_out_of_a_history_and_named(clinic, user, path):
    asked = {"at": iso(NOON)} | ({"from": "edits/fountain"} if path == "/v1/itinerary" else {})
    whole = user.get(path, visited="edits/fountain", **asked)
    with_gaps = user.get(path, visited=f'{clinic},edits/fountain,"<gone>,{clinic}', **asked)
    assert with_gaps.pop("unknown_places") == [clinic, '"<gone>']
    assert with_gaps == whole
    assert whole["features"]


def test_a_downloaded_itinerary_names_the_ids_that_it_left_out(clinic, user):
    asked = {"from": "edits/tower", "visited": "<gone>\x00", "format": "gpx"}
    gpx = ElementTree.fromstring(user.query.get("/v1/itinerary", params=asked).content)
    assert gpx.findtext("{*}metadata/{*}desc").startswith("unknown_places: <gone>")


def test_edits_are_listed_and_undone_and_a_rename_does_not_unhide(instance, clinic, user):
    said = instance.run("place", "edits/clinic", "--name", " Surgery ", "--show").stderr
    assert f"stays hidden, as it stands on the ground of {clinic}" in said
    assert instance.admin.query.patch(f"/v1/places/{clinic}", json={"name": "Old"}).json()["hidden"]
    assert edits(instance)[clinic]["hides"] == ["edits/clinic"]
    assert "name 'Old', hidden within 150 m (places there: 1)" in instance.run("place", "--list").stdout
    assert user.query.get("/v1/edits").status_code == 403
    assert user.query.delete(f"/v1/edits/{clinic}").status_code == 403
    only_the_name = instance.admin.query.request("DELETE", f"/v1/edits/{clinic}", json={"name": None})
    assert only_the_name.status_code == 422

    instance.run("place", clinic, "--undo")
    assert shown(instance)["edits/clinic"] == "Surgery"
    assert instance.admin.query.delete("/v1/edits/edits/clinic").status_code == 204
    assert edits(instance) == {}
    assert instance.admin.query.delete(f"/v1/edits/{clinic}").status_code == 404
    assert instance.admin.query.patch(f"/v1/places/{clinic}", json={"hidden": True}).is_success
    instance.rebuild()
    assert "edits/clinic" not in shown(instance)


@pytest.mark.usefixtures("clinic")
@pytest.mark.parametrize("blank", [" ", "\t\n", "\u200b\u00a0"])
def test_a_blank_name_is_refused(instance, blank):
    answer = instance.admin.query.patch("/v1/places/edits/tower", json={"name": blank})
    assert (answer.status_code, "blank" in answer.json()["detail"]) == (422, True)


def test_a_place_hidden_before_its_first_build_and_renamed_at_once_is_hidden_alone(instance):
    load(instance, shelter=(33.4, 121.7), bakery=(33.4003, 121.7))
    path = "/v1/places/edits/shelter?rebuild=false"
    with ThreadPoolExecutor(9) as pool:
        changes = [*[{"name": "Shelter"}] * 4, {"hidden": True}, *[{"category": "home"}] * 4]
        assert all(pool.map(lambda change: instance.admin.query.patch(path, json=change).is_success, changes))
    instance.rebuild()
    assert instance.admin.query.get("/v1/places/edits/shelter").status_code == 404
    assert instance.admin.query.get("/v1/places/edits/bakery").status_code == 200
