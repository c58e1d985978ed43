"""Changes one user's history with a single compare-and-set, and publishes the change."""

import secrets
from collections import OrderedDict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import count

import msgspec

from wellworn import metrics
from wellworn.events import SendChanges, TripsChanged
from wellworn.recording.changes import describe, stay_writes
from wellworn.recording.erasing import Mark
from wellworn.storage import keys
from wellworn.storage.database import Command, Database
from wellworn.storage.histories import Histories
from wellworn.storage.tracks import RedisTrack, days_field
from wellworn.tracking.records import in_time_order

_MAX_EVENT_BYTES = 500_000
_HEADS_KEPT = 50_000  # about 3 kB each


@dataclass(slots=True)
class Head:
    """What is known of a user. It may be out of date, and then the next commit fails."""

    user: str
    stamp: bytes  # differs after every write
    revision: int
    outbox: dict[int, bytes]  # by revision, the events not known to be published
    marks: list[Mark]
    tracks: dict[int, RedisTrack] = field(default_factory=dict)
    published: list[int] = field(default_factory=list)  # revisions to take out of the outbox


class Commits:
    def __init__(self, database: Database, send_changes: SendChanges) -> None:
        self._database, self._histories, self._send_changes = database, Histories(database), send_changes
        self._heads: OrderedDict[str, Head] = OrderedDict()
        self._writer, self._writes = secrets.token_bytes(6), count()

    async def head(self, user: str, *, fresh: bool = False) -> Head | None:
        """None if there is no such user. A head is remembered again only by a commit that succeeds."""
        if (known := self._heads.pop(user, None)) and not fresh:
            return known
        (stamp, revision), outbox, marks = await self._database.call_all(
            [
                ("HMGET", keys.account(user), "writes", "revision"),
                ("HGETALL", keys.outbox(user)),
                ("GET", keys.erasures(user)),
            ]
        )
        if stamp is None:
            return None
        events = {int(number): event for number, event in outbox.items()}
        return Head(
            user,
            stamp,
            int(revision),
            events,
            msgspec.msgpack.decode(marks, type=list[Mark]) if marks else [],
        )

    async def track(self, head: Head, key: int) -> RedisTrack:
        if key not in head.tracks:
            packed_days = await self._database.call("HGET", keys.account(head.user), days_field(key))
            head.tracks[key] = RedisTrack(self._database, head.user, key, packed_days)
        return head.tracks[key]

    def remember(self, head: Head) -> None:
        """Saves the next batch of this user its reads."""
        self._heads[head.user] = head
        if len(self._heads) > _HEADS_KEPT:
            self._heads.popitem(last=False)

    async def commit(
        self,
        head: Head,
        writes: list[Command],
        *,
        removed: Collection[bytes],
        added: Collection[bytes] = (),
        relies_on: Sequence[str] = (),
    ) -> bool:
        """1. Store `writes`, the stays, the revision and the event together. 2. Publish. 3. Forget the event.

        A crash after 1 leaves the event in the outbox, and the replay publishes it. Returns False, with
        nothing changed, if another writer came between or a key in `relies_on` has expired.
        """
        user, change = head.user, None
        account, outbox = keys.account(user), keys.outbox(user)
        if head.published:
            writes += (("HDEL", outbox, revision) for revision in head.published)
        if removed or added:
            head.revision += 1
            removed, added = in_time_order(removed), in_time_order(added)
            change = await describe(self._histories, user, head.revision, removed=removed, added=added)
            head.outbox[head.revision] = _encoded(change)
            writes += stay_writes(change, removed=removed, added=added)
            writes.append(("HSET", outbox, head.revision, head.outbox[head.revision]))
        stamp = self._writer + next(self._writes).to_bytes(6)
        writes.append(("HSET", account, "writes", stamp, "revision", head.revision))
        if not await self._database.write_if(account, "writes", head.stamp, writes, relies_on):  # 1
            return False
        head.stamp, head.published = stamp, []
        if change and change.recut:
            _count(change)
        # A stay that grew will grow again, so its small event is forgotten with the next write.
        await self.publish(head, forget_now=not (change and change.recut is None))
        return True

    async def publish(self, head: Head, *, forget_now: bool = True) -> None:
        if revisions := sorted(head.outbox):
            await self._send_changes(head.user, [head.outbox.pop(revision) for revision in revisions])  # 2
            if forget_now:
                await self._database.call("HDEL", keys.outbox(head.user), *revisions)  # 3
            else:
                head.published = revisions


def _encoded(change: TripsChanged) -> bytes:
    """An event that Kafka refuses would stay in the outbox, and block its partition, for ever."""
    if len(event := change.encode()) <= _MAX_EVENT_BYTES:
        return event
    return msgspec.structs.replace(change, removed=[], added=[], recut=None, abridged=True).encode()


def _count(change: TripsChanged) -> None:
    begun = {stay.arrived for stay in change.added} - {stay.arrived for stay in change.removed}
    metrics.STAYS_FOUND.inc(len(begun))
    metrics.TRIPS_FOUND.inc(sum(trip.started in begun for trip in change.recut.trips) if change.recut else 0)
