"""The parameters and the answer that the four lists of places share."""

import time
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Request, Response
from msgspec import Meta, field

from wellworn.adapters.web.requests.times import parse_moment, remedy_for_moment
from wellworn.core.concurrency.request_steps import next_step
from wellworn.errors import InvalidInput
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.lists.walks import add_walks
from wellworn.finding.wanted import Position, Wanted
from wellworn.geo import Area, Circle
from wellworn_query.dependencies import Limit, Where, context_of, link_to
from wellworn_query.finding.askers import MAX_IDS, split_ids
from wellworn_query.finding.languages import Language, languages_of
from wellworn_query.finding.place_features import credit_for, features_of, in_languages
from wellworn_query.geojson import CollectionOf, Point

MAX_OFFSET = 10_000

_SHORT_WALK_M = 2_500.0  # a longer one costs more to find, and few would take it
_VISITED = f"Up to {MAX_IDS:,} place ids, oldest first and with commas between, as the history"
_UNKNOWN = "The ids in `visited` that name no place, and were left out. Absent if there are none"

_Properties = TypeVar("_Properties")

Visited = Annotated[list[str] | None, Meta(description=_VISITED)]


class PersonalCollection(CollectionOf[Point, _Properties], Generic[_Properties], tag="FeatureCollection"):
    unknown_places: Annotated[list[str], Meta(description=_UNKNOWN)] = field(default_factory=list)
    attribution: Annotated[str, Meta(description="To be shown with the answer. Absent if none is due")] = ""


class Page(PersonalCollection[_Properties], Generic[_Properties], tag="FeatureCollection"):
    next: Annotated[str, Meta(description="A link to the next page. Absent on the last")] = ""


class ListParameters(Where):
    q: (
        Annotated[str, Meta(max_length=200, description="Part of a name in any language, or a kind")] | None
    ) = None
    category: Annotated[str | None, Meta(description="Categories or groups, with commas between")] = None
    open_at: Annotated[
        str | None, Meta(description="A time, or `now`. Leaves out what is known to be closed")
    ] = None
    exclude: Annotated[list[str] | None, Meta(description="Place ids, with commas between")] = None
    lang: Language = None
    limit: Limit = 10
    offset: Annotated[int, Meta(ge=0, le=MAX_OFFSET)] = 0

    @property
    def needed(self) -> int:
        """One more than the page reaches, to see whether there is another."""
        return self.offset + self.limit + 1

    def position(self) -> Position | None:
        return position_of(self.lat, self.lon)

    def area(self) -> Area | None:
        """Without `radius_m`, a position only says where one is."""
        if self.radius_m is None:
            return Where(bbox=self.bbox).area() if self.bbox is not None else None
        return Where.area(self)

    def area_around(self, position: Position, usual_m: float) -> Area:
        return (self.bbox is not None and self.area()) or Circle(*position, self.radius_m or usual_m)

    async def wanted(self, finder: Finder, area: Area | None, at: datetime | None = None) -> Wanted:
        now = int(time.time())
        wanted = Wanted(at=int(at.timestamp()) if at else now, area=area, position=self.position())
        if self.q and not self.q.isspace():
            wanted.text = self.q
        if self.category:
            wanted.categories = await finder.categories(self.category, area)
        if self.exclude:
            found = await finder.find_all(split_ids(self.exclude, "exclude"))
            wanted.without = frozenset(each.id for each in found)
        if self.open_at:
            wanted.open_at = now if self.open_at == "now" else _time_of(self.open_at)
        return wanted


def position_of(lat: float | None, lon: float | None) -> Position | None:
    if lat is None and lon is None:
        return None
    if lat is None or lon is None:
        raise InvalidInput(f"{'lat' if lat is None else 'lon'}: a position needs both lat and lon")
    return Position(lat, lon)


async def page_of(
    request: Request,
    finder: Finder,
    asked: ListParameters,
    wanted: Wanted,
    asker: Asker,
    found: list[Found],
    **members: Any,
) -> Response:
    """`found` is the list from its start."""
    end = asked.offset + asked.limit
    shown, position = found[asked.offset : end], wanted.position
    context_of(request).finders.warm_up.note_shown(shown)
    await next_step()
    if position and finder.maps and add_walks(finder, position, shown, _SHORT_WALK_M):
        await next_step()
    if asker.unknown:
        members["unknown_places"] = asker.unknown
    at = wanted.at if wanted.open_at is None else wanted.open_at
    features = features_of(shown, languages_of(request, asked.lang), at, position, asker.tastes.saved)
    if finder.maps:
        members |= credit_for(finder, shown)
    if len(found) > end and end <= MAX_OFFSET:
        members["next"] = link_to(request, end)
    return in_languages({"type": "FeatureCollection", **members, "features": features})


def _time_of(written: str) -> int:
    try:
        return int(parse_moment(written).timestamp())
    except ValueError:
        raise InvalidInput(f"open_at: {remedy_for_moment(written)}, or `now`") from None
