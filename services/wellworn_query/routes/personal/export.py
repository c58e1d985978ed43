"""All of the caller's data, as a file."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Annotated

import numpy as np
from anyio import from_thread
from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.auth import Me
from wellworn.adapters.web.user_limits import Slots
from wellworn.core.privacy_choices import PrivacyChoices, PrivateZone
from wellworn.finding.finder import Finder
from wellworn.formats.export import MEDIA_TYPES, ExportFormat, write_export
from wellworn.mining.identity.own_stays import beds_of
from wellworn.tracking.fixes import Fixes
from wellworn.tracking.listing import Listing
from wellworn.tracking.stays import Stays
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext
from wellworn_query.history.stay_names import StayNames

router = APIRouter(tags=["my data"])

MAX_EXPORTS_PER_USER = 5

_DeviceDay = tuple[str, Fixes]
_downloads = Slots(MAX_EXPORTS_PER_USER, of="exports")


async def _downloading(me: Me) -> AsyncIterator[Account]:
    with _downloads.held_by(me.id):
        yield me


@router.get(
    "/v1/me/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
    summary="Download all my data",
)
async def get_export(
    me: Annotated[Account, Depends(_downloading)], context: TheContext, format: ExportFormat = "geojson"
) -> StreamingResponse:
    """Choices, opinions, stays, check-ins and retained raw fixes. Importing it gives the same stays."""
    stays = await context.histories.stays(me.id)
    finder = await context.finders.current()
    place_ids = await _ids_checked_in_at(finder, stays)
    names = [each.name for each in await StayNames(beds_of(stays)).of(finder, stays)]
    ids = await asyncio.to_thread(lambda: Listing(stays, context.settings.stay_rules).ids_of_records())
    zones = tuple(PrivateZone(zone.lat, zone.lon, zone.radius_m) for zone in me.profile.private_zones)
    opinions = (await context.opinions.of(me)).all[::-1]
    choices = PrivacyChoices(me.profile.listed, me.profile.shares, zones, opinions)
    tracks = _from_event_loop(_retained(context, me.id))
    content = write_export(format, stays, tracks, place_ids, stay_ids=ids, names=names, choices=choices)
    headers = {
        "Content-Disposition": f'attachment; filename="wellworn.{format}"',
        "Cache-Control": "no-store",
    }
    return StreamingResponse(content, headers=headers, media_type=MEDIA_TYPES[format])


async def _ids_checked_in_at(finder: Finder, stays: Stays) -> list[str]:
    """At least those. A check-in keeps the id that it was made with, which leads to any successor."""
    check_ins = stays[stays["place"] != 0]
    keys, ids = np.unique(check_ins["place"]), []
    for atlas in (region.atlas for region in await finder.world.around(check_ins) if len(keys)):
        ids += [atlas.places.ids[row] for row in atlas.places.id_index.rows_of(keys).tolist() if row >= 0]
        hidden = {site.id for site in atlas.hidden}
        ids += [one.id for one in atlas.former if one.successor not in hidden]
    for places in (each.city_map.places for each in finder.maps):
        rows = places.id_index.rows_of(keys).tolist()
        ids += [places.ids[row] for row in rows if row >= 0 and await finder.find(places.ids[row])]
    return ids


async def _retained(context: Context, user: str) -> AsyncIterator[_DeviceDay]:
    for device in await context.devices.of(user):
        async for fixes in context.histories.retained_fixes(user, device.name, breaks=True):
            yield device.name, fixes


def _from_event_loop(days: AsyncIterator[_DeviceDay]) -> Iterator[_DeviceDay]:
    """The file is written on a worker thread, which fetches one day at a time."""

    async def next_day() -> _DeviceDay | None:
        return await anext(days, None)

    while day := from_thread.run(next_day):
        yield day
