"""The caller's own stays and trips."""

import time
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, BaseModel

from wellworn.arrays import Ints, Mask
from wellworn.errors import InvalidInput
from wellworn.mining.atlas import Atlas
from wellworn.times import DAY_S, iso
from wellworn.tracking.stays import CHECK_IN, INFERRED, OPEN, READY_MADE, Stays, name_key
from wellworn.tracking.timeline import reconcile
from wellworn.tracking.trips import trip_numbers
from wellworn.web.auth import Me
from wellworn_query.dependencies import TheArea, TheContext
from wellworn_query.geojson import CollectionOf, LineString, Point, collection, line, point, returns

router = APIRouter(tags=["my data"])

_PAGE = 10_000
_ONGOING_FOR_S = DAY_S  # after a longer silence, the next fix would no longer extend the stay

Since = Annotated[AwareDatetime | None, Query(description="Only what lasted until this time or later")]
Until = Annotated[AwareDatetime | None, Query(description="Only what began by this time")]
PageSize = Annotated[int, Query(ge=1, le=_PAGE)]
Offset = Annotated[int, Query(ge=0, description="How many to skip; `next` in an answer links to the rest")]
Order = Annotated[Literal["oldest", "newest"], Query(description="Which come first")]


class Stay(BaseModel):
    arrived: datetime
    left: datetime
    utc_offset_s: int
    fixes: int
    place: str | None
    name: str | None
    ongoing: bool
    inferred: bool
    source: Literal["fixes", "import", "check_in"]


class DeviceStay(Stay):
    device: str | None
    left_behind: bool


class Trip(BaseModel):
    started: datetime
    ended: datetime
    ongoing: bool
    places: list[str]
    stays: list[Stay]


@router.get("/v1/me/stays", **returns(CollectionOf[Point, DeviceStay]), summary="My stays and check-ins")
async def get_stays(
    request: Request,
    me: Me,
    context: TheContext,
    area: TheArea,
    since: Since = None,
    until: Until = None,
    limit: PageSize = _PAGE,
    offset: Offset = 0,
    order: Order = "oldest",
) -> Response:
    """`left_behind` marks the stay of a device that lay in one spot while you were seen in another."""
    timeline = reconcile(await context.histories.stays(me.id))
    stays = np.concatenate([timeline.stays, timeline.left_behind])
    wanted = _overlapping(stays["arrived"], stays["left"], since, until)
    if area:
        wanted &= area.contains(stays["lat"], stays["lon"])
    by_time = np.argsort(stays["arrived"], kind="stable")
    rows, members = _page(request, by_time[wanted[by_time]], limit, offset, order)

    devices = {name_key(device.name): device.name for device in await context.devices.of(me.id)}
    described = _describe(stays[rows], context.shelf.model.atlas)
    features = []
    for row, stay, properties in zip(rows.tolist(), stays[rows], described, strict=True):
        properties |= {"device": devices.get(int(stay["track"])), "left_behind": row >= len(timeline.stays)}
        features.append(point(str(row), properties, lat=float(stay["lat"]), lon=float(stay["lon"])))
    return collection(features, **members)


@router.get("/v1/me/trips", **returns(CollectionOf[LineString, Trip]), summary="My trips")
async def get_trips(
    request: Request,
    me: Me,
    context: TheContext,
    since: Since = None,
    until: Until = None,
    limit: PageSize = _PAGE,
    offset: Offset = 0,
    order: Order = "oldest",
) -> Response:
    """A trip is a run of stays that ends with a gap of 15 hours or a night's stay."""
    stays = reconcile(await context.histories.stays(me.id)).stays
    starts = np.flatnonzero(np.diff(trip_numbers(stays), prepend=-1))
    stops, ended = np.r_[starts[1:], len(stays)], np.maximum.reduceat(stays["left"], starts)
    wanted = _overlapping(stays["arrived"][starts], ended, since, until)
    numbers, members = _page(request, np.flatnonzero(wanted), limit, offset, order)

    described = _describe(stays, context.shelf.model.atlas)
    features = []
    for number in numbers.tolist():
        own = slice(starts[number], stops[number])
        properties = {
            "started": described[own][0]["arrived"],
            "ended": iso(int(ended[number])),
            "ongoing": any(stay["ongoing"] for stay in described[own]),
            "places": [stay["place"] for stay in described[own] if stay["place"]],
            "stays": described[own],
        }
        features.append(
            line(str(number), properties, lat=stays["lat"][own].tolist(), lon=stays["lon"][own].tolist())
        )
    return collection(features, **members)


@router.delete("/v1/me/stays", status_code=204, summary="Delete my stays in a span of time, an area, or both")
async def delete_stays(
    request: Request, me: Me, context: TheContext, area: TheArea, since: Since = None, until: Until = None
) -> None:
    """With no parameters, deletes them all. Raw fixes that are still retained go too, whatever their time."""
    # A misspelt filter must not turn into "everything".
    known = ("since", "until", "bbox", "lat", "lon", "radius_m", "user")
    for name, value in request.query_params.multi_items():
        if name not in known or not value:
            raise InvalidInput(f"{name[:50]}: nothing was deleted; give values for any of {', '.join(known)}")
    if since and until and since > until:
        raise InvalidInput("until: it is before since, so nothing was deleted")
    await context.desk.erase(me, since=_seconds(since), until=_seconds(until), area=area)


def _seconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp()) if moment else None


def _overlapping(starts: Ints, ends: Ints, since: datetime | None, until: datetime | None) -> Mask:
    return (ends >= (since.timestamp() if since else -np.inf)) & (
        starts <= (until.timestamp() if until else np.inf)
    )


def _page(request: Request, rows: Ints, limit: int, offset: int, order: str) -> tuple[Ints, dict[str, Any]]:
    members: dict[str, Any] = {"total": len(rows)}
    if offset + limit < len(rows):
        members["next"] = (
            f"{request.url.path}?{request.url.include_query_params(offset=offset + limit).query}"
        )
    return (rows[::-1] if order == "newest" else rows)[offset : offset + limit], members


def _describe(stays: Stays, atlas: Atlas) -> list[dict[str, Any]]:
    recent = time.time() - _ONGOING_FOR_S
    rows = stays[["arrived", "left", "utc_offset_s", "fixes", "flags"]].tolist()
    return [
        {
            "arrived": iso(arrived),
            "left": iso(left),
            "utc_offset_s": utc_offset_s,
            "fixes": fixes,
            "place": atlas.places.ids[place] if place >= 0 else None,
            "name": atlas.places.names[place] if place >= 0 else None,
            "ongoing": bool(flags & OPEN) and left > recent,
            "inferred": bool(flags & INFERRED),
            "source": "check_in" if flags & CHECK_IN else "import" if flags & READY_MADE else "fixes",
        }
        for (arrived, left, utc_offset_s, fixes, flags), place in zip(
            rows, atlas.locate(stays).tolist(), strict=True
        )
    ]
