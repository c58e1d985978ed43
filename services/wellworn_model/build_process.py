"""An executor that builds in a process of its own, so that a build neither stalls nor ends its service."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

import psutil
import structlog

from wellworn_model.job_runner import pickled, result_of

_Result = TypeVar("_Result")

_WATCH_EVERY_S = 2
_LEAST_IDLE_SHARE, _LEAST_LOW_SHARE = 0.25, 0.05  # of a core
_INSISTS_FOR_S = 600
_AS_AN_EQUAL_FOR_S = 15  # of processor time: enough for a process to start, and for a town's model
# Hanging is judged by processor time, so that a slow or busy machine cannot cause it.
_STILL_FOR_S = 30
_LEAST_MOVEMENT_S = 0.03

log = structlog.get_logger(__name__)


class BuildHung(Exception):
    """The build was ended, and this says why."""


class BuildDied(Exception):
    """Its process was killed, as for want of memory."""


class _Starved(Exception):
    """It gets too little processor time at its priority."""


class BuildProcess(Executor):
    """Runs one job at a time, in idle time, as even a low priority doubles the latency of queries.

    On a machine with no such time, people still wait for a first model or for a deletion to reach it.
    So there a process begins at the usual priority, and takes only a small share once it has run for long.
    """

    def __init__(self, allowed_s: Callable[..., float] = lambda *_: math.inf) -> None:
        """`allowed_s` takes a job's arguments, and gives the processor time after which it has hung."""
        self._allowed_s = allowed_s
        self._leeway = 1  # doubles with each overrun, so that an honest build ends however long it needs
        self._insists_until = 0.0
        self._watcher, self._cancelled = ThreadPoolExecutor(1), Future[None]()
        self._child: _Child | None = None

    def submit(self, job: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        allowed_s = self._allowed_s(*args, **kwargs)
        return self._watcher.submit(lambda: result_of(self._run(pickled(job, *args, **kwargs), allowed_s)))

    def start(self, job: bytes, allowed_s: float) -> Future[bytes]:
        """For a caller who only passes jobs and answers on, and need not import what they are made of."""
        return self._watcher.submit(self._run, job, allowed_s)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Always waits, but `cancel_futures` ends the running job too."""
        if cancel_futures and not self._cancelled.done():
            self._cancelled.set_result(None)
        self._watcher.shutdown(cancel_futures=cancel_futures)
        self._end_child()

    def _run(self, job: bytes, allowed_s: float) -> bytes:
        if self._child and self._child.process.poll() is not None:
            self._end_child()  # killed while it was idle, which is no reason to fail this job
        self._child = child = self._child or _Child()
        try:
            if time.monotonic() >= self._insists_until:
                child.use_idle_time()
            elif child.cpu_s() > _AS_AN_EQUAL_FOR_S:
                child.give_way()
            return self._watch(child, child.ask(job), allowed_s)
        except _Starved:
            log.warning("no processor time is idle, so builds will compete for it")
            self._end_child()  # its priority cannot be raised again
            self._insists_until = time.monotonic() + _INSISTS_FOR_S
            return self._run(job, allowed_s)
        except (EOFError, OSError, psutil.NoSuchProcess):
            self._end_child()
            raise BuildDied("the process of the build ended") from None
        except BuildHung:
            self._end_child()
            raise

    def _watch(self, child: "_Child", running: Future[bytes], allowed_s: float) -> bytes:
        allowed_s *= self._leeway
        began_s = used_s = moved_s = child.cpu_s()
        moved_at, either = time.monotonic(), list[Future[Any]]((running, self._cancelled))
        while not futures.wait(either, _WATCH_EVERY_S, futures.FIRST_COMPLETED).done:
            before_s, used_s = used_s, child.cpu_s()
            least_share = _LEAST_IDLE_SHARE if child.is_idle else 0
            if child.is_low and not child.is_idle and used_s - began_s < _AS_AN_EQUAL_FOR_S / 2:
                least_share = _LEAST_LOW_SHARE  # a longer job would lose too much, and might never end
            if used_s - before_s < least_share * _WATCH_EVERY_S and not child.is_waiting():
                raise _Starved
            if used_s > _AS_AN_EQUAL_FOR_S:
                child.give_way()
            if used_s - moved_s >= _LEAST_MOVEMENT_S:
                moved_s, moved_at = used_s, time.monotonic()
            if time.monotonic() - moved_at > _STILL_FOR_S:
                raise BuildHung(f"it stood still for {_STILL_FOR_S} s")
            if used_s - began_s > allowed_s:
                self._leeway *= 2
                raise BuildHung(f"it computed for {allowed_s:.0f} s, far longer than its stays call for")
        if not running.done():
            raise CancelledError
        return running.result()

    def _end_child(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()


class _Child:
    """Not one of `multiprocessing`, which a stock Dask worker may not start."""

    def __init__(self) -> None:
        self._connection, its_end = Pipe()
        with its_end:
            self.process = psutil.Popen(
                [sys.executable, "-P", "-m", "wellworn_model.job_runner", str(its_end.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[its_end.fileno()],
                process_group=0,  # Ctrl-C is for the service
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self.is_low = self.is_idle = False
        threading.Thread(target=self._bury, daemon=True).start()  # a starved process is slow even to die
        self._talker = ThreadPoolExecutor(1)  # since sending and receiving wait for a process that may hang

    def ask(self, job: bytes) -> Future[bytes]:
        def exchange() -> bytes:
            self._connection.send_bytes(job)
            return self._connection.recv_bytes()

        return self._talker.submit(exchange)

    def give_way(self) -> None:
        with suppress(psutil.Error):
            self.process.nice(10)
            self.is_low = True

    def use_idle_time(self) -> None:
        self.give_way()
        if sys.platform == "linux":
            with suppress(OSError):  # some sandboxes refuse
                os.sched_setscheduler(self.process.pid, os.SCHED_IDLE, os.sched_param(0))
                self.is_idle = True

    def cpu_s(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def is_waiting(self) -> bool:
        """For Redis or a disk, and not for a processor."""
        return self.process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_DISK_SLEEP)

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self._talker.shutdown(wait=False)

    def _bury(self) -> None:
        with self.process:
            self.process.wait()
