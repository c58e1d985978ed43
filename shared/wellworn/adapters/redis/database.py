"""The connection to Redis, or to Apache Kvrocks, which speaks its protocol."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from fnmatch import fnmatchcase
from itertools import groupby, islice
from typing import Any, NamedTuple

import msgpack
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    ConnectionError,
    OutOfMemoryError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TimeoutError,
)

from wellworn.adapters.redis import keys
from wellworn.core.concurrency.batching import Batcher
from wellworn.core.versions import FORMAT, refuse_newer
from wellworn.errors import InvalidInput, Unavailable

Argument = str | bytes | int | float
Command = tuple[Argument, ...]  # a command's name, its key, and its other arguments

_FAILURES = (RedisError, RedisClusterException, OSError)
_TIMEOUT_S = 5
_GUARDED_PER_SCRIPT = 64  # Redis serves nobody else while a script runs
_CLUSTER = "+cluster"  # as in redis+cluster://host:port

READ_ONLY = "#!lua flags=no-writes\n"  # begins a script that only reads, which spares Kvrocks an fsync
_READS = frozenset(
    {"GET", "STRLEN", "EXISTS", "HGET", "HMGET", "HGETALL", "HKEYS", "HVALS", "HLEN", "HSTRLEN", "HEXISTS"}
    | {"HSCAN", "ZCARD", "ZSCORE", "ZRANGE", "ZRANGEBYSCORE", "ZREVRANGEBYSCORE"}
)

_COMPARE_AND_SET = """
local function apply(key, field, expected, writes, existing)
  if field ~= '' and redis.call('HGET', key, field) ~= expected then return 0 end
  for _, name in ipairs(existing) do
    if redis.call('EXISTS', name) == 0 then return 0 end
  end
  for _, write in ipairs(writes) do redis.call(unpack(write)) end
  return 1
