"""Which column of a table holds what, going by the names that people and programs give them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

WKT = r"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?(?:POINT|LINESTRING)\s*Z?M?\s*\("

Roles = Mapping[str, str]  # each role's header names, folded by `fold`, the most trusted first

_POSITION = {
    "lat": "lat latitude poilat gpslatitude locationlat breite breitengrad latitud latitudens latns "
    "latituden latn latitudenorth latitudesouth y",
    "lon": "lon longitude lng long poilon gpslongitude locationlong lange langengrad longitud "
    "longitudeew lonew longitudee longitudew lone lonw longe longw longitudeeast longitudewest x",
    "north_south": "",  # known by `_SIDE_HEADERS`
    "east_west": "",
    "lat_e7": "late7 latitudee7",
    "lon_e7": "lone7 lnge7 longitudee7",
    "lat_e6": "late6 latitudee6",
    "lon_e6": "lone6 lnge6 longitudee6",
}
HISTORY: Roles = _POSITION | {
    "user": "user userid username uid person personid traveller traveler visitor visitorid participant "
    "participantid subject subjectid benutzer nutzer",
    "device": "device devicename deviceid devicetag trackerid tracker imei",
    "time": "timestamp datetime tst epoch epochtime unixtime unixtimestamp timestampms timems timelong "
    "isotime time trackedat recordedat visitedat visittime checkintime datetaken fixtime gpstime localtime "
    "dateandtime when ts zeitstempel zeit uhrzeit",
    "date": "date day datum",
    "arrived": "arrived arrival arrivedat arrivaltime starttime startedat start",
    "left": "left until departure departed departuretime endtime finishedat endedat end",
    "left_date": "enddate departuredate",
    "accuracy_m": "accuracym accuracy acc horizontalaccuracy accuracymeters accuracymetres gpsaccuracy",
    "place": "placeid poiid venueid locationid place poi venue location",
    "trip": "trip tripid seqid trajid",
    "geometry": "geom geometry wkt thegeom lonlat point geog geography wktgeom shape position coordinates",
    "valid": "valid isvalid validity validfix fixvalid gpsvalid hasfix fix gpsfix fixtype fixmode fixquality "
    "gpsfixtype gpsquality",
    "status": "fixstatus gpsfixstatus gpsstatus status quality gpsmode mode",
    "invalid": "invalid isinvalid nofix",
    "type": "type recordtype segmenttype entrytype rowtype eventtype itemtype",
    "kind": "kind",
    "fixes": "fixes",
    "inferred": "inferred",
    "seen_s": "seen",
    "track": "track",
    "break_after_s": "breakafter breakafters",
    "choices": "choices",
}
CATALOG: Roles = _POSITION | {
    "id": "id placeid poiid venueid locationid place poi code key",
    "name": "name placename poiname venuename title label",
    "category": "category poicat poicategory venuecategory theme poitheme type kind cat class kategorie",
    "opening_hours": "openinghours openingtimes openhours hours",
    "website": "website homepage url web link",
    "image": "image imageurl picture photo photourl",
    "rank": "rank",
}
ROLES: Roles = {**HISTORY, **CATALOG}

_UTC = re.compile(r"(?<![a-z])(utc|gmt)(?![a-z]|\s*[-+−]\s*\d)|(?<=time)utc|utc(?=time|date)")  # noqa: RUF001
_SIDE = "(hem(i|isphere)?|dir(ection)?|ref|ind(icator)?|side|cardinal)"
_SIDE_HEADERS = {
    role: f"(gps)?({axis}{_SIDE}|{_SIDE}{axis}|({axis}|{_SIDE})?{letters}({axis}|{_SIDE})?)"
    for role, axis, letters in (
        ("north_south", "lat(itude)?", "(ns|nors|northsouth)"),
        ("east_west", "(lng|lon(g|gitude)?)", "(ew|we|ow|eorw|eastwest|westeast)"),
    )
}
_SIDE_VALUES = ({"n", "s", "north", "south"}, {"e", "w", "east", "west"})
_UNITS = re.compile(r"[(\[].*|[ _](deg|degrees|dd|wgs84|s|ms|sec|seconds|iso|local)$")


def says_utc(header: str) -> bool:
    return bool(_UTC.search(header.lower()))


@lru_cache(maxsize=1024)
def fold(header: str) -> str:
    """`Time (UTC)`, `time_utc` and ` TIME` are all `time`."""
    lower = unicodedata.normalize("NFKD", header[:100]).lower().strip()
    bare = _UTC.sub("", _UNITS.sub("", lower))
    return re.sub("[^a-z0-9]", "", bare) or ("time" if says_utc(lower) else "")


def match_roles(headers: Sequence[str], roles: Roles, chosen: Mapping[str, str]) -> dict[str, int]:
    """Each role's column number. `chosen` gives the headers that the user picked by hand."""
    exact = [header.strip().casefold() for header in headers]
    found = {
        role: exact.index(header.strip().casefold())
        for role, header in chosen.items()
        if role in roles and header.strip().casefold() in exact
    }
    free = {fold(header): n for n, header in reversed(list(enumerate(headers))) if n not in found.values()}
    free |= {fold(h): n for n, h in enumerate(headers) if says_utc(h) and n not in found.values()}
    for role, names in roles.items():
        if role not in chosen and (name := next((name for name in names.split() if name in free), None)):
            found[role] = free[name]
    if "lat" in found and "lon" in found:
        lat, lon = found["lat"], found["lon"]
        sides = {}
        if all(
            n + 1 < len(headers) and re.fullmatch(rf"{_SIDE}?\d?", fold(headers[n + 1])) for n in (lat, lon)
        ):
            sides = {"north_south": lat + 1, "east_west": lon + 1}
        for n, header in enumerate(exact):
            if n not in (lat, lon):  # `LATITUDE N/S` may be the latitude itself
                letters = re.sub("[^a-z]", "", header[:100])
                sides |= {role: n for role, names in _SIDE_HEADERS.items() if re.fullmatch(names, letters)}
        found = sides | found
    return found


def roles_by_content(found: Mapping[str, int], rows: Iterable[Sequence[str]]) -> dict[str, int]:
    """Hemispheres and shapes show in a table's first rows, whatever their headers say."""
    values: defaultdict[int, set[str]] = defaultdict(set)
    for row in rows:
        for n, cell in enumerate(row):
            values[n] |= {cell.strip().lower()} - {""}
    if not position_roles(found):
        shapes = [n for n, cells in values.items() if cells and all(re.match(WKT, cell) for cell in cells)]
        return {"geometry": shapes[0]} if len(shapes) == 1 else {}
    if "lat" in found and "lon" in found:
        for step in (1, -1, 2):  # each after its number, each before it, or both after both
            pair = found["lat"] + step, found["lon"] + step
            if all(values[n] and values[n] <= sides for n, sides in zip(pair, _SIDE_VALUES, strict=True)):
                return dict(zip(_SIDE_HEADERS, pair, strict=True))
    return {}


def position_roles(found: Collection[str]) -> tuple[str, str, int] | None:
    """The roles that hold latitude and longitude, and how many of their units make a degree."""
    for suffix, per_degree in (("", 1), ("_e7", 10**7), ("_e6", 10**6)):
        if f"lat{suffix}" in found and f"lon{suffix}" in found:
            return f"lat{suffix}", f"lon{suffix}", per_degree
    return None
