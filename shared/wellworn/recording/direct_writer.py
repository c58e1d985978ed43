"""Recording straight from requests, where no log gathers them first."""

import asyncio
from collections.abc import Sequence

from wellworn.core.concurrency.batching import Batcher, ByUser
from wellworn.recording.events import Batch, Entry
from wellworn.recording.recorder import BAD_VALUES, Recorder
from wellworn.tracking.fixes import FIX

_LIVE_BYTES = 10 * FIX.itemsize


class DirectWriter:
    """What a user sends during their last write shares the next. Only live fixes join those of others."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._own, self._shared = ByUser(lambda: Batcher(self._record_own)), Batcher(self._record_all)
        self._sharing: dict[str, asyncio.Future[None]] = {}  # by user, one batch at most

    async def record(self, entries: Sequence[Entry]) -> None:
        """Of one user."""
        user = entries[0].user
        if _is_live(entries) and user not in self._sharing and user not in self._own:
            self._sharing[user] = step = self._shared.submit(entries)
            try:
                await step
                return
            except BAD_VALUES:
                pass  # they may be another user's
            finally:
                del self._sharing[user]
        await self._own.of(user).submit(entries)

    async def _record_own(self, sent: list[Sequence[Entry]]) -> list[None]:
        if step := self._sharing.get(sent[0][0].user):
            await asyncio.wait([step])  # or the two writes would refuse each other
        return await self._record_all(sent)

    async def _record_all(self, sent: list[Sequence[Entry]]) -> list[None]:
        await self._recorder.record_all([entry for entries in sent for entry in entries])
        return [None] * len(sent)


def _is_live(entries: Sequence[Entry]) -> bool:
    if len(entries) > 1 or not isinstance(batch := entries[0], Batch):
        return False
    return not batch.packed_stays and len(batch.packed_fixes) <= _LIVE_BYTES
