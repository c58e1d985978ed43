"""The classical routes of an area."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta, field

from wellworn.adapters.web.auth import Identity, asker
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn.mining.queries import SequenceMethod
from wellworn.regions.queries import top_sequences
from wellworn_query.dependencies import Limit, Where, Zoom, context_of
from wellworn_query.finding.languages import Language, languages_of
from wellworn_query.finding.place_features import Route, in_languages, sequences_of
from wellworn_query.geojson import GEOJSON, CollectionOf, LineString

router = APIRouter(tags=["places"])


class SequencesParameters(Where):
    zoom: Zoom = None
    start: Annotated[
        str | None, Meta(description="Only those that start at this place, on its own level")
    ] = field(name="from", default=None)
    length: Annotated[int, Meta(ge=2, le=3, description="How many places")] = 2
    method: Annotated[
        SequenceMethod,
        Meta(
            description="`classical`: the places' interest and the travellers' experience together. "
            "`count`: travellers. `interest` and `experience`: each by itself."
        ),
    ] = "classical"
    lang: Language = None
    limit: Limit = 10


@route(
    router,
    "GET /v1/sequences",
    access=asker,
    returns=CollectionOf[LineString, Route],
    media_type=GEOJSON,
    summary="Classical sequences",
)
async def get_sequences(request: Request, _: Identity, asked: SequencesParameters) -> Response:
    """Places that people visit one straight after another. All but a `from` place lie in the area."""
    finder = await context_of(request).finders.current()
    if asked.start is not None and (await finder.place(asked.start)).atlas is None:
        return in_languages(sequences_of(finder, [], ()))  # a mapped place that has no crowd
    ranked = await top_sequences(
        finder.world,
        area=asked.area(),
        zoom=asked.zoom,
        start=asked.start,
        length=asked.length,
        method=asked.method,
        limit=asked.limit,
    )
    await next_step()
    return in_languages(sequences_of(finder, ranked, languages_of(request, asked.lang)))
