"""Places and sequences as GeoJSON features."""

from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from math import asin, ceil, dist, floor
from operator import attrgetter, itemgetter
from typing import Annotated, Any, Literal

from fastapi import Response
from msgspec import Meta, Struct
from msgspec.json import encode

from wellworn.adapters.web.answers import Answer
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position
from wellworn.geo import EARTH_RADIUS_M, in_space
from wellworn.maps.city_map import CREDIT
from wellworn.maps.walking.network import DETOUR, WALKING_M_PER_S
from wellworn.mining.places.tree import LEVEL_NAMES
from wellworn.mining.queries import RankedSequence
from wellworn.regions.region import Region
from wellworn_query.finding.languages import VARY, Languages, name_in
from wellworn_query.geojson import IS_GEOJSON, FeatureOf, LineString, Point, Time

_DIAMETER_M = 2 * EARTH_RADIUS_M
_OVER_DIAMETER_M = _DIAMETER_M + 1e-6  # no chord is longer, however it was rounded
_WALK_S_PER_M = DETOUR / WALKING_M_PER_S
_of_stop = attrgetter("id", "name", "coordinates")

Scale = Literal["world", "city", "district", "place"]
Group = Literal["sights", "food", "nightlife", "outdoors", "shopping", "transport", "lodging", "other"]


class Place(Struct, gc=False):
    name: str | None
    category: str | None
    group: Group
    level: int
    scale: Scale
    radius_m: float
    visitors: int
    website: str | None
    image: str | None
    opening_hours: Annotated[str | None, Meta(description="In OpenStreetMap's syntax")]
    time_zone: str
    open: Annotated[bool | None, Meta(description="At the time asked about. Null if its hours are unknown")]
    open_until: Annotated[Time | None, Meta(description="Local. Null if it does not close within a week")]
    opens_at: Annotated[Time | None, Meta(description="Local, while it is closed")]
    score: float
    reason: str
    distance_m: Annotated[
        int | None, Meta(description="In a straight line from the position, if there is one")
    ]
    walk_s: int | None
    walk_estimated: Annotated[bool | None, Meta(description="From the straight line, for want of streets")]
    saved: bool


class Route(Struct, gc=False):
    places: Annotated[list[str], Meta(description="Ids, in order of travel")]
    names: list[str | None]
    travellers: Annotated[int, Meta(description="How many different people took all of it within one trip")]
    score: float


PlaceFeature = FeatureOf[Point, Place]


def features_of(
    found: Iterable[Found],
    languages: Languages,
    at: int,
    position: Position | None = None,
    saved: Container[str] = (),
) -> list[PlaceFeature]:
    """A walk that was not looked up on a map is estimated."""
    features: list[PlaceFeature] = []
    here_m, distance_m = position and in_space(*position), None
    for each in found:
        cards, walk_s, is_estimated = each.source.cards, each.walk_s, each.walk_estimated
        card = cards[each.row]
        hours = cards.hours[card.hours]
        if not (status := hours.latest).since <= at < status.until:
            status = hours.status_at(at)
        if here_m:
            apart_m = _DIAMETER_M * asin(dist(here_m, card.point_m) / _OVER_DIAMETER_M)
            distance_m = floor(apart_m + 0.5)
            if walk_s is None:
                walk_s, is_estimated = ceil(apart_m * _WALK_S_PER_M), True
        properties = Place(
            name_in(card, languages) if card.names else card.name,
            card.category,
            card.group,  # type: ignore[arg-type]
            card.level,
            LEVEL_NAMES[card.level],  # type: ignore[arg-type]
            card.radius_m,
            card.visitors,
            card.website,
            card.image,
            card.opening_hours,
            hours.zone,
            status.is_open,
            status.open_until,
            status.opens_at,
            each.score,
            each.own_reason or card.standing,
            distance_m,
            walk_s,
            is_estimated,
            card.id in saved,
        )
        features.append(FeatureOf(card.id, Point(card.coordinates), properties))
    return features


def sequences_of(
    finder: Finder, ranked: Sequence[tuple[Region, RankedSequence]], languages: Languages
) -> dict[str, Any]:
    features, stops = [], []
    for region, own in groupby(ranked, itemgetter(0)):
        source = source_of(region)
        for _, (places, travellers, score) in own:
            cards = list(map(source.cards.__getitem__, places))
            ids, names, coordinates = map(list, zip(*map(_of_stop, cards), strict=True))
            if languages:
                names = [name_in(card, languages) for card in cards]
            route = Route(ids, names, travellers, score)
            features.append(FeatureOf(",".join(ids), LineString(coordinates), route))
            if finder.maps:
                stops += [Found(source, place) for place in places]
    return {"type": "FeatureCollection", **credit_for(finder, stops), "features": features}


def credit_for(finder: Finder, found: Iterable[Found]) -> dict[str, str]:
    """The member that an answer with these places needs."""
    for each in found if finder.maps else ():
        if each.is_mapped:
            return {"attribution": CREDIT}
    return {}


def in_languages(answer: object) -> Response:
    """With names that depend on the request's `Accept-Language`."""
    return Answer(encode(answer), IS_GEOJSON, VARY)
