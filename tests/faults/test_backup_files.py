"""Backup and restore against a Redis with no service on it."""

import asyncio
import gzip
import stat
import time
from fnmatch import fnmatch

import pytest
import redis

from tests.instances import run_wellworn
from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.redis_cluster import redis_cluster
from tests.tracks import DAY, NOON, tour
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.backup import backup_files, backups
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.topics.offsets import Offsets
from wellworn.adapters.telemetry.reporter import Reporter
from wellworn.core.catalog import Catalog, CatalogPlace, Label, PlaceEdit
from wellworn.core.versions import FORMAT, NewerFormat
from wellworn.errors import InvalidInput, Unavailable
from wellworn.recording.events import AccountDeletion
from wellworn_cli import backing_up
from wellworn_cli.local import programs


@pytest.fixture
async def database(redis_url):
    async with open_database(redis_url) as opened:
        yield opened


async def registered(database):
    phone = Phone(database)
    await phone.record(phone.registration)
    return phone


@pytest.fixture
async def backup(database, tmp_path):
    """Of every kind of key."""
    stayer, eraser, leaver = [await registered(database) for _ in range(3)]
    await eraser.record(eraser.batch(tour(NOON, [CAFE, PARK])), eraser.erasure(until=NOON + 600))
    await leaver.record(AccountDeletion(user=leaver.id, at=1))
    stayer.broker_is_away = True
    with pytest.raises(Unavailable):
        await stayer.send(tour(NOON, [CAFE, MUSEUM]) + tour(NOON + DAY, [PARK]))
    places = tuple(CatalogPlace(f"p{n}", "Bench", None, 1, n / 1000) for n in range(2500))
    await Catalogs(database).add(
        Catalog(places, (Label("l", "Quay", None, 1, 2),), (PlaceEdit("p1", 1, 0, "Seat"),))
    )
    models = Models(database)
    region, directory = await models.store(bytes(range(256)) * 20_000), await models.store(b"directory")
    await models.publish(b"manifest", pieces=[region], directory=directory, inputs="", after=0)
    await Offsets(database, "cluster", "fixes").advance([(3, range(42))])
    await backups.back_up(database, tmp_path / "backup")
    return tmp_path / "backup"


def contents(url):
    """Each key's value and expiry time, but for the model's bookkeeping."""
    with redis.Redis.from_url(url) as client:
        read = {b"string": client.get, b"hash": client.hgetall}
        return {
            key: (
                read.get(client.type(key), lambda key: client.zrange(key, 0, -1, withscores=True))(key),
                client.pexpiretime(key),
            )
            for key in client.keys()  # noqa: SIM118
            if key != keys.MODEL_STATE.encode() and not fnmatch(key.decode(), keys.share("*"))
        }


async def test_a_restore_gives_back_every_key_with_its_expiry_and_no_other(backup, database, redis_url):
    before = contents(redis_url)
    await (await registered(database)).send(tour(NOON, [PARK]))
    await database.call("SET", "another application's", 1)

    await backups.restore(database, backup)

    assert await database.call("DEL", "another application's")
    assert contents(redis_url) == before
    assert any(expiry > 0 for _, expiry in before.values())
    assert (await Models(database).state()).version == 1


@pytest.mark.parametrize("is_applied", [False, True])
async def test_a_deletion_that_no_model_has_applied_is_still_owed_after_a_restore(
    backup, database, is_applied
):
    models = Models(database)
    if is_applied:
        await models.settle((await models.state()).nudges, counted_at=time.time())
        await backups.back_up(database, backup := backup.with_name("later"))
    before = await models.state()
    await backups.restore(database, backup)
    after = await models.state()
    assert after.owed_since == pytest.approx(before.owed_since, abs=0.001)
    assert (bool(after.owed_since), after.last_hiding > after.settled) == (not is_applied, not is_applied)


async def test_a_backup_moves_to_a_cluster_and_back(backup, database, redis_url, tmp_path):
    before = contents(redis_url)
    with redis_cluster(tmp_path) as (url, _):
        async with open_database(url) as cluster:
            await backups.restore(cluster, backup)
            await backups.back_up(cluster, tmp_path / "of the cluster")
    await backups.restore(database, tmp_path / "of the cluster")
    assert contents(redis_url) == before


