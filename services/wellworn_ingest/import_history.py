"""A user's recent imports, whose results wait for them and which can be undone."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Literal

import msgspec
from msgspec import Struct

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.redis.users.imports import Imports, StoredImport
from wellworn.core.times import iso
from wellworn.errors import NotFound, Unavailable
from wellworn.recording.events import SendEntries, Undoing

MAX_LISTED = 100
_BEAT_S, _SILENT_FOR_S = 10, 60


class FileFault(Struct, frozen=True):
    file: str
    message: str
    parameter: str | None = None  # of the upload, that would settle it


class UploadReport(Struct):
    name: str | None = None
    zone: str | None = None
    status: Literal["running", "done", "failed", "interrupted"] = "running"
    accepted: int = 0
    skipped: dict[str, int] = {}
    failed: list[FileFault] = []
    noted_at: float = 0


class PastImport(Struct, frozen=True):
    id: str
    name: str | None
    zone: str | None
    at: str
    status: Literal["running", "done", "failed", "interrupted", "undone"]
    added: int
    already_known: int
    skipped: dict[str, int]
    failed: list[FileFault]
    can_undo: bool


class ImportHistory:
    def __init__(
        self, imports: Imports, send: SendEntries, caught_up: Callable[[], Awaitable[None]], lasts_s: float
    ) -> None:
        """`lasts_s` is that of raw fixes, without which stays cannot be found anew."""
        self._imports, self._send, self._caught_up, self._lasts_s = imports, send, caught_up, lasts_s
        self.tally = imports.tally

    @asynccontextmanager
    async def reporting(self, user: str, receipt: str, report: UploadReport) -> AsyncIterator[None]:
        """Stores `report` as it changes. One that falls silent while running was cut off by a crash."""
        began_at = time.time()

        async def note() -> None:
            report.noted_at = time.time()
            with suppress(Unavailable):  # with Kafka, an import goes on while Redis is away
                packed = msgspec.msgpack.encode(report)
                await self._imports.report(user, receipt, packed, at=began_at, lasts_s=self._lasts_s)

        async def beat() -> None:
            while True:
                await note()
                await asyncio.sleep(_BEAT_S)

        beating = asyncio.create_task(beat())
        try:
            yield
        finally:
            beating.cancel()
            if report.status == "running":
                report.status = "interrupted"
            await note()

    async def of(self, user: str) -> list[PastImport]:
        since = time.time() - self._lasts_s
        return list(map(_described, await self._imports.recent(user, since=since, limit=MAX_LISTED)))

    async def undo(self, accounts: Sequence[Account], receipt: str) -> None:
        """For those of the `accounts` that it gave anything. Returns once it is done."""
        await self._caught_up()
        now = time.time()
        began = await asyncio.gather(*(self._imports.began_at(each.id, receipt) for each in accounts))
        users = [each.id for each, at in zip(accounts, began, strict=True) if at and at > now - self._lasts_s]
        if not users:
            raise NotFound(
                f"id: there is no import {receipt!r} that can still be undone. One can be for as long as its "
                "raw fixes are kept; after that, delete its stays by their dates"
            )
        await asyncio.gather(*(self._send([Undoing(user=user, at=now, receipt=receipt)]) for user in users))
        await self._caught_up()


def _described(stored: StoredImport) -> PastImport:
    report = UploadReport(status="done")
    if stored.report:
        report = msgspec.msgpack.decode(stored.report, type=UploadReport)
    if report.status == "running" and time.time() - report.noted_at > _SILENT_FOR_S:
        report.status = "interrupted"
    return PastImport(
        id=stored.receipt,
        name=report.name,
        zone=report.zone,
        at=iso(int(stored.at)),
        status="undone" if stored.is_undone else report.status,
        added=stored.added,
        already_known=max(report.accepted - stored.added, 0),
        skipped=report.skipped,
        failed=report.failed,
        can_undo=not stored.is_undone and report.status in ("done", "interrupted"),
    )
