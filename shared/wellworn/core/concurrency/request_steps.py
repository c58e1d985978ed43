"""Under load, the requests under way all finish one step of their work before any begins the next.

A whole request runs more code than the processor's caches hold, and one step does not.
"""

from collections.abc import Generator
from types import coroutine

_FEWEST_WORTH_IT = 6


class Requests:
    under_way = 0  # on this process's event loop


requests = Requests()


@coroutine
def next_step(after_a_long_one: bool = False) -> Generator[None, None, None]:
    """After a long one it pauses even for a request that has only just come."""
    if after_a_long_one or requests.under_way >= _FEWEST_WORTH_IT:
        yield  # as `asyncio.sleep(0)` does, at half the cost
