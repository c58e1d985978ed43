"""Publishing models, and asking for new ones. All pieces of a version are whole before one pointer moves."""

import asyncio
import secrets
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import msgspec

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.adapters.redis.parts import UNPUBLISHED_TTL_S, fetch_parts, stage, stage_parts
from wellworn.core.packing import unpack_as
from wellworn.errors import Unavailable
from wellworn.regions.directory import Directory

Position = tuple[float, float]

_PART_BYTES = 64 << 10
_PULSE_LASTS_S = 45  # outlasts a restart of the model service
_REPLACED_TTL_S = 60  # time for readers to finish
_PIECE, _DIRECTORY = "p", "directory"
_ANY_MODELS_KEY = keys.model_parts(0).replace("0:parts", "*:*")
_IF_EXPIRING = "if redis.call('TTL', KEYS[1]) >= 0 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end"
_NUDGE = """
redis.call('HSETNX', KEYS[1], 'owed_since', ARGV[1])
local nudges = redis.call('HINCRBY', KEYS[1], 'nudges', 1)
if ARGV[2] == '1' then redis.call('HSET', KEYS[1], 'last_hiding', nudges) end
"""
_SETTLE = """
redis.call('HSET', KEYS[1], 'settled', ARGV[1], 'owed_since', ARGV[2])
local nudges = redis.call('HGET', KEYS[1], 'nudges') or '0'
if nudges == ARGV[1] then redis.call('HDEL', KEYS[1], 'owed_since') end
"""


