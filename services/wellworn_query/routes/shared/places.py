"""The most interesting places of an area, and one place in detail."""

import time
from datetime import date, datetime
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct
from msgspec.structs import astuple

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.finding import lists
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.walks import add_walks
from wellworn.maps.hours_display import busiest_hours, week_of
from wellworn.mining.queries import PlaceMethod, level_at
from wellworn.recommending.neighbourhoods import REACH_M
from wellworn.regions.queries import next_places
from wellworn_query.dependencies import Limit, Zoom, context_of
from wellworn_query.finding.askers import opinions_of
from wellworn_query.finding.languages import Language, languages_of
from wellworn_query.finding.listing import ListParameters, Page, page_of, position_of
from wellworn_query.finding.place_features import Place, PlaceFeature, credit_for, features_of, in_languages
from wellworn_query.geojson import GEOJSON, FeatureOf, Point

router = APIRouter(tags=["places"])

_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


class PlacesParameters(ListParameters):
    zoom: Zoom = None
    method: Annotated[
        PlaceMethod,
        Meta(
            description="`interest`: HITS with each visitor once. `hits`: HITS on raw visit counts. "
            "`count`: visitors. `frequency`: visitors a day."
        ),
    ] = "interest"


class OnePlace(Parameters):
    id: str
    limit: Annotated[Limit, Meta(description="Of `next`")] = 5
    lat: Annotated[float, Meta(ge=-90, le=90, description="With lon: where you are")] | None = None
    lon: Annotated[float, Meta(ge=-180, le=180)] | None = None
    at: Annotated[datetime | None, Meta(description="For `open` and `week`; without it, now")] = None
    lang: Language = None


class Day(Struct):
    date: date
    weekday: str
    hours: Annotated[
        list[str] | None, Meta(description="Such as 10:00-18:00. Empty if closed, null if unknown")
    ]


class PlaceInDetail(Place):
    local_name: str | None
    parent: Annotated[str | None, Meta(description="The id of the region that holds it")]
    typical_visit_s: Annotated[int | None, Meta(description="Null while too few visitors' times are known")]
    busy_hours: Annotated[
        list[int] | None,
        Meta(description="By local hour, 0 to 23, in percent of the busiest. Null while all are quiet"),
    ]
    busiest: Annotated[list[str], Meta(description="All hours that reach 100 there, such as 10:00-13:00")]
    week: Annotated[list[Day] | None, Meta(description="Its opening hours for seven days, if any are known")]
    walk_m: Annotated[int | None, Meta(description="Along the way from the position, if there is one")]
    walk_path: Annotated[list[list[float]] | None, Meta(description="That way, as [lon, lat] pairs")]
    next: Annotated[
        list[PlaceFeature],
        Meta(description="Where people go straight from here. A score is the share of its visitors who have"),
    ]


@route(
    router,
    "GET /v1/places",
    access=asker,
    returns=Page[Place],
    media_type=GEOJSON,
    summary="The most interesting places, or a search",
)
async def get_places(request: Request, caller: Identity, asked: PlacesParameters) -> Response:
    """Zoom below 10 gives cities, and below 13 districts, unless you search or filter.

    Scores compare within one answer only: they are conditioned on the lowest region that holds the view.
    """
    context = context_of(request)
    finder = await context.finders.current()
    wanted = await asked.wanted(finder, asked.area())
    if wanted.area is None and wanted.position and wanted.text is None:
        wanted.area = asked.area_around(wanted.position, REACH_M)
    if asked.zoom is not None and wanted.text is None and not wanted.categories:
        wanted.level = level_at(asked.zoom)
    who = await opinions_of(context, finder, caller.account)
    found = await lists.best(finder, wanted, who, asked.needed, asked.method)
    return await page_of(request, finder, asked, wanted, who, found)


@route(
    router,
    "GET /v1/places/{id:path}",
    access=asker,
    returns=FeatureOf[Point, PlaceInDetail],
    media_type=GEOJSON,
    summary="One place",
)
async def get_place(request: Request, caller: Identity, asked: OnePlace) -> Response:
    """A place of any level: its hours, how long people stay, when it is busy, and where they go next.

    An id that was replaced gives its successor.
    """
    context, position = context_of(request), position_of(asked.lat, asked.lon)
    finder, at = await context.finders.current(), int(asked.at.timestamp() if asked.at else time.time())
    place = await finder.place(asked.id)
    shown = [place, *await _onward(finder, place, asked.limit)]
    walk_m = walk_path = None
    if position:
        add_walks(finder, position, shown)
        network = finder.walking_at(position)
        walk_m = network.walks_from(*position, np.array([place.lat]), np.array([place.lon])).metres.item()
        walk_path = network.path(*position, place.lat, place.lon)
    saved = (await opinions_of(context, finder, caller.account)).saved
    feature, *onward = features_of(shown, languages_of(request, asked.lang), at, position, saved)
    card, atlas, busy_hours = place.card, place.atlas, place.busy_hours
    parent = atlas.places.parent.item(place.row) if atlas else -1
    week = week_of(card.opening_hours, place.locality, at)
    properties = PlaceInDetail(  # type: ignore[misc]
        *astuple(feature.properties),
        local_name=card.name,
        parent=place.source.ids[parent] if parent >= 0 else None,
        typical_visit_s=place.dwell_s or None,
        busy_hours=busy_hours,
        busiest=busiest_hours(busy_hours) if busy_hours else [],
        week=[Day(day, _WEEKDAYS[day.weekday()], hours) for day, hours in week] if week else None,
        walk_m=walk_m,
        walk_path=walk_path,
        next=onward,
    )
    answer = {"type": "Feature", "id": feature.id, "geometry": feature.geometry, "properties": properties}
    return in_languages(answer | credit_for(finder, shown))


async def _onward(finder: Finder, place: Found, limit: int) -> list[Found]:
    if not place.visitors:
        return []
    ranked = await next_places(finder.world, await finder.world.holding(place.id), place.row, limit=limit)
    return [
        Found(source_of(region), each.place, each.score, own_reason=each.reason) for region, each in ranked
    ]
