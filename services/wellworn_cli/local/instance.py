"""Starts and stops everything behind `wellworn up`."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial

import httpx

from wellworn.adapters.redis.free_space import check_disk
from wellworn.adapters.web.server.serving import STOP_SIGNALS, bind, serve, url_of
from wellworn.errors import InvalidInput
from wellworn.settings import PREFIX, Settings
from wellworn_cli.local.child_processes import Child, running, starting
from wellworn_cli.local.data_folder import Addresses, DataFolder
from wellworn_cli.local.servers import LOOPBACK, PRIVATE_STORES, prepared, private_kafka
from wellworn_cli.local.stopped_kafka_log import StoppedKafkaLog

OnReady = Callable[[Addresses], None]


@asynccontextmanager
async def with_private_redis(folder: DataFolder, settings: Settings) -> AsyncIterator[Settings]:
    """Holds the folder, and gives the settings of services that run on it."""
    with folder.locked():
        async with redis_on(folder, settings) as settings:
            yield settings


@asynccontextmanager
async def redis_on(folder: DataFolder, settings: Settings, url: str | None = None) -> AsyncIterator[Settings]:
    """For a folder that is held already. Starts its private store, unless there is a `url` to use."""
    async with AsyncExitStack() as stack:
        if url is None:
            check_disk(folder.path)
            store = folder.store() or settings.store or "redis"
            if settings.store not in (None, store):
                raise InvalidInput(
                    f"{folder.path} keeps its data in {store}. To move it, run `wellworn backup`, "
                    "and then `wellworn restore --replace`"
                )
            redis = await prepared(PRIVATE_STORES[store], folder, store, settings)
            await stack.enter_async_context(running(redis.child))
            url = redis.settings["redis_url"]
        folder.announce_servers({"redis_url": url})
        token = folder.admin_token(settings.admin_token.get_secret_value() if settings.admin_token else None)
        chosen = {"redis_url": url, "admin_token": token, "private_metrics": True}
        yield Settings.model_validate(dict(settings) | chosen | {"journal_file": folder.journal})


async def run_embedded(
    folder: DataFolder, settings: Settings, host: str, port: int, redis_url: str | None, on_ready: OnReady
) -> None:
    from wellworn_cli.local.embedded import open_embedded

    with _until_signal(), folder.locked(), bind(host, port) as listener:
        async with redis_on(folder, settings, redis_url) as settings:
            log = StoppedKafkaLog(folder)
            await log.catch_up(settings)
            async with open_embedded(settings) as embedded:
                addresses = Addresses(url_of(listener), url_of(listener))
                folder.announce(addresses)
                listener.listen()
                on_ready(addresses)
                await serve(embedded.app, listener, embedded.watch(), log.expire(settings))


async def run_on_kafka(
    folder: DataFolder, settings: Settings, host: str, port: int, redis_url: str | None, on_ready: OnReady
) -> None:
    with (
        _until_signal(),
        folder.locked(),
        bind(host, port) as query,
        bind(host, query.getsockname()[1] + 1) as ingest,
        bind(LOOPBACK, 0) as trips,
        bind(LOOPBACK, 0) as model,
    ):
        kafka = await prepared(private_kafka, folder, "kafka", settings)
        StoppedKafkaLog(folder).forget_position()
        addresses = Addresses(url_of(query), url_of(ingest), {"trips": url_of(trips), "model": url_of(model)})
        async with (
            httpx.AsyncClient(trust_env=False, timeout=1) as probe,
            starting(kafka.child) as kafka_ready,
            redis_on(folder, settings, redis_url) as settings,
        ):
            servers = {"redis_url": settings.redis_url.get_secret_value()} | kafka.settings
            folder.announce_servers(servers)
            chosen = servers | {
                "admin_token": folder.admin_token(),
                "private_metrics": "true",
                "journal_file": str(folder.journal),
                "ingest_port": str(ingest.getsockname()[1]),
            }
            environment = os.environ | {f"{PREFIX}{name.upper()}": value for name, value in chosen.items()}
            service = partial(_service, environment=environment, lock=folder.lock, probe=probe)

            async with starting(service("trips", trips), service("model", model)) as workers_ready:
                await kafka_ready()
                await workers_ready()
                folder.announce(addresses)
                # Both ports open together. A request waits while its service starts or restarts.
                query.listen()
                ingest.listen()
                async with running(service("ingest", ingest), service("query", query)):
                    on_ready(addresses)
                    await asyncio.Event().wait()


def _service(
    name: str,
    listener: socket.socket,
    *,
    environment: dict[str, str],
    lock: tuple[int, ...],
    probe: httpx.AsyncClient,
) -> Child:
    # Ingest is not ready while Redis is full, and the instance must start for anything to be deleted.
    check = "healthz" if name == "ingest" else "readyz"

    async def is_ready() -> bool:
        try:
            return (await probe.get(f"{url_of(listener)}/{check}")).is_success
        except httpx.TransportError:
            return False

    command = [sys.executable, "-P", "-m", "wellworn_cli", "serve", name, f"--socket={listener.fileno()}"]
    return Child(f"the {name} service", command, is_ready, environment, (*lock, listener.fileno()))


@contextmanager
def _until_signal() -> Iterator[None]:
    """A signal ends the block in good order, wherever it has got to. Another cuts a wait short."""
    task = asyncio.current_task()
    assert task
    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        yield
