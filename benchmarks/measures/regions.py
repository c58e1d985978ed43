"""Builds of year-long histories in a running instance: of everybody's changes, and of one new stay.

With `--keep`, a table there named like `residents-1000-4-5000.csv` (people, cities and spots in each) is
used in place of the one that would be generated.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

import polars as pl
import psutil

from benchmarks.harness.instance import Instance, Mode, running
from benchmarks.harness.processes import Failed, environment
from benchmarks.harness.report import number, size
from benchmarks.harness.run import Run
from benchmarks.harness.timing import Stopwatch, Timing
from benchmarks.workloads.residents import write_residents
from wellworn.core.times import DAY_S

_TABLE = "Builds by region"
_LAST_DAY, _SPOTS = 20_000, 5_000


class Builds(NamedTuple):
    full: Timing  # its count is of the stays
    one_stay: Timing
    peak_bytes: int  # of the largest process but Redis, the import's included


async def full_build(run: Run) -> None:
    builds = await _report(run, run.sized(1_000, quick=200), 4, _SPOTS, run.programs)
    run.report.costs["build_s"] = 1 / builds.full.per_cpu_s


async def changed_build(run: Run) -> None:
    await _report(run, run.sized(2_000, quick=400), 8, _SPOTS, run.programs[:1])


async def ten_times(run: Run) -> None:
    people, cities = run.sized((1_000, 4), quick=(100, 2))
    small, large = [
        await _report(run, times * people, times * cities, _SPOTS, run.programs[:1]) for times in (1, 10)
    ]
    name = _name(10 * people, 10 * cities, _SPOTS)
    run.report.add(
        _TABLE, {"Residents": name, "Times a tenth of them": f"**{large.full.cpu_s / small.full.cpu_s:.1f}**"}
    )


async def large_city(run: Run) -> None:
    await _report(run, run.sized(1_500, quick=150), 1, 20_000, run.programs[:1])


async def _report(run: Run, people: int, cities: int, spots: int, programs: Sequence[Path]) -> Builds:
    ours, *others = [await run.shared(_builds, program, people, cities, spots) for program in programs]
    cells = {
        "Residents": _name(people, cities, spots),
        "Stays": f"{ours.full.count:,}",
        "Full build": f"{number(ours.full.clock_s)} s",
        "Its CPU": f"{number(ours.full.cpu_s)} s",
        "One new stay": f"{number(ours.one_stay.clock_s)} s",
        "Share of the CPU": f"**{ours.one_stay.cpu_s / ours.full.cpu_s:.2f}**",
        "Largest process": size(ours.peak_bytes),
    }
    for other in others:
        cells["Full, of the other's CPU"] = f"**{ours.full.cpu_s / other.full.cpu_s:.2f}**"
        cells["The other's largest"] = size(other.peak_bytes)
    run.report.add(_TABLE, cells)
    return ours


def _name(people: int, cities: int, spots: int) -> str:
    return f"{people:,} in {cities} of {spots:,} spots"


async def _builds(run: Run, program: Path, people: int, cities: int, spots: int) -> Builds:
    """A full build is one after everybody has gained a stay."""
    stays = residents(run, people, cities, spots)
    count, latest = len(stays), latest_of(stays)
    del stays
    data = run.new_path("instance")
    async with running(program, Mode.EMBEDDED, data, rebuild_interval_s=str(DAY_S)) as instance:
        import_bytes = await _peak_of_import(instance, _file_of(run, people, cities, spots))
        await instance.rebuild()  # also loads the compiled code
        import_moved(run, instance, latest, years_before=1)
        full = await _timed(instance, count)
        import_moved(run, instance, latest[:1], years_before=2)
        one_stay = await _timed(instance, 1)
        ours = (each for each in _processes(instance) if "redis" not in each.name())
        return Builds(full, one_stay, max(import_bytes, *map(_peak_bytes, ours)))


def residents(run: Run, people: int, cities: int, spots: int = _SPOTS) -> pl.DataFrame:
    if not (file := _file_of(run, people, cities, spots)).exists():
        write_residents(file, people, _LAST_DAY, cities=cities, spots=spots)
    return pl.read_csv(file)


def _file_of(run: Run, people: int, cities: int, spots: int) -> Path:
    return (run.keep or run.folder) / f"residents-{people}-{cities}-{spots}.csv"


def latest_of(stays: pl.DataFrame) -> pl.DataFrame:
    return stays.sort("arrived").group_by("user", maintain_order=True).last()


def import_moved(run: Run, instance: Instance, stays: pl.DataFrame, *, years_before: int) -> None:
    file = run.new_path("stays").with_suffix(".csv")
    stays.with_columns(pl.col("arrived", "left") - years_before * 371 * DAY_S).write_csv(file)
    instance.run("import", file)
    file.unlink()


async def _peak_of_import(instance: Instance, file: Path) -> int:
    """Of the command. What the system reports at its end would include this process's memory."""
    peak_bytes, command = 0, instance.command("import", file)
    with psutil.Popen(command, env=environment({}), stdout=DEVNULL, stderr=DEVNULL) as process:
        while process.poll() is None:
            with suppress(IndexError):  # it is ending
                peak_bytes = _peak_bytes(process)
            await asyncio.sleep(0.2)
    if process.returncode:
        raise Failed(f"{file} could not be imported")
    return peak_bytes


async def _timed(instance: Instance, stays: int) -> Timing:
    """The CPU time is that of all its processes, and of Redis."""
    watch = Stopwatch(lambda: sum(sum(each.cpu_times()[:4]) for each in _processes(instance)))
    if not (await instance.rebuild()).json()["size"]["places"]:
        raise Failed("the model has no places")
    return replace(watch.read(), count=stays)


def _processes(instance: Instance) -> list[psutil.Process]:
    return [up := psutil.Process(instance.pid), *up.children(recursive=True)]


def _peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
