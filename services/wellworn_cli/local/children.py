"""Child processes that are restarted if they die, and never outlive their parent."""

import asyncio
import ctypes
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from wellworn.errors import Unavailable

_START_WITHIN_S = 600  # Redis and Kafka read all their files first
_STOP_WITHIN_S = 15
_LONGEST_PAUSE_S = 10
_PR_SET_PDEATHSIG = 1

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str | Path]
    is_ready: Callable[[], Awaitable[bool]]
    environment: Mapping[str, str] | None = None
    inherits: Sequence[int] = ()  # file descriptors
    log_file: Path | None = None  # without one, it writes to our standard error
    cwd: Path | None = None


@asynccontextmanager
async def running(*children: Child) -> AsyncIterator[None]:
    """Enters once all are ready, and stops them on the way out."""
    keepers = [_Keeper(child) for child in children]
    keeping: list[asyncio.Task[None]] = []
    try:
        for keeper in keepers:
            await keeper.spawn()
        for keeper in keepers:
            await keeper.wait_until_ready()
            keeping.append(asyncio.create_task(keeper.keep_alive()))
        yield
    finally:
        for task in keeping:
            task.cancel()
        await asyncio.gather(*(keeper.stop() for keeper in keepers))


class _Keeper:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._process: asyncio.subprocess.Process | None = None

    async def spawn(self) -> None:
        child = self._child
        with ExitStack() as files:
            output = files.enter_context(child.log_file.open("ab")) if child.log_file else sys.stderr
            self._process = await asyncio.create_subprocess_exec(
                *child.command,
                env=child.environment,
                cwd=child.cwd,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=child.inherits,
                start_new_session=True,  # Ctrl-C comes to us, and we stop them in order
                preexec_fn=_die_with_parent(),
            )

    async def wait_until_ready(self) -> None:
        child, deadline = self._child, time.monotonic() + _START_WITHIN_S
        while not await child.is_ready():
            if not self._process or self._process.returncode is not None or time.monotonic() > deadline:
                last_words = (
                    child.log_file.read_text(errors="replace")[-2000:] if child.log_file else "see above"
                )
                raise Unavailable(f"{child.name} did not start: {last_words}")
            await asyncio.sleep(0.1)

    async def keep_alive(self) -> None:
        pause_s = 0.0
        while self._process:
            started = time.monotonic()
            status = await self._process.wait()
            lasted = time.monotonic() - started > _LONGEST_PAUSE_S
            pause_s = 0.1 if lasted else min(2 * pause_s + 0.1, _LONGEST_PAUSE_S)
            log.warning("restarting a process that ended", process=self._child.name, status=status)
            await asyncio.sleep(pause_s)
            try:
                await self.spawn()
            except OSError as error:
                log.error("cannot start a process", process=self._child.name, cause=error.strerror)

    async def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.terminate()
                try:
                    await asyncio.wait_for(self._process.wait(), _STOP_WITHIN_S)
                except TimeoutError:
                    self._process.kill()
                    await self._process.wait()


def _die_with_parent() -> Callable[[], object] | None:
    """For when the parent is killed outright. Only Linux offers this."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
