from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

import httpx
import msgspec
import pytest

from tests.unit.mining.town import atlas_of, catalog_of, crowd, outing, person, position
from wellworn.adapters.web.app import create_app
from wellworn.errors import Unavailable
from wellworn.finding.finder import Finder
from wellworn.mining.queries import PlaceMethod, top_places
from wellworn.model import build_model, pack_model, unpack_model
from wellworn.regions.world import World
from wellworn_query.finding.model_warm_up import ModelWarmUp
from wellworn_query.geojson import FeatureOf, Point
from wellworn_query.routes.shared import experts, places, sequences

CAFE, MUSEUM, PARK = (0, 0), (400, 0), (800, 0)
GUIDE = person(outing(CAFE, MUSEUM, PARK), name="guide", listed=True)
# Made together, since people who are made a thousand apart come in the same weeks and count as one.
PEOPLE = [GUIDE, *crowd(4, outing(CAFE, MUSEUM, PARK)), *crowd(3, outing(CAFE, MUSEUM))]


class Accounts:
    """Every account has this profile, or is gone."""

    profile = SimpleNamespace(listed=True, shares=True)

    async def get(self, user):
        if isinstance(self.profile, Exception):
            raise self.profile
        return self.profile and SimpleNamespace(profile=self.profile)


@pytest.fixture(scope="module")
def model():
    catalog = catalog_of(**{"node/1": CAFE}, museum=MUSEUM, park=PARK)
    return unpack_model(pack_model(replace(build_model([]), atlas=atlas_of(PEOPLE, catalog))))


@pytest.fixture
def accounts():
    return Accounts()


@pytest.fixture
async def get(model, accounts):
    app = create_app("test", [places.router, sequences.router, experts.router])
    app.state.authenticator = SimpleNamespace(public_aggregates=True)
    finder = Finder(World.of(model))

    async def current():
        return finder

    app.state.context = SimpleNamespace(
        model_holder=SimpleNamespace(world=finder.world),
        finders=SimpleNamespace(current=current, warm_up=ModelWarmUp()),
        accounts=accounts,
    )
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as client:
        yield client.get


async def test_places_come_in_rank_order_with_a_reason(get):
    features = (await get("/v1/places?method=count")).json()["features"]
    assert [(each["id"], each["properties"]["reason"]) for each in features] == [
        ("museum", "Visited by 8 people"),
        ("node/1", "Visited by 8 people"),
        ("park", "Visited by 5 people"),
    ]
    assert features[1]["geometry"]["coordinates"] == pytest.approx(position(CAFE)[::-1])


@pytest.mark.parametrize("method", get_args(PlaceMethod))
async def test_what_was_encoded_for_one_method_or_zoom_never_answers_for_another(get, model, method):
    for zoom in (5, 11, 15):
        features = (await get(f"/v1/places?method={method}&zoom={zoom}")).json()["features"]
        ranked = top_places(model.atlas, zoom=zoom, method=method)
        assert [(each["properties"]["score"], each["properties"]["reason"]) for each in features] == [
            (each.score, each.reason) for each in ranked
        ]


async def test_one_place_shows_its_visit_length_busy_hours_and_where_people_go_next(get):
    detail = msgspec.convert(
        (await get("/v1/places/node/1")).json(), FeatureOf[Point, places.PlaceInDetail]
    ).properties
    assert (detail.typical_visit_s, detail.busy_hours.index(100)) == (1800, 8)
    assert [(each.id, each.properties.score) for each in detail.next] == [("museum", 1)]
    scales = []
    while detail.parent:
        detail = places.PlaceInDetail(**(await get(f"/v1/places/{detail.parent}")).json()["properties"])
        scales.append(detail.scale)
    assert scales == ["district", "city", "world"]


async def test_a_sequence_is_a_line_through_its_places(get):
    (feature,) = (await get("/v1/sequences", params={"from": "node/1", "length": 3})).json()["features"]
    assert feature["properties"]["places"] == ["node/1", "museum", "park"]
    assert (feature["properties"]["travellers"], len(feature["geometry"]["coordinates"])) == (5, 3)


@pytest.mark.parametrize(
    ("profile", "names"),
    [
        (SimpleNamespace(listed=True, shares=True), ["guide"]),
        (SimpleNamespace(listed=False, shares=True), []),
        (SimpleNamespace(listed=True, shares=False), []),
        (None, []),
        (Unavailable("Redis is away"), ["guide"]),
    ],
)
async def test_an_expert_who_withdraws_is_gone_before_the_next_rebuild(get, accounts, profile, names):
    accounts.profile = profile
    assert (await get("/v1/experts")).json() == {"experts": [{"name": name, "score": 1} for name in names]}


@pytest.mark.parametrize(
    ("path", "status", "remedy"),
    [
        ("/v1/places?method=best", 422, "frequency"),
        ("/v1/sequences?method=best", 422, "classical"),
        ("/v1/sequences?length=4", 422, "length"),
        ("/v1/sequences?from=zoo", 404, "/v1/places"),
        ("/v1/places/zoo", 404, "/v1/places"),
    ],
)
async def test_a_bad_request_is_told_the_remedy(get, path, status, remedy):
    response = await get(path)
    assert (response.status_code, remedy in response.json()["detail"]) == (status, True)


async def test_openapi_describes_the_parameters(get):
    paths = (await get("/openapi.json")).json()["paths"]
    assert {"from", "length", "bbox"} <= {
        each["name"] for each in paths["/v1/sequences"]["get"]["parameters"]
    }
    (limit,) = (each for each in paths["/v1/places/{id}"]["get"]["parameters"] if each["name"] == "limit")
    assert limit["schema"]["minimum"] == 1
