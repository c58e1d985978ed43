"""Keeps what a query process holds in step with Redis."""

import asyncio
from collections.abc import Awaitable, Callable

from wellworn.errors import Unavailable

_LOOK_EVERY_S = 0.25


async def keep_refreshing(refresh: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(_LOOK_EVERY_S)
        try:
            await refresh()
        except Unavailable:
            await asyncio.sleep(1)
