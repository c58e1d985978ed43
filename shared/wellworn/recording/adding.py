"""Adds batches to histories: drafts a write for each user, and stores the drafts together."""

import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from msgspec.structs import replace

from wellworn.adapters.telemetry import metrics
from wellworn.core.times import DAY_S
from wellworn.recording.commits import Commits, left_in_outbox
from wellworn.recording.events import Batch, Entry
from wellworn.recording.receipts import Given, digests_of
from wellworn.recording.store import Addition, PendingWrite, Store, UserState
from wellworn.recording.tombstones import Tombstone, without_erased
from wellworn.settings import Settings
from wellworn.tracking.fix_origins import note_giver
from wellworn.tracking.fixes import FIX, in_order
from wellworn.tracking.packed_stays import join_records, split_records
from wellworn.tracking.redetection import add_fixes, day_starts
from wellworn.tracking.stays import CHECK_IN, STAY, has_flag

# One write, and one event, covers this much at most: an import never holds up the phones.
_DAYS_PER_WRITE = 32
_STAY_BYTES_PER_WRITE = 1000 * STAY.itemsize
_BATCHES_PER_WRITE, _JOINED_BYTES = 200, 1_000_000
_USERS_KEPT = 50_000  # about 3 kB each


class Draft(NamedTuple):
    write: PendingWrite
    addition: Addition
    batches: int  # how many of the user's waiting ones it covers


class Adder:
    def __init__(self, store: Store, commits: Commits, settings: Settings) -> None:
        self._store, self._commits, self._rules = store, commits, settings.stay_rules
        self._retention_s = settings.raw_retention_days * DAY_S
        self._expiry_step_s = math.ceil(self._retention_s / 1000)  # so that few writes need to move an expiry
        # As each user's last write left them, so that a phone's next fix needs no read. It serves one draft.
        self._known: LRUCache[str, UserState] = LRUCache(_USERS_KEPT)

    def forget(self, user: str) -> None:
        """What is known of them holds their last position, which they may be deleting."""
        self._known.pop(user, None)

    async def draft(self, first: Batch, waiting: deque[Entry]) -> Draft | None:
        """For `first` of a user's `waiting` entries, and any that can join it. None if it is void."""
        user, device = first.user, first.device
        if not (state := self._known.pop(user, None) or await self._store.state(user)):
            metrics.RECORDS_SKIPPED.labels("fixes", "user_deleted").inc()
            return None
        if first.receipt in state.undone:
            return None
        batch, batches = _joined(first, waiting, state.tombstones) if len(waiting) > 1 else (first, 1)
        if state.tombstones or state.erased:
            batch = without_erased(batch, state.tombstones, state.erased)
        track = state.tracks.get(device) or await self._store.track(user, device)
        change = await add_fixes(track, batch.fixes, self._rules)
        if batch.receipt or track.has_givers():
            await note_giver(track, change, batch.fixes, batch.receipt)
        given, digests = await self._new_stays(batch) if batch.packed_stays else ([], None)
        tally = _tally(change.added_fixes, given) if batch.receipt else {}
        expires_at = math.ceil((time.time() + self._retention_s) / self._expiry_step_s) * self._expiry_step_s
        addition = Addition(batch, track, change, expires_at, tally, digests)
        write = await self._commits.draft(state, addition, change.removed, [*change.added, *given])
        return Draft(write, addition, batches)

    async def commit(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Returns those that were stored. The rest built on a state that was out of date."""
        outcomes = await self._commits.commit([draft.write for draft in drafts])
        stored = [draft for draft, is_stored in zip(drafts, outcomes, strict=True) if is_stored]
        now = time.time()
        for write, addition, _ in stored:
            self._known[write.state.user] = _state_after(write, addition)
            if write.revision and write.revision.added:
                metrics.FIX_TO_STAY_SECONDS.observe(now - addition.batch.at)
        metrics.FIXES_ADDED.inc(sum(draft.addition.change.added_fixes for draft in stored))
        return stored

    async def _new_stays(self, batch: Batch) -> tuple[list[bytes], Given | None]:
        """Of those that were erased, only a later import brings any back."""
        stays, arrived = batch.stays, batch.stays["arrived"]
        erased_at = await self._store.erased_at(batch.user, stays)
        wanted = stays.compress(erased_at < batch.at if batch.receipt else erased_at == 0)
        _, stored, _ = await self._store.around(batch.user, int(arrived.min()), int(arrived.max()), 0)
        known = set(stored)
        records = dict.fromkeys(split_records(wanted.tobytes()))
        new, repeated = [record for record in records if record not in known], known.intersection(records)
        if batch.receipt:
            return new, Given(digests_of(new), digests_of(repeated))
        may_be_imported = repeated and await self._store.receipts(batch.user)
        return new, Given(repeated=digests_of(repeated)) if may_be_imported else None


def parts_of(batch: Batch) -> Sequence[Batch]:
    """Each small enough for one write."""
    stays, step = batch.packed_stays, _STAY_BYTES_PER_WRITE
    if len(stays) <= step and not _has_too_many_days(batch):
        return (batch,)
    fixes = in_order(batch.fixes)
    cuts = pairwise([*day_starts(fixes)[::_DAYS_PER_WRITE], len(fixes)])
    return [
        *(replace(batch, packed_fixes=fixes[start:stop].tobytes(), packed_stays=b"") for start, stop in cuts),
        *(
            replace(batch, packed_fixes=b"", packed_stays=stays[at : at + step])
            for at in range(0, len(stays), step)
        ),
    ]


def _has_too_many_days(batch: Batch) -> bool:
    if len(batch.packed_fixes) <= _DAYS_PER_WRITE * FIX.itemsize:
        return False
    days = batch.fixes["time"] // DAY_S
    return len(np.unique(days[np.r_[True, days[1:] != days[:-1]]])) > _DAYS_PER_WRITE


def _joined(first: Batch, waiting: deque[Entry], tombstones: Sequence[Tombstone]) -> tuple[Batch, int]:
    """An import, or a phone that is back online, sends batch after batch. Together they cost less."""

    def kind(batch: Batch) -> object:
        """An erasure that came between two batches treats them differently."""
        return batch.device, batch.receipt, [batch.at <= each.erasure.at for each in tombstones]

    run, size, wanted = [], 0, kind(first)
    for entry in islice(waiting, _BATCHES_PER_WRITE):
        if (
            not isinstance(entry, Batch)
            or entry.packed_stays
            or kind(entry) != wanted
            or size > _JOINED_BYTES
        ):
            break
        run.append(entry)
        size += len(entry.packed_fixes)
    while len(run) > 1:
        joined = replace(run[-1], packed_fixes=b"".join(each.packed_fixes for each in run))
        if not _has_too_many_days(joined):
            return joined, len(run)
        del run[len(run) // 2 :]
    return first, 1


def _state_after(write: PendingWrite, addition: Addition) -> UserState:
    state, track = write.state, addition.track.after(addition.change, addition.expires_at)
    revision, tracks = state.revision + bool(write.revision), {**state.tracks, addition.batch.device: track}
    growth, published = (write.revision or state).growth, left_in_outbox(write)
    return UserState(
        state.user,
        write.stamp,
        revision,
        growth,
        state.tombstones,
        state.erased,
        {},
        published,
        tracks,
        state.undone,
    )


def _tally(fixes: int, stays: list[bytes]) -> dict[str, int]:
    check_ins = int(has_flag(join_records(stays), CHECK_IN).sum())
    return +Counter(fixes=fixes, stays=len(stays) - check_ins, visits=check_ins)
