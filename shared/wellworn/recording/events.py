"""What travels between the services: entries on the `fixes` topic, changes on the `trips` topic."""

import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import starmap
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from wellworn.core.opinions import Opinion
from wellworn.core.privacy_choices import PrivacyChoices
from wellworn.core.times import DAY_S
from wellworn.core.versions import FORMAT, TRIPS_FORMAT, refuse_newer
from wellworn.errors import InvalidInput
from wellworn.geo import Box, Circle
from wellworn.tracking.breaks import breaks_at
from wellworn.tracking.fixes import FIX, Fixes
from wellworn.tracking.packed_stays import STAY_FIELDS, STAY_RECORD
from wellworn.tracking.sanity_checks import screen_fixes, screen_stays
from wellworn.tracking.stays import SEEN_SHIFT, STAY, CheckIn, Stays

MAX_PARCEL_BYTES = 8 << 20
MAX_PARCEL_STAYS = 20_000  # and check-ins, each of which takes a time zone look-up
MAX_USERS_AT_ONCE = 200  # in one request of the admin's `wellworn import`


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class Parcel(_Versioned, frozen=True, kw_only=True):
    """Part of one device's history, on its way from `wellworn import` to ingest. MessagePack."""

    device: str = ""
    packed_fixes: bytes = b""
    packed_stays: bytes = b""
    check_ins: list[CheckIn] = []
    breaks: list[int] = []  # when fixes were erased
    choices: PrivacyChoices | None = None


class _Entry(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower, omit_defaults=True):
    user: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]
    at: float  # when the service received it


class Batch(_Entry, frozen=True, kw_only=True):
    """What one device sent, already screened."""

    device: str
    app: str
    packed_fixes: bytes = b""
    packed_stays: bytes = b""  # ready-made stays and check-ins
    receipt: str | None = None  # names the import that it is part of

    def __post_init__(self) -> None:
        if len(self.packed_fixes) % FIX.itemsize or len(self.packed_stays) % STAY.itemsize:
            raise ValueError("a packed array is cut short")

    @property
    def fixes(self) -> Fixes:
        return np.frombuffer(self.packed_fixes, FIX)

    @property
    def stays(self) -> Stays:
        return np.frombuffer(self.packed_stays, STAY)


class Undoing(_Entry, frozen=True, kw_only=True):
    """Of one import, after all of its batches."""

    receipt: str


# The other entries take effect at once. They join the log too, so that a restored Redis catches up with them.


class Registration(_Entry, frozen=True, kw_only=True):
    name: str
    token_hash: bytes
    self_registered: bool = False


class FullToken(msgspec.Struct, frozen=True, array_like=True, gc=False):
    hash: bytes
    at: float
    label: str = ""

    @property
    def id(self) -> str:
        return self.hash[:6].hex()


class Amendment(_Entry, frozen=True, kw_only=True):
    """New tokens or choices. None leaves one as it is."""

    token_hash: bytes | None = None
    send_token_hashes: tuple[bytes, ...] | None = None
    one_more_send_token_hash: bytes | None = None
    listed: bool | None = None
    shares: bool | None = None
    private_zones: tuple[Circle, ...] | None = None
    one_more_token: FullToken | None = None
    opinions: tuple[Opinion, ...] | None = None  # of these places alone
    withdrawn: tuple[str, ...] | None = None  # ids of full tokens, and keys of opinions


class OneStay(msgspec.Struct, frozen=True):
    id: str
    spared: tuple[int, ...] = ()  # tracks that have another stay then and there
    growing: tuple[int, ...] = ()  # tracks whose fixes in the log may lengthen it


class Erasure(_Entry, frozen=True, kw_only=True):
    """Of whatever lies in both the span and the area, or of one stay, whose time and spot they are."""

    since: int
    until: int
    box: Box | None = None
    circle: Circle | None = None
    stay: OneStay | None = None


class AccountDeletion(_Entry, frozen=True, kw_only=True, tag="departure"):
    """Of the account and all that it holds. Its tag is part of format 1."""


Entry = Batch | Undoing | Registration | Amendment | Erasure | AccountDeletion


