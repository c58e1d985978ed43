"""What the three personal lists share: their parameters, where they start, and what is noted of them."""

import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from wellworn.adapters.web.auth import Identity
from wellworn.core.times import iso
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position, Wanted
from wellworn.tracking.fixes import FRESH_S
from wellworn_query.context import Context
from wellworn_query.finding.listing import ListParameters, Page, Visited
from wellworn_query.finding.model_warm_up import Question
from wellworn_query.finding.place_features import Place
from wellworn_query.geojson import Time

Revisits = Annotated[bool, Meta(description="Whether places of the history may come too")]


class PersonalParameters(ListParameters):
    visited: Visited = None
    at: Annotated[datetime | None, Meta(description="When you would go; without it, now")] = None


class Start(Struct, gc=False):
    lat: float
    lon: float
    fix_at: Annotated[Time | None, Meta(description="When the phone was there, if it gave the position")]


class PageFrom(Page[Place], tag="FeatureCollection"):
    start: Start | None = field(name="from", default=None)


def start_member(position: Position, fix_at: int | None) -> dict[str, Any]:
    return {"from": Start(*position, None if fix_at is None else iso(fix_at))}


def is_now(wanted: Wanted) -> bool:
    return abs(wanted.at - time.time()) <= FRESH_S


def note_answer(
    context: Context,
    caller: Identity,
    asked: PersonalParameters,
    wanted: Wanted,
    found: list[Found],
    asker_in: Callable[[Finder], Awaitable[Asker]],
    find: Callable[[Finder, Asker], Awaitable[object]],
) -> None:
    """To be asked of the next model, and to see whether a visit follows."""
    if caller.account and asked.visited is None:
        context.finders.warm_up.note(Question(context.timelines, caller.account, asker_in, find))
        if wanted.text is None and not asked.offset and is_now(wanted):
            spots = ((each.lat, each.lon) for each in found[: asked.limit])
            context.follow_ups.note(caller.account, spots)
