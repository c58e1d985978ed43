"""The admin's view of users."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from wellworn.adapters.web.auth import ADMIN_ONLY
from wellworn.adapters.web.requests.bodies import JsonBody
from wellworn.core.times import iso
from wellworn.core.traveller import encode_snapshot
from wellworn.errors import Conflict
from wellworn.recording.events import MAX_USERS_AT_ONCE
from wellworn_query.dependencies import TheContext
from wellworn_query.routes.personal.tokens import NewToken

router = APIRouter(tags=["admin"], dependencies=[ADMIN_ONLY])


@dataclass(frozen=True)
class NewUser:
    name: str


@dataclass(frozen=True)
class User:
    id: str  # as in the events of the `trips` topic
    name: str
    created: str


@dataclass(frozen=True)
class _Names:
    names: Annotated[list[str], Field(max_length=MAX_USERS_AT_ONCE)]


_NEW_USER, _NAMES = JsonBody(NewUser), JsonBody(_Names)


@router.post("/v1/users", status_code=201, openapi_extra=_NEW_USER.openapi, summary="Create a user")
async def post_user(request: Request, context: TheContext) -> NewToken:
    """The token is shown once: only its hash is stored."""
    return NewToken(*await context.tokens.register((await _NEW_USER.read(request)).name))


@router.post("/v1/users/missing", include_in_schema=False)
async def post_missing_users(request: Request, context: TheContext) -> list[str]:
    """Creates those that do not exist, for `wellworn import`, and gives their names."""

    async def created(name: str) -> str | None:
        try:
            return (await context.tokens.register(name))[0]
        except Conflict:
            return None

    return list(filter(None, await asyncio.gather(*map(created, (await _NAMES.read(request)).names))))


@router.get("/v1/users", summary="List the users")
async def get_users(context: TheContext) -> dict[str, list[User]]:
    accounts = await context.accounts.all()
    return {"users": [User(each.id, each.name, iso(int(each.profile.created_at))) for each in accounts]}


@router.get("/v1/snapshot", include_in_schema=False)
async def get_snapshot(context: TheContext) -> Response:
    """What a model is built from, for `wellworn evaluate`."""
    accounts = await context.accounts.all()
    travellers = [account.as_traveller(await context.histories.stays(account.id)) for account in accounts]
    snapshot = encode_snapshot((travellers, await context.catalogs.load()))
    return Response(snapshot, media_type="application/vnd.msgpack")
