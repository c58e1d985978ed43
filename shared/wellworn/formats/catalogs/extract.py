"""Reads an OpenStreetMap extract into a map."""

import math
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import osmium
import shapely

from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.osm.categories import Use
from wellworn.formats.catalogs.osm.describing import describe
from wellworn.formats.catalogs.osm.duplicates import join_doubles
from wellworn.formats.catalogs.osm.features import (
    CUT_IT,
    Feature,
    is_osm,
    open_extract,
    read_features,
    read_header,
)
from wellworn.formats.catalogs.outlines import settle
from wellworn.formats.catalogs.streets.reader import with_streets
from wellworn.formats.records import FailedFile
from wellworn.formats.streams.archives import DAMAGE, File, explain, open_files
from wellworn.geo import Box, distance_m
from wellworn.maps.city_map import CityMap, MappedPlaces, Thing, View
from wellworn.maps.kinds import kind_of

MAX_FEATURES = 1_000_000
_AT_ONCE = 25_000
_HOLDING_FAMILIES = ("museum", "castle", "worship", "animals", "amusement", "park", "landmark", "cemetery")
_TICKETED_FAMILIES = ("animals", "amusement")
_LARGEST_SIGHT_M2 = 5e6
_PLACES_IN_VIEW, _VIEW_REACH_M = 50, 2500
_VIEW_PIXELS, _METRES_A_PIXEL_AT_ZOOM_0 = 700, 156_543

Say = Callable[[str], None]


def read_map(path: Path, say: Say = lambda _: None) -> CityMap:
    """`say` is told of each step."""
    try:
        for file in open_files(path, named=True, on_read=lambda _: None):
            if isinstance(file, FailedFile):
                raise InvalidInput(file.message)
            if is_osm(file):
                return map_of(file, say)
        raise InvalidInput("is not an OpenStreetMap extract")
    except (InvalidInput, *DAMAGE) as error:
        raise InvalidInput(f"{path}: {explain(error)}") from None


def map_of(file: File, say: Say) -> CityMap:
    with open_extract(file) as source:
        stated_bounds, mapped_at = read_header(source)
        places, labels = _places_and_labels(source, say)
        bounds, view = _bounds(places, labels, stated_bounds), _view(places or labels)
        return with_streets(CityMap(places, labels, bounds, view, mapped_at), source, say)


def _places_and_labels(source: osmium.io.File, say: Say) -> tuple[MappedPlaces, MappedPlaces]:
    features: list[Feature] = []
    reading = read_features(source)
    say("Reading places")
    while batch := list(islice(reading, _AT_ONCE)):
        features += _located(batch)
        if len(features) > MAX_FEATURES:
            raise InvalidInput(f"has over {MAX_FEATURES:,} named things, the most that a map may. {CUT_IT}")
        say(f"Reading places: {len(features):,}")
    if not features:
        raise InvalidInput("has no named sights or venues; download an extract with all of its tags")
    say("Ranking places")
    features = join_doubles(features)
    places: list[Thing] = []
    labels: list[Thing] = []
    for each, description in zip(features, describe(features), strict=True):
        thing = Thing(each.id, each.lat, each.lon, description, each.outline, each.area_m2, each.other_ids)
        (labels if each.sort.use == Use.LABEL else places).append(thing)
    del features
    for things in (places, labels):
        things.sort(key=lambda thing: (-thing.description.prominence, thing.id))
    _note_parts(places)
    say("Indexing places")
    return MappedPlaces.of(places), MappedPlaces.of(labels)


def _located(features: list[Feature]) -> list[Feature]:
    areas = [each for each in features if each.outline]
    settled = settle(shapely.from_wkb(np.array([each.outline for each in areas], object)))
    for each, *columns in zip(areas, *(column.tolist() for column in settled), strict=True):
        each.outline, each.lat, each.lon, each.area_m2 = columns
    return [each for each in features if each.area_m2 or not each.outline]


def _note_parts(places: list[Thing]) -> None:
    """Each goes to the most prominent sight that holds it. Nothing behind a zoo's gate is recommended."""
    families = [kind_of(each.description.category).family for each in places]
    sights = [
        row
        for row, each in enumerate(places)
        if families[row] in _HOLDING_FAMILIES
        and each.description.recommended
        and 0 < each.area_m2 <= _LARGEST_SIGHT_M2
    ]
    if not sights:
        return
    spots = shapely.STRtree(shapely.points([(each.lon, each.lat) for each in places]))
    holders, held = spots.query(shapely.from_wkb([places[row].outline for row in sights]), "intersects")
    for holder, row in sorted(zip(np.take(sights, holders).tolist(), held.tolist(), strict=True)):
        part = places[row]
        if part.area_m2 < places[holder].area_m2:
            part.part_of = holder if part.part_of < 0 else part.part_of
            if families[holder] in _TICKETED_FAMILIES and holder < row:
                part.description = msgspec.structs.replace(part.description, recommended=False)


def _bounds(places: MappedPlaces, labels: MappedPlaces, stated: Box | None) -> Box:
    """Around all that it names, and what it says that it covers, unless that is all longitudes."""
    lat, lon = np.append(places.lat, labels.lat), np.append(places.lon, labels.lon)
    if stated and stated.east - stated.west < 180:
        lat, lon = np.append(lat, [stated.south, stated.north]), np.append(lon, [stated.west, stated.east])
    lon = np.sort(lon)
    west = np.diff(lon, prepend=lon[-1] - 360).argmax()  # after the widest gap
    return Box(lon.item(west), lat.min().item(), lon.item(west - 1), lat.max().item())


def _view(places: MappedPlaces) -> View:
    """On that one of the best places which has the most of the others around it."""
    lat, lon = places.lat[:_PLACES_IN_VIEW], places.lon[:_PLACES_IN_VIEW]
    apart_m = distance_m(lat[:, None], lon[:, None], lat, lon)
    nearness = np.maximum(1 - apart_m / _VIEW_REACH_M, 0)
    centre = (nearness @ places.details.prominence[:_PLACES_IN_VIEW]).argmax()
    width_m = max(2 * np.quantile(apart_m[centre][nearness[centre] > 0], 0.8), 1000)
    whole_m = _VIEW_PIXELS * _METRES_A_PIXEL_AT_ZOOM_0 * math.cos(math.radians(lat[centre]))
    return View(lat.item(centre), lon.item(centre), max(round(math.log2(whole_m / width_m)), 1))
