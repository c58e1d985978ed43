"""Recording's `Store` on Redis: a pending write becomes the commands of one compare-and-set."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import msgpack

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database, Guarded
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.account_deletion import delete_account
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.devices import Devices, last_heard_write
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.imports import Imports, given_writes, listing_writes, undone_writes
from wellworn.adapters.redis.users.tracks import RedisTrack, track_of, tracks_of
from wellworn.core.arrays import Floats
from wellworn.core.catalog import PlaceEdit
from wellworn.recording.events import Amendment, Registration
from wellworn.recording.receipts import OTHERS, Given
from wellworn.recording.store import (
    Addition,
    Deletion,
    PendingWrite,
    Reversal,
    Revision,
    TrackDeletion,
    UserState,
)
from wellworn.recording.tombstones import Span, Tombstone, with_tombstones
from wellworn.tracking.fixes import FRESH_S
from wellworn.tracking.listing import identities
from wellworn.tracking.stays import Stays, name_key

_MEMBERS_PER_COMMAND = 1000  # a script can pass on some thousands of arguments at most


class RedisStore(Histories):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._always = database.even_when_full()
        self._accounts, self._models = Accounts(self._always), Models(database)
        self._imports = Imports(database)

    async def state(self, user: str) -> UserState | None:
        (stamp, revision, growth, packed_spans, marks), outbox, packed = await self._database.call_all(
            [
                ("HMGET", keys.account(user), "writes", "revision", "growth", "erased", "undone"),
                ("HGETALL", keys.outbox(user)),
                ("GET", keys.erasures(user)),
            ]
        )
        if stamp is None:
            return None
        tombstones = msgpack.decode(packed, type=list[Tombstone]) if packed else []
        if packed_spans:
            erased = msgpack.decode(packed_spans, type=dict[int, list[Span]])
        else:  # format 1 has them only in the tombstones
            erased = with_tombstones({}, tombstones)
        events = {int(number): event for number, event in outbox.items()}
        undone = msgpack.decode(marks, type=dict[str, float]) if marks else {}
        return UserState(user, stamp, int(revision), growth or b"", tombstones, erased, events, undone=undone)

    async def track(self, user: str, device: str) -> RedisTrack:
        return await track_of(self._database, user, device)

    async def tracks(self, user: str) -> list[RedisTrack]:
        return await tracks_of(self._database, user)

    async def erased_at(self, user: str, stays: Stays) -> Floats:
        if not await self._database.call("EXISTS", key := keys.erased_stays(user)):
            return np.zeros(len(stays))
        times = await self._database.call("HMGET", key, *identities(stays))
        return np.array([float(time or 0) for time in times])

    async def receipts(self, user: str) -> list[str]:
        return await self._imports.receipts(user)

    async def given(self, user: str, receipt: str) -> Given:
        return await self._imports.given(user, receipt)

    async def unused_devices(self, user: str, in_use: Collection[int]) -> list[str]:
        devices = await Devices(self._database).of(user)
        return [each.name for each in devices if each.app == "import" and name_key(each.name) not in in_use]

    async def commit(self, writes: Sequence[PendingWrite]) -> list[bool]:
        only_deletes = not any(isinstance(write.content, Addition) for write in writes)
        return await (self._always if only_deletes else self._database).write_each(map(_guarded, writes))

    async def drop_from_outbox(self, revisions: Mapping[str, Sequence[int]]) -> None:
        await self._database.call_all([("HDEL", keys.outbox(user), *own) for user, own in revisions.items()])

    async def register(self, registration: Registration) -> None:
        await self._accounts.restore(registration)

    async def amend(self, amendment: Amendment) -> None:
        await self._accounts.amend(amendment)

    async def delete_account(self, user: str, *, remember_for_s: int) -> None:
        await delete_account(self._always, user, remember_for_s=remember_for_s)

    async def edit_place(self, edit: PlaceEdit) -> None:
        await Catalogs(self._database).restore_edit(edit)

    async def rebuild_after_withdrawal(self, user: str, *, erased: bool) -> None:
        await Shares(self._database).note_withdrawal(user, (await self._models.state()).nudges + 1)
        await self._models.nudge(erased=erased)

    async def withhold_model(self) -> None:
        await self._models.withhold()
        await self._models.nudge(erased=True)


def _guarded(write: PendingWrite) -> Guarded:
    state, content, revision = write.state, write.content, write.revision
    user, account = state.user, keys.account(state.user)
    # First, as a full Redis refuses a script only at its first write, and only if that takes memory.
    version = ("revision", revision.change.revision, "growth", revision.growth) if revision else ()
    commands: list[Command] = [("HSET", account, "writes", write.stamp, *version, *_fixed_at(content))]
    match content:
        case Addition():
            relied_on = _add(commands, content)
        case Deletion():
            relied_on = _delete(commands, user, content)
        case Reversal():
            relied_on = _reverse(commands, user, content)
    if revision:
        _revise(commands, user, revision)
    if state.published:
        commands.append(("HDEL", keys.outbox(user), *state.published))
    return Guarded(account, "writes", state.stamp, commands, relied_on)


def _fixed_at(content: Addition | Deletion | Reversal) -> tuple[str | int, ...]:
    """It tells readers whether to look for a fix. The position stays with the raw fixes, which expire."""
    if not isinstance(content, Addition) or not (records := content.change.records):
        return ()
    latest = records[max(records)].last_time
    return ("fixed_at", latest) if latest >= content.batch.at - FRESH_S else ()


def _add(commands: list[Command], addition: Addition) -> list[str]:
    """Returns the keys that must not have expired."""
    batch, track = addition.batch, addition.track
    assert isinstance(track, RedisTrack)
    commands.append(last_heard_write(batch.user, batch.device, app=batch.app, at=batch.at))
    commands += track.writes(addition.change, expires_at=addition.expires_at)
    if batch.receipt or addition.given:
        user, receipt = batch.user, batch.receipt or OTHERS
        commands += (("HINCRBY", keys.receipt(user, receipt), *count) for count in addition.tally.items())
        commands += given_writes(user, receipt, addition.given or Given())
        commands += listing_writes(user, receipt, at=batch.at, expires_at=addition.expires_at)
    return track.relied_on()


def _delete(commands: list[Command], user: str, deletion: Deletion) -> list[str]:
    """Returns the keys that must not have expired."""
    commands.append(("HSET", keys.account(user), "erased", msgpack.encode(deletion.erased)))
    commands.append(("UNLINK", keys.suggested(user)))  # they tell where the phone was
    commands += (("HSET", keys.erased_stays(user), digest, deletion.at) for digest in deletion.given)
    if deletion.tombstones:
        packed = msgpack.encode(deletion.tombstones)
        commands.append(("SET", keys.erasures(user), packed, "EX", deletion.tombstones_last_s))
    return _from_tracks(commands, deletion.tracks)


def _reverse(commands: list[Command], user: str, reversal: Reversal) -> list[str]:
    """Returns the keys that must not have expired."""
    commands.append(("HSET", keys.account(user), "undone", msgpack.encode(reversal.undone)))
    commands += undone_writes(user, reversal.receipt, reversal.shares, reversal.expires_at)
    commands += (("HDEL", keys.devices(user), name) for name in reversal.unused_devices)
    return _from_tracks(commands, reversal.tracks, reversal.expires_at)


def _from_tracks(
    commands: list[Command], deletions: Sequence[TrackDeletion], prolonged_to: int = 0
) -> list[str]:
    relied_on = []
    for each in deletions:
        assert isinstance(each.track, RedisTrack)
        commands += each.track.writes(each.change, expires_at=None)
        commands += each.track.minute_writes(each.minutes)
        for number in each.prolonged:
            commands += each.track.expiry_writes(number, prolonged_to)
        relied_on += each.track.relied_on()
    return relied_on


def _revise(commands: list[Command], user: str, revision: Revision) -> None:
    key, step, change = keys.stays(user), _MEMBERS_PER_COMMAND, revision.change
    for start in range(0, len(revision.removed), step):
        commands.append(("ZREM", key, *revision.removed[start : start + step]))
    scored: list[bytes | int] = [0] * (2 * len(revision.added))
    scored[::2], scored[1::2] = [stay.arrived for stay in change.added], revision.added
    for start in range(0, len(scored), 2 * step):
        commands.append(("ZADD", key, *scored[start : start + 2 * step]))
    commands.append(("HSET", keys.outbox(user), change.revision, revision.event))
