"""Applies each entry exactly as if it were applied once, however often it is repeated or interrupted."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from weakref import WeakValueDictionary

import msgspec

from wellworn.events import Amendment, Batch, Departure, Entry, Erasure, Registration, SendChanges
from wellworn.recording.adding import Adder, Append
from wellworn.recording.commits import Commits
from wellworn.recording.erasing import Mark, covered_stays, erase_from_track
from wellworn.settings import Settings
from wellworn.storage import keys
from wellworn.storage.accounts import Accounts
from wellworn.storage.database import Command, Database
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.storage.tracks import tracks_of
from wellworn.times import DAY_S
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import no_fixes
from wellworn.tracking.records import split_records

_JOINED_BYTES = 1_000_000


class Recorder:
    def __init__(self, database: Database, send_changes: SendChanges, settings: Settings) -> None:
        self._database, self._commits = database, Commits(database, send_changes, settings.stay_rules)
        self._accounts, self._histories, self._models = (
            Accounts(database),
            Histories(database),
            Models(database),
        )
        self._adder, self._rules = Adder(self._commits, self._histories, settings), settings.stay_rules
        self._mark_ttl_s = settings.log_retention_s + 2 * DAY_S
        # Keeps one user's entries in order, and from undoing each other's work.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def warm_up(self) -> None:
        """Compiles the detector, or loads it, before any batch has to wait for that."""
        detect_stays(no_fixes(), self._rules)

    async def record_all(self, entries: Sequence[Entry], *, ahead_of_log: bool = False) -> None:
        """Returns once every entry is stored and its changes are published. Safe to repeat after any failure.

        `ahead_of_log` says that earlier entries may still be waiting, and that these will come again.
        """
        by_user: dict[str, list[Entry]] = {}
        for entry in entries:
            if entry.user in by_user:
                _append_or_join(by_user[entry.user], entry)
            else:
                by_user[entry.user] = [entry]
        appends, turns = [], []  # most live fixes are appends, which need no task or turn of their own
        for user, own in by_user.items():
            if len(own) == 1 and isinstance(own[0], Batch) and (append := self._adder.prepare_append(own[0])):
                appends.append(append)
            else:
                turns.append((user, own))
        await _all_of([self._append(appends), *(self._record_user(*turn, ahead_of_log) for turn in turns)])

    async def _append(self, appends: Sequence[Append]) -> None:
        refused = await self._adder.store_appends(appends)
        await _all_of([self._record_user(batch.user, [batch], False) for batch in refused])

    async def _record_user(self, user: str, entries: list[Entry], ahead_of_log: bool) -> None:
        async with self._turns.setdefault(user, asyncio.Lock()):
            for entry in entries:
                match entry:
                    case Batch():
                        await self._adder.add(entry)
                    case Registration():
                        await self._accounts.restore(entry)
                    case Amendment():
                        await self._accounts.amend(entry)
                    case Erasure():
                        await self._erase(entry, settles=not ahead_of_log)
                        await self._models.nudge(erased=True)
                    case Departure():
                        await self._accounts.remove(user, remember_for_s=self._mark_ttl_s)
                        await self._models.nudge(erased=True)

    async def _erase(self, erasure: Erasure, *, settles: bool) -> None:
        """Removes exactly the covered stays. Their neighbours remain as they were found."""
        user = erasure.user
        while head := await self._commits.head(user, fresh=True):
            mark = next((mark for mark in head.marks if mark.erasure == erasure), Mark(erasure, {}, False))
            if mark.settled:
                await self._commits.empty_outbox(head)
                return
            stays = await self._histories.stays(user)
            doomed = stays[covered_stays(erasure, stays)]
            writes: list[Command] = []
            spans, relies_on = {}, []
            for track in await tracks_of(self._database, user):
                of_track, spans[track.key] = await erase_from_track(track, mark, doomed, self._rules)
                writes += of_track
                relies_on += track.relied_on()
            recent = time.time() - self._mark_ttl_s
            marks = [other for other in head.marks if other is not mark and other.erasure.at > recent]
            packed_marks = msgspec.msgpack.encode([*marks, Mark(erasure, spans, settles)])
            writes.append(("SET", keys.erasures(user), packed_marks, "EX", self._mark_ttl_s))
            if await self._commits.commit(
                head, writes, removed=split_records(doomed.tobytes()), relies_on=relies_on
            ):
                return


async def _all_of(turns: Sequence[Awaitable[None]]) -> None:
    """Raises a failure only once none is still at work."""
    for outcome in await asyncio.gather(*turns, return_exceptions=True):
        if outcome is not None:
            raise outcome


def _append_or_join(entries: list[Entry], entry: Entry) -> None:
    """An import, or a phone that is back online, sends batch after batch. Together they cost less."""
    match entries[-1], entry:
        case Batch() as last, Batch() as batch if (
            (last.device, last.receipt) == (batch.device, batch.receipt)
            and not (last.packed_stays or batch.packed_stays)
            and len(last.packed_fixes) < _JOINED_BYTES
        ):
            entries[-1] = msgspec.structs.replace(batch, packed_fixes=last.packed_fixes + batch.packed_fixes)
        case _:
            entries.append(entry)
