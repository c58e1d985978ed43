"""Under load, the requests under way all finish one step of their work before any begins the next.

A whole request runs more code than the processor's caches hold, and one step does not.
"""

from asyncio import sleep

_FEWEST_WORTH_IT = 6


class Requests:
    under_way = 0  # on this process's event loop


requests = Requests()


async def next_step() -> None:
    if requests.under_way >= _FEWEST_WORTH_IT:
        await sleep(0)
