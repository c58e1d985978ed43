"""Lets pages of other origins call the API."""

from collections.abc import Sequence
from typing import Any

from fastapi.middleware.cors import CORSMiddleware
from starlette.types import Receive, Scope, Send

from wellworn.adapters.web.dispatching import DispatchingApp
from wellworn.adapters.web.requests.headers import headers_of

# Not /metrics or the demo's token, which trust whoever asks from this machine.
_OPEN_PATHS = ("/v1/", "/openapi.json")


class CrossOriginApp(DispatchingApp):
    """Around the app, as a middleware inside it would send the busy routes the slow way, and miss a 500.

    Tokens travel in headers, so cookies are never allowed.
    """

    def __init__(self, origins: Sequence[str], **options: Any) -> None:
        super().__init__(**options)
        self._for_pages = CORSMiddleware(
            super().__call__,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "WWW-Authenticate", "Content-Disposition"],
            max_age=7200,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = (
            scope["type"] == "http"
            and headers_of(scope).get(b"origin")
            and scope["path"].startswith(_OPEN_PATHS)
        )
        await (self._for_pages if is_page else super().__call__)(scope, receive, send)
