"""Reads named places from CSV, Parquet, GeoJSON and OpenStreetMap extracts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wellworn.core.catalog import CatalogPlace, Label
from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.cleaning import one_line, picture_address, ranks_of, web_address
from wellworn.formats.catalogs.extract import Say, map_of
from wellworn.formats.catalogs.geojson import feature_entries
from wellworn.formats.catalogs.osm.features import is_osm
from wellworn.formats.records import FailedFile, ReadOptions, describe_skipped
from wellworn.formats.streams.archives import DAMAGE, File, explain, open_files
from wellworn.formats.streams.json_stream import is_json
from wellworn.formats.streams.xml_stream import root_name
from wellworn.formats.tables.cells import positions, texts
from wellworn.formats.tables.columns import CATALOG, fold, position_roles
from wellworn.formats.tables.csv_and_parquet import (
    CSV_SUFFIXES,
    MAX_CELL_CHARS,
    Table,
    is_parquet,
    read_table,
)
from wellworn.geo import distance_m
from wellworn.maps.city_map import CityMap
from wellworn.tracking.stays import name_key

SAME_SPOT_M = 25
_TIDIERS = {"opening_hours": one_line, "website": web_address, "image": picture_address}

Entry = CatalogPlace | Label | str  # a string is the reason why an entry was skipped


@dataclass(frozen=True)
class CatalogFile:
    places: list[CatalogPlace] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    maps: dict[str, CityMap] = field(default_factory=dict)  # by the name of each extract
    unused: Counter[str] = field(default_factory=Counter)  # how many values of each column were left out


def read_catalog(path: Path, options: ReadOptions | None = None, say: Say = lambda _: None) -> CatalogFile:
    """All of the file or none of it: raises InvalidInput for one that is unreadable or contradicts itself."""
    options = options or ReadOptions()
    catalog = CatalogFile()
    seen: dict[str, CatalogPlace | Label] = {}
    try:
        for file in open_files(path, named=True, on_read=lambda _: None):
            if isinstance(file, FailedFile):
                raise InvalidInput(file.message)
            if is_osm(file):
                if options.id_prefix:
                    raise InvalidInput("the places of a map keep OpenStreetMap's ids; leave out --id-prefix")
                catalog.maps[_map_name(file)] = map_of(file, say)
                continue
            for entry in _entries(file, options):
                _add(catalog, seen, entry, options.id_prefix)
    except (InvalidInput, *DAMAGE) as error:
        raise InvalidInput(f"{path}: {explain(error)}") from None
    if not seen and not catalog.maps:
        reasons = f" (skipped: {describe_skipped(catalog.skipped)})" if catalog.skipped else ""
        raise InvalidInput(
            f"{path}: has no places{reasons}; each needs an id or name, and a position in degrees"
        )
    return catalog


def _map_name(file: File) -> str:
    stem = re.sub(r"(?i)(\.(osm|pbf|bz2|gz|xml))+$", "", file.location.name)
    return re.sub(r"[^\w-]+", "-", one_line(stem)).strip("-")[:100] or "map"


def _entries(file: File, options: ReadOptions) -> Iterable[Entry]:
    if is_json(file):
        return feature_entries(file, options)
    is_text = b"\0" not in file.head and not root_name(file)
    if is_parquet(file) or file.suffix in CSV_SUFFIXES or (file.named and is_text):
        return _table_places(read_table(file, CATALOG, options))
    if file.named:
        raise InvalidInput(
            "is not CSV, Parquet, GeoJSON or an OpenStreetMap extract; save it as one of these"
        )
    return ()  # such as the licence beside an extract in its archive


def _add(catalog: CatalogFile, seen: dict[str, CatalogPlace | Label], entry: Entry, id_prefix: str) -> None:
    if isinstance(entry, str):
        catalog.skipped[entry] += 1
    elif not (abs(entry.lat) <= 90 and abs(entry.lon) <= 180):
        catalog.skipped["impossible_position"] += 1
    elif entry.lat == entry.lon == 0:
        catalog.skipped["null_island"] += 1
    else:
        own_id = entry.id or f"{name_key(f'{entry.name} {entry.lat:.5f} {entry.lon:.5f}'):016x}"
        name, category = (text and one_line(text) for text in (entry.name, entry.category))
        entry = replace(entry, id=id_prefix + own_id, name=name, category=category)  # type: ignore[arg-type]
        if earlier := seen.get(entry.id):
            if (apart_m := distance_m(earlier.lat, earlier.lon, entry.lat, entry.lon)) > SAME_SPOT_M:
                raise InvalidInput(
                    f"the id {own_id[:60]!r} is used for two spots {apart_m:,.0f} m apart; "
                    "give each place its own id, or name another column with --column id=HEADER"
                )
            catalog.skipped["repeated"] += 1
        elif isinstance(entry, Label):
            catalog.labels.append(entry)
        else:
            catalog.places.append(_with_tidy_details(entry, catalog.unused))
        seen.setdefault(entry.id, entry)


def _with_tidy_details(place: CatalogPlace, unused: Counter[str]) -> CatalogPlace:
    changes: dict[str, Any] = {}
    for column, tidy in _TIDIERS.items():
        if text := getattr(place, column):
            is_cut = len(text) == MAX_CELL_CHARS  # as JSON and Parquet are
            changes[column] = None if is_cut else tidy(text) or None
    if place.rank is not None and not math.isfinite(place.rank):
        changes["rank"] = None
    unused.update(column for column, value in changes.items() if value is None)
    return replace(place, **changes) if changes else place


def _table_places(tables: Iterable[Table]) -> Iterator[Entry]:
    for table in tables:
        if not position_roles(table.found) or not table.found.keys() & {"id", "name"}:
            raise InvalidInput(
                f"a catalog needs lat, lon and an id or name (its columns are {table.describe_headers()}); "
                "add a header row, or name the columns, as in --column lat=HEADER"
            )
        yield from table.skipped.elements()
        words = [
            texts(table.cells[role]) if role in table.found else [None] * table.cells.height
            for role in ("id", "name", "category", "opening_hours", "website", "image", "rank")
        ]
        has_article_titles = "name" in table.found and fold(table.header("name")) == "poiname"
        rows = zip(*words[:-1], ranks_of(words[-1]), *positions(table), strict=True)
        for place_id, name, category, hours, website, image, rank, lat, lon in rows:
            if lat is None or lon is None:
                yield "no_position"
            elif not (place_id if "id" in table.found else name):
                yield "no_id"
            else:
                readable = _from_article_title(name) if name and has_article_titles else name
                yield CatalogPlace(place_id or "", readable, category, lat, lon, hours, website, image, rank)


def _from_article_title(title: str) -> str:
    """The Flickr data set names places as Wikipedia's addresses do: `Arthur%27s_Seat`."""
    return title if " " in title else unquote(title.partition("#")[0]).replace("_", " ")
