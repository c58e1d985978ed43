"""History in bulk, as `wellworn import` sends it, and the imports that can be undone."""

import asyncio
from collections import Counter
from functools import partial
from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Path, Request, Response

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.answers import as_json
from wellworn.adapters.web.auth import ADMIN_ONLY, Identity, authenticator_of, bearer, caller, me
from wellworn.adapters.web.requests.bodies import read_body, turn_for_body
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.core.versions import FORMAT
from wellworn.errors import InvalidInput
from wellworn.recording.events import MAX_PARCEL_BYTES, MAX_PARCEL_STAYS, MAX_USERS_AT_ONCE, Parcel
from wellworn_ingest.import_history import PastImport
from wellworn_ingest.intake import Report, intake_of

router = APIRouter(tags=["importing"])

_RECEIPT = "[0-9a-f]{8,32}"  # any random name for an import
_Receipt = Annotated[str, Path(pattern=f"^{_RECEIPT}$")]
_Body = TypeVar("_Body")
_FEW = msgspec.Meta(max_length=MAX_USERS_AT_ONCE)
_PARCEL = msgspec.msgpack.Decoder(Parcel)
_PARCELS = msgspec.msgpack.Decoder(Annotated[list[tuple[str, Parcel]], _FEW])
_NAMES = msgspec.msgpack.Decoder(Annotated[list[str], _FEW])


class Import(Parameters):
    receipt: Annotated[str, msgspec.Meta(pattern=rf"^{_RECEIPT}\Z")]


@route(router, "POST /v1/imports/{receipt}", access=me, include_in_schema=False)
async def post_parcel(request: Request, account: Account, named: Import) -> Response:
    async with turn_for_body(request, account.id):
        report = _unpacked(await _decoded(request, _PARCEL))
        return as_json(await intake_of(request).take(account, report, app="import", receipt=named.receipt))


@router.post("/v1/imports/{receipt}/parcels", dependencies=[ADMIN_ONLY], include_in_schema=False)
async def post_parcels(request: Request, receipt: _Receipt) -> Response:
    """Each with its user's name. They are taken in no order, and share their round trips to the stores."""
    parcels = await _decoded(request, _PARCELS)
    reports = [_unpacked(parcel) for _, parcel in parcels]
    accounts = await _accounts(request, [name for name, _ in parcels])
    take = partial(intake_of(request).take, app="import", receipt=receipt)
    return as_json(await asyncio.gather(*map(take, accounts, reports)))


@router.post("/v1/imports/{receipt}/tally", dependencies=[ADMIN_ONLY], include_in_schema=False)
async def post_tally(request: Request, receipt: _Receipt) -> Response:
    """The sum over the users who are named."""
    accounts = await _accounts(request, await _decoded(request, _NAMES))
    imports = intake_of(request).imports
    tallies = await asyncio.gather(*(imports.tally(account.id, receipt) for account in accounts))
    return as_json(sum(map(Counter, tallies), Counter[str]()))


async def _accounts(request: Request, names: list[str]) -> list[Account]:
    identify, token = authenticator_of(request).identify, bearer(request)
    return [each.required_account() for each in await asyncio.gather(*(identify(token, n) for n in names))]


async def _decoded(request: Request, decoder: "msgspec.msgpack.Decoder[_Body]") -> _Body:
    body = await read_body(request, MAX_PARCEL_BYTES)
    try:
        return decoder.decode(body)
    except (ValueError, RecursionError) as error:
        raise _not_ours(error) from None


def _not_ours(error: Exception) -> InvalidInput:
    return InvalidInput(f"body: not a parcel of this release of `wellworn import`: {error}")


def _unpacked(parcel: Parcel) -> Report:
    try:
        report = Report.of(parcel)
    except ValueError as error:
        raise _not_ours(error) from None
    if parcel.format > FORMAT:
        raise InvalidInput("body: it comes from a later release of `wellworn import`; upgrade the instance")
    if len(report.stays) + len(parcel.check_ins) > MAX_PARCEL_STAYS:
        raise HTTPException(413, f"a parcel holds at most {MAX_PARCEL_STAYS:,} stays; send smaller ones")
    return report


@route(router, "GET /v1/imports/{receipt}", access=me, include_in_schema=False)
async def get_tally(request: Request, account: Account, named: Import) -> Response:
    return as_json(await intake_of(request).imports.tally(account.id, named.receipt))


class PastImports(msgspec.Struct):
    imports: list[PastImport]


class Undone(Parameters):
    id: Annotated[str, msgspec.Meta(max_length=100, description="From /v1/import or /v1/imports")]


@route(router, "GET /v1/imports", access=me, returns=PastImports, summary="My recent imports")
async def get_imports(request: Request, account: Account) -> Response:
    """Newest first, with their results, for as long as raw fixes are kept."""
    return as_json(PastImports(await intake_of(request).imports.of(account.id)))


@route(router, "DELETE /v1/imports/{id}", access=caller, status_code=204, summary="Undo an import")
async def delete_import(request: Request, identity: Identity, named: Undone) -> Response:
    """What a phone or another import also gave remains. Without `user`, the admin undoes it for everybody."""
    intake = intake_of(request)
    await intake.imports.undo(
        [identity.account] if identity.account else await intake.accounts.all(), named.id
    )
    return Response(status_code=204)


@route(
    router,
    "POST /v1/flush",
    access=caller,
    status_code=204,
    summary="Wait until all that was accepted so far is processed",
)
async def flush(request: Request, _: Identity) -> Response:
    """Answers 503 if processing has stopped. An embedded instance never needs to wait."""
    await intake_of(request).caught_up()
    return Response(status_code=204)