end
local applied = {}
for number, guarded in ipairs(cmsgpack.unpack(ARGV[1])) do applied[number] = apply(unpack(guarded)) end
return applied
"""
_READ_EACH = f"""{READ_ONLY}
local rows = {{}}
for number, key in ipairs(KEYS) do rows[number] = redis.call('HMGET', key, unpack(ARGV)) end
return rows
"""
# Redis refuses a script that begins "#!lua" whenever it would refuse a write, unless a flag says otherwise.
_COULD_WRITE = "#!lua\nreturn 1"
_EVEN_WHEN_FULL = "#!lua flags=allow-oom\n"
_ONE_COMMAND = f"{_EVEN_WHEN_FULL}return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))"
_NEED_MEMORY = frozenset({"SET", "HSET", "HSETNX", "HINCRBY"})
_SINCE_REDIS_7 = f"{READ_ONLY}return 1"
# One argument in place of dozens, each of which costs redis-py a microsecond. Redis's own decoder
# knows only MessagePack's older string type, which msgspec does not write.
_PACKER = msgpack.Packer(use_bin_type=False)


class MemoryFull(Unavailable):
    """Redis has reached its `maxmemory`."""


class Guarded(NamedTuple):
    """All of `writes` if a hash's field is as expected and no `existing` key is gone, else none.

    All keys must share a hash tag, and a command may have some thousands of arguments at most.
    """

    key: str
    field: str
    expected: bytes | str
    writes: Sequence[Command]
    existing: Sequence[str]


class Database:
    """Sends the commands of concurrent tasks as one pipeline, so they share a round trip and an fsync.

    Every failure of Redis is raised as `Unavailable`; a write that fails may still have happened.
    """

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition(":")
        self._is_cluster = _CLUSTER in scheme
        try:
            self._redis = (RedisCluster if self._is_cluster else Redis).from_url(
                f"{scheme.replace(_CLUSTER, '')}:{rest}",
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                retry=Retry(NoBackoff(), 1, (ConnectionError,)),  # after a restart, the connection is dead
            )
        except ValueError:  # whose message may quote the password
            raise InvalidInput(
                "WELLWORN_REDIS_URL: give redis://[:PASSWORD@]HOST[:PORT][/NUMBER], "
                "with any /, ? or # in the password percent-encoded"
            ) from None
        self._pipelines = Batcher(self._execute)
        self._readers: dict[tuple[str, ...], Batcher[str]] = {}
        self._hangs = False
        self._is_kvrocks: bool | None = None

    async def is_kvrocks(self) -> bool:
        if self._is_kvrocks is None:
            try:
                about = await self._redis.info("server")
            except ResponseError:
                about = {}  # a managed Redis may withhold it
            except _FAILURES as error:
                self._hangs = isinstance(error, TimeoutError)
                raise _unavailable(error) from None
            self._is_kvrocks = "kvrocks_version" in about
        return self._is_kvrocks

    def even_when_full(self) -> "Database":
        """The same connection, for small or replacing writes that must work when memory is full."""
        return _EvenWhenFull(self)

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        if self._hangs and self._pipelines.is_busy:
            # One caller at a time waits to see whether it is back. The rest fall back at once.
            refusal = asyncio.get_running_loop().create_future()
            refusal.set_exception(_unavailable(TimeoutError()))
            return refusal
        return self._pipelines.submit(command)

    def read_fields(self, key: str, fields: tuple[str, ...]) -> asyncio.Future[Any]:
        """HMGET. Concurrent reads share one command, since redis-py's cost is per command."""
        if self._hangs or self._is_cluster:
            return self.call("HMGET", key, *fields)
        if fields not in self._readers:
            self._readers[fields] = Batcher(
                lambda names: self.call("EVAL", _READ_EACH, len(names), *map(str.encode, names), *fields)
            )
        return self._readers[fields].submit(key)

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
        """Whether it was written: see `Guarded`."""
        expected = expected if isinstance(expected, bytes) else str(expected)
        (written,) = await self.write_each([Guarded(key, field, expected, writes, existing)])
        return written

    async def write_while(self, key: str, writes: Sequence[Command]) -> bool:
        """Runs all of `writes` if `key` exists, else none."""
        return await self.write_if(key, "", "", writes, [key])

    async def write_each(self, guarded: Iterable[Guarded]) -> list[bool]:
        """Whether each was written. They share a script unless a cluster keeps them on different nodes."""
        scripts: list[Command] = []
        waiting = iter(guarded)
        while together := list(islice(waiting, 1 if self._is_cluster else _GUARDED_PER_SCRIPT)):
            names: set[Any] = {write[1] for each in together for write in each.writes}
            names.update([name for each in together for name in (each.key, *each.existing)])
            declared = map(str.encode, names)  # as redis-py takes several times as long over text
            scripts.append(("EVAL", _COMPARE_AND_SET, len(names), *declared, _PACKER.pack(together)))
        return [bool(written) for reply in await self.call_all(scripts) for written in reply]

    async def call_everywhere(self, *command: Argument) -> list[Any]:
        """For commands without a key: one reply from each primary, always in the same order."""
        try:
            if not isinstance(self._redis, RedisCluster):
                return [await self._redis.execute_command(*command)]  # type: ignore[no-untyped-call]
            await self._redis.initialize()
            nodes = sorted(self._redis.get_primaries(), key=lambda node: node.name)
            return [await self._redis.execute_command(*command, target_nodes=node) for node in nodes]
        except _FAILURES as error:
            raise _unavailable(error) from None

    async def keys_matching(self, pattern: str) -> AsyncIterator[str]:
        # One step of Kvrocks's scan goes on until it has its count of matches, however many keys that takes.
        asked = re.sub(r"[*?\[].*", "*", pattern) if await self.is_kvrocks() else pattern
        try:
            async for key in self._redis.scan_iter(match=asked, count=1000):
                if fnmatchcase(name := key.decode(), pattern):
                    yield name
        except _FAILURES as error:
            raise _unavailable(error) from None

    async def check(self) -> None:
        await self.call("GET", keys.FORMAT)

    async def check_writable(self) -> None:
        await self.check()
        # Kvrocks shows that it refuses writes only by refusing one, and it writes what is published.
        probe = ("PUBLISH", keys.FORMAT, "") if await self.is_kvrocks() else ("EVAL", _COULD_WRITE, 0)
        await self.call_everywhere(*probe)

    async def refuse_old_server(self) -> None:
        """By what it can do: a managed one may hide its version."""
        try:
            await self._redis.execute_command("EVAL", _SINCE_REDIS_7, 1, keys.FORMAT)
        except _FAILURES as error:
            if "Error compiling script" in str(error):
                raise InvalidInput("this Redis is version 6 or older; Wellworn needs 7 or later") from None
            raise _unavailable(error) from None
        if self._is_cluster and await self.is_kvrocks():
            raise InvalidInput("WELLWORN_REDIS_URL: Kvrocks works as one server, not as a cluster")

    async def _execute(self, commands: list[Command]) -> list[Any]:
        if not await self.is_kvrocks():
            return await self._send(commands)
        # Kvrocks stores and syncs each write of a script by itself, so a crash could leave half of them.
        # Those of a transaction are stored as one, with one fsync.
        results = []
        for writes, run in groupby(map(_without_memory_flag, commands), _may_write):
            results += await self._send(run, as_transaction=writes)
        return results

    async def _send(self, commands: Iterable[Command], *, as_transaction: bool = False) -> list[Any]:
        pipeline = self._redis.pipeline(transaction=as_transaction)
        for command in commands:
            pipeline.execute_command(*command)
        try:
            results = await pipeline.execute(raise_on_error=False)
        except _FAILURES as error:
            self._hangs = isinstance(error, TimeoutError)
            raise _unavailable(error) from None
        self._hangs = False
        return [_unavailable(result) if isinstance(result, Exception) else result for result in results]

    async def aclose(self) -> None:
        await self._pipelines.idle()
        await self._redis.aclose()


