"""Runs a service's HTTP app beside its background work, until it is told to stop."""

import asyncio
import errno
import gc
import signal
import socket
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import uvicorn
from fastapi import FastAPI
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from wellworn.adapters.web.server.connections import PATIENCE_S, Connection, Connections, raise_file_limit
from wellworn.errors import InvalidInput

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_S = 3
_UNSENT_BYTES = 64 << 10


def bind(host: str, port: int) -> socket.socket:
    """Takes the port but does not listen yet: connections are refused until the service can answer."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # The kernel would take megabytes of an answer, and a slow reader would look like one that has stopped.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        is_host = isinstance(error, socket.gaierror) or getattr(error, "errno", 0) == errno.EADDRNOTAVAIL
        remedy = f"Choose another {'--host' if is_host else '--port'}"
        raise InvalidInput(f"cannot listen on {host}:{port}: {error}. {remedy}") from None
    return listener


def url_of(listener: socket.socket) -> str:
    """How this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Unlike uvicorn's own, does not raise the signal again, which would skip the caller's clean-up."""
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, setattr, self, "should_exit", True)
        yield


def calm_the_collector() -> None:
    """By default it walks every object of NumPy, SciPy and Numba many times a second under load."""
    gc.freeze()
    gc.set_threshold(20_000)


async def serve(app: FastAPI, listener: socket.socket, *background: Coroutine[Any, Any, None]) -> None:
    """Returns on a signal, or when a background task does. A task that fails takes the service with it."""
    raise_file_limit()
    connections = Connections()
    config = uvicorn.Config(
        app,
        http=cast(type[asyncio.Protocol], partial(Connection, connections)),
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # URLs hold positions, and some phones' tokens
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_S,
        timeout_keep_alive=PATIENCE_S,
    )
    # Inside the app, which spares the busy routes: they read neither the client's address nor the scheme.
    app.middleware_stack = ProxyHeadersMiddleware(app.build_middleware_stack(), config.forwarded_allow_ips)  # type: ignore[arg-type, assignment]
    calm_the_collector()
    server = _Server(config)
    app.state.is_stopping = lambda: server.should_exit  # for answers that would otherwise never end
    answering = asyncio.create_task(server.serve([listener]))
    working = [asyncio.create_task(work) for work in (connections.watch(), *background)]
    try:
        done, _ = await asyncio.wait([answering, *working], return_when=asyncio.FIRST_COMPLETED)
    finally:
        server.should_exit = True
        await answering
        has_failed = any(task.done() and not task.cancelled() and task.exception() for task in working)
        for task in working:
            task.cancel("the service failed" if has_failed else None)
        await asyncio.gather(*working, return_exceptions=True)
    for task in done:
        task.result()
