"""Garmin's FIT activity files, which may be chained in one."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import fitdecode
import numpy as np

from wellworn.errors import InvalidInput
from wellworn.formats.records import BATCH_FIXES, ReadOptions, Records, Unrelated
from wellworn.formats.streams.archives import DAMAGE, File
from wellworn.formats.tracks import virtual_rides
from wellworn.formats.tracks.points import Points

_EPOCH_S = 631_065_600  # 1989-12-31
_LEAST_ABSOLUTE_TIME = 0x10000000  # smaller values count from when the device was switched on
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_FIELDS = ("timestamp", "position_lat", "position_long", "gps_accuracy")
_MAX_UNFINISHED_BYTES = 64 * 2**20


@dataclass
class _Activity:
    """Its points are held back, since its sport and its clock may be stated after them."""

    rows: list[tuple[int | None, ...]] = field(default_factory=list)
    is_course: bool = False
    is_from_virtual_app: bool = False
    sports_are_virtual: set[bool] = field(default_factory=set)
    switched_on: float = np.nan

    def take(self, message: Any) -> None:
        name = message.name
        if name in ("record", "gps_metadata") and not self.is_course:
            values = {each.name: each.value for each in reversed(message.fields) if type(each.value) is int}
            row = tuple(map(values.get, _FIELDS))
            if name == "gps_metadata":  # a camera's positions; a watch's have none
                self._set_clock(values.get("utc_timestamp"), row[0])
            if name == "record" or row[1] is not None:
                self.rows.append(row)
        elif name == "timestamp_correlation":
            self._set_clock(_integer(message, "timestamp"), _integer(message, "system_timestamp"))
        elif name in ("sport", "session"):
            self.sports_are_virtual.add(
                virtual_rides.is_virtual_sport(message.get_value("sub_sport", fallback=None))
            )
        elif name == "file_id":
            self.is_course = message.get_value("type", fallback=None) == "course"
            maker = message.get_value("manufacturer", fallback=None)
            self.is_from_virtual_app = virtual_rides.is_virtual_app(maker)

    def _set_clock(self, real: int | None, own: int | None) -> None:
        if real and own is not None and own < _LEAST_ABSOLUTE_TIME <= real:
            self.switched_on = real - own

    def move_to(self, points: Points) -> None:
        if self.is_from_virtual_app or self.sports_are_virtual == {True}:
            points.skipped[virtual_rides.REASON] += len(self.rows)
        elif self.rows:
            time, lat, lon, accuracy_m = np.array(self.rows, np.float64).T
            time = np.where(time < _LEAST_ABSOLUTE_TIME, time + self.switched_on, time) + _EPOCH_S
            points.add_fixes(time, lat * _DEGREES_PER_SEMICIRCLE, lon * _DEGREES_PER_SEMICIRCLE, accuracy_m)
        self.rows = []


def read_fit(file: File, options: ReadOptions) -> Iterator[Records]:
    points = Points(file.source)
    return points.gather(_read(file, points))


def _read(file: File, points: Points) -> Iterator[None]:
    activity, has_history = _Activity(), False
    try:
        for frame in _frames(file):
            if frame.frame_type == fitdecode.FIT_FRAME_DATA:
                activity.take(frame)
            has_ended = frame.frame_type == fitdecode.FIT_FRAME_CRC
            if has_ended or len(activity.rows) == BATCH_FIXES:
                has_history |= bool(activity.rows)
                activity.move_to(points)
                activity = _Activity() if has_ended else activity
                yield None
    except DAMAGE:  # cut short; after a wrong checksum, no point can be trusted
        activity.move_to(points)
        raise
    if not has_history:
        raise Unrelated(
            "is a FIT file with no recorded track, such as a planned course or a device's settings"
        )


def _with_length(file: File) -> io.BufferedIOBase:
    """A device that dies while recording leaves its header's length at 0. Such a file is one cut short."""
    header_bytes = file.head[0]
    if file.head[4:8] != bytes(4) or len(file.head) <= header_bytes + 2:
        return file.stream
    header = (file.head[:4] + b"\xff" * 4 + file.head[8:12]).ljust(header_bytes, b"\0")  # with no checksum
    return io.BytesIO(header + file.stream.read(_MAX_UNFINISHED_BYTES)[header_bytes:])


def _frames(file: File) -> Iterator[Any]:
    reader = fitdecode.FitReader(
        _with_length(file),
        processor=None,  # leaves times and positions as the integers in the file
        check_crc=fitdecode.CrcCheck.RAISE,
        error_handling=fitdecode.ErrorHandling.IGNORE,  # of fields that a device declares wrongly
    )
    frame = None
    try:
        for frame in reader:
            yield frame
    except (InvalidInput, *DAMAGE):
        raise
    except Exception as error:  # damage also surfaces from fitdecode as failed assertions and lookups
        if frame and frame.frame_type == fitdecode.FIT_FRAME_CRC:
            return  # padding after a whole file
        if isinstance(error, fitdecode.FitEOFError):
            raise EOFError("it ends before its checksum") from None
        raise InvalidInput(f"is not a whole FIT file ({error}); copy it from the device again") from None


def _integer(message: Any, name: str) -> int | None:
    value = message.get_value(name, fallback=None)
    return value if isinstance(value, int) else None
