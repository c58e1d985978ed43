"""Reads the named features of an extract, and the amenities that need no name."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
import osmium

from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.cleaning import one_line
from wellworn.formats.catalogs.osm.categories import NAMES_OF_AMENITIES, Sort, sort_of
from wellworn.formats.streams.archives import File
from wellworn.formats.streams.xml_stream import root_name
from wellworn.geo import Box

MAX_MEGABYTES = {"pbf": 300, "osm.bz2": 600, "osm": 6000}  # about as much of a map in each encoding
CUT_IT = "Cut your city out of it, as with `osmium extract --bbox WEST,SOUTH,EAST,NORTH -o city.osm.pbf FILE`"


class Feature(msgspec.Struct, gc=False):
    id: str
    name: str
    sort: Sort
    tags: dict[str, str]
    lat: float = 0.0
    lon: float = 0.0
    outline: bytes | None = None  # WKB
    area_m2: float = 0.0
    other_ids: tuple[str, ...] = ()


def is_osm(file: File) -> bool:
    has_its_name = file.location.name.lower().endswith((".osm", ".pbf", ".osm.bz2"))
    return has_its_name or _is_pbf(file) or root_name(file) == "osm"


def _is_pbf(file: File) -> bool:
    return file.head[6:15] == b"OSMHeader"


@contextmanager
def open_extract(file: File) -> Iterator[osmium.io.File]:
    """Turns what libosmium raises inside it into `InvalidInput`."""
    encoding = "pbf" if _is_pbf(file) else "osm.bz2" if file.head.startswith(b"BZh") else "osm"
    with file.on_disk() as path:
        if (megabytes := path.stat().st_size / 1e6) > MAX_MEGABYTES[encoding]:
            raise InvalidInput(
                f"has {megabytes:,.0f} MB, and a map may have {MAX_MEGABYTES[encoding]:,}. {CUT_IT}"
            )
        try:
            # Absolute, because libosmium fetches a name that starts like a URL.
            yield osmium.io.File(str(path.absolute()), encoding)
        except (RuntimeError, UnicodeError, ValueError, osmium.InvalidLocationError) as error:
            raise InvalidInput(
                f"is not a whole, sorted OpenStreetMap extract ({error}); download it again"
            ) from None


def read_header(source: osmium.io.File) -> tuple[Box | None, int | None]:
    """The bounds and the date that the extract gives for itself."""
    with osmium.io.Reader(source, osmium.osm.NOTHING) as reader:
        header = reader.header()
    if header.has_multiple_object_versions:
        raise InvalidInput("holds the map's history or changes; download a plain extract")
    box, stamp = header.box(), header.get("osmosis_replication_timestamp")
    corners = (box.bottom_left, box.top_right) if box.valid() else ()
    bounds = Box(*(degrees for each in corners for degrees in (each.lon, each.lat))) if corners else None
    return bounds, int(datetime.fromisoformat(stamp).timestamp()) if stamp else None


def read_features(source: osmium.io.File) -> Iterator[Feature]:
    """An area's position is left to be worked out. A sight that is drawn as a line stands at its middle."""
    named, shapes = osmium.filter.KeyFilter("name"), osmium.geom.WKBFactory()
    sights = osmium.filter.KeyFilter("tourism", "historic")
    sights.enable_for(osmium.osm.WAY)
    extract: Any = (
        osmium.FileProcessor(source)
        .with_areas(named)
        .with_filter(osmium.filter.EntityFilter(osmium.osm.NODE | osmium.osm.WAY | osmium.osm.AREA))
        .with_filter(osmium.filter.KeyFilter("name", "amenity"))
        .with_filter(sights)
    )
    for each in extract:
        name = each.tags.get("name") or NAMES_OF_AMENITIES.get(each.tags.get("amenity"), "")
        if not (name := one_line(name)):
            continue
        tags = dict(each.tags)
        if (kind := each.type_str()) == "w":
            tags.pop("highway", None)  # a street is no square
        if not (sort := sort_of(tags)):
            continue
        if kind == "a":
            if each.num_rings()[0]:
                id = f"{'way' if each.from_way() else 'relation'}/{each.orig_id()}"
                yield Feature(id, name, sort, tags, outline=bytes.fromhex(shapes.create_multipolygon(each)))
        elif kind == "n":
            if (spot := each.location).valid():
                yield Feature(f"node/{each.id}", name, sort, tags, spot.lat, spot.lon)
        elif spots := [node.location for node in each.nodes if node.location.valid()]:
            middle = spots[len(spots) // 2]
            if not each.is_closed() or len(spots) < len(each.nodes) or tags.get("area") == "no":
                yield Feature(f"way/{each.id}", name, sort, tags, middle.lat, middle.lon)
