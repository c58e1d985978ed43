"""Keeps long work on one user's rows off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

_ROWS_WORTH_A_THREAD = 2_000

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


async def sized_for(rows: int, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """Small work runs here, since the hand-over would cost more than it does."""
    return await asyncio.to_thread(work, *arguments) if rows >= _ROWS_WORTH_A_THREAD else work(*arguments)
