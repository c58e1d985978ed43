"""Long work in a thread, beside a loop that answers queries."""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

# A query lets go of the interpreter at each socket call and compiled search, and then waits this long for
# the work to give it back. Python's usual 5 ms is longer than a whole list takes.
_SWITCH_INTERVAL_S, _USUAL_S = 0.0001, sys.getswitchinterval()

_Result = TypeVar("_Result")
_under_way, _counting = 0, threading.Lock()


async def in_background(work: Callable[[], _Result], thread: Executor | None = None) -> _Result:
    return await asyncio.get_running_loop().run_in_executor(thread, _switching_often, work)


def _switching_often(work: Callable[[], _Result]) -> _Result:
    """Counted in the thread, as the work goes on when its task is cancelled."""
    _count(1)
    try:
        return work()
    finally:
        _count(-1)


def _count(change: int) -> None:
    global _under_way
    with _counting:
        _under_way += change
        sys.setswitchinterval(_SWITCH_INTERVAL_S if _under_way else _USUAL_S)
