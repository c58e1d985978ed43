"""A plan that can be followed, and its downloads."""

from typing import Any

from fastapi import APIRouter, Request, Response
from msgspec import to_builtins
from msgspec.json import encode

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.problems import problem
from wellworn.adapters.web.requests.bodies import MEBIBYTE, JsonBody
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.formats.plan_files import FILE_FORMATS, FileName, ShownPlan
from wellworn.planning.notices import Impossible
from wellworn_query.dependencies import context_of
from wellworn_query.finding.askers import asker_of
from wellworn_query.finding.languages import languages_of
from wellworn_query.finding.place_features import in_languages
from wellworn_query.geojson import GEOJSON
from wellworn_query.plans.answers import Itinerary
from wellworn_query.plans.asking import Asked
from wellworn_query.plans.making import prepare

router = APIRouter(tags=["for me"])

_SHOWN = JsonBody(ShownPlan, 4 * MEBIBYTE)
_FILES: dict[int | str, Any] = {200: {"content": {each.media_type: {} for each in FILE_FORMATS.values()}}}


class Download(Parameters):
    format: FileName = "gpx"


@route(
    router,
    "GET /v1/itinerary",
    access=asker,
    returns=Itinerary,
    media_type=GEOJSON,
    responses=_FILES,
    summary="A plan that suits me",
)
async def get_itinerary(request: Request, caller: Identity, asked: Asked) -> Response:
    """With neither `stops` nor `minutes`, up to five stops. With `order`, nothing is chosen.

    What cannot be done gets a 422 with a `code`, and `remedies`: changes to the query that would help.
    """
    context, languages = context_of(request), languages_of(request, asked.lang)
    async with (queue := context.plan_queue).of(_name_of(caller)):
        finder = await context.finders.current()
        try:
            make = await prepare(
                finder,
                asked,
                languages,
                lambda area: asker_of(context, finder, caller, asked.visited, area=area),
            )
            answer = await queue.run(make)
        except Impossible as refusal:
            notice = refusal.notice
            return problem(
                422,
                notice.message,
                code=notice.code,
                place=notice.place,
                remedies=to_builtins(notice.remedies),
            )
        if (name := asked.format) == "geojson":
            return in_languages(answer)
        return await queue.run(lambda: _file(name, ShownPlan.model_validate_json(encode(answer))))


@route(
    router,
    "POST /v1/itinerary/download",
    access=asker,
    body=_SHOWN,
    responses=_FILES,
    summary="The plan that I was shown, as a file",
)
async def download_itinerary(request: Request, caller: Identity, asked: Download) -> Response:
    """Send an answer of `GET /v1/itinerary` as it came. Nothing is planned or looked up again."""
    queue = context_of(request).plan_queue
    async with queue.of(_name_of(caller)):
        plan = await _SHOWN.read(request)
        return await queue.run(lambda: _file(asked.format, plan))


def _name_of(caller: Identity) -> str:
    return caller.account.id if caller.account else ""


def _file(name: FileName, plan: ShownPlan) -> Response:
    media_type, write = FILE_FORMATS[name]
    download = {"Content-Disposition": f'attachment; filename="itinerary.{name}"'}
    return Response(write(plan), media_type=media_type, headers=download)
