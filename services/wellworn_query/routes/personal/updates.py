"""Suggestions pushed as a stay begins, as in Figure 2 of Zheng and Xie, and as the phone moves on."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.auth import Identity, Me, is_signed_out
from wellworn.adapters.web.user_limits import Slots
from wellworn.core.times import HOUR_S, iso
from wellworn.errors import Unavailable
from wellworn.finding import lists
from wellworn.finding.finder import Finder
from wellworn.finding.wanted import Position, Wanted
from wellworn.geo import Circle, distance_m
from wellworn.mining.identity.own_stays import beds_of
from wellworn.recommending.weights import Horizon
from wellworn.regions.queries import top_sequences
from wellworn.tracking.fixes import LatestFix
from wellworn.tracking.stays import CHECK_IN, OPEN, Stays, has_flag
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext
from wellworn_query.finding.askers import asker_of, latest_fix
from wellworn_query.finding.languages import Languages, languages_of, name_in
from wellworn_query.finding.place_features import credit_for, features_of, sequences_of
from wellworn_query.geojson import point
from wellworn_query.history.stay_names import StayNames

router = APIRouter(tags=["for me"])

MAX_STREAMS_PER_USER = 5

_LOOK_EVERY_S = 1
_LONGEST_VISIT_S = 3 * HOUR_S  # a phone may sleep through one; after that, the stay is no news
_SUGGESTIONS = 3
_WITHIN_M, _MOVED_M = 5_000.0, 300

_streams = Slots(MAX_STREAMS_PER_USER, of="streams")


async def _counted(me: Me) -> AsyncIterator[Account]:
    with _streams.held_by(me.id):
        yield me


async def _languages(
    request: Request,
    lang: Annotated[str | None, Query(description="Of names. Without it, `Accept-Language`")] = None,
) -> Languages:
    return languages_of(request, lang)


@router.get(
    "/v1/me/updates", response_class=EventSourceResponse, summary="Suggestions as I arrive and move on"
)
async def get_updates(
    request: Request,
    me: Annotated[Account, Depends(_counted)],
    context: TheContext,
    languages: Annotated[Languages, Depends(_languages)],
    last_event_id: Annotated[int | None, Header(description="Leaves out the stay already announced")] = None,
    changes: Annotated[
        bool, Query(description="Also a `changed` event whenever any of my stays change")
    ] = False,
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events. Each `stay` event holds the `stay`, the `next` places and the `sequences` from it.

    Between stays, a `moved` event holds the `position` and the `next` places from there.
    A stay in progress is announced at once. The stream ends when the token does, or the service stops.
    """
    yield ServerSentEvent(comment="listening")
    revision, announced_until = None, last_event_id or 0
    fixed_at, suggested_from = 0, None
    while not request.app.state.is_stopping():
        with suppress(Unavailable):  # the stream outlasts an outage of Redis
            account = await context.accounts.get(me.id)
            if account is None or is_signed_out(request, account):
                return
            if account.revision != revision:
                if changes:
                    yield ServerSentEvent(event="changed", data={"revision": account.revision})
                stay = await _present_stay(context, account)
                # Late fixes can move a stay's arrival, so one that overlaps the last is the same stay.
                if len(stay) and stay["arrived"].item() > announced_until:
                    update = await _from_stay(context, account, stay, languages)
                    yield ServerSentEvent(
                        event="stay", id=str(stay["left"].item()), data=msgspec.to_builtins(update)
                    )
                    announced_until = stay["left"].item()
                    suggested_from = Position(*stay[["lat", "lon"]].item())
                revision = account.revision
            if account.fixed_at != fixed_at and (
                fix := await _fix_away_from(context, account, suggested_from)
            ):
                suggested_from = Position(fix.lat, fix.lon)
                update = {
                    "position": point(str(fix.time), {"time": iso(fix.time)}, lat=fix.lat, lon=fix.lon),
                    "next": await _next(context, await context.finders.current(), account, languages),
                }
                yield ServerSentEvent(event="moved", data=msgspec.to_builtins(update))
            fixed_at = account.fixed_at
        await asyncio.sleep(_LOOK_EVERY_S)


async def _present_stay(context: Context, account: Account) -> Stays:
    """The stay in progress or a fresh check-in, if any."""
    async with context.timelines.turn_of(account):
        last = (await context.timelines.current(account)).growing.listing.timeline.stays[-1:].copy()
    lasts_s = np.select([has_flag(last, OPEN), has_flag(last, CHECK_IN)], [_LONGEST_VISIT_S, HOUR_S], -np.inf)
    return last.compress(last["left"] + lasts_s > time.time())


async def _fix_away_from(context: Context, account: Account, last: Position | None) -> LatestFix | None:
    """The latest, if it belongs to no stay and is far enough from the last suggestions to change them."""
    if not (fix := await latest_fix(context, account)):
        return None
    is_in_stay = ((await _present_stay(context, account))["left"] >= fix.time).any()
    return None if is_in_stay or (last and distance_m(*last, fix.lat, fix.lon) < _MOVED_M) else fix


async def _from_stay(context: Context, account: Account, stay: Stays, languages: Languages) -> dict[str, Any]:
    """A stay at a place that has no crowd gets no sequences."""
    finder, sequences = await context.finders.current(), []
    arrived, left, lat, lon = stay[["arrived", "left", "lat", "lon"]].item()
    async with context.timelines.turn_of(account):
        beds = beds_of((await context.timelines.current(account)).growing.listing.timeline.stays)
    ((id, name),) = await StayNames(beds).of(finder, stay)
    places = await finder.find_all([id] if id else [])
    if places and places[0].atlas:
        sequences = await top_sequences(finder.world, start=places[0].id, limit=_SUGGESTIONS)
    properties = {
        "arrived": iso(arrived),
        "place": places[0].id if places else None,
        "name": name_in(places[0].description, languages) if places else name,
    }
    return {
        "stay": point(str(arrived), properties, lat=lat, lon=lon),
        "last_seen": iso(left),
        "next": await _next(context, finder, account, languages),
        "sequences": sequences_of(finder, sequences, languages),
        **credit_for(finder, places),
    }


async def _next(context: Context, finder: Finder, account: Account, languages: Languages) -> dict[str, Any]:
    """Only what is within reach: a suggestion that nobody asked for must be one to act on."""
    asker = await asker_of(context, finder, Identity("full", account), is_live=True)
    wanted = Wanted(
        at=int(time.time()), position=asker.start, area=asker.start and Circle(*asker.start, _WITHIN_M)
    )
    found = await lists.recommended(finder, wanted, asker, _SUGGESTIONS, Horizon.NEXT)
    context.follow_ups.note(account, ((each.lat, each.lon) for each in found))
    features = features_of(found, languages, wanted.at, wanted.position, asker.saved)
    return {"type": "FeatureCollection", **credit_for(finder, found), "features": features}
