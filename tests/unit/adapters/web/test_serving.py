"""The HTTP server, over a real socket."""

import asyncio
import errno
import re
import socket
from contextlib import suppress
from unittest.mock import Mock

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

from wellworn.adapters.web.requests.bodies import MEBIBYTE, read_body
from wellworn.adapters.web.server import connections, serving
from wellworn.errors import InvalidInput
from wellworn_cli.local.servers import LOOPBACK

PATIENCE_S = 0.5
WHOLE = b"GET /?whole HTTP/1.1\r\n\r\n"


class Server:
    def __init__(self, address):
        self.address, self.writers = address, []
        self.is_held, self.released, self.stream_ended = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.app = app = FastAPI()

        @app.api_route("/", methods=["GET", "HEAD", "POST"])
        async def echo(request: Request):
            return Response(await read_body(request, MEBIBYTE) or request.url.query)

        @app.post("/held")
        async def held(request: Request):
            self.is_held.set()
            await self.released.wait()
            return await echo(request)

        @app.get("/endless")
        async def endless():
            return StreamingResponse(self._chunks())

    async def _chunks(self):
        try:
            while True:
                yield bytes(10_000)
                await asyncio.sleep(0)
        finally:
            self.stream_ended.set()

    async def send(self, data):
        """Over a new connection, whose small window is a slow network's."""
        own = socket.socket()
        own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16_000)
        own.connect(self.address)
        reader, writer = await asyncio.open_connection(sock=own, limit=4_000)
        self.writers.append(writer)
        writer.write(data)
        return reader, writer


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr(serving, "calm_the_collector", lambda: None)
    done = asyncio.Event()
    with serving.bind(LOOPBACK, 0) as listener:
        listener.listen()
        server = Server(listener.getsockname())
        monkeypatch.setattr(connections, "_CHECK_EVERY_S", PATIENCE_S / 10)
        running = asyncio.create_task(serving.serve(server.app, listener, done.wait()))
        yield server
        for writer in server.writers:
            writer.transport.abort()
        done.set()
        await running


@pytest.fixture
def impatient(server, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_S", PATIENCE_S)
    return server


async def until(reader, end):
    return await asyncio.wait_for(reader.readuntil(end), 30)


async def rest_of(reader):
    """Returns once the server has closed the connection."""
    with suppress(ConnectionError):
        return await asyncio.wait_for(reader.read(), 30)
    return b""


def post(path, length):
    return b"POST %b HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (path, length)


async def test_every_kind_of_answer_arrives_whole_and_in_order(server):
    reader, writer = await server.send(b"HEAD /?head HTTP/1.1\r\n\r\n")
    assert b"content-length: 4" in await until(reader, b"\r\n\r\n")

    writer.write(b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n")
    assert b"100 Continue" in await until(reader, b"\r\n\r\n")

    writer.write(b"one" + b"GET / HTTP/1.1\r\n\r\n" + b"GET /?two HTTP/1.1\r\nConnection: close\r\n\r\n")
    answers = await rest_of(reader)
    assert re.split(rb"(?s)HTTP/1.1 200.*?\r\n\r\n", answers) == [b"", b"one", b"", b"two"]


@pytest.mark.parametrize("sent", [b"", b"GET / HT", b"GET / HTTP/1.1\r\nHost: a", post(b"/", 9) + b"half"])
async def test_a_half_sent_request_is_closed_with_no_answer(impatient, sent):
    reader, _ = await impatient.send(sent)
    assert await rest_of(reader) == b""


@pytest.mark.parametrize(
    ("first", "then"), [(WHOLE, b"\r\n"), (WHOLE, b"GE"), (post(b"/?whole", 2**30), b"x")]
)
async def test_bytes_after_an_answer_do_not_keep_a_connection_open(impatient, first, then):
    reader, writer = await impatient.send(first)
    await until(reader, b"\r\n\r\n")
    writer.write(then)
    assert b"HTTP" not in await rest_of(reader)


@pytest.mark.parametrize("start", [b"GET / HTTP/1.1\r\nLong: ", post(b"/", 100_000), post(b"/", MEBIBYTE)])
async def test_a_request_that_trickles_is_closed(impatient, start):
    reader, writer = await impatient.send(start)
    closed = asyncio.create_task(rest_of(reader))
    while not closed.done():
        writer.write(b"x")
        await asyncio.wait([closed], timeout=PATIENCE_S / 10)
    assert closed.result() == b""


async def test_a_slow_phone_gets_through(impatient):
    reader, writer = await impatient.send(post(b"/", 3_003))
    for _ in range(30):  # 16 kbit/s, for three times the patience
        writer.write(b"x" * 100)
        await asyncio.sleep(PATIENCE_S / 10)
    writer.write(b"end")
    assert (await until(reader, b"end")).endswith(b"x" * 3_000 + b"end")


@pytest.mark.parametrize("length", [3, MEBIBYTE])
async def test_time_that_the_service_takes_is_not_held_against_a_client(impatient, length):
    reader, _ = await impatient.send(post(b"/held", length) + b"end".rjust(length))
    await asyncio.sleep(2 * PATIENCE_S)
    impatient.released.set()
    assert b"200 OK" in await until(reader, b"\r\n\r\n")


async def test_an_answer_lasts_while_it_is_read_slowly_and_no_longer(impatient):
    reader, _ = await impatient.send(b"GET /endless HTTP/1.1\r\n\r\n")
    for _ in range(30):
        await reader.readexactly(30_000)
        await asyncio.sleep(PATIENCE_S / 10)
    assert not impatient.stream_ended.is_set()
    await asyncio.wait_for(impatient.stream_ended.wait(), 30)


async def test_requests_cannot_pile_up_unanswered_on_one_connection(server):
    reader, _ = await server.send(post(b"/held", 0) + WHOLE * 2_000)
    assert await rest_of(reader) == b""
    server.released.set()


async def test_when_full_the_longest_silent_gives_way_and_never_one_being_answered(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    answered, _ = await server.send(post(b"/held", 4) + b"held")
    await server.is_held.wait()
    (lively, again), (silent, _) = await server.send(WHOLE), await server.send(WHOLE)
    await until(lively, b"whole")
    await until(silent, b"whole")
    again.write(WHOLE)
    await until(lively, b"whole")

    newcomer, _ = await server.send(WHOLE)
    await until(newcomer, b"whole")
    assert await rest_of(silent) == b""
    again.write(WHOLE)
    await until(lively, b"whole")
    server.released.set()
    await until(answered, b"held")


def test_the_advice_names_the_option_that_is_wrong(monkeypatch):
    with pytest.raises(InvalidInput, match="another --port"):
        serving.bind("127.0.0.1", 70_000)
    for fault in (socket.gaierror(), OSError(errno.EADDRNOTAVAIL, "not an address of this machine")):
        monkeypatch.setattr(socket.socket, "bind", Mock(side_effect=fault))
        with pytest.raises(InvalidInput, match="another --host"):
            serving.bind("127.0.0.1", 0)
