"""A model is served whole or not at all."""

import gc
from weakref import ref

import pytest

from tests.unit.mining.town import outing, person
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.models import Models
from wellworn.core.versions import NewerFormat
from wellworn.errors import Unavailable
from wellworn.model import build_model, pack_model
from wellworn.settings import Settings
from wellworn_query.loaded.model_holder import ModelHolder


async def publish(models, packed):
    return await models.publish(packed, inputs="", after=(await models.state()).version)


async def test_a_model_of_many_parts_comes_back_whole(database):
    models, packed = Models(database), bytes(range(256)) * 20_000
    version = await publish(models, packed)
    assert await models.fetch(version) == packed
    await database.call("HSET", keys.model_positions(version), "cafe", "[51.5,-0.1]")  # as format 1 has them
    assert await models.positions(["cafe", "nowhere"]) == {"cafe": (51.5, -0.1)}


async def test_a_builder_that_was_overtaken_does_not_replace_the_newer_model(database):
    models = Models(database)
    newer = await publish(models, b"newer")
    with pytest.raises(Unavailable):
        await models.publish(b"stale", inputs="", after=0)
    assert (await models.state()).version == newer


async def test_only_the_published_model_is_kept_for_good(database):
    models = Models(database)
    await publish(models, b"old")
    current = await publish(models, b"new")
    lasting = [key for key in await database.call("KEYS", "*:parts") if await database.call("TTL", key) < 0]
    assert lasting == [f"ww:{{model}}:{current}:parts".encode()]


async def test_an_unreadable_model_leaves_the_last_one_in_service(database):
    models = Models(database)
    model_holder = ModelHolder(models, Settings())
    good = await publish(models, pack_model(build_model([], now=1234)))
    await model_holder.refresh()
    await publish(models, b"not a model")
    await model_holder.refresh()
    assert (model_holder.version, model_holder.world.totals.built_at) == (good, 1234)


async def test_data_of_a_later_release_is_refused_by_name(database, redis_settings):
    await database.call("SET", "ww:format", 99)
    with pytest.raises(NewerFormat, match="format 99"):
        async with open_database(redis_settings["redis_url"]):
            pass


async def test_a_replaced_model_is_freed_without_the_garbage_collector(database):
    models, travellers = Models(database), [person(outing((0, 0), (1000, 0))) for _ in range(6)]
    model_holder, packed = ModelHolder(models, Settings()), pack_model(build_model(travellers))
    await publish(models, packed)
    await model_holder.refresh()
    await publish(models, packed)
    await model_holder.refresh()
    (await model_holder.world.root()).guide.warm_up()
    replaced = ref((await model_holder.world.root()).atlas.places)
    await publish(models, packed)
    gc.disable()
    try:
        await model_holder.refresh()
        assert replaced() is None
    finally:
        gc.enable()


async def test_a_model_that_has_been_dropped_cannot_be_fetched(database):
    with pytest.raises(Unavailable, match="replaced"):
        await Models(database).fetch(7)
