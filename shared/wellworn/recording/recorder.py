"""Applies each entry exactly as if it were applied once, however often it is repeated or interrupted."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
    TripsChanged,
)
from wellworn.recording.changes import change_writes, describe
from wellworn.recording.erasing import Mark, covered_stays, without_erased
from wellworn.settings import Settings
from wellworn.storage import keys
from wellworn.storage.accounts import Accounts
from wellworn.storage.database import Command, Database
from wellworn.storage.devices import report_write
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.storage.tracks import RedisTrack, days_field, tracks_of
from wellworn.times import DAY_S, MINUTE_S
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import in_order, no_fixes
from wellworn.tracking.ledger import add_fixes, split_by_day
from wellworn.tracking.records import join_records, split_records
from wellworn.tracking.stays import CHECK_IN, STAY, StayRules, has_flag, name_key

# One write to Redis, and one event, covers this much at most: an import never holds up the phones.
_DAYS_PER_WRITE = 16
_STAYS_PER_WRITE = 500
_RECEIPT_TTL_S = DAY_S


@dataclass(frozen=True)
class _Head:
    """What is read of a user before a change, and must be unchanged when it is stored."""

    user: str
    writes_so_far: bytes
    revision: int
    packed_days: bytes | None
    outbox: dict[int, bytes]
    marks: list[Mark]


@dataclass(frozen=True)
class _Plan:
    writes: list[Command]
    removed: list[bytes]
    added: list[bytes] = field(default_factory=list)
    relies_on: list[str] = field(default_factory=list)  # keys that must not expire meanwhile


class Recorder:
    def __init__(self, database: Database, send_changes: SendChanges, settings: Settings) -> None:
        self._database, self._send_changes = database, send_changes
        self._accounts, self._histories, self._models = (
            Accounts(database),
            Histories(database),
            Models(database),
        )
        self._rules = StayRules(radius_m=settings.stay_radius_m, min_stay_s=settings.stay_minutes * MINUTE_S)
        self._retention_s = settings.raw_retention_days * DAY_S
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
            by_user.setdefault(entry.user, []).append(entry)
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
        key = name_key(given.device)
        while head := await self._head(given.user, key):
            batch = without_erased(given, head.marks) if head.marks else given
            track = RedisTrack(self._database, head.user, key, head.packed_days)
            change = await add_fixes(track, batch.fixes, self._rules)
            new_stays = await self._histories.unknown_among(head.user, split_records(batch.packed_stays))
            writes = [
                report_write(head.user, batch.device, app=batch.app, at=batch.at),
                *track.writes(change, expires_at=time.time() + self._retention_s),
                *_tally_writes(batch, change.added_fixes, new_stays),
            ]
            plan = _Plan(
                writes, sorted(-change.stays), sorted({*(+change.stays), *new_stays}), track.relied_on()
            )
            if await self._commit(head, plan):
                metrics.FIXES_ADDED.inc(change.added_fixes)
                if plan.added:
                    metrics.FIX_TO_STAY_SECONDS.observe(time.time() - batch.at)
                return
        metrics.RECORDS_SKIPPED.labels("fixes", "user_deleted").inc()

    async def _erase(self, erasure: Erasure, *, settles: bool) -> None:
        """Drops all raw fixes too: detecting again around the hole could infer the erased stay from it."""
        user = erasure.user
        while head := await self._head(user, 0):
            mark = next((mark for mark in head.marks if mark.erasure == erasure), Mark(erasure, [], False))
            if mark.settled:
                await self._publish(user, head.outbox)
                return
            stays = await self._histories.stays(user)
            doomed = stays[covered_stays(erasure, stays)]
            done = len(doomed) <= _STAYS_PER_WRITE
            doomed = doomed[:_STAYS_PER_WRITE]
            spans = doomed[["arrived", "left"]].tolist()
            mark = Mark(erasure, sorted({*mark.spans, *spans}), settles and done)
            marks = [other for other in head.marks if other.erasure != erasure]
            marks = [other for other in marks if other.erasure.at > time.time() - self._mark_ttl_s]
            writes: list[Command] = [
                ("SET", keys.erasures(user), msgspec.msgpack.encode([*marks, mark]), "EX", self._mark_ttl_s)
            ]
            forgotten = spans if erasure.box or erasure.circle else [*spans, (erasure.since, erasure.until)]
            for track in await tracks_of(self._database, user):
                writes += await track.erasing_writes(forgotten)
            if await self._commit(head, _Plan(writes, split_records(doomed.tobytes()))) and done:
                return

    async def _head(self, user: str, track: int) -> _Head | None:
        (writes_so_far, revision, packed_days), outbox, marks = await self._database.call_all(
            [
                ("HMGET", keys.account(user), "writes", "revision", days_field(track)),
                ("HGETALL", keys.outbox(user)),
                ("GET", keys.erasures(user)),
            ]
        )
        if writes_so_far is None:
            return None
        events = {int(number): event for number, event in outbox.items()}
        marks = msgspec.msgpack.decode(marks, type=list[Mark]) if marks else []
        return _Head(user, writes_so_far, int(revision), packed_days, events, marks)

    async def _commit(self, head: _Head, plan: _Plan) -> bool:
        """1. Store fixes, stays, revision and event together. 2. Publish the event. 3. Forget it.

        A crash after 1 leaves the event in the outbox, and the replay publishes it. Returns False, with
        nothing changed, if another writer came between.
        """
        account, outbox, change = keys.account(head.user), head.outbox, None
        writes = [("HINCRBY", account, "writes", 1), *plan.writes]
        if plan.removed or plan.added:
            change = await describe(
                self._histories, head.user, head.revision + 1, removed=plan.removed, added=plan.added
            )
            writes += change_writes(change, removed=plan.removed, added=plan.added)
            outbox = outbox | {change.revision: change.encode()}
        if not await self._database.write_if(
            account, "writes", head.writes_so_far, writes, plan.relies_on
        ):  # 1
            return False
        if change:
            _count(change)
        await self._publish(head.user, outbox)
        return True

    async def _publish(self, user: str, outbox: dict[int, bytes]) -> None:
        if outbox:
            await self._send_changes(user, [outbox[number] for number in sorted(outbox)])  # 2
            await self._database.call("HDEL", keys.outbox(user), *outbox)  # 3


def _parts(batch: Batch) -> Iterator[Batch]:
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


def _count(change: TripsChanged) -> None:
    if change.recut:
        begun = {stay.arrived for stay in change.added} - {stay.arrived for stay in change.removed}
        metrics.STAYS_FOUND.inc(len(begun))
        metrics.TRIPS_FOUND.inc(sum(trip.started in begun for trip in change.recut.trips))
