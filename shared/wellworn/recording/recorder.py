"""Applies each entry exactly as if it were applied once, however often it is repeated or interrupted."""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Collection, Sequence
from itertools import groupby

from wellworn.core.times import DAY_S
from wellworn.recording.adding import Adder, Draft, parts_of
from wellworn.recording.commits import Commits
from wellworn.recording.erasing_stays import StayEraser
from wellworn.recording.events import (
    AccountDeletion,
    Amendment,
    Batch,
    Entry,
    Erasure,
    Registration,
    SendChanges,
    Undoing,
)
from wellworn.recording.journal import Journal
from wellworn.recording.store import Store
from wellworn.recording.undoing import Undoer
from wellworn.settings import Settings
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import no_fixes

# What an entry's own values can cause. A fault of the machine must never pass for one of these.
BAD_VALUES = (ArithmeticError, LookupError, ValueError)

_DRAFTING_AT_ONCE = 128


class Recorder:
    def __init__(
        self, store: Store, send_changes: SendChanges, settings: Settings, *, most_listed: float = math.inf
    ) -> None:
        """The event of a change to more than `most_listed` stays is abridged."""
        self._store, self._journal, self._rules = store, Journal(settings.journal_file), settings.stay_rules
        self._tombstones_last_s = settings.log_retention_s + 2 * DAY_S
        commits = Commits(store, send_changes, self._rules, most_listed)
        self._adder = Adder(store, commits, settings)
        self.eraser = StayEraser(store, commits, self._journal, self._rules, self._tombstones_last_s)
        self.undoer = Undoer(store, commits, self._journal, settings, self._tombstones_last_s)
        self.stored_at = time.monotonic()  # tells a long run of writes from a stall

    def warm_up(self) -> None:
        """Compiles the detector, or loads it, before any batch has to wait for that."""
        detect_stays(no_fixes(), self._rules)

    async def record_all(self, entries: Sequence[Entry], *, ahead_of_log: bool = False) -> None:
        """Returns once every entry is stored and its changes are published. Safe to repeat after any failure.

        `ahead_of_log` says that earlier entries may still be waiting, and that these will come again.
        """
        by_user: defaultdict[str, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            by_user[entry.user].extend(parts_of(entry) if isinstance(entry, Batch) else (entry,))
        by_user |= {user: _device_by_device(own) for user, own in by_user.items() if len(own) > 2}
        waiting = list(by_user.values())
        while drafts := await self._draft_each(waiting, ahead_of_log):
            for write, _, batches in await self._adder.commit(drafts):
                own = by_user[write.state.user]
                for _ in range(batches):
                    own.popleft()
                self.stored_at = time.monotonic()
            waiting = [own for own in waiting if own]  # a refused draft is made again, from a fresh read

    async def _draft_each(self, waiting: Collection[deque[Entry]], ahead_of_log: bool) -> list[Draft]:
        """Each user's next write. Entries other than batches are applied on the way to it."""
        drafts, users = [], deque(waiting)

        async def draft_some() -> None:
            while users:
                own = users.popleft()
                while own:
                    if not isinstance(entry := own[0], Batch):
                        await self._apply(entry, ahead_of_log)
                    elif draft := await self._adder.draft(entry, own):
                        drafts.append(draft)
                        break
                    own.popleft()

        async def draft_the_rest() -> None:
            await _all_of(*[draft_some() for _ in range(min(len(users), _DRAFTING_AT_ONCE))])

        # Most drafts wait for no read, and cost less than a task, so more tasks start only if one waits.
        await (_all_of(draft_some(), draft_the_rest()) if len(users) > 1 else draft_some())
        return drafts

    async def _apply(
        self, entry: Registration | Amendment | Erasure | Undoing | AccountDeletion, ahead_of_log: bool
    ) -> None:
        self._adder.forget(entry.user)
        match entry:
            case Registration():
                await self._store.register(entry)
            case Amendment():
                await self._journal.note(entry)
                await self._store.amend(entry)
                if (entry.listed, entry.shares, entry.private_zones) != (None, None, None):
                    await self._store.rebuild_after_withdrawal(entry.user, erased=False)
            case Erasure():
                await self.eraser.erase(entry, settles=not ahead_of_log)
                await self._store.rebuild_after_withdrawal(entry.user, erased=True)
            case Undoing():
                await self.undoer.undo(entry)
                await self._store.rebuild_after_withdrawal(entry.user, erased=True)
            case AccountDeletion():
                await self._journal.note(entry)
                await self._store.delete_account(entry.user, remember_for_s=self._tombstones_last_s)
                await self._store.rebuild_after_withdrawal(entry.user, erased=True)


async def _all_of(*work: Awaitable[None]) -> None:
    """Raises only once none is still at work."""
    for failure in filter(None, await asyncio.gather(*work, return_exceptions=True)):
        raise failure


def _device_by_device(entries: deque[Entry]) -> deque[Entry]:
    """So that each device's batches can share a write. No batch passes an entry of another kind."""
    runs = groupby(entries, lambda entry: isinstance(entry, Batch))
    return deque(entry for _, run in runs for entry in sorted(run, key=_device))


def _device(entry: Entry) -> str:
    return entry.device if isinstance(entry, Batch) else ""
