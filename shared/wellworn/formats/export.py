"""A user's history as GeoJSON, GPX or CSV, streamed. Reading any of them back gives the same stays."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal
from xml.sax.saxutils import escape

import numpy as np

from wellworn.formats.formulas import inert
from wellworn.formats.xml_text import fit_for_xml
from wellworn.times import iso
from wellworn.tracking.fixes import E7, Fixes
from wellworn.tracking.stays import CHECK_IN, INFERRED, OPEN, Stays, name_key

ExportFormat = Literal["geojson", "gpx", "csv"]
MEDIA_TYPES: dict[ExportFormat, str] = {
    "geojson": "application/geo+json",
    "gpx": "application/gpx+xml",
    "csv": "text/csv; charset=utf-8",
}

_Row = dict[str, str | int | float | bool]
_Tracks = Iterable[tuple[str, Fixes]]
_ROWS_PER_CHUNK = 5000
_STAY_COLUMNS = (
    "kind",
    "arrived",
    "left",
    "lat",
    "lon",
    "fixes",
    "inferred",
    "ongoing",
    "place",
    "trip",
    "track",
)


def write_export(
    export_format: ExportFormat, stays: Stays, tracks: _Tracks, place_ids: Iterable[str]
) -> Iterator[bytes]:
    """Stays and check-ins first, then raw fixes.

    `tracks` gives (device, fixes) and is read lazily; a device may come several times. `place_ids` are
    the ids that the check-ins may name; a check-in at any other place is written as a stay.
    """
    writer = {"geojson": _geojson, "gpx": _gpx, "csv": _csv}[export_format]
    lines = writer(_stay_rows(stays, place_ids), tracks)
    while chunk := "".join(islice(lines, _ROWS_PER_CHUNK)):
        yield chunk.encode()


def _stay_rows(stays: Stays, place_ids: Iterable[str]) -> Iterator[_Row]:
    named = set(stays["place"].tolist()) - {0}
    places = {key: place for place in place_ids if (key := name_key(place)) in named} if named else {}
    for stay in stays:
        arrived, left, lat, lon, fixes, _, track, place, trip, flags = stay.item()
        is_check_in = flags & CHECK_IN and place in places
        row: _Row = {
            "kind": "check_in" if is_check_in else "stay",
            "arrived": iso(arrived),
            "left": iso(left),
            "lat": lat,
            "lon": lon,
            "fixes": fixes,
            "inferred": bool(flags & INFERRED),
            "ongoing": bool(flags & OPEN),
        }
        keys = {"place": places.get(place), "trip": trip and hex(trip), "track": track and hex(track)}
        yield row | {name: key for name, key in keys.items() if key}


def _fix_rows(fixes: Fixes) -> Iterator[tuple[str, str, str, int]]:
    """Time, latitude and longitude as text, and accuracy in metres (0 when unknown)."""
    for start in range(0, len(fixes), _ROWS_PER_CHUNK):
        chunk = fixes[start : start + _ROWS_PER_CHUNK]
        times = np.datetime_as_string(chunk["time"].astype("datetime64[s]"), timezone="UTC")
        for time, (_, lat_e7, lon_e7, accuracy_m) in zip(times.tolist(), chunk.tolist(), strict=True):
            yield time, f"{lat_e7 / E7:.7f}", f"{lon_e7 / E7:.7f}", accuracy_m


def _plain(value: str | float | bool) -> str:
    """With every digit, and no exponent, which GPX forbids."""
    if isinstance(value, float):
        return np.format_float_positional(value, trim="0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _csv(stays: Iterator[_Row], tracks: _Tracks) -> Iterator[str]:
    def cell(value: str | float | bool) -> str:
        if not isinstance(value, str):
            return _plain(value)
        return '"{}"'.format(inert(value).replace('"', '""')) if re.search(r"[^\w:.-]|^-", value) else value

    yield ",".join((*_STAY_COLUMNS, "time", "device", "accuracy_m")) + "\n"
    for stay in stays:
        yield ",".join(cell(stay.get(column, "")) for column in _STAY_COLUMNS) + ",,,\n"
    for device, fixes in tracks:
        name = cell(device)
        for time, lat, lon, accuracy_m in _fix_rows(fixes):
            yield f"fix,,,{lat},{lon},,,,,,,{time},{name},{accuracy_m or ''}\n"


def _geojson(stays: Iterator[_Row], tracks: _Tracks) -> Iterator[str]:
    def feature(lat: object, lon: object, properties: str) -> str:
        point = f'{{"type":"Point","coordinates":[{lon},{lat}]}}'
        return f'{{"type":"Feature","geometry":{point},"properties":{properties}}}'

    def features() -> Iterator[str]:
        for stay in stays:
            yield feature(stay.pop("lat"), stay.pop("lon"), json.dumps(stay, separators=(",", ":")))
        for device, fixes in tracks:
            kind = f'"kind":"fix","device":{json.dumps(device)}'
            for time, lat, lon, accuracy_m in _fix_rows(fixes):
                yield feature(lat, lon, f'{{{kind},"time":"{time}","accuracy_m":{accuracy_m or "null"}}}')

    yield '{"type":"FeatureCollection","features":['
    yield from (f"{',' if number else ''}\n{text}" for number, text in enumerate(features()))
    yield "\n]}\n"


def _gpx(stays: Iterator[_Row], tracks: _Tracks) -> Iterator[str]:
    def text(value: str | float | bool) -> str:
        return escape(fit_for_xml(_plain(value)))

    def extensions(fields: _Row) -> str:
        inner = "".join(f"<wellworn:{name}>{text(value)}</wellworn:{name}>" for name, value in fields.items())
        return f"<extensions>{inner}</extensions>"

    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="Wellworn" '
        'xmlns="http://www.topografix.com/GPX/1/1" xmlns:wellworn="urn:wellworn:export:1">\n'
    )
    for stay in stays:
        position = f'lat="{_plain(stay.pop("lat"))}" lon="{_plain(stay.pop("lon"))}"'
        name = text(stay.get("place", f"Stay until {stay['left']}"))
        yield f"<wpt {position}><time>{stay['arrived']}</time><name>{name}</name>{extensions(stay)}</wpt>\n"
    for device, fixes in tracks:
        yield f"<trk><name>{text(device or 'Fixes')}</name>{extensions({'device': device})}<trkseg>\n"
        for time, lat, lon, accuracy_m in _fix_rows(fixes):
            accuracy = extensions({"accuracy_m": accuracy_m}) if accuracy_m else ""
            yield f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time>{accuracy}</trkpt>\n'
        yield "</trkseg></trk>\n"
    yield "</gpx>\n"
