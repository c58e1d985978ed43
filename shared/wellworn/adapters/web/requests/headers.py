"""Reading a request's headers. Starlette's own way first builds an object, on every request."""

from starlette.requests import Request
from starlette.types import Scope


def headers_of(scope: Scope) -> dict[bytes, bytes]:
    """By their names in lower case. Of a repeated one it has the first, as Starlette does."""
    return dict(reversed(scope["headers"]))


def authorization(request: Request) -> tuple[str, str]:
    """The scheme in lower case, and the credentials."""
    scheme, _, rest = headers_of(request.scope).get(b"authorization", b"").decode("latin-1").partition(" ")
    return scheme.lower(), rest
