"""Where a process's time goes, as sampled by py-spy from outside."""

import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from benchmarks.rig.processes import Command, Failed, run_whole

_PARTS_SHOWN = 9
_OURS = re.compile(r"/(?:shared|services)/(?:wellworn/)?([\w/]+)\.py")
_LIBRARY = re.compile(r"/site-packages/(\w+)")
_CALLED_FOR_OTHERS = {"numpy", "scipy", "numba"}
_LOOP = "the event loop and sockets"
_SPY = Path(sys.executable).with_name("py-spy"), "record", "--format=raw", "--full-filenames", "--nonblocking"


@contextmanager
def sampling(pid: int, file: Path) -> Iterator[None]:
    with subprocess.Popen([*_SPY, f"--pid={pid}", f"--output={file}"], stdout=subprocess.DEVNULL) as sampler:
        try:
            yield
        finally:
            sampler.send_signal(signal.SIGINT)
    if not file.exists():
        raise Failed("py-spy took no samples; it needs the right to trace other processes")


def sample_whole(command: Command, file: Path, **settings: str) -> None:
    """From the interpreter's start to its exit."""
    run_whole([*_SPY, f"--output={file}", "--", *command], **settings)


def largest_parts(file: Path) -> str:
    samples: Counter[str] = Counter()
    for line in file.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        samples[_owner(stack.split(";"))] += int(count)
    return shares(samples)


def shares(parts: Mapping[str, float]) -> str:
    largest, total = sorted(parts, key=parts.__getitem__, reverse=True), sum(parts.values())
    return ", ".join(f"{part} {parts[part] / total:.0%}" for part in largest[:_PARTS_SHOWN])


def _owner(frames: list[str]) -> str:
    """The innermost module of ours, or library. Array work counts for the code that asked for it."""
    if any("/numba/core/dispatcher.py" in frame for frame in frames):
        return "loading compiled code"
    if any(frame.startswith("_find_and_load") for frame in frames):
        return "imports"
    for frame in reversed(frames):
        if library := _LIBRARY.search(frame):
            if library[1] not in _CALLED_FOR_OTHERS:
                return _LOOP if library[1] == "uvloop" else library[1]
        elif ours := _OURS.search(frame):
            return f"`{ours[1].replace('/', '.')}`"
    return _LOOP
