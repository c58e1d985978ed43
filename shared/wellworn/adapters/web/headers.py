"""Reading one header of a request."""

from starlette.types import Scope


def header(scope: Scope, name: bytes) -> bytes | None:
    """`name` is in lower case. Starlette's own way first builds an object, on every request."""
    headers: dict[bytes, bytes] = dict(scope["headers"])
    return headers.get(name)
