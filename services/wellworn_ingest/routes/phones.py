"""Tracker apps, each in its own protocol.

On an error some delete the point, and others send it again for ever. So a message that can never be
used gets success and is counted, and temporary trouble gets 503.
"""

import asyncio
import base64
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from msgspec import Struct

from wellworn.adapters.redis.users.accounts import Account, user_of_token
from wellworn.adapters.web.auth import authenticator_of
from wellworn.adapters.web.requests.bodies import read_body, turn_for_body
from wellworn.adapters.web.requests.headers import authorization, headers_of
from wellworn.adapters.web.requests.parameters import Query
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn_ingest.apps import APPS
from wellworn_ingest.apps.fields import parse_query
from wellworn_ingest.apps.protocol import MAX_POINT_BYTES, TOKEN_LIKE, App, Message
from wellworn_ingest.intake import intake_of
from wellworn_ingest.rollover import redated

_DESCRIPTION = (
    "The token may be the Bearer token, the Basic password, `?token=` or a further segment of the path. "
    "What cannot be used gets success too, and is counted in `/v1/me/devices`."
)
_NOT_CACHED = {"Cache-Control": "no-store"}  # a cache that answered a GET for us would swallow the point

router = APIRouter(tags=["phones"])


class _Sender(Struct, gc=False):
    account: Account
    token: str
    query: Query
    message: Message | None  # if it had to be read to find the token


async def _identify(app: App, request: Request, query: Query) -> _Sender:
    token, message = _token(request, query), None
    if not token and app.identifier:  # the one case in which a body, a small one, is read for a stranger
        message = await _message(request, query, app)
        identifier = app.identifier(message)
        token = found[0] if (found := TOKEN_LIKE.search(identifier)) else identifier
    # An app's own idea of its user (`u`, a header, the Basic name, the body) counts for nothing.
    identity = await authenticator_of(request).identify(token, query.get("user"), sending=True)
    return _Sender(identity.required_account(), token, query, message)


def _declare(app: App, method: str) -> None:
    reply = Response(app.reply, headers=_NOT_CACHED, media_type="application/json" if app.reply else None)

    async def receive(request: Request, sender: _Sender) -> Response:
        account, token, query, message = sender.account, sender.token, sender.query, sender.message
        intake = intake_of(request)
        async with turn_for_body(request, account.id):
            message = message or await _message(request, query, app)
            if len(message.body or b"") > MAX_POINT_BYTES:  # so that other phones are served meanwhile
                reports = await asyncio.to_thread(app.decode, message, token, intake.rules)
            else:
                reports = app.decode(message, token, intake.rules)
            await next_step()
            for report in reports:
                await intake.take(account, redated(report, time.time()), app=app.name)
        return reply

    declare = partial(route, router, access=partial(_identify, app), split=_split, is_lenient=True)
    declare(
        f"{method} /v1/{app.name}",
        summary=f"Receive from {app.title}",
        description=_DESCRIPTION,
        responses={200: {"content": {"application/json": {}}}} if app.reply else None,
    )(receive)
    # Also takes a final slash: an app may count a redirect as delivery.
    declare(f"{method} /v1/{app.name}/{{token:path}}", include_in_schema=False)(receive)


def _split(query: bytes) -> Query:
    return parse_query(query.decode(errors="replace")) if query else {}


def _token(request: Request, query: Mapping[str, str]) -> str:
    """A user's token wins over anything else, such as the password of a proxy."""
    scheme, credentials = authorization(request)
    in_header = _basic_password(credentials) if scheme == "basic" else credentials
    other = ""
    for place in (in_header, query.get("token", ""), request.path_params.get("token", "").strip("/")):
        if token := place.strip():
            if user_of_token(token):
                return token
            other = other or token
    return other


def _basic_password(credentials: str) -> str:
    if credentials.endswith(":"):  # Overland's OwnTracks mode sends `TOKEN:` as it is
        return credentials[:-1]
    with suppress(ValueError):
        return base64.b64decode(credentials).decode(errors="replace").rpartition(":")[2]
    return ""


async def _message(request: Request, query: Mapping[str, str], app: App) -> Message:
    body = None
    try:
        body = await read_body(request, app.max_body_bytes)
    except HTTPException as refusal:
        if refusal.status_code != 413:
            raise
    return Message(query, headers_of(request.scope), body)


for _app in APPS:
    for _method in _app.methods:
        _declare(_app, _method)
