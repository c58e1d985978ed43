"""A small backup of format 1, and the records of the fixes topic that followed it. Never make them again."""

from pathlib import Path

import msgspec
import pytest

from tests.integration.conftest import started
from tests.integration.phone import CAFE, MUSEUM, PARK
from tests.tracks import MINUTE
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.geo import Circle
from wellworn.recording.events import decode_entries
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn_cli.local.servers import private_redis

START = 1_772_445_600  # 2 March 2026, 10:00 UTC
TOWER, ZONE = (51.55, -0.12), Circle(51.6, -0.2, 500)

# (lat, lon, minute of arrival, minute of leaving)
AT_CAFE, AT_MUSEUM = (*CAFE, 0, 30), (*MUSEUM, 40, 70)
STAYS = {
    "traveller-1": [AT_CAFE, AT_MUSEUM, (*PARK, 80, 140)],  # the last was under way at the backup
    "traveller-2": [AT_CAFE, AT_MUSEUM, (*TOWER, 300, 300)],
    "traveller-3": [AT_MUSEUM],  # the phone sent an erased stay again
    "traveller-4": [AT_CAFE],
    **{f"traveller-{number}": [AT_CAFE, AT_MUSEUM] for number in (5, 6, 7)},
    "traveller-9": [(*PARK, 0, 30)],
}


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    with started(private_redis(tmp_path_factory.mktemp("redis"), Settings().cache_dir)) as server:
        yield server["redis_url"]


async def ignore_changes(changes):
    pass


@pytest.fixture
async def database(redis_url):
    backup = Path(__file__).with_name("format-1.backup")
    async with open_database(redis_url) as opened:
        assert backups.verify(backup).users == 8
        await backups.restore(opened, backup)
        recorder = Recorder(RedisStore(opened), ignore_changes, Settings())
        for record in msgspec.msgpack.decode(backup.with_suffix(".records").read_bytes()):
            await recorder.record_all(decode_entries(record))
        yield opened


async def test_stored_histories_open_and_go_on(database):
    found = {}
    for account in await Accounts(database).all():
        stays = (await Histories(database).stays(account.id))[["lat", "lon", "arrived", "left"]].tolist()
        found[account.name] = [
            (round(lat, 2), round(lon, 2), *((time - START) // MINUTE for time in span))
            for lat, lon, *span in stays
        ]
    assert found == STAYS


async def test_stored_tokens_and_choices_hold(database):
    profile = (await Accounts(database).named("traveller-2")).profile
    assert (profile.kind_of(f"ww{2:016x}{0:032x}"), profile.listed, profile.private_zones) == (
        "full",
        True,
        (ZONE,),
    )
