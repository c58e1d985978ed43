"""The caller's account: choices, devices and leaving."""

import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web import auth
from wellworn.adapters.web.answers import as_json
from wellworn.adapters.web.auth import Caller, Me
from wellworn.adapters.web.requests.bodies import JsonBody, refuse_body
from wellworn.adapters.web.routes import route
from wellworn.core.privacy_choices import MAX_PRIVATE_ZONES, MAX_ZONE_RADIUS_M
from wellworn.core.times import iso
from wellworn.errors import InvalidInput, NotFound
from wellworn.geo import Circle
from wellworn.recording.events import AccountDeletion, Amendment
from wellworn_query.dependencies import TheContext, context_of

router = APIRouter(tags=["my data"])


class Zone(BaseModel):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)
    radius_m: float = Field(gt=0, le=MAX_ZONE_RADIUS_M)


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt choice must not look as if it were made

    listed: bool | None = Field(None, description="Appear among the experts")
    shares: bool | None = Field(None, description="False keeps all my stays out of the shared model")
    private_zones: Annotated[list[Zone], Field(max_length=MAX_PRIVATE_ZONES)] | None = Field(
        None, description="Replaces the list of areas whose stays never reach the shared model"
    )


@dataclass(frozen=True)
class MyAccount:
    id: str  # as in the events of the `trips` topic
    name: str
    listed: bool
    shares: bool
    private_zones: tuple[Circle, ...]
    counts_from: str | None  # when a newcomer's stays will begin to reach the shared model


@dataclass(frozen=True)
class MyDevice:
    name: str
    app: str
    last_reported: str
    rejected: dict[str, int]


_CHANGES = JsonBody(Changes)


@router.get("/v1/whoami", summary="Whose token this is")
async def whoami(caller: Caller) -> dict[str, str | None]:
    return {"role": caller.role, "name": caller.account.name if caller.account else None}


@route(router, "GET /v1/me", access=auth.me, returns=MyAccount, summary="My name and choices")
async def get_me(_: Request, me: Account) -> Response:
    return as_json(_shown(me))


@router.patch("/v1/me", openapi_extra=_CHANGES.openapi, summary="Change my choices")
async def patch_me(request: Request, me: Me, context: TheContext) -> MyAccount:
    """They reach the shared model with a rebuild, which follows shortly."""
    changes = await _CHANGES.read(request)
    given = changes.private_zones
    zones = None if given is None else tuple(Circle(**dict(zone)) for zone in given)
    await context.submit(
        Amendment(
            user=me.id, at=time.time(), listed=changes.listed, shares=changes.shares, private_zones=zones
        )
    )
    if changed := await context.accounts.get(me.id):
        return _shown(changed)
    raise NotFound("the account has been deleted")


async def _refuse_filters(request: Request, _: Me) -> None:
    await refuse_body(request)
    if extra := request.query_params.keys() - {"user"}:
        raise InvalidInput(
            f"{min(extra)[:50]}: this deletes the whole account; to delete a part, use /v1/me/stays"
        )


@router.delete(
    "/v1/me",
    status_code=204,
    dependencies=[Depends(_refuse_filters)],
    summary="Delete my account and all my data",
)
async def delete_me(me: Me, context: TheContext) -> None:
    await context.submit(AccountDeletion(user=me.id, at=time.time()))


@route(
    router,
    "GET /v1/me/devices",
    access=auth.me,
    returns=dict[str, list[MyDevice]],
    summary="When each of my devices last reported, and what was rejected",
)
async def get_devices(request: Request, me: Account) -> Response:
    devices = await context_of(request).devices.of(me.id)
    shown = [MyDevice(each.name, each.app, iso(int(each.reported_at)), each.rejected) for each in devices]
    return as_json({"devices": shown})


def _shown(account: Account) -> MyAccount:
    profile, at = account.profile, account.counts_from
    counts_from = iso(int(at)) if at else None
    return MyAccount(
        account.id, profile.name, profile.listed, profile.shares, profile.private_zones, counts_from
    )
