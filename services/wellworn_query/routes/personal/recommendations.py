"""New places to see, and where to go next."""

from collections.abc import Awaitable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn.finding import lists
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.recommending.guide import DEFAULT, METHOD_NAMES, check_method
from wellworn.recommending.weights import Horizon
from wellworn_query.dependencies import context_of
from wellworn_query.finding.askers import asker_of
from wellworn_query.finding.listing import Page, page_of
from wellworn_query.finding.personal_lists import (
    PageFrom,
    PersonalParameters,
    Revisits,
    is_now,
    note_answer,
    start_member,
)
from wellworn_query.finding.place_features import Place
from wellworn_query.geojson import GEOJSON

router = APIRouter(tags=["for me"])


class RankingParameters(PersonalParameters):
    method: Annotated[str, Meta(extra_json_schema={"enum": list(METHOD_NAMES)})] = DEFAULT


class NextParameters(RankingParameters):
    revisits: Revisits = False


_route = partial(route, router, access=asker, media_type=GEOJSON)


@_route(
    "GET /v1/recommendations", returns=Page[Place], summary="Places that I have not been to and would like"
)
async def recommendations(request: Request, caller: Identity, asked: RankingParameters) -> Response:
    """Leaves out the places in the history. Your own city comes first; a newcomer gets `/v1/places`."""
    return await _ranked(request, caller, asked, Horizon.LATER)


@_route("GET /v1/next", returns=PageFrom, summary="Where to go next, from where I am")
async def next_places(request: Request, caller: Identity, asked: NextParameters) -> Response:
    """From your latest fix if it is fresh, or else your last place. Leaves out what will be closed
    on arrival, and the places in the history, or with `revisits` only the one that you are at.
    """
    return await _ranked(request, caller, asked, Horizon.NEXT_OR_BACK if asked.revisits else Horizon.NEXT)


async def _ranked(request: Request, caller: Identity, asked: RankingParameters, horizon: Horizon) -> Response:
    context, is_next = context_of(request), horizon is not Horizon.LATER
    check_method(asked.method)
    finder = await context.finders.current()
    wanted = await asked.wanted(finder, asked.area(), asked.at)
    here = wanted.position if asked.radius_m is None else None  # the centre of a circle may be anywhere
    is_live = is_next and is_now(wanted)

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
        members, wanted.position = start_member(start, None if wanted.position else who.seen_at), start
    found = await find(finder, who)
    note_answer(context, caller, asked, wanted, found, asker_in, find)
    return await page_of(request, finder, asked, wanted, who, found, **members)
