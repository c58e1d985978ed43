"""Settings for the caller's phone."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from wellworn.phone_setup import AppSetup, address_warning, app_setups, qr_svg, valid_address
from wellworn.storage.accounts import TokenKind
from wellworn.web.auth import Me
from wellworn.web.bodies import JsonBody
from wellworn_query.dependencies import TheContext

router = APIRouter(tags=["my data"])


@dataclass(frozen=True)
class ShownSetup(AppSetup):
    qr_svg: str | None = None


@dataclass(frozen=True)
class PhoneSetup:
    apps: list[ShownSetup]
    warning: str | None  # about the address


@dataclass(frozen=True)
class GivenToken:
    token: str


_GIVEN_TOKEN = JsonBody(GivenToken)


@router.post("/v1/me/setup", summary="Settings for each tracker app, with a new send-only token")
async def post_setup(
    request: Request,
    response: Response,
    me: Me,
    context: TheContext,
    ingest_url: Annotated[
        str | None, Query(description="Where a phone reaches ingest; by default, on this request's host")
    ] = None,
) -> PhoneSetup:
    """Phones that hold the previous send-only token stop being accepted."""
    here, port = request.base_url, context.settings.ingest_port
    address = valid_address(ingest_url or str(here.replace(port=port) if port else here))
    token = await context.desk.replace_token(me, "send")
    response.headers["Cache-Control"] = "no-store"
    apps = [
        ShownSetup(**vars(app), qr_svg=qr_svg(app.link) if app.link else None)
        for app in app_setups(address, token)
    ]
    return PhoneSetup(apps, address_warning(address))


@router.post("/v1/me/setup/check", include_in_schema=False)
async def check_token(request: Request, me: Me) -> dict[str, TokenKind | None]:
    """Which of my tokens this is, for `wellworn user setup`."""
    return {"kind": me.profile.kind_of((await _GIVEN_TOKEN.read(request)).token)}
