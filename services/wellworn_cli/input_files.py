"""What the commands that read files share: their options, the progress bar and the report."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wellworn.core.names import printable
from wellworn.errors import InvalidInput

if TYPE_CHECKING:
    from wellworn.formats.records import ReadOptions, Records

_PANEL = "When a file is ambiguous"
_UNRELATED_SHOWN = 3
_LEAST_BAR_BYTES = 2_000_000  # less is read before a bar could be seen

PATHS = typer.Argument(metavar="PATH...", help="Files, folders, or zip, gzip or tar archives.")
Paths = Annotated[list[Path], PATHS]
User = Annotated[str | None, typer.Option(metavar="NAME", help="Whose history this is, if one person's.")]
Zone = Annotated[
    str | None,
    typer.Option(
        "--zone",
        "--timezone",
        metavar="ZONE",
        help="The zone of times that name none, such as UTC or Europe/Vienna.",
        rich_help_panel=_PANEL,
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", rich_help_panel=_PANEL),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=HEADER",
        help="Which column holds what, such as time=Recorded. Repeat for each.",
        rich_help_panel=_PANEL,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of CSV that is not UTF-8, such as cp1252.", rich_help_panel=_PANEL),
]
IdPrefix = Annotated[
    str,
    typer.Option(
        metavar="TEXT",
        help="Put before every place id, to keep catalogs apart. Use the same for a catalog and its visits.",
        rich_help_panel=_PANEL,
    ),
]


def read_options(
    *,
    user: str | None = None,
    zone: str | None = None,
    day_first: bool | None = None,
    columns: list[str] | None = None,
    encoding: str | None = None,
    id_prefix: str = "",
) -> "ReadOptions":
    from wellworn.formats.records import ReadOptions

    chosen = {}
    for pair in columns or []:
        role, _, header = pair.partition("=")
        if not header:
            raise InvalidInput(f"--column takes ROLE=HEADER, such as time=Recorded, not {pair!r}")
        chosen[role.strip().lower()] = header
    return ReadOptions(zone, day_first, user, chosen, encoding or ReadOptions.encoding, id_prefix)


class InputFiles:
    """One pass over the paths. Iterate for the batches that hold something, then call `finish`."""

    def __init__(self, paths: Sequence[Path], options: "ReadOptions") -> None:
        from wellworn_cli.first_run import explain_compiling

        self.skipped: Counter[str] = Counter()  # the caller adds what it sets aside itself
        self._paths = paths
        self._options = options
        self._failures: dict[str, str] = {}
        self._unrelated: list[str] = []
        explain_compiling()

    def __iter__(self) -> Iterator["Records"]:
        from wellworn.formats.sources import FailedFile, read_paths, total_bytes

        with _progress(total_bytes(self._paths)) as on_progress:
            for batch in read_paths(self._paths, self._options, on_progress, self._unrelated.append):
                if isinstance(batch, FailedFile):
                    self.fail(batch.source, batch.message)
                    continue
                self.skipped.update(batch.skipped)
                if batch.count:
                    yield batch

    def fail(self, source: str, message: str) -> None:
        """A file's first failure is the one reported."""
        self._failures.setdefault(source, message)

    def finish(self) -> None:
        """Reports what was left out, and exits with status 1 if any file failed."""
        from wellworn.formats.records import describe_skipped

        if self.skipped:
            _say(f"Skipped {self.skipped.total():,}: {describe_skipped(+self.skipped)}.")
        if self._unrelated:
            names = ", ".join(Path(source).name for source in self._unrelated[:_UNRELATED_SHOWN])
            more = ", ..." if len(self._unrelated) > _UNRELATED_SHOWN else ""
            _say(f"Files passed over, as they hold no history: {len(self._unrelated):,} ({names}{more}).")
        for source, message in self._failures.items():
            _say(f"Failed: {source}: {message}")
        if self._failures:
            raise typer.Exit(1)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    if total < _LEAST_BAR_BYTES or not sys.stderr.isatty():
        yield _ProgressLog(total).advance
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task("Reading", total=total))


class _ProgressLog:
    """Where no bar can be drawn, a line for each tenth of a large input."""

    _LEAST_STEP_BYTES = 20_000_000

    def __init__(self, total: int) -> None:
        self._total = total
        self._step = max(total // 10, self._LEAST_STEP_BYTES)
        self._done = 0

    def advance(self, count: int) -> None:
        self._done += count
        if self._done // self._step > (self._done - count) // self._step:
            _say(f"Read {self._done / self._total:.0%} of {self._total / 1e6:,.0f} MB")


def _say(message: str) -> None:
    """Names and cells come from the files, and must not be able to drive the terminal."""
    typer.echo(printable(message), err=True)
