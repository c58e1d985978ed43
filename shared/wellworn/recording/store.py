"""What recording needs of the place where histories are kept, and what one write to it holds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, Self

from msgspec import Struct

from wellworn.core.arrays import Floats
from wellworn.core.catalog import PlaceEdit
from wellworn.recording.events import Amendment, Batch, Registration, TripsChanged
from wellworn.recording.receipts import Given
from wellworn.recording.tombstones import Span, Tombstone
from wellworn.tracking.growth import Growth
from wellworn.tracking.redetection import StoredTrack, TrackChange
from wellworn.tracking.stays import Stays


class Track(StoredTrack, Protocol):
    """One device's days. A write is refused if a day that was read through this has since expired."""

    async def minutes_by_day(self) -> dict[int, bytes]: ...

    def has_givers(self) -> bool:
        """Whether an import gave fixes to any day that was read through this."""

    def after(self, change: TrackChange, expires_at: int) -> Self:
        """The track once `change` is stored."""


class UserState(Struct, frozen=True, gc=False):
    """What is known of a user. It may be out of date, and then a write that builds on it is refused."""

    user: str
    stamp: bytes  # differs after every write
    revision: int
    growth: Growth
    tombstones: Sequence[Tombstone]
    erased: Mapping[int, Sequence[Span]]  # by track, and kept for good
    outbox: Mapping[int, bytes]  # by revision, the events not known to be published
    published: Sequence[int] = ()  # revisions that the next write takes out of the outbox
    tracks: Mapping[str, Track] = {}  # by device
    undone: Mapping[str, float] = {}  # by receipt, when imports were undone that the log may still hold


class Addition(Struct, frozen=True, gc=False):
    batch: Batch
    track: Track
    change: TrackChange
    expires_at: int  # of the raw fixes
    tally: Mapping[str, int]  # by kind, what to count on the batch's receipt
    given: Given | None


class TrackDeletion(Struct, frozen=True):
    track: Track
    change: TrackChange
    minutes: Mapping[int, bytes]  # by day, the maps of minutes that have lost some
    prolonged: Sequence[int] = ()  # days that must last for another import to be undone


class Deletion(Struct, frozen=True):
    at: float
    tracks: Sequence[TrackDeletion]
    given: Sequence[str]  # the digests of check-ins and ready-made stays
    erased: Mapping[int, Sequence[Span]]
    tombstones: Sequence[Tombstone] = ()  # if any, they replace the user's
    tombstones_last_s: int = 0


class Reversal(Struct, frozen=True):
    """Of one import."""

    receipt: str
    undone: Mapping[str, float]  # replaces the user's
    tracks: Sequence[TrackDeletion]
    shares: Mapping[str, Given]  # by receipt, what other imports take over from it
    unused_devices: Sequence[str]
    expires_at: int  # of the prolonged days


class Revision(Struct, frozen=True, gc=False):
    """A change of stays. The packed ones are in the order of those in `change`."""

    removed: Sequence[bytes]
    added: Sequence[bytes]
    change: TripsChanged
    event: bytes  # for the outbox
    growth: Growth


class PendingWrite(Struct, frozen=True, gc=False):
    """Stored whole if the user is still as in `state`, and otherwise not at all."""

    state: UserState
    stamp: bytes
    content: Addition | Deletion | Reversal
    revision: Revision | None


class Store(Protocol):
    """Each method raises `Unavailable` if the store is away. Only adding needs it to have room."""

    async def state(self, user: str) -> UserState | None:
        """None if there is no such user."""

    async def track(self, user: str, device: str) -> Track: ...

    async def tracks(self, user: str) -> Sequence[Track]: ...

    async def stays(self, user: str) -> Stays: ...

    async def around(self, user: str, since: int, until: int, neighbours: int) -> tuple[list[bytes], ...]:
        """The packed stays just before a span, those that arrive in it, and those just after."""

    async def erased_at(self, user: str, stays: Stays) -> Floats:
        """When each of these check-ins and ready-made stays was last erased, or 0."""

    async def receipts(self, user: str) -> Sequence[str]:
        """Of recent imports, oldest first."""

    async def given(self, user: str, receipt: str) -> Given: ...

    async def unused_devices(self, user: str, in_use: Collection[int]) -> Sequence[str]:
        """Those that an import was the last to name, and whose tracks are not `in_use`."""

    async def commit(self, writes: Sequence[PendingWrite]) -> list[bool]:
        """Whether each was stored."""

    async def drop_from_outbox(self, revisions: Mapping[str, Sequence[int]]) -> None:
        """By user."""

    async def register(self, registration: Registration) -> None: ...

    async def amend(self, amendment: Amendment) -> None: ...

    async def delete_account(self, user: str, *, remember_for_s: int) -> None: ...

    async def edit_place(self, edit: PlaceEdit) -> None: ...

    async def rebuild_after_withdrawal(self, user: str, *, erased: bool) -> None:
        """Asks for a new model, as the user has `erased` something or else changed a choice."""

    async def withhold_model(self) -> None:
        """Asks for a new one. The present one is not served meanwhile."""
