"""Request bodies, read only after the caller is known, and only up to a limit."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Generic, TypeVar

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from wellworn.adapters.web.requests.headers import headers_of
from wellworn.adapters.web.user_limits import Queues
from wellworn.errors import InvalidInput

MEBIBYTE = 1 << 20
MAX_JSON_VALUES = 1_500_000  # parsed, `[]` takes forty times its size
STALLED_AFTER_S = 60
_SMALL_BYTES = 256 << 10  # the server may buffer as much for any connection
_IN_PARTS = "send it in smaller parts"

_Body = TypeVar("_Body")
_large_bodies, _no_wait = Queues(), nullcontext()


def turn_for_body(request: Request, user: str) -> AbstractAsyncContextManager[None]:
    """To hold while the body is in memory. A user's large ones are taken one at a time."""
    return _no_wait if _most_bytes(request) <= _SMALL_BYTES else _large_bodies.of(user)


def _most_bytes(request: Request) -> float:
    headers = headers_of(request.scope)  # the parser refuses a request that has both
    return math.inf if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))


async def body_chunks(request: Request, max_bytes: int, remedy: str = _IN_PARTS) -> AsyncIterator[bytes]:
    """Gives up on a sender that falls silent, so that it cannot keep a turn."""
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise _too_large(max_bytes, remedy)
    chunks, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(STALLED_AFTER_S):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise HTTPException(408, f"no data came for {STALLED_AFTER_S} s; send it again") from None
        except ClientDisconnect:
            raise _cut_short() from None
        if chunk is None:
            return
        size += len(chunk)
        if size > max_bytes:
            raise _too_large(max_bytes, remedy)
        yield chunk


async def read_body(request: Request, max_bytes: int) -> bytes:
    if (most := _most_bytes(request)) > _SMALL_BYTES:
        return b"".join([chunk async for chunk in body_chunks(request, max_bytes)])
    chunks, more = [], most > 0
    while more:  # the usual case, spared a timer: a connection that stalls is closed
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise _cut_short()
        chunks.append(message.get("body", b""))
        more = message.get("more_body", False)
    if len(body := b"".join(chunks)) > max_bytes:
        raise _too_large(max_bytes)
    return body


async def refuse_body(request: Request) -> None:
    """For a route that cannot be undone: with its parameters passed over, it would do more than was meant."""
    if (await read_body(request, MEBIBYTE)).strip() not in (b"", b"{}", b"null"):
        raise InvalidInput("body: nothing was done; this route takes its parameters in the URL")


def has_too_many_values(body: bytes) -> bool:
    """Judged without parsing: every value of JSON but the outermost follows one of these marks."""
    return len(body) > MAX_JSON_VALUES and sum(map(body.count, b",[{")) > MAX_JSON_VALUES


def _too_large(max_bytes: int, remedy: str = _IN_PARTS) -> HTTPException:
    limit = f"{max_bytes / MEBIBYTE:g} MiB"
    return HTTPException(413, f"the body is over the limit of {limit}; {remedy}")


def _cut_short() -> HTTPException:
    return HTTPException(400, "the connection closed before the body was complete")


class JsonBody(Generic[_Body]):
    """A JSON body of a given type, whatever the content type says: `curl -d` calls it a form."""

    def __init__(self, kind: type[_Body], max_bytes: int = MEBIBYTE) -> None:
        self._adapter, self._max_bytes = TypeAdapter(kind), max_bytes

    async def read(self, request: Request) -> _Body:
        body = await read_body(request, self._max_bytes)
        if has_too_many_values(body):
            raise HTTPException(
                413, f"the body has over {MAX_JSON_VALUES:,} values; send it in smaller parts"
            )
        try:
            return self._adapter.validate_json(body, strict=True)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False, include_context=False)
            raise RequestValidationError(faults) from None

    @property
    def openapi(self) -> dict[str, Any]:
        """For the route's `openapi_extra`."""
        schema = inlined_schema(self._adapter.json_schema())
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def inlined_schema(schema: dict[str, Any]) -> Any:
    """A JSON schema without references, which may stand anywhere in the OpenAPI document."""
    return _inline(schema, schema.pop("$defs", {}))


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {key: _inline(value, definitions) for key, value in node.items()}
