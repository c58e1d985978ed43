"""Pages of the caller's own stays and trips."""

from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response
from msgspec import Meta

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web import auth
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.core.arrays import Ints, Mask
from wellworn.core.concurrency.request_steps import next_step
from wellworn.tracking.stays import name_key
from wellworn_query.dependencies import Where, context_of, link_to
from wellworn_query.geojson import GEOJSON, CollectionOf, LineString, Point, collection
from wellworn_query.history.pages import MAX_PAGE, DeviceStay, Trip

router = APIRouter(tags=["my data"])


class When(Parameters):
    since: Annotated[datetime | None, Meta(description="Only what lasted until this time or later")] = None
    until: Annotated[datetime | None, Meta(description="Only what began by this time")] = None

    def overlaps(self, starts: Ints, ends: Ints) -> Mask:
        since = self.since.timestamp() if self.since else -np.inf
        return (ends >= since) & (starts <= (self.until.timestamp() if self.until else np.inf))


class Page(When):
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = MAX_PAGE
    offset: Annotated[int, Meta(ge=0, description="How many to skip; an answer's `next` gives the rest")] = 0
    order: Annotated[Literal["oldest", "newest"], Meta(description="Which come first")] = "oldest"

    def of(self, rows: Ints | range) -> list[int]:
        chosen = (rows[::-1] if self.order == "newest" else rows)[self.offset : self.offset + self.limit]
        return list(chosen) if isinstance(chosen, range) else chosen.tolist()


@route(
    router,
    "GET /v1/me/stays",
    access=auth.me,
    returns=CollectionOf[Point, DeviceStay],
    media_type=GEOJSON,
    summary="My stays and check-ins",
)
async def get_stays(request: Request, me: Account, where: Where, page: Page) -> Response:
    """`left_behind` marks the stay of a device that you did not have with you, or whose clock is wrong."""
    context, area = context_of(request), where.area()
    async with context.timelines.turn_of(me):
        history = await context.timelines.current(me)
        await next_step()
        pages = history.pages
        if pages.devices is None:
            pages.devices = {name_key(device.name): device.name for device in await context.devices.of(me.id)}
        rows, stays = pages.order.by_time, pages.listing.stays
        if page.since or page.until:
            rows = rows[page.overlaps(stays["arrived"], stays["left"])[rows]]
        if area:
            rows = rows[area.contains(stays["lat"][rows], stays["lon"][rows])]
        features = await pages.stays(page.of(rows), await context.finders.current())
        context.timelines.keep(me, history)
    await next_step()
    return collection(features, **_paging(request, total=len(rows), seen=page.offset + len(features)))


@route(
    router,
    "GET /v1/me/trips",
    access=auth.me,
    returns=CollectionOf[LineString, Trip],
    media_type=GEOJSON,
    summary="My trips",
)
async def get_trips(request: Request, me: Account, page: Page) -> Response:
    """A trip is a run of stays that ends with a gap of 15 hours or a night's stay."""
    context = context_of(request)
    async with context.timelines.turn_of(me):
        history = await context.timelines.current(me)
        await next_step()
        starts, stays = history.pages.order.trip_starts, history.pages.listing.timeline.stays
        trips: Ints | range = range(len(starts) - 1)
        if page.since or page.until:
            ends = np.maximum.reduceat(stays["left"], starts[:-1])
            trips = np.flatnonzero(page.overlaps(stays["arrived"][starts[:-1]], ends))
        shown = page.of(trips)
        if len(stays) > MAX_PAGE:
            fitting = np.diff(starts)[shown].cumsum().searchsorted(MAX_PAGE, side="right")
            shown = shown[: max(1, int(fitting))]
        features = await history.pages.trips(shown, await context.finders.current())
        context.timelines.keep(me, history)
    await next_step()
    return collection(features, **_paging(request, total=len(trips), seen=page.offset + len(features)))


def _paging(request: Request, *, total: int, seen: int) -> dict[str, Any]:
    return {"total": total} if seen >= total else {"total": total, "next": link_to(request, seen)}
