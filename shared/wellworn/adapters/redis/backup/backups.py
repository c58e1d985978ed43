"""Copies a live Redis to a file by what its keys hold, so that any version or layout can take it back."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.backup.backup_files import Hash, SortedSet, String, Value, reading, writing
from wellworn.adapters.redis.database import READ_ONLY, Command, Database
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.imports import Imports
from wellworn.adapters.redis.users.tracks import tracks_of
from wellworn.core.versions import FORMAT
from wellworn.errors import InvalidInput

_USERS_AT_ONCE = 16
_FIELDS_AT_ONCE = 1000
_MODEL_PARTS_AT_ONCE = 4
_WRITES_AT_ONCE = 500
_BYTES_AT_ONCE = 4 << 20
_ALL_KEYS = "ww:*"

_READ = """
local readers = {string = {'GET'}, hash = {'HGETALL'}, zset = {'ZRANGE', 0, -1, 'WITHSCORES'}}
local found = {}
for _, key in ipairs(KEYS) do
  local kind = redis.call('TYPE', key).ok
  if kind ~= 'none' then
    local content = redis.call(readers[kind][1], key, unpack(readers[kind], 2))
    table.insert(found, {key, kind, redis.call('PEXPIRETIME', key), content})
  end
end
return found
"""


@dataclass(frozen=True)
class Summary:
    made_at: float
    users: int
    journal: float | None


async def back_up(database: Database, path: Path, journal: float | None = None) -> Summary:
    if not await holds_data(database) and _users_in(path):
        raise InvalidInput(
            f"this instance is empty, and {path} is a backup with users, so it was kept; give another name"
        )
    made_at = time.time()
    with writing(path, made_at=made_at, journal=journal) as write:
        async for value in _values(database):
            write(value)
    return verify(path)


def _users_in(path: Path) -> int:
    try:
        return verify(path).users if path.is_file() else 0
    except InvalidInput:
        return 0


def verify(path: Path) -> Summary:
    """Reads all of it, so that a restore never begins with a file that it cannot finish."""
    users: set[bytes] = set()
    with reading(path) as (header, values):
        for value in values:
            if not value.key.startswith(_ALL_KEYS.removesuffix("*")):
                raise InvalidInput(f"{path} holds keys that are not Wellworn's; use another backup")
            if isinstance(value, Hash) and value.key == keys.USERS:
                users.update(value.fields)
    return Summary(header.made_at, len(users), header.journal)


async def holds_data(database: Database) -> bool:
    """An instance that was started and never used holds none."""
    stored = (keys.USERS, keys.CATALOG_PLACES, keys.CATALOG_LABELS, keys.CATALOG_EDITS, keys.MAPS)
    return any(await database.call_all([("EXISTS", key) for key in stored]))


async def restore(database: Database, path: Path, then: Callable[[], Awaitable[None]] | None = None) -> None:
    """Replaces all of Wellworn's keys with those of a verified file. No service starts before `then` ends."""
    await database.even_when_full().call("SET", keys.RESTORING, 1)
    doomed = [key async for key in database.keys_matching(_ALL_KEYS) if key != keys.RESTORING]
    await _write(database, (("UNLINK", key) for key in doomed))
    with reading(path) as (_, values):
        await _write(database, (command for value in values for command in _commands(value)))
    if then:
        await then()
    await database.call("SET", keys.FORMAT, FORMAT)
    await database.call("DEL", keys.RESTORING)


async def _values(database: Database) -> AsyncIterator[Value]:
    # Offsets first: all that is read later is at least as new, and replaying what it has already is harmless.
    for pattern in (
        keys.offsets("*", "*"),
        keys.partitions("*", "*"),
        keys.departed("*"),
        keys.name_left("*"),
    ):
        async for key in database.keys_matching(pattern):
            for value in await _read_together(database, [key]):
                yield value

    async for names in _pages(database, keys.USERS, _FIELDS_AT_ONCE):
        users = [user.decode() for user in names.fields.values()]
        for start in range(0, len(users), _USERS_AT_ONCE):
            group = users[start : start + _USERS_AT_ONCE]
            for own in await asyncio.gather(*(_read_user(database, user) for user in group)):
                for value in own:
                    yield value
        yield names

    for key in (keys.CATALOG_PLACES, keys.CATALOG_LABELS, keys.CATALOG_EDITS, keys.CATALOG_STATE):
        async for page in _pages(database, key, _FIELDS_AT_ONCE):
            yield page
    async for page in _pages(database, keys.PHOTOS, _MODEL_PARTS_AT_ONCE):
        yield page
    for page in await _read_maps(database):
        yield page
    for page in await _read_model(database):
        yield page


