"""Personal answers: new places to see, where to go next, and what is best from here."""

import time
from collections.abc import Awaitable
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Meta, Struct, field

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.routes import route
from wellworn.core.steps import next_step
from wellworn.core.times import MINUTE_S, iso
from wellworn.finding import lists
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position, Wanted
from wellworn.recommending.guide import DEFAULT, METHOD_NAMES, check_method
from wellworn.recommending.weights import Horizon
from wellworn.tracking.fixes import FRESH_S, LatestFix
from wellworn_query.context import Context
from wellworn_query.dependencies import context_of
from wellworn_query.finding.askers import asker_of, latest_fix
from wellworn_query.finding.listing import Listing, Page, Visited, page_of
from wellworn_query.finding.place_features import Place
from wellworn_query.finding.rehearsals import Question
from wellworn_query.geojson import GEOJSON, Time

router = APIRouter(tags=["for me"])

_NEARBY_M = 10_000.0

_Revisits = Annotated[bool, Meta(description="Whether places of the history may come too")]


class Personal(Listing):
    visited: Visited = None
    at: Annotated[datetime | None, Meta(description="When you would go; without it, now")] = None


class Ranking(Personal):
    method: Annotated[str, Meta(extra_json_schema={"enum": list(METHOD_NAMES)})] = DEFAULT


class NextRanking(Ranking):
    revisits: _Revisits = False


class Nearby(Personal):
    revisits: _Revisits = False


class Start(Struct, gc=False):
    lat: float
    lon: float
    fix_at: Annotated[Time | None, Meta(description="When the phone was there, if it gave the position")]


class PageFrom(Page[Place], tag="FeatureCollection"):
    start: Start | None = field(name="from", default=None)


_route = partial(route, router, access=asker, media_type=GEOJSON)


@_route(
    "GET /v1/recommendations", returns=Page[Place], summary="Places that I have not been to and would like"
)
async def recommendations(request: Request, caller: Identity, asked: Ranking) -> Response:
    """Leaves out the places in the history. Your own city comes first; a newcomer gets `/v1/places`."""
    return await _ranked(request, caller, asked, Horizon.LATER)


@_route("GET /v1/next", returns=PageFrom, summary="Where to go next, from where I am")
async def next_places(request: Request, caller: Identity, asked: NextRanking) -> Response:
    """From your latest fix if it is fresh, or else your last place. Leaves out what will be closed
    on arrival, and the places in the history, or with `revisits` only the one that you are at.
    """
    return await _ranked(request, caller, asked, Horizon.NEXT_OR_BACK if asked.revisits else Horizon.NEXT)


@_route("GET /v1/nearby", returns=PageFrom, summary="The best places from here, now, for me")
async def nearby(request: Request, caller: Identity, asked: Nearby) -> Response:
    """Weighs interest and taste against the walk, and leaves out what will be closed on arrival.

    Without `lat` and `lon`, from your latest fix. `radius_m` is 10 km unless you give it.
    """
    context, fix_at = context_of(request), None
    if not (position := asked.position()):
        fix = await _fresh_fix(context, caller)
        position, fix_at = Position(fix.lat, fix.lon), fix.time
    finder, area = await context.finders.current(), asked.area_around(position, _NEARBY_M)
    wanted = await asked.wanted(finder, area, asked.at)
    wanted.position = position

    def asker_in(finder: Finder) -> "Awaitable[Asker]":
        return asker_of(context, finder, caller, asked.visited, area=area)

    def find(finder: Finder, who: Asker) -> "Awaitable[list[Found]]":
        return lists.nearby(finder, wanted, who, asked.needed, asked.revisits)

    who = await asker_in(finder)
    await next_step()
    found = await find(finder, who)
    if caller.account and asked.visited is None:
        context.finders.rehearsals.note(Question(context.timelines, caller.account, asker_in, find))
    _note_suggestions(context, caller, asked, wanted, found)
    return await page_of(request, finder, asked, wanted, who, found, **_start(position, fix_at))


async def _ranked(request: Request, caller: Identity, asked: Ranking, horizon: Horizon) -> Response:
    context, is_next = context_of(request), horizon is not Horizon.LATER
    check_method(asked.method)
    finder = await context.finders.current()
    wanted = await asked.wanted(finder, asked.area(), asked.at)
    here = wanted.position if asked.radius_m is None else None  # the centre of a circle may be anywhere
    is_live = is_next and _is_now(wanted)

    def asker_in(finder: Finder) -> "Awaitable[Asker]":
        return asker_of(
            context, finder, caller, asked.visited, area=wanted.area, position=here, is_live=is_live
        )

    def find(finder: Finder, who: Asker) -> "Awaitable[list[Found]]":
        return lists.recommended(finder, wanted, who, asked.needed, horizon, asked.method)

    await next_step()
    who, members = await asker_in(finder), {}
    await next_step()
    if is_next and (start := wanted.position or who.start):
        members, wanted.position = _start(start, None if wanted.position else who.seen_at), start
    found = await find(finder, who)
    if caller.account and asked.visited is None:
        context.finders.rehearsals.note(Question(context.timelines, caller.account, asker_in, find))
    _note_suggestions(context, caller, asked, wanted, found)
    return await page_of(request, finder, asked, wanted, who, found, **members)


async def _fresh_fix(context: Context, caller: Identity) -> LatestFix:
    if caller.account and (fix := await latest_fix(context, caller.account)):
        return fix
    cause = (
        f"your phone has sent no fix from the last {FRESH_S // MINUTE_S} minutes"
        if caller.account
        else "you have no phone"
    )
    raise RequestValidationError([{"loc": ("query", "lat"), "msg": f"give lat and lon, since {cause}"}])


def _start(position: Position, fix_at: int | None) -> dict[str, Any]:
    return {"from": Start(*position, None if fix_at is None else iso(fix_at))}


def _is_now(wanted: Wanted) -> bool:
    return abs(wanted.at - time.time()) <= FRESH_S


def _note_suggestions(
    context: Context, caller: Identity, asked: Personal, wanted: Wanted, found: list[Found]
) -> None:
    if asked.visited is None and wanted.text is None and not asked.offset and _is_now(wanted):
        context.follow_ups.note(caller.account, ((each.lat, each.lon) for each in found[: asked.limit]))
