"""Where a process's time goes, as sampled by py-spy from outside."""

import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.rig.processes import Failed

_PARTS_SHOWN = 9
_OURS = re.compile(r"/(?:shared|services)/(?:wellworn/)?([\w/]+)\.py")
_LIBRARY = re.compile(r"/site-packages/(\w+)")
_CALLED_FOR_OTHERS = {"numpy", "scipy", "numba"}
_LOOP = "the event loop and sockets"


@contextmanager
def sampling(pid: int, file: Path) -> Iterator[None]:
    spy = Path(sys.executable).with_name("py-spy")
    options = "--format=raw", "--full-filenames", "--nonblocking", f"--pid={pid}", f"--output={file}"
    with subprocess.Popen([spy, "record", *options], stdout=subprocess.DEVNULL) as sampler:
        try:
            yield
        finally:
            sampler.send_signal(signal.SIGINT)
    if not file.exists():
        raise Failed("py-spy took no samples; it needs the right to trace other processes")


def largest_parts(file: Path) -> str:
    samples: Counter[str] = Counter()
    for line in file.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        samples[_owner(stack.split(";"))] += int(count)
    total = samples.total()
    return ", ".join(f"{part} {count / total:.0%}" for part, count in samples.most_common(_PARTS_SHOWN))


def _owner(frames: list[str]) -> str:
    """The innermost module of ours, or library. Array work counts for the code that asked for it."""
    for frame in reversed(frames):
        if library := _LIBRARY.search(frame):
            if library[1] not in _CALLED_FOR_OTHERS:
                return _LOOP if library[1] == "uvloop" else library[1]
        elif ours := _OURS.search(frame):
            return f"`{ours[1].replace('/', '.')}`"
    return _LOOP
