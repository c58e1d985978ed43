"""The list routes over a model and a map in memory."""

from types import SimpleNamespace

from fastapi.testclient import TestClient

from tests import made_up_town as town
from wellworn.adapters.web.app import create_app
from wellworn.finding.edited_maps import with_edits
from wellworn.finding.finder import Finder
from wellworn.finding.source import Source
from wellworn.geo import Box
from wellworn.maps.city_map import CityMap, MappedPlaces, Thing, View
from wellworn.maps.details import Description
from wellworn.model import build_model
from wellworn.regions.world import World
from wellworn_query.finding.model_warm_up import ModelWarmUp
from wellworn_query.history.opinions import KnownOpinions
from wellworn_query.routes.personal import nearby, recommendations
from wellworn_query.routes.shared import places

NOON = "2026-06-02T12:00:00+02:00"  # a Tuesday
HERE = {"lat": town.CENTRE[0], "lon": town.CENTRE[1]}

_app = create_app("test", [places.router, nearby.router, recommendations.router])
_app.state.authenticator = SimpleNamespace(public_aggregates=True)
_client = TestClient(_app)


def thing(id, east_m=0, north_m=0, category="museum", prominence=0.5, name=None, **rest):
    description = Description(name or id, category, prominence=prominence, **rest)
    return Thing(id, *town.position(east_m, north_m), description)


def map_of(*things):
    lat, lon = town.CENTRE
    bounds = Box(west=lon - 1, south=lat - 1, east=lon + 1, north=lat + 1)
    return CityMap(MappedPlaces.of(things), MappedPlaces.of([]), bounds, View(lat, lon, 15), None)


class Guide:
    def __init__(self, city_map=None, model=None, edits=(), world=None):
        maps = [with_edits(city_map, Source.of_map(city_map.places), edits, ())] if city_map else []
        for each in maps:
            each.take_effect()
        finder = Finder(world or World.of(model or build_model([])), maps)

        async def current():
            return finder

        self._context = SimpleNamespace(
            finders=SimpleNamespace(current=current, warm_up=ModelWarmUp()),
            opinions=KnownOpinions(None),
            follow_ups=SimpleNamespace(note=lambda *_: None),
        )

    def get(self, path, **params):
        _app.state.context = self._context
        answer = _client.get(f"/v1/{path}", params=params)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def places(self, path, **params):
        return [{"id": each["id"], **each["properties"]} for each in self.get(path, **params)["features"]]

    def ids(self, path, **params):
        return [each["id"] for each in self.places(path, **params)]

    def nearby(self, at=NOON, **params):
        return self.ids("nearby", at=at, **HERE | params)
