"""One module a command. Heavy imports stay inside the functions, so that `--help` starts fast."""

from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from wellworn_cli.client import Client

_Result = TypeVar("_Result")


def connect(data: Path | None) -> "Client":
    from wellworn_cli import client

    return client.connect(data)


def run_logged(name: str, work: Coroutine[Any, Any, _Result], level: str = "warning") -> _Result:
    import structlog
    import uvloop

    from wellworn.adapters.telemetry.logs import configure_logging
    from wellworn.settings import misspelt_settings

    configure_logging(name, level)
    for given, meant in misspelt_settings().items():
        structlog.get_logger(__name__).warning("there is no such setting", given=given, did_you_mean=meant)
    return uvloop.run(work)
