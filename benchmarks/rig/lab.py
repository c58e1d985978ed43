"""What the benchmarks of one run share: its options, its report, one broker, and data read once."""

import itertools
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from benchmarks.rig.processes import Command, Process, started
from benchmarks.rig.profiling import largest_parts, sampling
from benchmarks.rig.report import Report
from benchmarks.workloads.geolife import GeoLife
from benchmarks.workloads.world import World, generated_world
from wellworn.settings import Settings
from wellworn_cli.local.servers import Server, free_ports, private_kafka

FLOOR: Command = (sys.executable, "-m", "benchmarks.rig.floors")

_Size = TypeVar("_Size")


class Skipped(Exception):
    """Something that this benchmark needs was not given."""


@dataclass
class Lab:
    folder: Path
    datasets: Path | None
    rounds: int
    quick: bool
    profiles: bool
    closing: ExitStack
    report: Report = field(default_factory=Report)
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    _broker: tuple[Process, dict[str, str]] | None = None

    def sized(self, full: _Size, *, quick: _Size) -> _Size:
        return quick if self.quick else full

    def new_path(self, name: str) -> Path:
        return self.folder / f"{name}-{next(self._numbers)}"

    def new_folder(self, name: str) -> Path:
        (folder := self.new_path(name)).mkdir()
        return folder

    async def profile(self, work: str, process: Process, run: Callable[[], Awaitable[object]]) -> None:
        """One more round, if profiles were asked for, so that sampling slows no figure."""
        if self.profiles:
            with sampling(process.child.pid, file := self.new_path("samples")):
                await run()
            self.report.add("Where the time goes", {"Work": work, "Largest parts": largest_parts(file)})

    @cached_property
    def geolife(self) -> GeoLife:
        if self.datasets is None:
            raise Skipped("it needs GeoLife; pass --datasets or set WELLWORN_DATASETS")
        return GeoLife(self.datasets, self.new_folder("geolife"))

    @cached_property
    def city(self) -> World:
        """GeoLife, or without it a generated city of its size."""
        if self.datasets is None:
            return generated_world(travellers=2_000, cities=1)
        return World("GeoLife", self.geolife.travellers())

    @property
    def large_size(self) -> tuple[int, int]:
        """Travellers and cities."""
        return self.sized((100_000, 50), quick=(20_000, 10))

    @cached_property
    def large_world(self) -> World:
        return generated_world(*self.large_size)

    async def broker(self) -> tuple[Process, dict[str, str]]:
        """Started when first needed. Also gives the settings that reach it."""
        if self._broker is None:
            server = private_kafka(self.new_folder("kafka"), Settings().cache_dir)
            self._broker = await self.start_server(server, self.closing), server.settings
        return self._broker

    async def start_server(self, server: Server, closing: ExitStack | AsyncExitStack) -> Process:
        child = server.child
        process = closing.enter_context(started(child.command, self.new_path(child.name), {}, cwd=child.cwd))
        await process.until(child.is_ready)
        return process

    async def empty_fastapi(self, closing: AsyncExitStack) -> Process:
        (port,) = free_ports(1)
        floor = closing.enter_context(started([*FLOOR, "http", str(port)], self.new_path("floor"), {}, port))
        await floor.until(floor.is_ready)
        return floor
