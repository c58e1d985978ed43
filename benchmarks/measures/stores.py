"""Redis beside Kvrocks on the same histories. The recorder is called directly, so that no model is built."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness.processes import Failed, cpu_s
from benchmarks.harness.report import number, size
from benchmarks.harness.run import Run
from benchmarks.harness.timing import Stopwatch
from benchmarks.workloads.residents import write_residents
from wellworn.adapters.redis.database import Database, open_database
from wellworn.adapters.redis.file_rewriting import rewrite_files
from wellworn.adapters.redis.users.accounts import Accounts, new_user_id
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.formats.sources import FailedFile, ReadOptions, read_paths
from wellworn.recording.events import Batch, Registration
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn.tracking.fixes import pack_fixes
from wellworn_cli.local.child_processes import running
from wellworn_cli.local.servers import PRIVATE_STORES

_LAST_DAY = 20_000
_IMPORTING_AT_ONCE, _CALLERS = 8, 64
_PHONES, _MINUTES = 256, 40
_HISTORIES_READ = 256


async def stores(run: Run) -> None:
    if not (file := run.stays):
        file = run.new_path("stays").with_suffix(".csv")
        write_residents(file, run.sized(10_000, quick=100), _LAST_DAY)
    for name, private in PRIVATE_STORES.items():
        (folder := run.new_path(name)).mkdir()
        server = private(folder, Settings().cache_dir, ())
        async with running(server.child), open_database(server.settings["redis_url"]) as database:
            figures, costs = await _figures(database, file, folder)
        for what, figure in figures.items():
            run.report.add("Redis and Kvrocks", {"What": what, name.capitalize(): figure})
        run.report.costs |= {f"{name}_store_{what}": cost for what, cost in costs.items()}


async def _figures(database: Database, file: Path, folder: Path) -> tuple[dict[str, str], dict[str, float]]:
    """The table's cells, and the costs for the sizing table."""
    pid = (await database.call_everywhere("INFO", "server"))[0]["process_id"]
    store, figures = RedisStore(database), {}
    recorder = Recorder(store, _to_nobody, Settings(), most_listed=0)
    recorder.warm_up()

    async def timed(what: str, work: Awaitable[int]) -> float:
        watch = Stopwatch(partial(cpu_s, pid))
        timing = watch.read(await work)
        figures[f"{what}, a second"] = number(timing.per_s)
        figures[f"{what}, a second of the store's CPU"] = number(timing.per_cpu_s)
        return 1 / timing.per_cpu_s

    users: dict[str | None, str] = {}
    await timed("Stays imported", _import(recorder, file, users))
    ids = list(users.values())
    stays = sum([await store.count(user) for user in ids])
    fix_s = await timed("Live fixes", _live_fixes(recorder, ids[:_PHONES]))
    await timed("Tokens checked", _in_groups(map(Accounts(database).get, ids * (20_000 // len(ids) + 1))))
    spread = ids[:: max(1, len(ids) // _HISTORIES_READ)]
    await timed("Whole histories read", _in_groups(map(store.snapshot, spread)))
    watch = Stopwatch()
    await rewrite_files(database)
    scrub_s, disk_bytes = watch.read().clock_s, _disk_bytes(folder)
    figures |= {
        "Removing deleted bytes from the files": f"{number(scrub_s)} s",
        "People, stays": f"{len(ids):,}, {stays:,}",
        "Memory": size(psutil.Process(pid).memory_info().rss),
        "Memory at its peak": size(_peak_bytes(pid)),
        "Disk": size(disk_bytes),
    }
    return figures, {"fix_s": fix_s, "stay_bytes": disk_bytes / stays, "byte_s": scrub_s / disk_bytes}


async def _import(recorder: Recorder, file: Path, users: dict[str | None, str]) -> int:
    count, read = 0, read_paths([file], ReadOptions())
    while group := list(islice(read, _IMPORTING_AT_ONCE)):
        entries: list[Registration | Batch] = []
        for records in group:
            if isinstance(records, FailedFile):
                raise Failed(records.message)
            if records.user not in users:
                users[records.user] = new = new_user_id()
                entries.append(Registration(user=new, at=time.time(), name=new, token_hash=b""))
            entries.append(_batch(users[records.user], packed_stays=records.stays.tobytes()))
            count += len(records.stays)
        await recorder.record_all(entries)
    return count


async def _live_fixes(recorder: Recorder, users: Sequence[str]) -> int:
    """Each phone reports once a minute from one spot, so half of the fixes lengthen a stay."""
    times = time.time() - 60 * np.arange(_MINUTES, 0, -1)
    fixes, _ = pack_fixes(time=times, lat=np.full(_MINUTES, 48.2), lon=np.full(_MINUTES, 16.4))
    for fix in fixes:
        for start in range(0, len(users), _CALLERS):
            group = users[start : start + _CALLERS]
            await recorder.record_all([_batch(user, packed_fixes=fix.tobytes()) for user in group])
    return len(fixes) * len(users)


def _batch(user: str, *, packed_fixes: bytes = b"", packed_stays: bytes = b"") -> Batch:
    return Batch(
        user=user, at=time.time(), device="", app="api", packed_fixes=packed_fixes, packed_stays=packed_stays
    )


async def _in_groups(reads: Iterable[Awaitable[object]]) -> int:
    count, waiting = 0, iter(reads)
    while group := list(islice(waiting, _CALLERS)):
        count += len(await asyncio.gather(*group))
    return count


async def _to_nobody(_: Sequence[tuple[str, bytes]]) -> None:
    pass


def _disk_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _peak_bytes(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
