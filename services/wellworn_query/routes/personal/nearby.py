"""The best places from here, now, for the caller."""

from collections.abc import Awaitable

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn.core.times import MINUTE_S
from wellworn.finding import lists
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position
from wellworn.tracking.fixes import FRESH_S, LatestFix
from wellworn_query.context import Context
from wellworn_query.dependencies import context_of
from wellworn_query.finding.askers import asker_of, latest_fix
from wellworn_query.finding.listing import page_of
from wellworn_query.finding.personal_lists import (
    PageFrom,
    PersonalParameters,
    Revisits,
    note_answer,
    start_member,
)
from wellworn_query.geojson import GEOJSON

router = APIRouter(tags=["for me"])

_NEARBY_M = 10_000.0


class NearbyParameters(PersonalParameters):
    revisits: Revisits = False


@route(
    router,
    "GET /v1/nearby",
    access=asker,
    media_type=GEOJSON,
    returns=PageFrom,
    summary="The best places from here, now, for me",
)
async def nearby(request: Request, caller: Identity, asked: NearbyParameters) -> Response:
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
    note_answer(context, caller, asked, wanted, found, asker_in, find)
    return await page_of(request, finder, asked, wanted, who, found, **start_member(position, fix_at))


async def _fresh_fix(context: Context, caller: Identity) -> LatestFix:
    if caller.account and (fix := await latest_fix(context, caller.account)):
        return fix
    cause = (
        f"your phone has sent no fix from the last {FRESH_S // MINUTE_S} minutes"
        if caller.account
        else "you have no phone"
    )
    raise RequestValidationError([{"loc": ("query", "lat"), "msg": f"give lat and lon, since {cause}"}])
