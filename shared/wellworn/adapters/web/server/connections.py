"""Limits on connections, which uvicorn lacks: how many there are, how slow, and how long a head is."""

import asyncio
import resource
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import structlog
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 20_000
PATIENCE_S = 75  # longer than clients and proxies keep an idle connection
LEAST_BYTES_PER_S = 500  # below the slowest mobile data

_MAX_HEAD_BYTES = 128 << 10
_MAX_PIPELINED = 1_000
_OTHER_FILES = 2_000  # kept for Redis, Kafka, builds and uploads
_MACOS_OPEN_MAX = 10_240
_CHECK_EVERY_S = 1.0

log = structlog.get_logger(__name__)


def raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + _OTHER_FILES
    for files in (_MACOS_OPEN_MAX, wanted):  # macOS may refuse less than its hard limit
        allowed = files if hard == resource.RLIM_INFINITY else min(files, hard)
        if soft != resource.RLIM_INFINITY and allowed > soft:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def _spare_files() -> int:
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MAX_CONNECTIONS if files == resource.RLIM_INFINITY else files - min(_OTHER_FILES, files // 2)


class Connections:
    """Those of one server."""

    def __init__(self) -> None:
        self._open: set[Connection] = set()
        # Those that owe us a request or the rest of one, the longest silent first.
        self.awaited: OrderedDict[Connection, None] = OrderedDict()
        self._shed, self._spare_files = 0, _spare_files()

    def add(self, connection: "Connection") -> None:
        """When full, the longest silent gives way. If all others are being answered, that is the new one."""
        self._open.add(connection)
        self.awaited[connection] = None
        while self.awaited and len(self._open) > min(MAX_CONNECTIONS, self._spare_files):
            self._shed += 1
            next(iter(self.awaited)).drop()

    def remove(self, connection: "Connection") -> None:
        self._open.discard(connection)
        self.awaited.pop(connection, None)

    async def watch(self) -> None:
        """Counts rounds rather than the clock, so that a pause of ours is not held against clients."""
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            self._spare_files = _spare_files()  # `prlimit` can change it
            for connection in [each for each in self._open if each.is_overdue_after(_CHECK_EVERY_S)]:
                connection.drop()
            if self._shed:
                log.warning(
                    "too many connections, so some were closed", closed=self._shed, open=len(self._open)
                )
                self._shed = 0


class Connection(HttpToolsProtocol):
    """Only listens in on uvicorn's protocol, and closes the connection at a limit.

    A client has `PATIENCE_S` in hand. That runs down while we wait for it to send or to read, and each
    byte that it sends earns some back.
    """

    # Python 3.11 reaches all of an object's attributes more slowly once its dictionary has over thirty.
    __slots__ = (
        "_connections",
        "_head_bytes",
        "_is_in_body",
        "_seconds_left",
        "_unanswered",
        "_unsent_bytes",
    )

    def __init__(self, connections: Connections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._connections = connections
        self._seconds_left: float = PATIENCE_S
        self._head_bytes = self._unanswered = self._unsent_bytes = 0
        self._is_in_body = False

    def is_overdue_after(self, seconds: float) -> bool:
        unsent = self.transport.get_write_buffer_size()
        is_expected = not self._unanswered or (self._is_in_body and self.transport.is_reading())
        if unsent < self._unsent_bytes or not (unsent or is_expected):
            self._seconds_left = PATIENCE_S
        else:
            self._seconds_left = min(self._seconds_left, PATIENCE_S) - seconds
        self._unsent_bytes = unsent
        return self._seconds_left < 0

    def drop(self) -> None:
        """With no answer: some tracker apps delete a position on any 4xx, and all send again after none."""
        self._connections.remove(self)
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.remove(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._seconds_left += len(data) / LEAST_BYTES_PER_S
        self._head_bytes += len(data)
        super().data_received(data)
        if self in self._connections.awaited:
            self._connections.awaited.move_to_end(self)
        if self._unanswered > _MAX_PIPELINED:
            self.drop()
        elif self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the URL and headers are over {_MAX_HEAD_BYTES >> 10} KiB")

    def resume_writing(self) -> None:
        self._seconds_left = PATIENCE_S
        super().resume_writing()

    def on_message_begin(self) -> None:
        self._seconds_left = PATIENCE_S
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes, self._is_in_body = 0, True
        self._unanswered += 1
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_in_body = False
        if self._unanswered:
            self._connections.awaited.pop(self, None)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._seconds_left = PATIENCE_S
        self._unanswered -= 1
        if (self._is_in_body or not self._unanswered) and not self.transport.is_closing():
            self._connections.awaited[self] = None
        super().on_response_complete()
