"""`wellworn serve`: one service of a deployment."""

import socket
from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer

from wellworn.errors import InvalidInput
from wellworn_cli.commands import run_logged
from wellworn_cli.options import DEFAULT_PORT, Host

_ANY_PORT, _DASK_PORT = 0, 8786


class Service(StrEnum):
    """The first four are in the order of their default ports."""

    QUERY = "query"
    INGEST = "ingest"
    TRIPS = "trips"
    MODEL = "model"
    SCHEDULER = "scheduler"
    BUILDER = "builder"


def serve(
    service: Service,
    port: Annotated[
        int | None,
        typer.Option(envvar="WELLWORN_PORT", show_default="8000 to 8003, 8786 and any, in the order above"),
    ] = None,
    host: Host = "127.0.0.1",
    inherited: Annotated[int | None, typer.Option("--socket", hidden=True)] = None,
) -> None:
    """Run one service against the Kafka and Redis named in the environment.

    `scheduler` is Dask's, and `builder` is a worker for the one at WELLWORN_DASK_SCHEDULER.
    Whoever can reach either can run code on it.
    """
    from wellworn.settings import load_settings

    settings = load_settings()
    if port is None:
        ports = {Service.SCHEDULER: _DASK_PORT, Service.BUILDER: _ANY_PORT}
        port = ports.get(service, DEFAULT_PORT + list(Service).index(service))
    if service in (Service.SCHEDULER, Service.BUILDER):
        run_logged(service, _run_dask(service, settings.dask_scheduler, host, port), settings.log_level)
        return

    from wellworn.adapters.web.server.serving import bind

    with bind(host, port) if inherited is None else socket.socket(fileno=inherited) as listener:
        run_logged(
            service, import_module(f"wellworn_{service}.service").run(settings, listener), settings.log_level
        )


async def _run_dask(service: Service, scheduler: str | None, host: str, port: int) -> None:
    from wellworn_model.cluster import nodes  # once logging is set up, so that Dask uses ours

    if service is Service.SCHEDULER:
        await nodes.run_scheduler(host, port)
    elif scheduler:
        await nodes.run_worker(scheduler, host, port)
    else:
        raise InvalidInput(
            "set WELLWORN_DASK_SCHEDULER to the scheduler's address, such as tcp://127.0.0.1:8786"
        )
