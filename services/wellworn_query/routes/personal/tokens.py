"""The caller's tokens."""

import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request

from wellworn.adapters.redis.users.profiles import TokenKind, hash_token
from wellworn.adapters.web.auth import Me, bearer
from wellworn.adapters.web.requests.bodies import refuse_body
from wellworn.core.names import printable
from wellworn.core.times import iso
from wellworn.errors import InvalidInput, NotFound
from wellworn.recording.events import Amendment
from wellworn_query.dependencies import TheContext

router = APIRouter(tags=["my data"])


@dataclass(frozen=True)
class NewToken:
    name: str
    token: str


@dataclass(frozen=True)
class AddedToken(NewToken):
    id: str


@dataclass(frozen=True)
class MyToken:
    id: str
    label: str
    created: str
    current: bool  # it is the one that asks


@router.get("/v1/me/tokens", summary="List my full tokens")
async def get_tokens(request: Request, me: Me) -> dict[str, list[MyToken]]:
    current = hash_token(bearer(request) or "")
    return {
        "tokens": [
            MyToken(each.id, each.label, iso(int(each.at)), each.hash == current)
            for each in me.profile.full_tokens
        ]
    }


@router.post("/v1/me/tokens", status_code=201, summary="Make a full token for one more device")
async def post_tokens(
    request: Request,
    me: Me,
    context: TheContext,
    label: Annotated[str, Query(max_length=50, description="To tell it from the others")] = "",
) -> AddedToken:
    """The others keep working. It is shown once: only its hash is stored."""
    await refuse_body(request)
    if label != printable(label):
        raise InvalidInput("label: use printable characters")
    token, id = await context.tokens.add_full_token(me, label)
    return AddedToken(me.name, token, id)


@router.delete("/v1/me/tokens/{id}", status_code=204, summary="Revoke one of my full tokens")
async def delete_token(id: str, me: Me, context: TheContext) -> None:
    if all(each.id != id for each in me.profile.full_tokens):
        raise NotFound(f"there is no token with the id {id[:50]!r}")
    await context.submit(Amendment(user=me.id, at=time.time(), withdrawn=(id,)))


@router.post("/v1/me/token", summary="Replace all my tokens of one kind")
async def post_token(request: Request, me: Me, context: TheContext, kind: TokenKind = "full") -> NewToken:
    """All others of that kind stop working. A `send` token can only send, so it may go in a URL."""
    await refuse_body(request)
    return NewToken(me.name, await context.tokens.replace_token(me, kind))
