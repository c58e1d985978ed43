"""Deleting the caller's own stays."""

import asyncio
import time

from fastapi import APIRouter, HTTPException, Request, Response

from wellworn.adapters.web import auth
from wellworn.adapters.web.auth import Caller, Identity
from wellworn.adapters.web.requests.bodies import refuse_body
from wellworn.adapters.web.routes import route
from wellworn.adapters.web.user_limits import RateLimiter
from wellworn.core.times import HOUR_S
from wellworn.errors import InvalidInput, NotFound
from wellworn.geo import Box, Circle
from wellworn.recording.erasing_stays import erasure_of
from wellworn.recording.events import Erasure
from wellworn.tracking.fixes import CLOCK_SLACK_S
from wellworn.tracking.sanity_checks import EARLIEST_CHECK_IN
from wellworn_query.dependencies import TheContext, Where, context_of
from wellworn_query.routes.personal.stays_and_trips import When

router = APIRouter(tags=["my data"])

MAX_ERASURES = 300  # each leaves a mark that the user's later fixes are checked against

_erasures = RateLimiter(MAX_ERASURES, refill_per_s=1 / HOUR_S)


@route(
    router,
    "DELETE /v1/me/stays",
    access=auth.caller,
    status_code=204,
    summary="Delete my stays in a span of time, an area, or both",
)
async def delete_stays(request: Request, caller: Identity, where: Where, when: When) -> Response:
    """With no parameters, deletes them all. Their raw fixes go too."""
    me, since, until = caller.required_account(), when.since, when.until
    await refuse_body(request)
    for name, value in request.query_params.multi_items():
        if not value:  # an empty filter must not turn into "everything"
            raise InvalidInput(f"{name}: nothing was deleted; give it a value")
        if len(request.query_params.getlist(name)) > 1:
            raise InvalidInput(f"{name}: nothing was deleted; give it once in each request")
    if since and until and since > until:
        raise InvalidInput("until: it is before since, so nothing was deleted")
    area, now = where.area(), time.time()
    # Only what has been sent, however fast the clock. Later stays in the area call for a private zone.
    latest = now + CLOCK_SLACK_S
    erasure = Erasure(
        user=me.id,
        at=now,
        since=int(since.timestamp()) if since else EARLIEST_CHECK_IN,
        until=int(min(until.timestamp(), latest) if until else latest),
        box=area if isinstance(area, Box) else None,
        circle=area if isinstance(area, Circle) else None,
    )
    _count_erasure(caller)
    await context_of(request).submit(erasure)
    return Response(status_code=204)


@router.delete("/v1/me/stays/{id}", status_code=204, summary="Delete one of my stays or check-ins")
async def delete_stay(id: str, caller: Caller, context: TheContext) -> None:
    """Every device's record of it goes, with the raw fixes. An id holds while its stay grows."""
    me, rules = caller.required_account(), context.settings.stay_rules
    async with context.timelines.turn_of(me):
        # The account was read before this request's turn came, and another may have deleted the stay since.
        history = await context.timelines.current(await context.accounts.get(me.id) or me)
        listing = history.growing.listing
        if not (erasure := await asyncio.to_thread(erasure_of, listing, id, rules, me.id, time.time())):
            raise NotFound(f"id: you have no stay {id[:50]!r}; use an id from /v1/me/stays")
        _count_erasure(caller)
        await context.submit(erasure)


def _count_erasure(caller: Identity) -> None:
    if caller.role != "admin" and not _erasures.allows(caller.required_account().id):
        raise HTTPException(
            429,
            f"nothing was deleted: after {MAX_ERASURES} deletions there is one more each hour, so give a "
            "wider span or area then. The admin has no limit, and DELETE /v1/me always works",
            {"Retry-After": str(HOUR_S)},
        )
