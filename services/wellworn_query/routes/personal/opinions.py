"""The places that the caller has saved or dismissed."""

import time
from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct
from msgspec.structs import asdict
from pydantic import BaseModel, ConfigDict

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.answers import as_json
from wellworn.adapters.web.auth import me
from wellworn.adapters.web.requests.bodies import JsonBody
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.core.opinions import MAX_OPINIONS, Opinion, Verdict, opinion_key
from wellworn.core.times import iso
from wellworn.errors import Conflict, NotFound
from wellworn.finding.found import Found
from wellworn.recording.events import Amendment
from wellworn_query.dependencies import context_of
from wellworn_query.finding.languages import Language, languages_of
from wellworn_query.finding.place_features import Place, credit_for, features_of, in_languages
from wellworn_query.geojson import GEOJSON, CollectionOf, Point, Time

router = APIRouter(tags=["my data"])


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid")

    opinion: Verdict


class OnePlace(Parameters):
    id: str


class Wanted(Parameters):
    opinion: Annotated[Verdict | None, Meta(description="Without it, both")] = None
    lang: Language = None


class Held(Struct):
    id: str
    opinion: Verdict
    at: Time


class MyPlace(Place):
    opinion: Verdict
    opinion_at: Time


class MyPlaces(CollectionOf[Point, MyPlace], tag="FeatureCollection"):
    gone: Annotated[list[Held], Meta(description="Those whose id names no place now")]


_GIVEN = JsonBody(Given)


@route(router, "GET /v1/me/places", access=me, returns=MyPlaces, media_type=GEOJSON, summary="My places")
async def get_my_places(request: Request, account: Account, wanted: Wanted) -> Response:
    """Those that I have saved or dismissed, newest first. One that was replaced is shown as its successor."""
    context = context_of(request)
    finder, held = await context.finders.current(), (await context.opinions.of(account)).all
    places, opinions, gone, seen = [], [], [], set()
    for each, place in zip(held, await _places(request, [each.id for each in held]), strict=True):
        if (id := place.id if place else each.id) not in seen and wanted.opinion in (None, each.opinion):
            if place:
                places.append(place)
                opinions.append(each)
            else:
                gone.append(_shown(each))
        seen.add(id)
    features = features_of(places, languages_of(request, wanted.lang), int(time.time()))
    for feature, each in zip(features, opinions, strict=True):
        feature.properties.saved = each.opinion == "saved"
        feature.properties = MyPlace(
            **asdict(feature.properties), opinion=each.opinion, opinion_at=iso(each.at)
        )
    credit = credit_for(finder, places)
    return in_languages({"type": "FeatureCollection", **credit, "gone": gone, "features": features})


@route(
    router,
    "PUT /v1/me/places/{id:path}",
    access=me,
    body=_GIVEN,
    returns=Held,
    summary="Save or dismiss a place",
)
async def put_my_place(request: Request, account: Account, asked: OnePlace) -> Response:
    """It shapes my answers at once, and nobody else's."""
    context, given = context_of(request), await _GIVEN.read(request)
    (place,) = await _places(request, [asked.id])
    if place is None:
        raise NotFound(f"there is no place with the id {asked.id[:100]!r}")
    earlier = await _held_of(request, account, place.id)
    if not earlier and len((await context.opinions.of(account)).all) >= MAX_OPINIONS:
        raise Conflict(f"you have saved or dismissed {MAX_OPINIONS:,} places already; remove one first")
    at = time.time()
    opinion = Opinion(place.id, given.opinion, int(at))
    replaced = tuple(opinion_key(id) for id in earlier if id != place.id)
    await context.submit(Amendment(user=account.id, at=at, opinions=(opinion,), withdrawn=replaced))
    return as_json(_shown(opinion))


@route(
    router,
    "DELETE /v1/me/places/{id:path}",
    access=me,
    status_code=204,
    summary="Forget my opinion of a place",
)
async def delete_my_place(request: Request, account: Account, asked: OnePlace) -> Response:
    """Also of one that has gone. It is no error if there was none."""
    (place,) = await _places(request, [asked.id])
    if held := await _held_of(request, account, place.id if place else asked.id):
        withdrawn = tuple(map(opinion_key, held))
        await context_of(request).submit(Amendment(user=account.id, at=time.time(), withdrawn=withdrawn))
    return Response(status_code=204)


async def _held_of(request: Request, account: Account, id: str) -> list[str]:
    """The ids under which there is an opinion of a place: its own, and those that it replaced."""
    ids = [each.id for each in (await context_of(request).opinions.of(account)).all]
    places = await _places(request, ids)
    return [held for held, place in zip(ids, places, strict=True) if id == (place.id if place else held)]


async def _places(request: Request, ids: list[str]) -> list[Found | None]:
    finder = await context_of(request).finders.current()
    return [await finder.find(id) for id in ids]


def _shown(opinion: Opinion) -> Held:
    return Held(opinion.id, opinion.opinion, iso(opinion.at))
