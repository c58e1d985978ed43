"""What every reader is told, and what it gives back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from wellworn.core.arrays import Floats
from wellworn.core.privacy_choices import PrivacyChoices, decode_choices
from wellworn.errors import InvalidInput
from wellworn.formats.tables.columns import ROLES
from wellworn.tracking.fixes import UNKNOWN_ACCURACY, Fixes, no_fixes, pack_rows, set_aside
from wellworn.tracking.stays import READY_MADE, STAY, CheckIn, Stays, name_key, no_stays

BATCH_FIXES = 200_000
CALENDAR_S = (-(2**35), 2**37)  # about the years 900 to 6300, in which any zone's date can be written


class Unrelated(InvalidInput):
    """Not what was asked for: passed over inside a folder or archive, and a failure when named."""


class NotUnderstood(Unrelated):
    """In no layout that we know. It is passed over only if it does not look like a history either."""


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open."""

    zone: str | None = None  # of times that name none
    day_first: bool | None = None
    user: str | None = None  # owns everything read, as long as the data names no more than one person
    columns: Mapping[str, str] = field(default_factory=dict)  # role to header
    encoding: str = "utf-8-sig"  # of CSV
    id_prefix: str = ""  # keeps apart the place and trip ids of sources that each count from 1
    local_time: bool = True  # of stays. An instance looks it up itself

    def __post_init__(self) -> None:
        try:
            if self.zone is not None:
                ZoneInfo(self.zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InvalidInput(
                f"{self.zone!r} is not a time zone; give a name such as UTC or Europe/Vienna"
            ) from None
        try:
            "text".encode(self.encoding)
        except (LookupError, ValueError):
            raise InvalidInput(
                f"{self.encoding!r} is not a text encoding; give a name such as cp1252 or utf-16"
            ) from None
        if unknown := sorted(self.columns.keys() - ROLES.keys()):
            raise InvalidInput(f"{unknown[0]!r} is not a column's role; choose from {', '.join(ROLES)}")

    def epoch_s(self, moment: datetime | None) -> float | None:
        """For formats whose own rule is UTC, which therefore holds unless `zone` says otherwise."""
        if moment is None:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.zone or "UTC"))).timestamp()


@dataclass(frozen=True)
class Records:
    """A batch from one file, user and device. It may hold nothing but a count of skipped rows."""

    source: str
    user: str | None = None
    device: str = ""
    fixes: Fixes = field(default_factory=no_fixes)
    stays: Stays = field(default_factory=no_stays)
    check_ins: list[CheckIn] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    # These two come from our own exports.
    breaks: list[int] = field(default_factory=list)  # when fixes were erased
    choices: PrivacyChoices | None = None

    @property
    def count(self) -> int:
        return len(self.fixes) + len(self.stays) + len(self.check_ins) + bool(self.choices)


@dataclass(frozen=True)
class FailedFile:
    """Batches read from the file before it failed are good, and reading them again does no harm."""

    source: str
    message: str


@dataclass(frozen=True)
class GivenStay:
    """A stay as a file states it. The fields after `lon` come from our own exports."""

    arrived: float | None
    left: float | None
    lat: float | None
    lon: float | None
    fixes: int = 0
    track: int | None = None  # the device's, unless given
    place: int = 0
    trip: int = 0
    flags: int = READY_MADE


class Collector:
    """Packs the rows of a file, given one at a time, into batches. Counts the rows that it cannot use."""

    def __init__(self, source: str, user: str | None = None) -> None:
        self.skipped: Counter[str] = Counter()
        self._source = source
        self._user = user
        self._fixes: defaultdict[str, list[tuple[float, float, float, float]]] = defaultdict(list)
        self._stays: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
        self._held = 0

    @property
    def is_full(self) -> bool:
        return self._held >= BATCH_FIXES

    def add_fix(
        self,
        time: float | None,
        *,
        lat: float | None,
        lon: float | None,
        accuracy_m: float | None = None,
        device: str = "",
    ) -> None:
        if lat is None or lon is None:
            self.skipped["no_position"] += 1
        elif time is None:
            self.skipped["no_time"] += 1
        else:
            self._fixes[device].append((time, lat, lon, accuracy_m or UNKNOWN_ACCURACY))
            self._held += 1

    def add_stay(self, stay: GivenStay, device: str = "") -> None:
        if stay.lat is None or stay.lon is None:
            self.skipped["no_position"] += 1
        elif stay.arrived is None or stay.left is None:
            self.skipped["no_time"] += 1
        elif fault := _first_of(_stay_faults(stay.arrived, stay.left, stay.lat, stay.lon)):
            self.skipped[fault] += 1
        else:
            track = name_key(device) if stay.track is None else stay.track
            extent = (stay.arrived // 1, stay.left // 1, stay.lat, stay.lon)
            self._stays[device].append((*extent, stay.fixes, 0, track, stay.place, stay.trip, stay.flags))
            self._held += 1

    def drain(self) -> Iterator[Records]:
        for device in dict.fromkeys([*self._fixes, *self._stays]):
            fixes, skipped = pack_rows(self._fixes.pop(device, []))
            given = self._stays.pop(device, None)
            stays = np.array(given, STAY) if given else no_stays()
            yield Records(self._source, self._user, device, fixes, stays, skipped=skipped)
        if self.skipped:
            yield Records(self._source, self._user, skipped=self.skipped)
        self.skipped, self._held = Counter(), 0


def break_times(fixes: Iterable[tuple[float, float]]) -> list[int]:
    """From the times of fixes, each with the seconds after which a break follows it."""
    return [int(at) for time, after_s in fixes if time < (at := time + after_s) < CALENDAR_S[1] and at > 0]


def choices_in(source: str, text: str | bytes) -> Iterator[Records]:
    """Only such choices as an import follows."""
    if (choices := decode_choices(text)).matter_to_import:
        yield Records(source, choices=choices)


def span_fault(arrived: float, left: float) -> str | None:
    """Why these cannot be the ends of a stay or check-in, if they cannot."""
    return _first_of(_stay_faults(arrived, left, 0, 0))


def pack_stays(extents: Floats, device: str) -> tuple[Stays, Counter[str]]:
    """From rows of arrived, left, lat and lon, with a count of those that cannot be a stay's."""
    kept, skipped = set_aside(extents, _stay_faults(*extents.T))
    stays = np.zeros(len(kept), STAY)
    (stays["arrived"], stays["left"]), (stays["lat"], stays["lon"]) = np.floor(kept.T[:2]), kept.T[2:]
    stays["track"], stays["flags"] = name_key(device), READY_MADE
    return stays, skipped


def _stay_faults(arrived: Any, left: Any, lat: Any, lon: Any) -> dict[str, Any]:
    """Of columns, or of one stay's plain numbers."""
    first, last = CALENDAR_S
    return {
        "impossible_position": ((abs(lat) <= 90) & (abs(lon) <= 180)) ^ True,
        "impossible_time": ((first < arrived) & (arrived < last) & (first < left) & (left < last)) ^ True,
        "ends_before_it_begins": left < arrived,
    }


def _first_of(faults: dict[str, bool]) -> str | None:
    return next(compress(faults, faults.values()), None)


def several_people(first: str, second: str) -> InvalidInput:
    return InvalidInput(
        f"the data names several people ({first[:40]!r} and {second[:40]!r}), and cannot all be one user's; "
        "leave out --user, or give one person's data"
    )


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in skipped.most_common())
