"""Takes out of a history what one import added, and no phone or other import also gave."""

import asyncio
import time
from collections.abc import Mapping

import numpy as np

from wellworn.core.times import DAY_S
from wellworn.recording.commits import Commits
from wellworn.recording.events import Undoing
from wellworn.recording.journal import Journal, Undone
from wellworn.recording.receipts import OTHERS, Given, digest_of, passed_on
from wellworn.recording.store import Reversal, Store, Track, TrackDeletion
from wellworn.settings import Settings
from wellworn.tracking.fix_origins import gave, gave_all, without_import
from wellworn.tracking.fixes import no_fixes
from wellworn.tracking.packed_stays import join_records, split_records
from wellworn.tracking.redetection import NO_MINUTES, rewrite_days, with_minutes
from wellworn.tracking.stays import StayRules


class Undoer:
    def __init__(
        self, store: Store, commits: Commits, journal: Journal, settings: Settings, marks_last_s: int
    ) -> None:
        self._store, self._commits, self._journal = store, commits, journal
        self._rules, self._marks_last_s = settings.stay_rules, marks_last_s
        self._retention_s = settings.raw_retention_days * DAY_S

    async def undo(self, asked: Undoing | Undone) -> None:
        """It leaves a mark, by which batches of that import are dropped if the log repeats them.

        A note of the journal also says what went, for restored data whose raw fixes have since expired.
        """
        user, receipt = asked.user, asked.receipt
        note = asked if isinstance(asked, Undone) else Undone(user=user, at=asked.at, receipt=receipt)
        while state := await self._store.state(user):
            if receipt in state.undone:
                await self._commits.empty_outbox(state)
                return
            tracks, lost_minutes = [], {}
            for track in await self._store.tracks(user):
                noted = note.minutes.get(track.key, {})
                deletion, lost_minutes[track.key] = await _from_track(track, receipt, noted, self._rules)
                tracks.append(deletion)
            owned, shares = await self._given_alone(user, receipt)
            stored, doomed = split_records((await self._store.stays(user)).tobytes()), owned.union(note.stays)
            added = {record for each in tracks for record in each.change.added}
            removed = {record for each in tracks for record in each.change.removed}
            removed.update(record for record in stored if digest_of(record) in doomed)
            remaining = join_records([*(record for record in stored if record not in removed), *added])
            in_use = {*remaining["track"].tolist(), *(each.track.key for each in tracks if each.change.days)}
            now = time.time()
            marks = {name: at for name, at in state.undone.items() if at > now - self._marks_last_s}
            reversal = Reversal(
                receipt,
                marks | {receipt: now},
                tracks,
                shares,
                await self._store.unused_devices(user, in_use),
                int(now + self._retention_s),
            )
            gone = [digest_of(record) for record in _gone_whole(removed, added)]
            await self._journal.note(
                Undone(user=user, at=asked.at, receipt=receipt, stays=gone, minutes=lost_minutes)
            )
            if all(await self._commits.commit([await self._commits.draft(state, reversal, removed, added)])):
                return

    async def _given_alone(self, user: str, receipt: str) -> tuple[frozenset[bytes], dict[str, Given]]:
        """The stays that go with the import, and who takes over the rest of those that it owns."""
        if not (owned := (await self._store.given(user, receipt)).owned):
            return owned, {}
        names = [name for name in (OTHERS, *await self._store.receipts(user)) if name != receipt]
        shares = passed_on(owned, {name: await self._store.given(user, name) for name in names})
        return owned.difference(*(share.owned for share in shares.values())), shares


async def _from_track(
    track: Track, receipt: str, noted: Mapping[int, bytes], rules: StayRules
) -> tuple[TrackDeletion, dict[int, bytes]]:
    """What removes the import's fixes, and by day the minutes that this leaves without any."""
    days = dict(zip(track.days, await asyncio.gather(*map(track.day, track.days)), strict=True))
    rewritten, givers, minutes = {}, {}, {}
    for number, day in days.items():
        if day is None and number in noted:
            minutes[number] = _without(await track.minutes(number), noted[number])
        if day is None or not gave(day.givers, receipt):
            continue
        if gave_all(day.givers, receipt):
            fixes = no_fixes()
        else:
            givers[number], fixes = without_import(day.givers, await track.fixes(number), receipt)
        rewritten[number], held = fixes, await track.minutes(number)
        minutes[number] = _without(held, _without(held, with_minutes(day.expired_minutes, fixes)))
    change = await rewrite_days(track, rewritten, rules)
    for number in givers.keys() & change.records.keys():
        change.records[number] = change.records[number]._replace(givers=givers[number])
    lost = {number: _without(await track.minutes(number), kept) for number, kept in minutes.items()}
    still_imported = [number for number, own in givers.items() if own]
    deletion = TrackDeletion(track, change, minutes, prolonged=still_imported)
    return deletion, {number: own for number, own in lost.items() if own != NO_MINUTES}


def _without(minutes: bytes, others: bytes) -> bytes:
    return (int.from_bytes(minutes) & ~int.from_bytes(others)).to_bytes(len(minutes))


def _gone_whole(removed: set[bytes], added: set[bytes]) -> list[bytes]:
    """Not those that only changed, of which a phone's fixes gave a part."""
    records, new = list(removed), join_records(added)
    old = join_records(records)
    changed = np.zeros(len(old), dtype=bool)
    for track in np.unique(new["track"]):
        own = new[new["track"] == track]
        begun = np.searchsorted(np.sort(own["arrived"]), old["left"], side="right")
        changed |= (old["track"] == track) & (begun > np.searchsorted(np.sort(own["left"]), old["arrived"]))
    return [record for record, is_changed in zip(records, changed, strict=True) if not is_changed]
