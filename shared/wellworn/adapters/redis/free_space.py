"""Whether there is room in Redis's memory and on the disk."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from wellworn.adapters.redis.database import Database, MemoryFull
from wellworn.adapters.telemetry import troubles
from wellworn.errors import Unavailable
from wellworn.settings import Settings

_LEAST_FREE_BYTES = 1 << 20  # Redis takes back a write that does not fit, which leaves a little
_LOOK_EVERY_S = 2


class FreeSpace:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        # Under `up` and Compose, the journal shares its disk with Redis and Kafka.
        self._folder = settings.journal_file.parent if settings.journal_file else None

    async def check(self) -> None:
        """Raises `Unavailable` while there is none, and names the trouble."""
        if self._folder:
            check_disk(self._folder)
        try:
            await self._database.check_writable()
        except MemoryFull:
            remedy = "Raise WELLWORN_REDIS_MAXMEMORY (or your own Redis's maxmemory), or delete a large user."
            troubles.begin("memory_full", "Redis's memory is full, so no fix can be stored.", remedy)
            raise
        troubles.end("memory_full")

    async def watch(self) -> None:
        while True:
            with suppress(Unavailable):
                await self.check()
            await asyncio.sleep(_LOOK_EVERY_S)


def check_disk(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        remedy = "Free some space; storing then resumes by itself."
        troubles.begin("disk_full", "The disk is full, so nothing can be stored.", remedy)
        raise Unavailable("the disk is full")
    troubles.end("disk_full")
