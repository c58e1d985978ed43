"""The connection to Redis."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from wellworn.errors import InvalidInput, Unavailable
from wellworn.grouping import Grouper
from wellworn.storage import keys
from wellworn.versions import FORMAT, refuse_newer

Argument = str | bytes | int | float
Command = tuple[Argument, ...]  # a command's name, its key, and its other arguments

_TIMEOUT_S = 5

# ARGV: a field of the first key, if any, and the value that it must have, how many keys must exist, and then
# each command as its length, its name, the number of its key and its arguments.
_COMPARE_AND_SET = """
if ARGV[1] ~= '' and redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
for key = 1, tonumber(ARGV[3]) do
  if redis.call('EXISTS', KEYS[key]) == 0 then return 0 end
end
local at = 4
while at <= #ARGV do
  local last = at + tonumber(ARGV[at])
  redis.call(ARGV[at + 1], KEYS[tonumber(ARGV[at + 2])], unpack(ARGV, at + 3, last))
  at = last + 1
end
return 1
"""


class Database:
    """Sends the commands of concurrent tasks as one pipeline, so they share a round trip and an fsync.

    Every failure of Redis is raised as `Unavailable`; a write that fails may still have happened.
    """

    def __init__(self, url: str) -> None:
        try:
            self._redis = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                retry=Retry(NoBackoff(), 1),  # the first use after Redis restarts finds a dead connection
            )
        except ValueError as error:
            raise InvalidInput(f"WELLWORN_REDIS_URL: {error}") from None
        self._pipelines = Grouper(self._execute)

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        return self._pipelines.submit(command)

    async def call_all(self, commands: Sequence[Command]) -> list[Any]:
        return await asyncio.gather(*(self.call(*command) for command in commands))

    async def write_if(
        self,
        key: str,
        field: str,
        expected: Argument,
        writes: Sequence[Command],
        existing: Sequence[str] = (),
    ) -> bool:
        """Runs all of `writes` if a hash's field is as expected and no `existing` key is gone, else none.

        All keys must share a hash tag.
        """
        numbers = {name: number for number, name in enumerate([key, *existing], start=1)}
        arguments: list[Argument] = [field, expected, len(numbers)]
        for name, target, *rest in writes:
            arguments += [len(rest) + 2, name, numbers.setdefault(str(target), len(numbers) + 1), *rest]
        return bool(await self.call("EVAL", _COMPARE_AND_SET, len(numbers), *numbers, *arguments))

    async def write_while(self, key: str, writes: Sequence[Command]) -> bool:
        """Runs all of `writes` if `key` exists, else none."""
        return await self.write_if(key, "", "", writes)

    async def _execute(self, commands: list[Command]) -> list[Any]:
        pipeline = self._redis.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        try:
            results = await pipeline.execute(raise_on_error=False)
        except (RedisError, OSError) as error:
            raise _unavailable(error) from error
        return [_unavailable(result) if isinstance(result, Exception) else result for result in results]

    async def close(self) -> None:
        await self._pipelines.idle()
        await self._redis.aclose()


def _unavailable(error: Exception) -> Unavailable:
    # Only the kind: redis-py's messages quote the command, and so positions.
    return Unavailable(f"Redis cannot be used now ({type(error).__name__})")


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    """Connects, and refuses data that a later release wrote."""
    database = Database(url)
    try:
        if (stored := await database.call("GET", keys.FORMAT)) is None:
            await database.call("SETNX", keys.FORMAT, FORMAT)
        else:
            refuse_newer("the data in Redis", int(stored))
        yield database
    finally:
        await database.close()
