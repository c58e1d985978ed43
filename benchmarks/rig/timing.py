"""How long some work took, by the clock and in CPU time."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    count: int  # of requests, fixes or builds
    clock_s: float
    cpu_s: float

    @property
    def per_s(self) -> float:
        return self.count / self.clock_s

    @property
    def per_cpu_s(self) -> float:
        return self.count / self.cpu_s


class Stopwatch:
    """Runs from its creation. `cpu_s` reads the CPU time of whichever process is being measured."""

    def __init__(self, cpu_s: Callable[[], float] = time.process_time) -> None:
        self._cpu_s = cpu_s
        self._began_cpu_s, self._began = cpu_s(), time.perf_counter()

    def read(self, count: int = 1) -> Timing:
        return Timing(count, time.perf_counter() - self._began, self._cpu_s() - self._began_cpu_s)
