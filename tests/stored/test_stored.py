"""What every earlier format stored: a backup, and the records of the fixes topic that followed it.

When this fails, the change has broken existing instances. Read the old data too, or raise the format and
convert it. Never make the files of a released format again.
"""

import msgspec
import pytest

from tests.integration.conftest import started
from tests.integration.phone import CAFE, MUSEUM, PARK
from tests.stored.make import FOLDER, START, TOWER, ZONE, ignore_changes, token_of
from tests.tracks import MINUTE
from wellworn.events import decode_entries
from wellworn.model import build_model, unpack_model
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn.storage import backups
from wellworn.storage.accounts import Accounts
from wellworn.storage.catalogs import Catalogs
from wellworn.storage.database import open_database
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.versions import FORMAT
from wellworn_cli.local.servers import private_redis

# (lat, lon, minute of arrival, minute of leaving)
AT_CAFE, AT_MUSEUM = (*CAFE, 0, 30), (*MUSEUM, 40, 70)
STAYS = {
    "traveller-1": [AT_CAFE, AT_MUSEUM, (*PARK, 80, 140)],  # the last was under way at the backup
    "traveller-2": [AT_CAFE, AT_MUSEUM, (TOWER.lat, TOWER.lon, 300, 300)],
    "traveller-3": [AT_MUSEUM],  # the phone sent an erased stay again
    "traveller-4": [AT_CAFE],
    **{f"traveller-{number}": [AT_CAFE, AT_MUSEUM] for number in (5, 6, 7)},
    "traveller-9": [(*PARK, 0, 30)],
}


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    with started(private_redis(tmp_path_factory.mktemp("redis"), Settings().cache_dir)) as server:
        yield server["redis_url"]


@pytest.fixture(params=range(1, FORMAT + 1))
async def database(request, redis_url):
    backup = FOLDER / f"format-{request.param}.backup"
    async with open_database(redis_url) as opened:
        assert backups.verify(backup).users == 8
        await backups.restore(opened, backup)
        recorder = Recorder(opened, ignore_changes, Settings())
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
    assert (profile.kind_of(token_of(2)), profile.listed, profile.private_zones) == ("full", True, (ZONE,))


async def test_the_stored_model_opens_and_lends_its_place_ids_to_the_next(database):
    models, histories = Models(database), Histories(database)
    stored = unpack_model(await models.fetch((await models.state()).version))
    travellers = [
        each.as_traveller(await histories.stays(each.id)) for each in await Accounts(database).all()
    ]

    rebuilt = build_model(travellers, await Catalogs(database).load(), previous=stored)

    before, after = (
        set(model.atlas.places.ids[: model.atlas.places.finest_count]) for model in (stored, rebuilt)
    )
    assert before == after
    assert len(after - {TOWER.id}) == 2
