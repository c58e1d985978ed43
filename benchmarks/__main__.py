"""Runs benchmarks by name, and prints their figures as Markdown."""

import logging
import os
import platform
import signal
import tempfile
import time
import traceback
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import psutil
import typer
import uvloop

from benchmarks.measures import footprint, freshness, latency, live, queries, rebuild, spreading, stays
from benchmarks.rig.lab import Lab, Skipped
from benchmarks.rig.report import size
from benchmarks.sizing import add_sizing

BENCHMARKS: dict[str, Callable[[Lab], Awaitable[None]]] = {
    "detection": stays.detection,
    "stays": stays.stays_command,
    "import": stays.import_command,
    "ingest": live.ingest,
    "trips": live.trips,
    "queries": queries.queries,
    "rebuild": rebuild.rebuild,
    "large-rebuild": rebuild.large_rebuild,
    "large-queries": queries.large_queries,
    "latency": latency.latency,
    "large-swap": latency.large_swap,
    "freshness": freshness.freshness,
    "storage": footprint.storage,
    "start-up": footprint.start_up,
    "spread-trips": spreading.spread_trips,
    "spread-queries": spreading.spread_queries,
}


def main(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(BENCHMARKS)}. Without one, all.")
    ] = None,
    datasets: Annotated[
        Path | None,
        typer.Option(
            envvar="WELLWORN_DATASETS",
            exists=True,
            file_okay=False,
            help="Holds GeoLife's <user>/Trajectory folders, or geolife/fixes.parquet.",
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Each figure is the median of so many.")] = 3,
    quick: Annotated[bool, typer.Option("--quick", help="Smaller work, for tuning.")] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Also sample where the time goes, with py-spy.")
    ] = False,
) -> None:
    """Measure Wellworn beside its peers and its frameworks' floors, on private servers."""
    if unknown := set(names or ()) - set(BENCHMARKS):
        raise typer.BadParameter(f"there is no benchmark {min(unknown)!r}; use {', '.join(BENCHMARKS)}")
    logging.getLogger("aiokafka").setLevel(logging.ERROR)  # it warns of every login without TLS
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with tempfile.TemporaryDirectory(prefix="wellworn-bench-") as folder, ExitStack() as closing:
        lab = Lab(Path(folder), datasets, rounds, quick, profile, closing)
        succeeded = uvloop.run(_run(lab, names or list(BENCHMARKS)))
    add_sizing(lab.report)
    machine = f"{os.cpu_count()} cores and {size(psutil.virtual_memory().total)}"
    typer.echo(
        f"Medians of {rounds}{' quick' * quick} rounds, on {machine}, Python {platform.python_version()}.\n"
    )
    typer.echo(lab.report.markdown())
    raise typer.Exit(0 if succeeded else 1)


async def _run(lab: Lab, names: Sequence[str]) -> bool:
    """One benchmark's failure does not cost the others' figures."""
    succeeded = True
    for name in names:
        began = time.monotonic()
        try:
            await BENCHMARKS[name](lab)
            typer.echo(f"{name}: done in {time.monotonic() - began:.0f} s", err=True)
        except Skipped as reason:
            typer.echo(f"{name}: skipped, as {reason}", err=True)
        except Exception:
            typer.echo(f"{name}: FAILED\n{traceback.format_exc()}", err=True)
            succeeded = False
    return succeeded


if __name__ == "__main__":
    typer.run(main)
