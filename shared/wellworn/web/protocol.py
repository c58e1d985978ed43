"""Uvicorn's HTTP protocol, with a limit on a request's head and fewer writes for an answer."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_MAX_HEAD_BYTES = 128 << 10


class _HeadWithBody:
    """Uvicorn writes an answer's head and body apart, which costs both ends a system call and a packet."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self.close, self.is_closing = transport, transport.close, transport.is_closing
        self._answer: RequestResponseCycle | None = None  # until its head is written
        self._head = b""

    def carry(self, answer: RequestResponseCycle) -> None:
        self._answer, answer.transport = answer, cast(asyncio.Transport, self)

    def write(self, data: bytes) -> None:
        answer, self._answer = self._answer, None
        if answer and answer.expected_content_length and answer.scope["method"] != "HEAD":
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""


class Http(HttpToolsProtocol):
    """Uvicorn would buffer a URL and headers of any size, before any token is checked."""

    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._writer = _HeadWithBody(transport)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._writer.carry(cycle)
        super()._start_asgi_task(cycle, app)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the URL and headers are over {_MAX_HEAD_BYTES >> 10} KiB")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)
