"""What the operator's page shows. The page itself is an empty frame."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response

from wellworn.adapters.redis.reports import REPORT_EVERY_S, SPANS, Reports, joined
from wellworn.adapters.web.auth import ADMIN_ONLY
from wellworn.errors import Unavailable
from wellworn_query.dependencies import TheContext
from wellworn_query.monitoring.health import Health, health_of, named_troubles
from wellworn_query.monitoring.incidents import Incident, incidents_of
from wellworn_query.monitoring.progress import Census, waiting_in_words
from wellworn_query.monitoring.traffic import Traffic, traffic_of
from wellworn_query.routes.admin.maps import MapReport

router = APIRouter(tags=["operations"])


@dataclass(frozen=True)
class Progress:
    maps: list[MapReport]
    census: Census
    regions: int
    places: int  # in the model being served
    missing: str | None  # why that shows nothing, unless stays are waiting that may change it
    waiting: str | None


@dataclass(frozen=True)
class Overview:
    health: Health
    incidents: list[Incident]
    progress: Progress
    traffic: Traffic


@router.get("/v1/ops", dependencies=[ADMIN_ONLY], summary="The figures behind /ops, from all processes")
async def get_overview(
    context: TheContext, response: Response, span: Literal["15m", "3h", "24h"] = "15m"
) -> Overview:
    reports, now = Reports(context.database), time.time()
    slots = SPANS[span].slots_until(now - REPORT_EVERY_S)  # a later slot would still be empty
    try:
        processes, packed = await asyncio.gather(reports.processes(now), reports.packed_activity(slots))
        incidents = incidents_of(await reports.lives(now), await reports.store_started_at(now), now)
        state = await context.models.state()
        census = await context.progress.census(state.version)
    except Unavailable as error:
        raise Unavailable(". ".join([str(error), *named_troubles().values()])) from error
    traffic = await asyncio.to_thread(lambda: traffic_of(slots, [joined(entries) for entries in packed]))
    response.headers["Cache-Control"] = "no-store"
    health, holder = health_of(processes, now, state.error), context.model_holder
    progress = Progress(
        maps=[MapReport.of(entry) for entry in context.map_holder.entries],
        census=census,
        regions=len(holder.world.manifest.regions) if holder.version else 0,
        places=holder.size()["places"],
        missing=None if census.waiting else holder.world.totals.missing,
        waiting=waiting_in_words(census, state, health.next_build_in_s),
    )
    return Overview(health, incidents, progress, traffic)
