"""Runs plans beside the event loop, one at a time, so that they hold up no other query."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from fastapi import HTTPException

from wellworn.adapters.web.problems import RETRY_SOON
from wellworn.adapters.web.user_limits import Queues
from wellworn.core.concurrency.background_thread import in_background
from wellworn.errors import Unavailable
from wellworn.planning.solver import warm_up

MOST_OF_ONE_CALLER, MOST_WAITING = 64, 256

_Result = TypeVar("_Result")


class PlanQueue:
    """Callers take turns, so a hundred requests of one take no more from the others than one does."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "planner")
        self._thread.submit(warm_up)
        self._queues, self._waiting = Queues(), Counter[str]()

    @asynccontextmanager
    async def of(self, caller: str) -> AsyncIterator[None]:
        if self._waiting[caller] >= MOST_OF_ONE_CALLER:
            raise HTTPException(429, f"you are waiting for {MOST_OF_ONE_CALLER} plans already", RETRY_SOON)
        if self._waiting.total() >= MOST_WAITING:
            raise Unavailable("too many plans are being made")
        self._waiting[caller] += 1
        try:
            async with self._queues.of(caller):
                yield
        finally:
            self._waiting -= Counter([caller])

    async def run(self, work: Callable[[], _Result]) -> _Result:
        return await in_background(work, self._thread)
