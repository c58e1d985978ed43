"""Applies an erasure to a stored history."""

import time

import msgspec

from wellworn.events import Erasure
from wellworn.recording.commits import Commits
from wellworn.recording.erasing import Mark, covered_stays, erase_from_track
from wellworn.storage import keys
from wellworn.storage.database import Command, Database
from wellworn.storage.histories import Histories
from wellworn.storage.tracks import tracks_of
from wellworn.tracking.records import split_records
from wellworn.tracking.stays import StayRules


class Eraser:
    def __init__(self, database: Database, commits: Commits, rules: StayRules, mark_ttl_s: int) -> None:
        self._database, self._commits, self._histories = database, commits, Histories(database)
        self._rules, self._mark_ttl_s = rules, mark_ttl_s

    async def erase(self, erasure: Erasure, *, settles: bool) -> None:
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
