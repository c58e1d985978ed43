"""Long work in a thread, beside a loop that answers queries."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

# A query lets go of the interpreter at each socket call and compiled search, and then waits this long for
# the work to give it back. Python's usual 5 ms is longer than a whole list takes.
_SWITCH_INTERVAL_S, _USUAL_S = 0.0001, sys.getswitchinterval()

_Result = TypeVar("_Result")
_under_way = 0


async def giving_way(work: Callable[[], _Result], thread: Executor | None = None) -> _Result:
    global _under_way
    _under_way += 1
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, work)
    finally:
        if not (_under_way := _under_way - 1):
            sys.setswitchinterval(_USUAL_S)
