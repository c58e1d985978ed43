"""Has Redis or Kvrocks rewrite its files, which until then hold all that was deleted or has expired."""

import asyncio
import time

import structlog

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.file_rewriting import rewrite_files
from wellworn.adapters.redis.model.models import Models
from wellworn.core.times import DAY_S
from wellworn.errors import Unavailable

_LOOK_EVERY_S = 1
_READERS_GRACE_S = 6  # for a query service that is still fetching or serving the replaced model
# A rewrite costs as much as all the data. The pause keeps any one user from causing one after another.
_REST_S = 10
_REST_FACTOR = 9
_AFTER_FAILURE_S = 60

log = structlog.get_logger(__name__)


class FileRewriter:
    def __init__(self, database: Database) -> None:
        self._database, self._models = database, Models(database)
        self.erasures_out_of_model = 0  # how many the published model is known to cover

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_S)
            erasures = self.erasures_out_of_model
            try:
                state = await self._models.state()
            except Unavailable:
                continue
            if erasures > state.scrubbed or time.time() > state.scrubbed_at + DAY_S:
                await asyncio.sleep(_READERS_GRACE_S)
                await asyncio.sleep(await self._rewrite(state.version, erasures))

    async def _rewrite(self, version: int, erasures: int) -> float:
        """Returns how long to rest."""
        began = time.time()
        try:
            await self._models.drop_before(version)
            await rewrite_files(self._database)
            await self._models.note_scrubbed(erasures, at=began)
        except Unavailable as error:
            log.warning("Redis did not rewrite its files, which hold deleted data", cause=str(error))
            return _AFTER_FAILURE_S
        return max(_REST_S, _REST_FACTOR * (time.time() - began))
