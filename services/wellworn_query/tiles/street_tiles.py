"""Makes the tiles of the loaded maps as they are asked for, and keeps the last used."""

import asyncio
import os
from collections.abc import Sequence

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process
from cachetools import LRUCache

from wellworn.errors import Unavailable
from wellworn.maps.tiles.drawing import MAX_ZOOM, MIN_ZOOM, Drawing

KEPT_BYTES = 32 * 2**20
MOST_WAITING = 256

_Key = tuple[str, int, int, int]  # the maps' version, the zoom, x and y


class StreetTiles:
    """Encoding holds the interpreter's lock for up to a second, so a process of its own does it."""

    def __init__(self) -> None:
        self._kept: LRUCache[_Key, bytes] = LRUCache(KEPT_BYTES, getsizeof=lambda tile: len(tile) + 500)
        self._waiting: dict[_Key, asyncio.Task[bytes]] = {}
        self._one_at_a_time = CapacityLimiter(1)

    async def tile(self, drawings: Sequence[Drawing], version: str, zoom: int, x: int, y: int) -> bytes:
        """Compressed with gzip; empty where no map reaches."""
        key = version, zoom, x, y
        if key in self._kept:
            return self._kept[key]
        if not MIN_ZOOM <= zoom <= MAX_ZOOM or max(x, y) >= 1 << zoom:
            return b""
        if not (drawings := [drawing for drawing in drawings if drawing.rectangle_in(zoom, x, y)]):
            return b""
        if key not in self._waiting:
            if len(self._waiting) >= MOST_WAITING:
                raise Unavailable("too many tiles are waiting to be drawn")
            self._waiting[key] = asyncio.create_task(self._make(drawings, key))
        return await asyncio.shield(self._waiting[key])

    async def _make(self, drawings: Sequence[Drawing], key: _Key) -> bytes:
        try:
            async with self._one_at_a_time:
                parts = await asyncio.to_thread(lambda: [each.part_in(*key[1:]) for each in drawings])
                self._kept[key] = tile = await to_process.run_sync(_encode, parts, *key[1:], cancellable=True)
        except BrokenWorkerProcess:
            raise Unavailable("the process that draws tiles stopped") from None
        finally:
            del self._waiting[key]
        return tile


def _encode(parts: list[tuple[list[float], list[bytes]]], zoom: int, x: int, y: int) -> bytes:
    from wellworn.maps.tiles.encoding import encode_tile  # only this process needs the encoder

    os.setpriority(os.PRIO_PROCESS, 0, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
    return encode_tile(parts, zoom, x, y)