@dataclass(frozen=True)
class ModelState:
    version: int = 0  # 0 until one is published
    inputs: str = ""  # fingerprint of what that version was built from
    last_shown: int = 0  # the last version that had something to show
    waiting: bool = False  # this one has nothing, and stays have changed since
    withheld: int = 0  # a restored version that shows what was withdrawn since; it only carries the ids on
    requested: int = 0  # tickets handed out for a build now
    answered: int = 0  # the last ticket that a build, successful or not, has covered
    nudges: int = 0  # changes that should not wait for the next periodic build
    settled: int = 0  # those of the nudges that have left nothing withdrawn in the published model
    owed_since: float = 0  # no other nudge is older; 0 if there is none
    last_hiding: int = 0  # the last nudge that was for a hidden place
    erasures: int = 0  # those of the nudges whose traces should also leave Redis's files
    scrubbed: int = 0  # those of the erasures whose traces have left them
    scrubbed_at: float = 0
    error: str = ""  # why the last build failed, if it did


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database.even_when_full()  # only a new model drops what was deleted
        self._fetching = asyncio.Lock()
        self._directory: tuple[str, Directory] | None = None  # the last that was asked for

    async def state(self) -> ModelState:
        fields = await self._database.call("HGETALL", keys.MODEL_STATE)
        return msgspec.convert({k.decode(): v.decode() for k, v in fields.items()}, ModelState, strict=False)

    async def request_build(self) -> int:
        """A ticket; a build that starts later sets `answered` to it or higher."""
        return int(await self._database.call("HINCRBY", keys.MODEL_STATE, "requested", 1))

    async def nudge(self, *, erased: bool = False, hid: bool = False) -> None:
        if erased:
            await self._database.call("HINCRBY", keys.MODEL_STATE, "erasures", 1)
        await self._database.call("EVAL", _NUDGE, 1, keys.MODEL_STATE, time.time(), int(hid))

    async def settle(self, nudges: int, *, counted_at: float) -> None:
        await self._database.call("EVAL", _SETTLE, 1, keys.MODEL_STATE, nudges, counted_at)

    async def note_waiting(self, waiting: bool) -> None:
        await self._database.call("HSET", keys.MODEL_STATE, "waiting", int(waiting))

    async def withhold(self) -> None:
        await self._database.call("HSET", keys.MODEL_STATE, "withheld", (await self.state()).version)

    async def builder_is_alive(self) -> bool:
        return bool(await self._database.call("EXISTS", keys.BUILDER_PULSE))

    async def pulse(self) -> None:
        await self._database.call("SET", keys.BUILDER_PULSE, 1, "EX", _PULSE_LASTS_S)

    async def answer(self, ticket: int, *, error: str = "") -> None:
        await self._database.call("HSET", keys.MODEL_STATE, "answered", ticket, "error", error)

    async def store(self, packed: bytes) -> str:
        """Gives the name of a new piece. It expires unless a version that lists it is published."""
        name = f"{_PIECE}{time.time_ns():016x}{secrets.token_hex(4)}"
        await stage_parts(self._database, keys.model_parts(name), packed, _PART_BYTES)
        return name

    async def keep_staged(self, pieces: Iterable[str]) -> None:
        for name in pieces:
            await self._database.call("EVAL", _IF_EXPIRING, 1, keys.model_parts(name), UNPUBLISHED_TTL_S)

    async def publish(
        self,
        packed: bytes,
        *,
        pieces: Collection[str] = (),
        directory: str = "",
        inputs: str,
        after: int,
        shows_something: bool = True,
    ) -> int:
        """Returns the new version. Fails if another builder has published since version `after`.

        With a `directory`, `packed` is the manifest of the `pieces`. Without, it is a whole model.
        """
        await self._database.call("HSETNX", keys.MODEL_STATE, "version", 0)
        version = int(await self._database.call("HINCRBY", keys.MODEL_STATE, "last_begun", 1))
        parts, listed = keys.model_parts(version), keys.model_pieces(version)
        await self._database.call(
            "UNLINK", parts, listed
        )  # a Redis that lost writes hands out a number again
        await stage_parts(self._database, parts, packed, _PART_BYTES)
        if directory:
            fields = {_DIRECTORY: directory} | {name: name for name in pieces}
            await stage(self._database, ("HSET", listed, *chain.from_iterable(fields.items())))

        old, new = set(await self.keys_of(after)), set(await self.keys_of(version))
        switch: list[Command] = [("HSET", keys.MODEL_STATE, "version", version, "inputs", inputs)]
        switch += [("PERSIST", key) for key in new - old]
        switch += [("EXPIRE", key, _REPLACED_TTL_S) for key in old - new]
        if shows_something:
            switch.append(("HSET", keys.MODEL_STATE, "last_shown", version))
        needed = [parts, *map(keys.model_parts, {*pieces, directory} - {""})]
        if not await self._database.write_if(keys.MODEL_STATE, "version", after, switch, existing=needed):
            raise Unavailable("another model service published first")
        return version

    async def keys_of(self, version: int) -> list[str]:
        pieces = await self._database.call("HVALS", keys.model_pieces(version))
        own = keys.model_parts(version), keys.model_pieces(version), keys.model_positions(version)
        return [*own, *(keys.model_parts(name.decode()) for name in pieces)]

    async def directory_of(self, version: int) -> str | None:
        """The name of that piece. None if the version is a whole model, as in format 1, or has gone."""
        name = await self._database.call("HGET", keys.model_pieces(version), _DIRECTORY)
        return name.decode() if name else None

    async def drop_before(self, version: int) -> None:
        """Removes replaced models, and those that a build left unfinished, before they expire."""
        last_piece = await self.directory_of(version) or ""
        # Sorted, so that manifests go before their pieces, as a backup in progress expects.
        for key in sorted([key async for key in self._database.keys_matching(_ANY_MODELS_KEY)]):
            name = key.split(":")[-2]
            if int(name) < version if name.isdigit() else name < last_piece:
                await self._database.call("EVAL", _IF_EXPIRING, 1, key, 0)

    async def note_scrubbed(self, erasures: int, *, at: float) -> None:
        await self._database.call("HSET", keys.MODEL_STATE, "scrubbed", erasures, "scrubbed_at", at)

    async def holds(self, *names: int | str) -> bool:
        """Of versions or pieces."""
        return all(await self._database.call_all([("EXISTS", keys.model_parts(name)) for name in names]))

    async def fetch(self, name: int | str, *, parts_at_once: int = 1) -> memoryview:
        """More at once take less work, but hold up the other reads on this connection."""
        return await fetch_parts(self._database, keys.model_parts(name), f"model {name}", parts_at_once)

    async def directory(self, name: str) -> Directory:
        async with self._fetching:
            if self._directory is None or self._directory[0] != name:
                self._directory = name, unpack_as(Directory, await self.fetch(name), "the published model")
            return self._directory[1]

    async def positions(self, ids: Sequence[str]) -> dict[str, Position | None]:
        """Where those of `ids` are that the published model discovered, and None for those it hides."""
        if not ids:
            return {}
        if name := await self.directory_of(version := (await self.state()).version):
            return (await self.directory(name)).positions(ids)
        records = await self._database.call("HMGET", keys.model_positions(version), *ids)
        found = ((place, record) for place, record in zip(ids, records, strict=True) if record)
        return {place: msgspec.json.decode(record, type=Position | None) for place, record in found}
