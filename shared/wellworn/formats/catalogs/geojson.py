"""GeoJSON as a catalog.

Points that somebody chose are places. Polygons are labels, and so is everything in a dump of a whole map
(Overture's, or OpenStreetMap's as GeoJSON), which would otherwise fill the lists with unvisited places.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from shapely.errors import ShapelyError

from wellworn.core.catalog import CatalogPlace, Label
from wellworn.formats.catalogs.cleaning import ranks_of
from wellworn.formats.catalogs.osm.categories import OSM_KEYS, Use, sort_of
from wellworn.formats.catalogs.outlines import settle
from wellworn.formats.json_files.geojson import Feature, features
from wellworn.formats.json_files.objects import Properties, as_object, as_text
from wellworn.formats.records import ReadOptions
from wellworn.formats.streams.archives import File
from wellworn.formats.tables.columns import CATALOG
from wellworn.maps.kinds import FACILITIES

MIN_OVERTURE_CONFIDENCE = 0.5
_OSM_ID = re.compile(r"(node|way|relation)/\d+")
_OVERTURE_HOMES = re.compile(r"\b(apartments?|condominium|dormitory|housing|residential|retirement home)\b")
_WORDS = ("opening_hours", "website", "image")
_ROLES = {role: CATALOG[role] for role in ("id", "name", "category", "rank", *_WORDS)}


def feature_entries(file: File, options: ReadOptions) -> Iterator[CatalogPlace | Label | str]:
    """A string is the reason why a feature was skipped."""
    properties = Properties(_ROLES, options)
    for feature in features(file):
        own = {role: text.strip() for role, text in properties.by_role(feature.properties).items() if text}
        # A feature's own id is often only its row number, so an id among its properties comes first.
        place_id = own.get("id") or as_text(feature.id) or ""
        tags = feature.properties | as_object(feature.properties.get("tags"))
        tags = {key: text for key, text in tags.items() if isinstance(text, str)}
        name, category = own.get("name") or None, own.get("category") or _category_of(tags)
        is_from_map = True
        if "names" in feature.properties and name is None:
            name, category = _overture_words(feature)
        elif _is_from_osm(feature, place_id, tags):
            category = _category_of(tags)
            name = tags.get("name") if category else None
        else:
            is_from_map = False
        if is_from_map and not name:
            yield "not_a_destination"
            continue
        try:
            entry = _located(feature, place_id, name, category, is_from_map)
        except (ShapelyError, AttributeError, TypeError, ValueError, LookupError, ArithmeticError):
            entry = "no_position"
        if isinstance(entry, CatalogPlace):
            (rank,) = ranks_of([own.get("rank")])
            hours, website, image = (own.get(role) for role in _WORDS)
            entry = replace(entry, opening_hours=hours, website=website, image=image, rank=rank)
        yield entry


def _category_of(tags: dict[str, str]) -> str | None:
    """A label may name a shared place, which no home, office or car park should."""
    sort = sort_of(tags)
    if not sort or sort.category in FACILITIES:
        return None
    return sort.category if sort.use > Use.LABEL or "place" in tags else None


def _is_from_osm(feature: Feature, place_id: str, tags: dict[str, str]) -> bool:
    """Overpass and GDAL keep OpenStreetMap's ids; `osmium export` leaves only its tags."""
    if "category" in tags:
        return False
    has_osm_id = _OSM_ID.fullmatch(place_id) or feature.properties.keys() & {"@id", "osm_id"}
    return bool(has_osm_id or (not place_id and tags.keys() & OSM_KEYS))


def _overture_words(feature: Feature) -> tuple[str | None, str | None]:
    """No name for a place that has closed or is doubtful, or for a home."""
    properties = feature.properties
    primary = (as_object(properties.get(key)).get("primary") for key in ("categories", "taxonomy"))
    kinds = (properties.get("basic_category"), *primary, properties.get("class"))
    category = next((kind.replace("_", " ") for kind in kinds if isinstance(kind, str)), None)
    confidence = properties.get("confidence")
    is_doubtful = isinstance(confidence, float | int) and confidence < MIN_OVERTURE_CONFIDENCE
    is_home = properties.get("subtype") == "residential" or _OVERTURE_HOMES.search(category or "")
    if is_doubtful or is_home or properties.get("operating_status") == "permanently_closed":
        return None, None
    return as_text(as_object(properties["names"]).get("primary")), category


def _located(
    feature: Feature, place_id: str, name: str | None, category: str | None, is_from_map: bool
) -> CatalogPlace | Label | str:
    kind = feature.geometry["type"]
    if kind == "Point":
        lon, lat = (float(degrees) for degrees in feature.geometry["coordinates"][:2])
        if is_from_map and name:
            return Label(place_id, name, category, lat, lon)
        return CatalogPlace(place_id, name, category, lat, lon) if place_id or name else "no_id"
    if kind not in ("Polygon", "MultiPolygon"):
        return "not_a_point_or_area"
    shape = shapely.geometry.shape(feature.geometry)
    if not all(abs(bound) <= 180 for bound in shape.bounds):
        return "impossible_position"
    if not name:
        return "no_name"
    outline, lats, lons, area_m2 = settle(np.array([shape]))
    if not area_m2.item():
        return "broken_outline"
    return Label(place_id, name, category, lats.item(), lons.item(), outline.item())
