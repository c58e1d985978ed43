"""Stores a small invented instance in this release's format: `python -m tests.stored.make`.

Run it once for each new format, and keep the files of the earlier ones as they are.
"""

import asyncio
import tempfile
from pathlib import Path

import msgspec

from tests.integration.conftest import started
from tests.integration.phone import CAFE, MUSEUM, PARK, packed
from tests.tracks import HOUR, MINUTE, stay, tour
from wellworn.catalog import Catalog, CatalogPlace
from wellworn.events import Amendment, Batch, Departure, Erasure, Registration, encode_entries
from wellworn.geo import Circle
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn.storage.accounts import hash_token
from wellworn.storage.backups import back_up
from wellworn.storage.catalogs import Catalogs
from wellworn.storage.database import open_database
from wellworn.storage.models import Models
from wellworn.tracking.stays import CheckIn, check_in_stays
from wellworn.versions import FORMAT
from wellworn_cli.local.servers import private_redis
from wellworn_model.builder import Builder

FOLDER = Path(__file__).parent
START = 1_772_445_600  # 2 March 2026, 10:00 UTC
RECEIVED = START + 12 * HOUR
TOWER = CatalogPlace("tower", "Tower", "monument", 51.55, -0.12)
ZONE = Circle(51.6, -0.2, 500)
_A_CENTURY_DAYS = 36_500  # so that the raw fixes and the detector's state are still there to be opened


def id_of(number):
    return f"{number:016x}"


def token_of(number):
    return f"ww{id_of(number)}{0:032x}"


def _registration(number):
    hashed = hash_token(token_of(number))
    return Registration(user=id_of(number), at=START, name=f"traveller-{number}", token_hash=hashed)


def batch(number, fixes):
    return Batch(user=id_of(number), at=RECEIVED, device="", app="api", packed_fixes=packed(fixes).tobytes())


def _before_the_backup():
    for number in range(1, 9):
        yield from (_registration(number), batch(number, tour(START, [CAFE, MUSEUM])))
    yield batch(1, stay(START + 80 * MINUTE, 30, *PARK))
    check_in = check_in_stays([CheckIn(TOWER.id, START + 5 * HOUR)], {TOWER.id: (TOWER.lat, TOWER.lon)})
    yield Batch(user=id_of(2), at=RECEIVED, device="", app="api", packed_stays=check_in.tobytes())
    yield Amendment(user=id_of(2), at=RECEIVED, private_zones=(ZONE,))
    yield Erasure(user=id_of(3), at=RECEIVED + 1, since=0, until=START + MINUTE)


def _after_the_backup():
    yield batch(1, stay(START + 111 * MINUTE, 29, *PARK))
    yield Amendment(user=id_of(2), at=RECEIVED + 1, listed=True)
    yield batch(3, tour(START, [CAFE]))
    yield Erasure(user=id_of(4), at=RECEIVED + 1, since=0, until=RECEIVED, circle=Circle(*MUSEUM, 300))
    yield Departure(user=id_of(8), at=RECEIVED + 1)
    yield from (_registration(9), batch(9, tour(START, [PARK])))


async def ignore_changes(changes):
    pass


async def _store(redis_url):
    settings = Settings(raw_retention_days=_A_CENTURY_DAYS)
    async with open_database(redis_url) as database:
        await Catalogs(database).add(Catalog((TOWER,)))
        await Recorder(database, ignore_changes, settings).record_all(list(_before_the_backup()))
        building = asyncio.create_task(Builder(database, settings).run())
        async with asyncio.timeout(300):
            while not (await Models(database).state()).version:
                await asyncio.sleep(0.1)
        building.cancel()
        await back_up(database, FOLDER / f"format-{FORMAT}.backup")
    records = [encode_entries([entry]) for entry in _after_the_backup()]
    (FOLDER / f"format-{FORMAT}.records").write_bytes(msgspec.msgpack.encode(records))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        started(private_redis(Path(scratch), Settings().cache_dir)) as server,
    ):
        asyncio.run(_store(server["redis_url"]))