async def test_a_backup_holds_each_user_as_of_one_moment(database, redis_url, tmp_path):
    phone = await registered(database)

    async def send_a_day_at_a_time(days=range(25)):
        for day in days:
            await phone.send(tour(NOON + day * DAY, [CAFE, MUSEUM]))

    files = []
    for first in range(0, 25, 5):
        sending = asyncio.create_task(send_a_day_at_a_time(range(first, first + 5)))
        while not sending.done():
            files.append(tmp_path / str(len(files)))
            await backups.back_up(database, files[-1])
        await sending
    expected = await phone.stays()

    assert len(files) > 3
    for file in files[:: len(files) // 3]:
        await backups.restore(database, file)
        phone.recorder = phone.new_recorder()
        await send_a_day_at_a_time()
        assert (await phone.stays()).tobytes() == expected.tobytes()


async def test_only_the_owner_can_read_a_backup(backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


async def test_a_backup_that_fails_leaves_the_last_one_as_it_was(backup, database):
    last = backup.read_bytes()
    await database.call("ACL", "SETUSER", "default", "-hscan")
    with pytest.raises(Unavailable):
        await backups.back_up(database, backup)
    assert (list(backup.parent.iterdir()), backup.read_bytes()) == ([backup], last)


async def test_any_cut_or_flipped_byte_is_noticed(backup):
    whole = backup.read_bytes()
    spots = [*range(10, len(whole), len(whole) // 25), *range(len(whole) - 8, len(whole))]
    cut = [whole[:spot] for spot in [0, *spots]]
    flipped = [whole[:spot] + bytes([whole[spot] ^ 0xFF]) + whole[spot + 1 :] for spot in spots]
    for damaged in [*cut, *flipped, gzip.compress(gzip.decompress(whole)[:-5]), b"user,time,lat,lon\n"]:
        backup.write_bytes(damaged)
        with pytest.raises(InvalidInput, match="damaged"):
            backups.verify(backup)


def test_a_backup_of_a_later_release_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(backup_files, "FORMAT", FORMAT + 1)
    with backup_files.writing(tmp_path / "backup", made_at=0):
        pass
    with pytest.raises(NewerFormat, match=f"backup is in format {FORMAT + 1}"):
        backups.verify(tmp_path / "backup")


async def test_no_service_starts_on_half_a_restore(backup, database, redis_url):
    await database.call("ACL", "SETUSER", "default", "-zadd")
    with pytest.raises(Unavailable):
        await backups.restore(database, backup)
    with pytest.raises(Unavailable, match="restore"):
        await open_database(redis_url).__aenter__()


async def test_a_refused_restore_changes_nothing(backup, database, redis_url, monkeypatch):
    async def refuses(file, cause, *, replace):
        before = contents(redis_url)
        with pytest.raises(InvalidInput, match=cause):
            await backing_up.restore(file, None, replace=replace)
        assert contents(redis_url) == before

    monkeypatch.setenv("WELLWORN_REDIS_URL", redis_url)
    monkeypatch.delenv("WELLWORN_KAFKA_SERVERS", raising=False)
    await (await registered(database)).send(tour(NOON, [PARK]))
    short = backup.with_name("short")
    short.write_bytes(backup.read_bytes()[:-1])

    await refuses(backup, "--replace", replace=False)
    await refuses(short, "cut short", replace=True)
    await Reporter(database, "trips").report(time.time())
    await refuses(backup, "stop the services", replace=True)


@pytest.mark.parametrize(
    "content", [b"a photo", gzip.compress(b"time,lat,lon\n" * 9, mtime=0)], ids=["plain", "gzip"]
)
async def test_a_backup_replaces_only_a_backup_or_an_empty_file(backup, database, content):
    other = backup.with_name("other")
    other.write_bytes(content)
    with pytest.raises(InvalidInput, match="is not a backup"):
        await backups.back_up(database, other)
    assert other.read_bytes() == content

    other.write_bytes(b"")
    backup.write_bytes(backup.read_bytes()[:-1])
    assert [(await backups.back_up(database, each)).users for each in (other, backup)] == [2, 2]


async def test_another_programs_redis_folder_is_left_alone(backup, tmp_path):
    config = tmp_path / "project" / "redis" / "redis.conf"
    config.parent.mkdir(parents=True)
    config.write_text("mine")
    with pytest.raises(InvalidInput, match="not a data folder"):
        await backing_up.restore(backup, tmp_path / "project", replace=True)
    with pytest.raises(InvalidInput, match="not a data folder"):
        await backing_up.back_up(backup, tmp_path / "project")
    assert (sorted((tmp_path / "project").rglob("*")), config.read_text()) == (
        [config.parent, config],
        "mine",
    )


async def test_a_folder_that_a_restore_emptied_is_not_taken_for_a_new_one(backup, tmp_path, monkeypatch):
    def fail(*_):
        raise Unavailable("stopped")

    data, copy = tmp_path / "data", tmp_path / "copy"
    await backing_up.restore(backup, data, replace=False)

    async def restore_until(module, step):
        with monkeypatch.context() as patch:
            patch.setattr(module, step, fail)
            with pytest.raises(Unavailable, match="stopped"):
                await backing_up.restore(backup, data, replace=True)

    await restore_until(programs, "redis_server")
    assert (await backing_up.back_up(copy, data)).users == 2

    await restore_until(backing_up, "redis_on")
    for command in (["up", "--port", 0], ["backup", copy]):
        assert "did not finish" in run_wellworn(*command, "--data", data, check=False).stderr
    await backing_up.restore(backup, data, replace=True)
    assert (await backing_up.back_up(copy, data)).users == 2


async def test_a_redis_that_lost_its_data_does_not_cost_the_last_backup(backup, database):
    await database.call("FLUSHALL")
    with pytest.raises(InvalidInput, match="this instance is empty"):
        await backups.back_up(database, backup)
    assert backups.verify(backup).users == 2
    assert [(await backups.back_up(database, backup.with_name("new"))).users for _ in range(2)] == [0, 0]
