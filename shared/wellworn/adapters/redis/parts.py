"""Large values as hashes of numbered parts. Every request waits for Redis, so they pass a part at a time."""

import asyncio
import mmap
import time

from wellworn.adapters.redis.database import Argument, Command, Database
from wellworn.errors import Unavailable

_PAUSE_S, _LONGEST_PAUSE_S = 0.001, 0.02
_REST_FACTOR = 3  # Redis serves nobody while it syncs a write
_BYTES_A_TURN = 256 << 10  # which take little longer to sync than one byte
UNPUBLISHED_TTL_S = 3600  # a writer that dies halfway leaves nothing for good


async def stage(database: Database, write: Command) -> None:
    """Its key expires unless it is published with PERSIST."""
    began = time.monotonic()
    await database.call_all([write, ("EXPIRE", write[1], UNPUBLISHED_TTL_S)])
    await asyncio.sleep(min(_REST_FACTOR * (time.monotonic() - began), _LONGEST_PAUSE_S))


async def stage_parts(database: Database, key: str, packed: bytes | memoryview, part_bytes: int) -> None:
    fields: list[Argument] = []
    for number, start in enumerate(range(0, len(packed), part_bytes)):
        fields += number, bytes(packed[start : (end := start + part_bytes)])
        if end >= len(packed) or len(fields) // 2 * part_bytes >= _BYTES_A_TURN:
            await stage(database, ("HSET", key, *fields))
            fields = []
    if await database.call("HLEN", key) != -(-len(packed) // part_bytes):
        raise Unavailable("Redis dropped a value while it was being written")


async def fetch_parts(database: Database, key: str, what: str, at_once: int = 1) -> memoryview:
    count, part_bytes = await database.call_all([("HLEN", key), ("HSTRLEN", key, 0)])
    # A bytearray is filled with zeros in one go, and an array in huge pages that take milliseconds each.
    packed, end = memoryview(mmap.mmap(-1, count * part_bytes or 1, mmap.MAP_PRIVATE)), 0
    numbers = range(max(count, 1))
    for first in numbers[::at_once]:
        began = end
        for part in await database.call("HMGET", key, *numbers[first : first + at_once]):
            if part is None:
                raise Unavailable(f"{what} has been replaced")
            packed[end : end + len(part)] = part
            end += len(part)
        if end // _BYTES_A_TURN > began // _BYTES_A_TURN:
            await asyncio.sleep(_PAUSE_S)
    return packed[:end]
