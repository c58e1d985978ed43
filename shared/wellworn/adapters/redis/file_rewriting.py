"""Frees the store's files of what was deleted or has expired."""

import asyncio
from typing import Any

import structlog

from wellworn.adapters.redis.database import Database
from wellworn.errors import Unavailable

_SIGNS_OF_A_REWRITE = ("aof_rewrite_in_progress", "aof_rewrite_scheduled")
# With any other value, Kvrocks keeps deleted data in files that a compaction does not replace.
_KVROCKS_NEEDS = {
    "rocksdb.wal_ttl_seconds": "0",
    "rocksdb.wal_size_limit_mb": "0",
    "rocksdb.enable_blob_files": "no",
}
_MANIFEST_BYTES = 64 << 20  # at which RocksDB begins a new one; Kvrocks has no setting for it
_FILLER_BYTES = 512 << 10

log = structlog.get_logger(__name__)


async def rewrite_files(database: Database) -> None:
    if await database.is_kvrocks():
        await _compact(database)
        await _replace_manifest(database)
        await _warn_of_other_files(database)
    else:
        await _rewrite_log(database)


async def _rewrite_log(database: Database) -> None:
    """Rewrites the append-only file. Not every server's `INFO` has each field that is checked."""
    before = await _once_idle(database, "persistence")  # a rewrite under way began too early
    if not any(server.get("aof_enabled", True) for server in before):
        return
    await database.call_everywhere("BGREWRITEAOF")
    for old, new in zip(before, await _once_idle(database, "persistence"), strict=True):
        is_counted = "aof_rewrites" not in new or new["aof_rewrites"] > old.get("aof_rewrites", 0)
        if not is_counted or new.get("aof_last_bgrewrite_status", "ok") != "ok":
            raise Unavailable("the rewrite did not finish")


async def _compact(database: Database) -> None:
    """Rewrites every table, which also ends the write-ahead log.

    A compaction that fails leaves Kvrocks refusing writes, so the next step fails too.
    """
    await _once_idle(database, "rocksdb")
    await database.call_everywhere("COMPACT")
    await _once_idle(database, "rocksdb")


async def _replace_manifest(database: Database) -> None:
    """RocksDB's MANIFEST lists the first and last key of every table there ever was: stays, and names.

    Only a restart or its size makes RocksDB write it anew, so it is filled. A published message is stored
    under its channel's name until the next compaction, and that name is listed twice at each flush.
    """
    for _ in range(_MANIFEST_BYTES // (2 * _FILLER_BYTES) + 1):
        await database.call_everywhere("PUBLISH", bytes(_FILLER_BYTES), "")
        await database.call_everywhere("FLUSHMEMTABLE")


async def _warn_of_other_files(database: Database) -> None:
    for name, needed in _KVROCKS_NEEDS.items():
        if await database.call_everywhere("CONFIG GET", name) != [{name: needed}]:
            log.warning("Kvrocks keeps deleted data in its files", remedy=f"set {name} to {needed}")


async def _once_idle(database: Database, section: str) -> list[dict[str, Any]]:
    while True:
        servers = await database.call_everywhere("INFO", section)
        if not any(map(_is_rewriting, servers)):
            return servers
        await asyncio.sleep(0.1)


def _is_rewriting(info: dict[str, Any]) -> bool:
    return any(map(info.get, _SIGNS_OF_A_REWRITE)) or info.get("is_compacting") == "yes"