async def _read_user(database: Database, user: str) -> list[Value]:
    """As of one moment. The account lists the other keys, so a read that a new day overtook is repeated."""
    listed = await _keys_of(database, user)
    while True:
        values = await _read_together(database, listed)
        if (listed_since := await _keys_of(database, user)) == listed:
            return values
        listed = listed_since


async def _keys_of(database: Database, user: str) -> list[str]:
    tracks = await tracks_of(database, user)
    of_imports = await Imports(database).all_keys(user)
    return sorted([*keys.of_user(user), *of_imports, *(key for track in tracks for key in track.all_keys())])


async def _read_maps(database: Database) -> list[Hash]:
    """As of one moment: a map never changes, so it is whole if it is still listed afterwards."""
    while listed := await database.call("HGETALL", keys.MAPS):
        names = [key for version in listed for key in keys.of_map(version.decode())]
        pages = [page for key in names async for page in _pages(database, key, _MODEL_PARTS_AT_ONCE)]
        if await database.call("HGETALL", keys.MAPS) == listed:
            return [*pages, Hash(key=keys.MAPS, fields=listed)]
    return []


async def _read_model(database: Database) -> list[Hash]:
    """It carries the place ids on. Its fingerprint is left out, so that a restored instance rebuilds."""
    models = Models(database)
    while version := (state := await models.state()).version:
        names = await models.keys_of(version)
        pages = [page for key in names async for page in _pages(database, key, _MODEL_PARTS_AT_ONCE)]
        # No piece expires before the manifest that lists it.
        if await models.holds(version) or (await models.state()).version == version:
            number = str(version).encode()
            fields = {b"version": number, b"last_begun": number}
            if state.owed_since:  # the shares say whose withdrawal it was, so now any region may show it
                fields |= {b"owed_since": b"%f" % state.owed_since, b"nudges": b"1", b"last_hiding": b"1"}
            return [*pages, Hash(key=keys.MODEL_STATE, fields=fields)]
    return []


async def _pages(database: Database, key: str, count: int) -> AsyncIterator[Hash]:
    cursor = 0
    while True:
        cursor, fields = await database.call("HSCAN", key, cursor, "COUNT", count)
        yield Hash(key=key, fields=fields)
        if not cursor:
            return


async def _read_together(database: Database, names: list[str]) -> list[Value]:
    return [_value(*found) for found in await database.call("EVAL", READ_ONLY + _READ, len(names), *names)]


def _value(name: bytes, kind: bytes, expiry_ms: int, content: Any) -> Value:
    key, expires_at_ms = name.decode(), expiry_ms if expiry_ms >= 0 else None
    if kind == b"string":
        return String(key=key, expires_at_ms=expires_at_ms, value=content)
    pairs = dict(zip(content[::2], content[1::2], strict=True))
    if kind == b"hash":
        return Hash(key=key, expires_at_ms=expires_at_ms, fields=pairs)
    scores = {member: float(score) for member, score in pairs.items()}
    return SortedSet(key=key, expires_at_ms=expires_at_ms, scores=scores)


def _commands(value: Value) -> Iterator[Command]:
    match value:
        case String():
            yield "SET", value.key, value.value
        case Hash():
            yield from _in_runs("HSET", value.key, iter(value.fields.items()))
        case SortedSet():
            yield from _in_runs(
                "ZADD", value.key, ((score, member) for member, score in value.scores.items())
            )
    if value.expires_at_ms is not None:
        yield "PEXPIREAT", value.key, value.expires_at_ms


def _in_runs(name: str, key: str, pairs: Iterator[tuple[bytes | float, bytes]]) -> Iterator[Command]:
    while run := list(islice(pairs, _FIELDS_AT_ONCE)):
        yield name, key, *(item for pair in run for item in pair)


async def _write(database: Database, commands: Iterator[Command]) -> None:
    waiting: list[Command] = []
    filled = 0
    for command in commands:
        waiting.append(command)
        filled += sum(len(argument) for argument in command if isinstance(argument, bytes))
        if len(waiting) >= _WRITES_AT_ONCE or filled >= _BYTES_AT_ONCE:
            await database.call_all(waiting)
            waiting, filled = [], 0
    await database.call_all(waiting)
