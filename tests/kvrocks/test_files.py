"""What Kvrocks's files hold after a crash, and after a deletion."""

import resource
import time
from contextlib import asynccontextmanager, suppress

import psutil
import pytest
from structlog.testing import capture_logs

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.tracks import DAY, NOON, tour
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.file_rewriting import rewrite_files
from wellworn.errors import Unavailable
from wellworn.recording.events import AccountDeletion
from wellworn.settings import Settings
from wellworn_cli.local.child_processes import running
from wellworn_cli.local.servers import private_kvrocks


@asynccontextmanager
async def kvrocks_on(folder):
    """Gives a database, and the server's process."""
    server = private_kvrocks(folder, Settings().cache_dir)
    async with running(server.child), open_database(server.settings["redis_url"]) as database:
        yield database, psutil.Process((await database.call_everywhere("INFO", "server"))[0]["process_id"])


async def contents(database):
    """Every key of every user, with what it holds."""
    readers = {b"string": ("GET",), b"hash": ("HGETALL",), b"zset": ("ZRANGE", 0, -1)}
    found = {}
    async for key in database.keys_matching("ww:{*"):
        name, *rest = readers[await database.call("TYPE", key)]
        found[key] = await database.call(name, key, *rest)
    return found


async def test_a_write_that_a_power_cut_tore_is_wholly_absent(tmp_path):
    (live := tmp_path / "live").mkdir()
    (cut := tmp_path / "cut" / "db").mkdir(parents=True)
    async with kvrocks_on(live) as (database, _):
        assert await database.call_everywhere("CONFIG GET", "rocksdb.write_options.sync") == [
            {"rocksdb.write_options.sync": "yes"}
        ]
        phone = Phone(database)
        await phone.record(phone.registration, phone.batch(tour(NOON, [CAFE])))
        before = await contents(database)
        phone.broker_is_away = True  # so that storing the batch is the last write
        with pytest.raises(Unavailable):
            await phone.send(tour(NOON + DAY, [MUSEUM, PARK]))
        assert await phone.spots() == [CAFE, MUSEUM, PARK]
        for path in (live / "db").iterdir():
            (cut / path.name).write_bytes(path.read_bytes()[: -1 if path.suffix == ".log" else None])

    async with kvrocks_on(cut.parent) as (database, _):
        assert await contents(database) == before


async def test_a_write_that_the_disk_refused_is_not_acknowledged(tmp_path):
    async with kvrocks_on(tmp_path) as (database, process):
        phone = Phone(database)
        await phone.record(phone.registration, phone.batch(tour(NOON, [CAFE])))
        await database.check_writable()
        process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        with pytest.raises(Unavailable):
            await phone.send(tour(NOON + DAY, [MUSEUM]))
        with pytest.raises(Unavailable):
            await database.check_writable()


def files_with(folder, trace):
    """By kind. RocksDB's logs would quote it in hexadecimal."""
    kinds = set()
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if trace in (content := path.read_bytes()) or trace.hex().upper().encode() in content:
                kinds.add(path.suffix or path.name.partition("-")[0])
    return kinds


async def test_deleted_and_expired_bytes_leave_every_kind_of_file(tmp_path):
    async with kvrocks_on(tmp_path) as (database, _):
        await database.call_everywhere("CONFIG SET", "rocksdb.compression", "no")  # or a search would miss

        async def visitor(lat):
            """With the position in its stay, and that in its raw fixes."""
            phone = Phone(database)
            await phone.record(phone.registration, phone.batch(tour(NOON, [(lat, 1.456789)])))
            (key,) = [key async for key in database.keys_matching(f"ww:{{{phone.id}}}:fixes:*")]
            return phone, (await phone.stays()).tobytes()[16:32], (await database.call("GET", key))[8:16]

        # The only stay of a table is also its first and last key.
        leaver, *of_leaver = await visitor(11.123451)
        await database.call_everywhere("FLUSHMEMTABLE")
        (_, *kept), (lapsed, its_stay, its_fixes) = await visitor(12.234561), await visitor(13.345671)
        await database.call_everywhere("FLUSHMEMTABLE")
        eraser, *of_eraser = await visitor(14.456781)
        doomed = [*of_leaver, its_fixes, *of_eraser]
        held_in = [{".sst", "MANIFEST"}, {".sst"}, {".sst"}, {".log"}, {".log"}]
        assert [files_with(tmp_path, trace) for trace in doomed] == held_in

        await leaver.record(AccountDeletion(user=leaver.id, at=time.time()))
        await eraser.record(eraser.erasure())
        async for key in database.keys_matching(f"ww:{{{lapsed.id}}}:*"):
            if await database.call("TTL", key) > 0:
                await database.call("PEXPIREAT", key, int(time.time() - 3600) * 1000)
        assert all(files_with(tmp_path, trace) for trace in doomed)
        with capture_logs() as warnings:
            await rewrite_files(database)

        assert not warnings
        assert [files_with(tmp_path, trace) for trace in doomed] == [set()] * len(doomed)
        assert all(".sst" in files_with(tmp_path, trace) for trace in (*kept, its_stay))


async def test_a_kvrocks_that_keeps_blob_files_is_named(tmp_path):
    async with kvrocks_on(tmp_path) as (database, _):
        await database.call_everywhere("CONFIG SET", "rocksdb.enable_blob_files", "yes")
        with capture_logs() as warnings:
            await rewrite_files(database)
        assert [each["remedy"] for each in warnings] == ["set rocksdb.enable_blob_files to no"]
