"""The model that format 1 stored answers until the first build. Never make its backup again."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.stored.test_records import redis_url  # noqa: F401
from tests.unit.mining.small_map import map_of, thing
from tests.unit.mining.town import atlas_of, crowd, stay
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.models import Models
from wellworn.model import pack_model, unpack_model
from wellworn.recommending.guide import METHOD_NAMES
from wellworn.recommending.weights import Horizon

KEPT = Path(__file__).with_name("format-1")


@pytest.fixture
async def model(redis_url):  # noqa: F811
    async with open_database(redis_url) as database:
        await backups.restore(database, KEPT / "instance.backup")
        models = Models(database)
        return unpack_model(await models.fetch((await models.state()).version))


async def test_its_place_ids_lead_to_the_identities_that_a_map_gives(model):
    places = model.atlas.places
    row = places.index("place-ff7a18245d")
    at = places.lat.item(row), places.lon.item(row)
    museum = thing("Museum", "museum", (0, 0), id="node/1")
    museum.lat, museum.lon = at
    atlas = atlas_of(crowd(5, stay((0, 0), origin=at)), previous=model.atlas, maps=[map_of(museum)])
    assert atlas.places.ids[atlas.places.index("place-ff7a18245d")] == "node/1"


async def test_its_atlas_is_whole_and_personal_answers_go_by_visitors(model):
    expected, atlas = json.loads((KEPT / "expected.json").read_text()), model.atlas
    places = atlas.places
    for id, (name, category, _) in expected["places"].items():
        assert (places.names[places.index(id)], places.categories[places.index(id)]) == (name, category)
    assert set(expected["hidden"]) <= {site.id for site in atlas.hidden}
    assert len(atlas.pairs.starting_at(atlas.within(None)))
    assert atlas.experts.names
    assert atlas.scores.interest.any()

    visited = atlas.visited_within(None)
    trail = model.guide.trail_through(visited[:1])
    ranked = [each.place for each in model.guide.rank(trail, Horizon.NEXT, at=0, limit=len(visited) - 1)]
    assert places.visitors[ranked] == pytest.approx(np.sort(places.visitors[visited[1:]])[::-1])
    for method in METHOD_NAMES:
        assert model.guide.rank(trail, Horizon.LATER, at=0, method=method)
    assert unpack_model(pack_model(model)).atlas.places.ids == places.ids
