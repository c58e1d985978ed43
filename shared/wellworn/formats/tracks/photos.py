"""Where and when a photo was taken, from its EXIF. The picture itself is never decoded."""

import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import exifread
from tzfpy import get_tz

from wellworn.errors import InvalidInput
from wellworn.formats.records import Collector, ReadOptions, Records, Unrelated
from wellworn.formats.streams.archives import File

MAX_PHOTO_BYTES = 64 * 2**20  # of a HEIC or TIFF, whose EXIF may lie anywhere
MAX_READS = 100_000  # a real photo takes a few thousand
_DAY, _FIX_AGE = timedelta(days=1), timedelta(minutes=2)
_FAULTS = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)

logging.getLogger("exifread").setLevel(logging.CRITICAL)  # it warns of each picture without EXIF


class _Bounded(io.BytesIO):
    """EXIF's directories can point at each other without end."""

    reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads += 1 + max(size or 0, 0) // 1024
        if self.reads > MAX_READS:
            raise InvalidInput("has EXIF that never ends")
        return super().read(size)


def read_photo(file: File, options: ReadOptions) -> Iterator[Records]:
    """Each camera is a device, so that a friend's photo does not break into the track of a phone."""
    content = file.head if file.head.startswith(b"\xff\xd8") else file.stream.read(MAX_PHOTO_BYTES)
    try:
        found = exifread.process_file(_Bounded(content), details=False, extract_thumbnail=False)
        tags = {name.partition(" ")[2]: tag.values for name, tag in found.items()}
        lat, lon = _degrees(tags, "GPSLatitude", "NS"), _degrees(tags, "GPSLongitude", "EW")
    except Exception:  # damage surfaces from ExifRead as errors of every kind
        raise Unrelated("is a picture with no GPS position in its EXIF") from None
    if lat == lon == 0 or tags.get("GPSStatus") == "V":
        raise Unrelated("is a picture taken without a GPS fix")
    points = Collector(file.source)
    accuracy_m = None
    with suppress(LookupError, TypeError, ValueError, ZeroDivisionError):
        accuracy_m = float(tags["Tag 0x001F"][0])  # GPSHPositioningError, which ExifRead does not name
    if (time := _time(tags, lat, lon, options)) is None:
        raise Unrelated("is a picture with no time in its EXIF")
    camera = str(tags.get("Model") or "").strip()[:100]
    points.add_fix(time, lat=lat, lon=lon, accuracy_m=accuracy_m, device=f"{camera} photos".strip())
    yield from points.drain()


def _degrees(tags: dict[str, Any], name: str, sides: str) -> float:
    size: float = sum(float(part) / 60**n for n, part in enumerate(tags[name][:3]))
    return -size if sides.index(tags[f"{name}Ref"][0].upper()) else size


def _time(tags: dict[str, Any], lat: float, lon: float, options: ReadOptions) -> float | None:
    """The receiver's time; or the camera's, in the zone that it states, that is given, or of the spot."""
    received, taken = _received(tags), _taken(tags)
    offset = taken.utcoffset() if taken else None  # only if stated: a camera may well be set to UTC
    if taken and offset is None:
        try:
            taken = taken.replace(tzinfo=ZoneInfo(options.zone or get_tz(lon, lat)))
        except _FAULTS:
            taken = None
    if received and taken and (offset is not None or received.date() == taken.date()):
        # Some phones write the local date or the local time where the receiver's belongs.
        is_local = any(abs(received - taken - error) < _FIX_AGE for error in (_DAY, -_DAY, offset) if error)
        return (taken if is_local else received).timestamp()
    return moment.timestamp() if (moment := received or taken) else None


def _taken(tags: dict[str, Any]) -> datetime | None:
    taken = None
    with suppress(*_FAULTS):
        taken = datetime.fromisoformat(tags["DateTimeOriginal"].replace(":", "-", 2).strip())
        taken = taken.replace(tzinfo=datetime.strptime(tags["OffsetTimeOriginal"], "%z").tzinfo)
    return taken


def _received(tags: dict[str, Any]) -> datetime | None:
    with suppress(*_FAULTS):
        hours, minutes, seconds = map(float, tags["GPSTimeStamp"])
        day = datetime.strptime(tags["GPSDate"].replace("-", ":"), "%Y:%m:%d").replace(tzinfo=UTC)
        if day.year > 1980:  # a receiver that has no time yet writes its epoch
            return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return None
