"""Starts and stops everything behind `wellworn up`."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import httpx

from wellworn.settings import PREFIX, Settings
from wellworn.web.serving import STOP_SIGNALS, bind, serve, url_of
from wellworn_cli.local.children import Child, running
from wellworn_cli.local.folder import Addresses, DataFolder
from wellworn_cli.local.servers import LOOPBACK, private_kafka, private_redis

OnReady = Callable[[Addresses], None]


@asynccontextmanager
async def with_private_redis(folder: DataFolder, settings: Settings) -> AsyncIterator[Settings]:
    """Holds the folder, and gives the settings of services that run on it."""
    with folder.locked() as lock:
        redis = await asyncio.to_thread(private_redis, folder.private("redis"), settings.cache_dir, (lock,))
        async with running(redis.child):
            yield Settings.model_validate(dict(settings) | redis.settings | _admin_token(folder, settings))


async def run_embedded(
    folder: DataFolder, settings: Settings, host: str, port: int, on_ready: OnReady
) -> None:
    from wellworn_cli.local.embedded import open_embedded

    async with with_private_redis(folder, settings) as settings:
        with bind(host, port) as listener:
            async with open_embedded(settings) as embedded:
                addresses = Addresses(url_of(listener), url_of(listener))
                folder.announce(addresses)
                listener.listen()
                on_ready(addresses)
                await serve(embedded.app, listener, embedded.watch())


async def run_on_kafka(
    folder: DataFolder, settings: Settings, host: str, port: int, on_ready: OnReady
) -> None:
    with (
        folder.locked() as lock,
        bind(host, port) as query,
        bind(host, query.getsockname()[1] + 1) as ingest,
        bind(LOOPBACK, 0) as trips,
        bind(LOOPBACK, 0) as model,
    ):
        redis = await asyncio.to_thread(private_redis, folder.private("redis"), settings.cache_dir, (lock,))
        kafka = await asyncio.to_thread(private_kafka, folder.private("kafka"), settings.cache_dir, (lock,))
        addresses = Addresses(url_of(query), url_of(ingest), {"trips": url_of(trips), "model": url_of(model)})
        chosen = redis.settings | kafka.settings | _admin_token(folder, settings)
        chosen |= {"kafka_tls": "false", "ingest_port": str(ingest.getsockname()[1])}
        environment = os.environ | {f"{PREFIX}{name.upper()}": value for name, value in chosen.items()}
        probe = httpx.AsyncClient(trust_env=False, timeout=1)
        service = partial(_service, environment=environment, lock=lock, probe=probe)

        async with (
            probe,
            running(redis.child, kafka.child),
            running(service("trips", trips), service("model", model)),
        ):
            folder.announce(addresses)
            # Both ports open together. A request waits while its service starts or restarts.
            query.listen()
            ingest.listen()
            async with running(service("ingest", ingest), service("query", query)):
                on_ready(addresses)
                await _stop_signal()


def _admin_token(folder: DataFolder, settings: Settings) -> dict[str, str]:
    return {
        "admin_token": folder.admin_token(
            settings.admin_token.get_secret_value() if settings.admin_token else None
        )
    }


def _service(
    name: str, listener: socket.socket, *, environment: dict[str, str], lock: int, probe: httpx.AsyncClient
) -> Child:
    async def is_ready() -> bool:
        try:
            return (await probe.get(f"{url_of(listener)}/readyz")).is_success
        except httpx.TransportError:
            return False

    command = [sys.executable, "-P", "-m", "wellworn_cli", "serve", name, f"--socket={listener.fileno()}"]
    return Child(f"the {name} service", command, is_ready, environment, (lock, listener.fileno()))


async def _stop_signal() -> None:
    stop = asyncio.Event()
    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await stop.wait()
