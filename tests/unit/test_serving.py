"""The HTTP server, over a real socket."""

import asyncio
import re

from fastapi import FastAPI, Request, Response

from wellworn.web import serving
from wellworn_cli.local.servers import LOOPBACK


async def test_every_kind_of_answer_arrives_whole_and_in_order(monkeypatch):
    monkeypatch.setattr(serving, "_calm_the_collector", lambda: None)
    app, done = FastAPI(), asyncio.Event()

    @app.api_route("/", methods=["GET", "HEAD", "POST"])
    async def echo(request: Request):
        return Response(await request.body() or request.url.query)

    with serving.bind(LOOPBACK, 0) as listener:
        listener.listen()
        running = asyncio.create_task(serving.serve(app, listener, done.wait()))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(b"HEAD /?head HTTP/1.1\r\n\r\n")
        assert b"content-length: 4" in await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 30)

        writer.write(b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n")
        assert b"100 Continue" in await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 30)

        writer.write(b"one" + b"GET / HTTP/1.1\r\n\r\n" + b"GET /?two HTTP/1.1\r\nConnection: close\r\n\r\n")
        answers = await asyncio.wait_for(reader.read(), 30)
        writer.close()
        done.set()
        await running
    assert re.split(rb"(?s)HTTP/1.1 200.*?\r\n\r\n", answers) == [b"", b"one", b"", b"two"]
