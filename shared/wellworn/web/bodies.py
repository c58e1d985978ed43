"""Request bodies, read only after the caller is known, and only up to a limit."""

from collections.abc import AsyncIterator
from typing import Any, Generic, TypeVar

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

MEBIBYTE = 1 << 20

_Body = TypeVar("_Body")


async def body_chunks(request: Request, max_bytes: int) -> AsyncIterator[bytes]:
    too_large = f"the body is over the limit of {max_bytes / MEBIBYTE:g} MiB; send it in smaller parts"
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise HTTPException(413, too_large)
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size > max_bytes:
                raise HTTPException(413, too_large)
            yield chunk
    except ClientDisconnect:
        raise HTTPException(400, "the connection closed before the body was complete") from None


async def read_body(request: Request, max_bytes: int) -> bytes:
    return b"".join([chunk async for chunk in body_chunks(request, max_bytes)])


class JsonBody(Generic[_Body]):
    """A JSON body of a given type, whatever the content type says: `curl -d` calls it a form."""

    def __init__(self, kind: type[_Body], max_bytes: int = MEBIBYTE) -> None:
        self._adapter, self._max_bytes = TypeAdapter(kind), max_bytes

    async def read(self, request: Request) -> _Body:
        try:
            return self._adapter.validate_json(await read_body(request, self._max_bytes), strict=True)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False, include_context=False)
            raise RequestValidationError(faults) from None

    @property
    def openapi(self) -> dict[str, Any]:
        """For the route's `openapi_extra`."""
        schema = self._adapter.json_schema()
        inlined = _inline(schema, schema.pop("$defs", {}))
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": inlined}}}}


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {key: _inline(value, definitions) for key, value in node.items()}