class _EvenWhenFull(Database):
    def __init__(self, database: Database) -> None:
        vars(self).update(vars(database))
        self._database = database

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        name, key, *rest = command
        if name == "EVAL" and not str(key).startswith((_EVEN_WHEN_FULL, READ_ONLY)):
            command = name, f"{_EVEN_WHEN_FULL}{key!s}", *rest
        elif name in _NEED_MEMORY:
            command = "EVAL", _ONE_COMMAND, 1, key, name, *rest
        return self._database.call(*command)

    def read_fields(self, key: str, fields: tuple[str, ...]) -> asyncio.Future[Any]:
        return self._database.read_fields(key, fields)


def _without_memory_flag(command: Command) -> Command:
    """Kvrocks has no limit on memory, and refuses the flag."""
    if command[0] != "EVAL":
        return command
    return "EVAL", str(command[1]).removeprefix(_EVEN_WHEN_FULL), *command[2:]


def _may_write(command: Command) -> bool:
    return not str(command[1]).startswith(READ_ONLY) if command[0] == "EVAL" else command[0] not in _READS


def _unavailable(error: Exception) -> Unavailable:
    if isinstance(error, OutOfMemoryError):
        return MemoryFull("Redis's memory is full")
    # Only the kind: redis-py's messages quote the command, and so positions.
    return Unavailable(f"Redis cannot be used now ({type(error).__name__})")


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    """Connects, and refuses data that a later release wrote."""
    async with aclosing(Database(url)) as database:
        await database.refuse_old_server()
        if await database.call("EXISTS", keys.RESTORING):
            raise Unavailable(
                "a restore is under way, or was interrupted; run `wellworn restore --replace` again"
            )
        stored = int(await database.call("GET", keys.FORMAT) or 0)
        refuse_newer("the data in Redis", stored)
        if stored < FORMAT:  # older shapes are read as they are, but an older release must keep off ours
            await database.even_when_full().call("SET", keys.FORMAT, FORMAT)
        yield database
