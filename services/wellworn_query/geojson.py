"""Answers that have a position, as GeoJSON. The structs are both the answers and their OpenAPI schemas."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Response
from msgspec import Meta, Struct
from msgspec.json import encode

from wellworn.adapters.web.answers import Answer
from wellworn.tracking.fixes import E7

GEOJSON = "application/geo+json"
IS_GEOJSON = b"content-type", GEOJSON.encode()

Position = Annotated[tuple[float, ...], Meta(min_length=2, max_length=2, description="Longitude, latitude")]
Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]

_Geometry = TypeVar("_Geometry")
_Properties = TypeVar("_Properties")


class Point(Struct, tag=True, gc=False):
    coordinates: Position


class LineString(Struct, tag=True, gc=False):
    coordinates: list[Position]


class FeatureOf(Struct, Generic[_Geometry, _Properties], tag="Feature", gc=False):
    id: str
    geometry: _Geometry
    properties: _Properties


class CollectionOf(Struct, Generic[_Geometry, _Properties], tag="FeatureCollection"):
    features: list[FeatureOf[_Geometry, _Properties]]


def collection(features: Sequence[object], **members: Any) -> Response:
    answer = {"type": "FeatureCollection", **members, "features": features}
    return Answer(encode(answer), IS_GEOJSON)


def point(id: str, properties: _Properties, *, lat: float, lon: float) -> FeatureOf[Point, _Properties]:
    return FeatureOf(id, Point(_position(lon, lat)), properties)


def line(
    id: str, properties: _Properties, *, lat: Sequence[float], lon: Sequence[float]
) -> FeatureOf[LineString, _Properties]:
    """GeoJSON wants two positions in a line, so a lone one is doubled."""
    positions = list(map(_position, lon, lat))
    return FeatureOf(id, LineString(positions * 2 if len(positions) == 1 else positions), properties)


def _position(lon: float, lat: float) -> Position:
    return round(lon * E7) / E7, round(lat * E7) / E7  # `round` to decimals goes by way of text
