"""A track's points as columns, in which NaN is a missing value and infinity one that cannot be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from math import inf, isfinite, nan
from operator import attrgetter

import numpy as np

from wellworn.core.arrays import Floats
from wellworn.errors import InvalidInput
from wellworn.formats.records import BATCH_FIXES, Collector, ReadOptions, Records
from wellworn.formats.streams.archives import DAMAGE
from wellworn.tracking.fixes import pack_fixes, set_aside

Texts = Sequence[str | bytes | None]


class Points(Collector):
    """Also takes fixes many at a time."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._columns: defaultdict[str, list[Floats]] = defaultdict(list)
        self._breaks: defaultdict[str, list[int]] = defaultdict(list)

    def add_fixes(
        self, time: Floats, lat: Floats, lon: Floats, accuracy_m: Floats | None = None, device: str = ""
    ) -> None:
        accuracy_m = np.zeros(len(time)) if accuracy_m is None else np.nan_to_num(accuracy_m, posinf=0)
        self._columns[device].append(np.array([time, lat, lon, accuracy_m]))
        self._held += len(time)

    def add_breaks(self, times: list[int], device: str) -> None:
        self._breaks[device] += times

    def discard(self, reason: str) -> None:
        """The fixes that are not drained yet."""
        for columns in self._columns.values():
            self.skipped[reason] += sum(part.shape[1] for part in columns)
        self._columns.clear()

    def drain(self) -> Iterator[Records]:
        for device in list(self._columns):
            rows = np.hstack(self._columns.pop(device)).T
            time, lat, lon, _ = rows.T
            faults = {
                "no_position": np.isnan(lat) | np.isnan(lon),
                "unreadable_position": np.isinf(lat) | np.isinf(lon),
                "no_time": np.isnan(time),
                "unreadable_time": np.isinf(time),
            }
            rows, unusable = set_aside(rows, faults)
            for start in range(0, len(rows), BATCH_FIXES):
                time, lat, lon, accuracy_m = rows[start : start + BATCH_FIXES].T
                fixes, impossible = pack_fixes(time=time, lat=lat, lon=lon, accuracy_m=accuracy_m)
                breaks = self._breaks.pop(device, [])
                yield Records(self._source, device=device, fixes=fixes, skipped=impossible, breaks=breaks)
            self.skipped += unusable
        self.skipped = +self.skipped
        yield from super().drain()

    def gather(self, reading: Iterator[Records | None]) -> Iterator[Records]:
        """`reading` adds to this, and yields wherever a batch may end. A fault loses no earlier point."""
        try:
            for records in reading:
                if records:
                    yield records
                if self.is_full:
                    yield from self.drain()
        except (InvalidInput, *DAMAGE):
            yield from self.drain()
            raise
        yield from self.drain()


def finite(value: float) -> float | None:
    return value if isfinite(value) else None


def numbers(texts: Texts) -> Floats:
    with suppress(TypeError, ValueError):
        return np.fromiter(map(float, texts), np.float64, len(texts))  # type: ignore[arg-type]
    return np.array([_number(text) for text in texts])


def _number(text: str | bytes | None) -> float:
    with suppress(ValueError):
        return float(text) if text and text.strip() else nan
    return inf


def times(texts: Sequence[str | None], options: ReadOptions) -> Floats:
    """Of XML, in seconds since 1970."""
    with suppress(TypeError, ValueError):
        moments = list(map(datetime.fromisoformat, texts))  # type: ignore[arg-type]
        if all(map(attrgetter("tzinfo"), moments)):
            return np.fromiter(map(datetime.timestamp, moments), np.float64, len(moments))
    return np.array([_time((text or "").strip(), options) for text in texts])


def _time(text: str, options: ReadOptions) -> float:
    if ":" not in text:  # a date alone says too little
        return inf if text else nan
    with suppress(ValueError):
        return options.epoch_s(datetime.fromisoformat(text)) or 0
    from gpxpy.gpx import GPXException
    from gpxpy.gpxfield import parse_time  # knows the other ways in which GPX writers spell times

    with suppress(GPXException, ValueError):
        return options.epoch_s(parse_time(text)) or 0
    return inf