class _Envelope(_Versioned, frozen=True, kw_only=True):
    """One record of the `fixes` topic: entries of users who share a partition. MessagePack."""

    entries: list[Entry]


_StayFields: Any = msgspec.defstruct(
    "_StayFields",
    [(name, float if STAY[name].kind == "f" else int) for name in STAY_FIELDS],
    frozen=True,
    gc=False,
)


class EventStay(_StayFields, frozen=True, omit_defaults=True):  # type: ignore[misc, call-arg]
    """The fields of `STAY`, in its order. `seen` takes the upper bits of `flags`, whose values are public."""

    seen: int = 0

    @classmethod
    def all_of(cls, records: Iterable[bytes]) -> list[Self]:
        stays = list(starmap(cls, map(STAY_RECORD.unpack, records)))
        for row, stay in enumerate(stays):
            if stay.flags >> SEEN_SHIFT:
                seen, flags = divmod(stay.flags, 1 << SEEN_SHIFT)
                stays[row] = msgspec.structs.replace(stay, flags=flags, seen=seen)
        return stays

    def packed(self) -> bytes:
        *fields, flags, seen = msgspec.structs.astuple(self)
        return STAY_RECORD.pack(*fields, flags | seen << SEEN_SHIFT)


class EventTrip(msgspec.Struct, frozen=True, gc=False):
    started: int
    ended: int
    stays: int


class Recut(msgspec.Struct, frozen=True):
    """These trips replace all that touched the span from `since` to `until`."""

    since: int
    until: int
    trips: list[EventTrip]


class _TripsVersion(msgspec.Struct, frozen=True, kw_only=True):
    format: int = TRIPS_FORMAT


class TripsChanged(_TripsVersion, frozen=True, kw_only=True):
    """One revision of a user's stays. JSON, keyed by user. It may repeat: readers go by `revision`."""

    user: str
    revision: int
    removed: list[EventStay]
    added: list[EventStay]
    recut: Recut | None  # None when the stay in progress merely grew
    abridged: bool = False  # too large for one record, so the lists are empty: read the history anew

    def encode(self) -> bytes:
        return msgspec.json.encode(self)


_VERSION, _ENVELOPE = msgspec.msgpack.Decoder(_Versioned), msgspec.msgpack.Decoder(_Envelope)


def encode_entries(entries: list[Entry]) -> bytes:
    return msgspec.msgpack.encode(_Envelope(entries=entries))


def decode_entries(*records: bytes) -> list[Entry]:
    """They are screened together, which costs little more than screening one."""
    entries = []
    try:
        for record in records:
            refuse_newer("a record on the fixes topic", _VERSION.decode(record).format)
            entries += _ENVELOPE.decode(record).entries
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not a record of the fixes topic: {error}") from None
    now = time.time() + DAY_S  # grace for the clock of the machine that screened them
    if not _are_screened([entry for entry in entries if isinstance(entry, Batch)], now):
        raise InvalidInput("not a record of the fixes topic: it holds what ingest sets aside")
    return entries


def _are_screened(batches: list[Batch], now: float) -> bool:
    if any(screen_stays(batch.stays, now=now)[1] for batch in batches if batch.packed_stays):
        return False
    together = np.frombuffer(b"".join([batch.packed_fixes for batch in batches]), FIX)
    return not screen_fixes(together, now=now)[1] or all(
        not screen_fixes(batch.fixes, now=now)[1]
        # An import sends breaks in a batch of their own.
        or breaks_at(batch.fixes["time"].tolist(), now=now).tobytes() == batch.packed_fixes
        for batch in batches
    )


def decode_change(record: bytes) -> TripsChanged:
    try:
        found = msgspec.json.decode(record, type=_TripsVersion).format
        refuse_newer("a record on the trips topic", found, TRIPS_FORMAT)
        return msgspec.json.decode(record, type=TripsChanged)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not a record of the trips topic: {error}") from None


# The two hand-overs that differ between running with Kafka and embedded. Each returns once what it was
# given is durable, and raises `Unavailable` otherwise.
SendEntries = Callable[[Sequence[Entry]], Awaitable[None]]
SendChanges = Callable[[Sequence[tuple[str, bytes]]], Awaitable[None]]  # each a user and an encoded event
