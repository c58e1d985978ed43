"""Adds batches to histories: any batch by itself, or many users' newest fixes together."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from wellworn import metrics
from wellworn.events import Batch
from wellworn.recording.changes import merely_grew
from wellworn.recording.commits import Commits, Draft
from wellworn.recording.erasing import without_erased
from wellworn.settings import Settings
from wellworn.storage import keys
from wellworn.storage.database import Command
from wellworn.storage.devices import report_write
from wellworn.storage.histories import Histories
from wellworn.storage.tracks import RedisTrack
from wellworn.times import DAY_S
from wellworn.tracking.fixes import FIX, in_order
from wellworn.tracking.ledger import TrackChange, add_fixes, split_by_day
from wellworn.tracking.records import join_records, split_records
from wellworn.tracking.stays import CHECK_IN, STAY, has_flag

# One write to Redis, and one event, covers this much at most: an import never holds up the phones.
_DAYS_PER_WRITE = 16
_STAYS_PER_WRITE = 500
_RECEIPT_TTL_S = DAY_S


class Append(msgspec.Struct, frozen=True):
    """A batch that continues its track, and changes no stay but the one in progress."""

    batch: Batch
    added_fixes: int
    draft: Draft


class Adder:
    def __init__(self, commits: Commits, histories: Histories, settings: Settings) -> None:
        self._commits, self._histories, self._rules = commits, histories, settings.stay_rules
        self._retention_s = settings.raw_retention_days * DAY_S
        self._expiry_step_s = math.ceil(self._retention_s / 1000)  # so that few writes need to move an expiry

    async def add(self, batch: Batch) -> None:
        for part in _parts(batch):
            await self._add(part)

    def prepare_append(self, batch: Batch) -> Append | None:
        """Works from memory alone. None if the batch needs `add`, as about one live fix in thirty does."""
        if batch.packed_stays or batch.receipt or not (head := self._commits.known_head(batch.user)):
            return None
        fixes = (without_erased(batch, head.marks) if head.marks else batch).fixes
        track = head.tracks.get(batch.device)
        if track and len(fixes) and (change := track.appending(fixes, self._rules)):
            removed, added = change.removed, change.added
            if not (removed or added) or merely_grew(removed, added):
                expires_at = self._expires_at()
                writes = _fix_writes(batch, track, change, expires_at)
                draft = self._commits.draft(
                    head, writes, removed=removed, added=added, relies_on=track.relied_on()
                )
                track.move_on(change, expires_at=expires_at)
                return Append(batch, change.added_fixes, draft)
        self._commits.remember(head)
        return None

    async def store_appends(self, appends: Sequence[Append]) -> list[Batch]:
        """In one round trip. Returns the batches that need `add` after all, as memory was out of date."""
        outcomes = await self._commits.store([each.draft for each in appends])
        refused, added_fixes, now = [], 0, time.time()
        for append, is_stored in zip(appends, outcomes, strict=True):
            if not is_stored:
                refused.append(append.batch)
                continue
            self._commits.remember(append.draft.head)
            added_fixes += append.added_fixes
            if append.draft.change:
                metrics.FIX_TO_STAY_SECONDS.observe(now - append.batch.at)
        metrics.FIXES_ADDED.inc(added_fixes)
        return refused

    async def _add(self, given: Batch) -> None:
        while head := await self._commits.head(given.user):
            batch = without_erased(given, head.marks) if head.marks else given
            track = await self._commits.track(head, batch.device)
            change = await add_fixes(track, batch.fixes, self._rules)
            new_stays = await self._histories.unknown_among(head.user, split_records(batch.packed_stays))
            expires_at = self._expires_at()
            writes = _fix_writes(batch, track, change, expires_at)
            writes += _tally_writes(batch, change.added_fixes, new_stays)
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

    def _expires_at(self) -> int:
        return math.ceil((time.time() + self._retention_s) / self._expiry_step_s) * self._expiry_step_s


def _fix_writes(batch: Batch, track: RedisTrack, change: TrackChange, expires_at: int) -> list[Command]:
    report = report_write(batch.user, batch.device, app=batch.app, at=batch.at)
    return [report, *track.writes(change, expires_at=expires_at)]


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
