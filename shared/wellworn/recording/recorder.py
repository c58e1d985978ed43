"""Applies each entry exactly as if it were applied once, however often it is repeated or interrupted."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from weakref import WeakValueDictionary

import msgspec

from wellworn import metrics
from wellworn.events import (
    Amendment,
    Batch,
    Departure,
    Entry,
    Erasure,
    Registration,
    SendChanges,
)
from wellworn.recording.commits import Commits
from wellworn.recording.erasing import Mark, covered_stays, erase_from_track, without_erased
from wellworn.settings import Settings
from wellworn.storage import keys
from wellworn.storage.accounts import Accounts
from wellworn.storage.database import Command, Database
from wellworn.storage.devices import report_write
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.storage.tracks import tracks_of
from wellworn.times import DAY_S, MINUTE_S
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import FIX, in_order, no_fixes
from wellworn.tracking.ledger import add_fixes, split_by_day
from wellworn.tracking.records import join_records, split_records
from wellworn.tracking.stays import CHECK_IN, STAY, StayRules, has_flag, name_key

# One write to Redis, and one event, covers this much at most: an import never holds up the phones.
_DAYS_PER_WRITE = 16
_STAYS_PER_WRITE = 500
_JOINED_BYTES = 50_000
_RECEIPT_TTL_S = DAY_S


class Recorder:
    def __init__(self, database: Database, send_changes: SendChanges, settings: Settings) -> None:
        self._database, self._commits = database, Commits(database, send_changes)
        self._accounts, self._histories, self._models = (
            Accounts(database),
            Histories(database),
            Models(database),
        )
        self._rules = StayRules(radius_m=settings.stay_radius_m, min_stay_s=settings.stay_minutes * MINUTE_S)
        self._retention_s = settings.raw_retention_days * DAY_S
        self._expiry_step_s = math.ceil(self._retention_s / 1000)  # so that few writes need to move an expiry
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
            _append_or_join(by_user.setdefault(entry.user, []), entry)
        turns = (self._record_user(user, own, ahead_of_log) for user, own in by_user.items())
        for outcome in await asyncio.gather(*turns, return_exceptions=True):
            if outcome is not None:
                raise outcome

    async def _record_user(self, user: str, entries: list[Entry], ahead_of_log: bool) -> None:
        async with self._turns.setdefault(user, asyncio.Lock()):
            for entry in entries:
                match entry:
                    case Batch():
                        for part in _parts(entry):
                            await self._add(part)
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

    async def _add(self, given: Batch) -> None:
        while head := await self._commits.head(given.user):
            batch = without_erased(given, head.marks) if head.marks else given
            track = await self._commits.track(head, name_key(batch.device))
            change = await add_fixes(track, batch.fixes, self._rules)
            new_stays = await self._histories.unknown_among(head.user, split_records(batch.packed_stays))
            expires_at = (
                math.ceil((time.time() + self._retention_s) / self._expiry_step_s) * self._expiry_step_s
            )
            writes = [
                report_write(head.user, batch.device, app=batch.app, at=batch.at),
                *track.writes(change, expires_at=expires_at),
                *_tally_writes(batch, change.added_fixes, new_stays),
            ]
            added = change.added.union(new_stays)
            if await self._commits.commit(
                head, writes, removed=change.removed, added=added, relies_on=track.relied_on()
            ):
                track.move_on(change, expires_at=expires_at)
                self._commits.remember(head)
                metrics.FIXES_ADDED.inc(change.added_fixes)
                if added:
                    metrics.FIX_TO_STAY_SECONDS.observe(time.time() - batch.at)
                return
        metrics.RECORDS_SKIPPED.labels("fixes", "user_deleted").inc()

    async def _erase(self, erasure: Erasure, *, settles: bool) -> None:
        """Removes exactly the covered stays. Their neighbours remain as they were found."""
        user = erasure.user
        while head := await self._commits.head(user, fresh=True):
            mark = next((mark for mark in head.marks if mark.erasure == erasure), Mark(erasure, {}, False))
            if mark.settled:
                await self._commits.publish(head)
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


def _append_or_join(entries: list[Entry], entry: Entry) -> None:
    """A phone that comes back online sends thousands of fixes one by one; together they cost one write."""
    match entries[-1:], entry:
        case [Batch() as last], Batch() as batch if (
            last.device == batch.device
            and not (last.packed_stays or batch.packed_stays or last.receipt or batch.receipt)
            and len(last.packed_fixes) < _JOINED_BYTES
        ):
            entries[-1] = msgspec.structs.replace(batch, packed_fixes=last.packed_fixes + batch.packed_fixes)
        case _:
            entries.append(entry)


def _parts(batch: Batch) -> Iterator[Batch]:
    if not batch.packed_stays and len(batch.packed_fixes) <= _DAYS_PER_WRITE * FIX.itemsize:
        yield batch
        return
    days = list(split_by_day(in_order(batch.fixes)).values())
    for start in range(0, len(days), _DAYS_PER_WRITE):
        packed = b"".join(day.tobytes() for day in days[start : start + _DAYS_PER_WRITE])
        yield msgspec.structs.replace(batch, packed_fixes=packed, packed_stays=b"")
    step = _STAYS_PER_WRITE * STAY.itemsize
    for start in range(0, len(batch.packed_stays), step):
        yield msgspec.structs.replace(
            batch, packed_fixes=b"", packed_stays=batch.packed_stays[start : start + step]
        )


def _tally_writes(batch: Batch, fixes: int, stays: list[bytes]) -> Iterator[Command]:
    if batch.receipt:
        key = keys.receipt(batch.user, batch.receipt)
        check_ins = int(has_flag(join_records(stays), CHECK_IN).sum())
        for kind, count in (+Counter(fixes=fixes, stays=len(stays) - check_ins, visits=check_ins)).items():
            yield "HINCRBY", key, kind, count
        yield "EXPIRE", key, _RECEIPT_TTL_S
