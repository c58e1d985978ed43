"""Wellworn's own JSON protocol."""

import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.answers import as_json
from wellworn.adapters.web.auth import sender
from wellworn.adapters.web.requests.bodies import MEBIBYTE, JsonBody, turn_for_body
from wellworn.adapters.web.requests.times import Moment
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn.errors import InvalidInput
from wellworn.tracking.fixes import pack_rows
from wellworn.tracking.sanity_checks import UNKNOWN_PLACE
from wellworn.tracking.stays import CheckIn
from wellworn_ingest.intake import MAX_DEVICE_LENGTH, Outcome, Report, intake_of
from wellworn_ingest.rollover import redated_if_live

MAX_BATCH = 100_000
MAX_BODY_BYTES = 16 * MEBIBYTE

router = APIRouter(tags=["sending"])


@dataclass(frozen=True, slots=True)
class Fix:
    time: Moment
    lat: float
    lon: float
    accuracy_m: float | None = None


@dataclass(frozen=True)
class FixBatch:
    fixes: Annotated[list[Fix], Field(max_length=MAX_BATCH, fail_fast=True)]
    device: Annotated[str, Field(max_length=MAX_DEVICE_LENGTH)] | None = None


@dataclass(frozen=True, slots=True)
class Visit:
    place: str
    time: Moment
    until: Moment | None = None
    trip: Annotated[
        str | None, Field(description="Visits with one label form one trip, whatever the gaps")
    ] = None


@dataclass(frozen=True)
class VisitBatch:
    visits: Annotated[list[Visit], Field(max_length=MAX_BATCH, fail_fast=True)]


_FIXES = JsonBody(FixBatch, MAX_BODY_BYTES)
_VISITS = JsonBody(VisitBatch, MAX_BODY_BYTES)


@route(
    router,
    "POST /v1/fixes",
    access=sender,
    is_lenient=True,
    body=_FIXES,
    returns=Outcome,
    summary="Send GPS fixes",
)
async def post_fixes(request: Request, account: Account) -> Response:
    """In any order, and as often as you like. Impossible fixes are counted by reason; the rest are kept.

    The answer comes once they are durable. After a 503, send the batch again.
    """
    async with turn_for_body(request, account.id):
        batch = await _FIXES.read(request)
        fixes, unusable = pack_rows(
            [(fix.time.timestamp(), fix.lat, fix.lon, fix.accuracy_m or 0) for fix in batch.fixes]
        )
        report = redated_if_live(Report(batch.device or "", fixes, unusable=unusable), time.time())
        await next_step()
        outcome = await intake_of(request).take(account, report, app="api")
    return as_json(outcome)


@route(
    router,
    "POST /v1/visits",
    access=sender,
    is_lenient=True,
    body=_VISITS,
    returns=Outcome,
    summary="Check in at known places",
)
async def post_visits(request: Request, account: Account) -> Response:
    """A place is known if it is in the catalog or in the model being served."""
    async with turn_for_body(request, account.id):
        visits = (await _VISITS.read(request)).visits
        check_ins = [
            CheckIn(
                visit.place,
                int(visit.time.timestamp()),
                int(visit.until.timestamp()) if visit.until else None,
                visit.trip,
            )
            for visit in visits
        ]
        outcome = await intake_of(request).take(account, Report(check_ins=check_ins), app="api")
    if outcome.rejected.get(UNKNOWN_PLACE) == len(visits):
        raise InvalidInput(
            f"visits[0].place: there is no place {visits[0].place[:100]!r}; use an id from /v1/places"
        )
    return as_json(outcome)
