"""The short check. `make test-cluster` runs the whole end-to-end suite on a cluster."""

import time

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.made_up_town import write_town
from tests.redis_cluster import redis_cluster
from tests.tracks import NOON, tour
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.maps import Maps
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.core.packing import pack
from wellworn.formats.catalogs.extract import read_map
from wellworn.geo import Circle
from wellworn.recording.events import AccountDeletion


async def test_users_spread_over_a_cluster_and_every_change_stays_in_one_slot(tmp_path):
    with redis_cluster(tmp_path) as (url, nodes):
        async with open_database(url) as database:
            leaver, *phones = [Phone(database) for _ in range(40)]
            for phone in (leaver, *phones):
                await phone.record(phone.registration, phone.batch(tour(NOON, [CAFE, MUSEUM, PARK])))
                await phone.record(phone.erasure(circle=Circle(*MUSEUM, 100)))
                assert await phone.spots() == [CAFE, PARK]
            await leaver.record(AccountDeletion(user=leaver.id, at=time.time()))
            assert len(await Accounts(database).all()) == len(phones)
            assert len({key async for key in database.keys_matching("*:stays")}) == len(phones)
            assert len(await database.call_everywhere("INFO", "persistence")) == len(nodes)

            models = Models(database)
            piece = await models.store(b"directory")
            version = await models.publish(b"model", directory=piece, inputs="", after=0)
            assert [await models.fetch(version), await models.fetch(piece)] == [b"model", b"directory"]

            maps, city = Maps(database), read_map(write_town(tmp_path / "town.osm", streets=False))
            older = await maps.add("older", city, pack(city))
            entry = await maps.add(
                "town", city, pack(city), beside=[older.version], replacing=[older.version]
            )
            assert list((await maps.open(entry)).places.ids) == list(city.places.ids)
            await maps.remove("town")
            assert await maps.listed() == []
        assert all(node.keys("*:stays") for node in nodes)
