"""What the decoders share: a message in, and one report for each device out."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from wellworn.formats.records import Collector, GivenStay
from wellworn.tracking.fixes import UNKNOWN_ACCURACY, pack_rows
from wellworn.tracking.stays import StayRules
from wellworn_ingest.apps.fields import Fields, Unusable, epoch_s, first, number, parse_body, text
from wellworn_ingest.intake import MAX_DEVICE_LENGTH, Report

MAX_DEVICES_PER_MESSAGE = 8
MAX_POINT_BYTES = 64 << 10
MAX_BATCH_BYTES = 4 << 20  # Overland's largest batch is 600 kB, and OwnTracks may attach a photograph

TOKEN_LIKE = re.compile(r"(?:ww)?[0-9a-f]{48,}", re.IGNORECASE)


class Message(Struct, gc=False):
    query: Mapping[str, str]
    headers: Mapping[bytes, bytes]  # by their names in lower case
    body: bytes | None = b""  # None if it was over the limit
    _fields: Fields | None = None

    def content(self) -> bytes:
        if self.body is None:
            raise Unusable("too_large")
        return self.body

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    @property
    def fields(self) -> Fields:
        """Of the query string and the body together."""
        if self._fields is None:
            self._fields = {**self.query, **parse_body(self.content())} if self.content() else self.query
        return self._fields


class _Told(Struct, gc=False):
    """By one device."""

    rows: list[tuple[float, float, float, float]] = []
    stays: list[GivenStay] = []
    faults: list[str] = []

    def report(self, device: str) -> Report:
        fixes, unusable = pack_rows(self.rows)
        report = Report(device, fixes, unusable=unusable)
        if self.faults:
            unusable.update(self.faults)
        if self.stays:
            visits = Collector(device)
            for stay in self.stays:
                visits.add_stay(stay, device)
            for records in visits.drain():
                unusable.update(records.skipped)
                report.stays = records.stays if len(records.stays) else report.stays
        return report


class DecodedMessage:
    """What one message told, by device."""

    def __init__(self, device: str, token: str, rules: StayRules) -> None:
        self._device, self._token, self.rules = device, token, rules
        self._by_device: defaultdict[str, _Told] = defaultdict(_Told)

    def name_device(self, name: object) -> None:
        """For all that follows. A token is never part of a name, and no name leaves it as it was."""
        if not name or name == self._device:
            return
        shown = text(name)[: 10 * MAX_DEVICE_LENGTH]
        if self._token in shown or TOKEN_LIKE.search(shown):
            shown = TOKEN_LIKE.sub("", shown.replace(self._token, "")).strip(" -_.:/@")
        shown = shown[:MAX_DEVICE_LENGTH].encode(errors="replace").decode()
        if shown and shown not in self._by_device and len(self._by_device) >= MAX_DEVICES_PER_MESSAGE:
            raise Unusable("too_many_devices")
        self._device = shown or self._device

    def add_fix(self, time: object, *, lat: object, lon: object, accuracy_m: object) -> None:
        when, north, east = epoch_s(time), number(lat), number(lon)
        if (north is None and lat is not None) or (east is None and lon is not None):
            raise Unusable("unreadable_position")
        if when is None and time is not None:
            raise Unusable("unreadable_time")
        if north is None or east is None:
            raise Unusable("no_position")
        if when is None:
            raise Unusable("no_time")
        self._by_device[self._device].rows.append((when, north, east, number(accuracy_m) or UNKNOWN_ACCURACY))

    def add_flat_fix(self, fields: Fields, *accuracy_names: str) -> None:
        """Fields with no position at all are a heartbeat."""
        lat, lon = first(fields, "lat", "latitude"), first(fields, "lon", "longitude", "lng")
        if lat is not None or lon is not None:
            time = first(fields, "timestamp", "tst", "time", "timeoffset")
            self.add_fix(time, lat=lat, lon=lon, accuracy_m=first(fields, *accuracy_names))

    def add_stay(self, stay: GivenStay) -> None:
        self._by_device[self._device].stays.append(stay)

    def counting_faults(self) -> Self:
        """For `with`: what is `Unusable` ends the block, and is counted."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, fault: BaseException | None, __: object) -> bool:
        if isinstance(fault, Unusable):
            self._by_device[self._device].faults.append(fault.reason)
        return isinstance(fault, Unusable)

    def reports(self) -> list[Report]:
        """At least one: a message with nothing in it still shows that the device is alive."""
        reports = [told.report(device) for device, told in self._by_device.items()]
        return reports or [Report(self._device)]


@dataclass(frozen=True)
class App:
    name: str
    title: str
    methods: tuple[str, ...]
    read: Callable[[Message, DecodedMessage], None]
    reply: bytes = b""  # JSON, if anything
    max_body_bytes: int = MAX_POINT_BYTES
    identifier: Callable[[Message], str] | None = None  # a device id that may hold the token

    def decode(self, message: Message, token: str, rules: StayRules) -> list[Report]:
        """Never raises, whatever the message holds."""
        decoded = DecodedMessage(self.name, token, rules)
        if message.query:
            decoded.name_device(first(message.query, "device", "d"))
        with decoded.counting_faults():
            self.read(message, decoded)
        return decoded.reports()
