"""Lets concurrent tasks share one round trip, and lines up those of one user."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

_Item = TypeVar("_Item")
_Queue = TypeVar("_Queue")


class ByUser(Generic[_Queue]):
    """A lock or a `Batcher` for each user, which lasts while it is in use."""

    def __init__(self, make: Callable[[], _Queue]) -> None:
        self._make = make
        self._in_use: WeakValueDictionary[str, _Queue] = WeakValueDictionary()

    def __contains__(self, user: str) -> bool:
        return bool(self._in_use) and user in self._in_use  # a miss costs it an exception

    def of(self, user: str) -> _Queue:
        if (queue := self._in_use.get(user)) is None:
            queue = self._in_use[user] = self._make()
        return queue


class Batcher(Generic[_Item]):
    """Whatever is submitted while one group is under way forms the next, so a lone task never waits."""

    def __init__(self, run: Callable[[list[_Item]], Awaitable[Sequence[Any]]], gather_s: float = 0) -> None:
        """`run` gives a result for each item; one that is an exception is raised to that item's task.

        After a group of several, the next waits for as many more items, but for `gather_s` at most.
        """
        self._run, self._gather_s = run, gather_s
        self._items: list[_Item] = []
        self._replies: list[asyncio.Future[Any]] = []
        self._runner: asyncio.Task[None] | None = None
        self._gathering: tuple[int, asyncio.Future[None]] | None = None  # how many items end it

    def submit(self, item: _Item) -> asyncio.Future[Any]:
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._drain())
        reply = self._runner.get_loop().create_future()  # asking for the running loop is a system call
        self._items.append(item)
        self._replies.append(reply)
        if self._gathering and len(self._items) == self._gathering[0]:
            self._gathering[1].set_result(None)
        return reply

    @property
    def is_busy(self) -> bool:
        return self._runner is not None and not self._runner.done()

    async def idle(self) -> None:
        if self._runner:
            await self._runner

    async def _drain(self) -> None:
        while self._items:
            items, replies, self._items, self._replies = self._items, self._replies, [], []
            try:
                results = await self._run(items)
            except Exception as error:
                results = [error] * len(items)
            for reply, result in zip(replies, results, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(result, Exception):
                    reply.set_exception(result)
                else:
                    reply.set_result(result)
            if self._gather_s and len(items) > 1:
                self._gathering = len(self._items) + len(items), asyncio.Future()
                await asyncio.wait([self._gathering[1]], timeout=self._gather_s)
                self._gathering = None
