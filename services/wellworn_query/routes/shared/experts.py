"""The travellers who know an area best, among those who chose to be listed."""

import asyncio
from contextlib import suppress
from itertools import compress
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from wellworn.adapters.web.answers import as_json
from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.routes import route
from wellworn.errors import Unavailable
from wellworn.regions.queries import top_experts
from wellworn_query.context import Context
from wellworn_query.dependencies import Limit, Where, context_of

router = APIRouter(tags=["places"])


class ExpertsParameters(Where):
    method: Annotated[Literal["experience"], Meta(description="The hub score of HITS")] = "experience"
    limit: Limit = 10


class Expert(Struct):
    name: str
    score: Annotated[
        float, Meta(description="The share of the region's visitors who know it no better, to a tenth")
    ]


class ExpertList(Struct):
    experts: list[Expert]


@route(router, "GET /v1/experts", access=asker, returns=ExpertList, summary="The most experienced travellers")
async def get_experts(request: Request, _: Identity, asked: ExpertsParameters) -> Response:
    """Of the whole district, city or world that holds the area. An area under 1 km across has none."""
    context = context_of(request)
    ranked = await top_experts(context.model_holder.world, area=asked.area(), limit=asked.limit)
    still_listed = await asyncio.gather(*(_is_still_listed(context, expert.user) for expert in ranked))
    experts = [Expert(expert.name, expert.score) for expert in compress(ranked, still_listed)]
    return as_json(ExpertList(experts))


async def _is_still_listed(context: Context, user: str) -> bool:
    """Withdrawing takes effect at once. While Redis is away nobody can withdraw, and the model answers."""
    with suppress(Unavailable):
        account = await context.accounts.get(user)
        return account is not None and account.profile.listed and account.profile.shares
    return True
