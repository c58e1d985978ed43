"""The loaded maps. Each is written whole under a new version before the list names it."""

import asyncio
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.adapters.redis.model.catalogs import Catalogs, write_after
from wellworn.adapters.redis.parts import fetch_parts, stage, stage_parts
from wellworn.core.arrays import Mask
from wellworn.errors import Conflict, NotFound
from wellworn.geo import Box
from wellworn.maps.city_map import CityMap, MappedPlaces, View, unpack_map
from wellworn.tracking.stays import name_key

_PART_BYTES = 256 << 10
_REPLACED_TTL_S = 60  # time for readers to finish
_POSITION = np.dtype([("key", "<u8"), ("lat", "<f8"), ("lon", "<f8")])
_BUCKET_SHIFT = 54  # the top ten bits of an id's key choose its field
_BUCKETS_PER_WRITE = 32


@dataclass(frozen=True)
class MapEntry:
    name: str
    version: str
    places: int
    bounds: Box
    view: View
    mapped_at: int | None
    loaded_at: float
    size_bytes: int
    superseded: dict[str, bytes]  # by the version of each later map: a bit for each place

    def apply_to(self, city_map: CityMap) -> CityMap:
        """The same arrays, with the places that later maps supersede marked as such."""
        current = np.ones(self.places, bool)
        for bits in self.superseded.values():
            current &= np.unpackbits(np.frombuffer(bits, np.uint8), count=self.places) == 0
        return replace(city_map, places=replace(city_map.places, current=current))


class Maps:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def versions(self) -> frozenset[str]:
        """No entry changes unless these do."""
        return frozenset(version.decode() for version in await self._database.call("HKEYS", keys.MAPS))

    async def listed(self) -> list[MapEntry]:
        """The last to be loaded comes first."""
        records = await self._database.call("HVALS", keys.MAPS)
        entries = (msgspec.msgpack.decode(record, type=MapEntry) for record in records)
        return sorted(entries, key=lambda entry: -entry.loaded_at)

    async def open(self, entry: MapEntry) -> CityMap:
        packed = await fetch_parts(self._database, keys.map_parts(entry.version), f"the map {entry.name!r}")
        return entry.apply_to(unpack_map(packed))

    async def add(
        self,
        name: str,
        city_map: CityMap,
        packed: bytes | memoryview,
        *,
        beside: Collection[str] = (),
        replacing: Collection[str] = (),
        superseding: Mapping[str, Mask] = {},
    ) -> MapEntry:
        """All of it happens or none. `beside` are the versions of all maps so far."""
        version = secrets.token_hex(8)
        await stage_parts(self._database, keys.map_parts(version), packed, _PART_BYTES)
        for write in await asyncio.to_thread(_position_writes, version, city_map.places):
            await stage(self._database, write)
        summary = len(city_map.places), city_map.bounds, city_map.view, city_map.mapped_at
        entry = MapEntry(name, version, *summary, time.time(), len(packed), {})
        while True:
            revision, entries = await Catalogs(self._database).revision(), await self.listed()
            if {each.version for each in entries} != set(beside):
                await self._database.call("UNLINK", *keys.of_map(version))
                raise Conflict("another map was loaded or unloaded meanwhile; load this one again")
            for each in entries:
                if each.version in superseding:
                    each.superseded[version] = np.packbits(superseding[each.version]).tobytes()
            writes = _list_writes([entry, *entries], without=replacing)
            writes += [("PERSIST", key) for key in keys.of_map(version)]
            if await write_after(self._database, revision, writes):
                return entry

    async def remove(self, name: str) -> None:
        while True:
            revision, entries = await Catalogs(self._database).revision(), await self.listed()
            if not (versions := [entry.version for entry in entries if entry.name == name]):
                raise NotFound(f"no map is called {name!r}. `wellworn catalog --list` gives their names.")
            if await write_after(self._database.even_when_full(), revision, _list_writes(entries, versions)):
                return

    async def positions(self, ids: Sequence[str]) -> dict[str, tuple[float, float]]:
        """Of those `ids` that a map has, without reading the map."""
        wanted = {name_key(id): id for id in ids}
        buckets = {key >> _BUCKET_SHIFT for key in wanted}
        found: dict[str, tuple[float, float]] = {}
        for entry in reversed(await self.listed() if ids else []):
            records = await self._database.call("HMGET", keys.map_positions(entry.version), *buckets)
            known = np.frombuffer(b"".join(filter(None, records)), _POSITION)
            known = known[np.isin(known["key"], np.array(list(wanted), np.uint64))]
            found |= {wanted[key]: (lat, lon) for key, lat, lon in known.tolist()}
        return found


def _list_writes(entries: list[MapEntry], without: Collection[str]) -> list[Command]:
    writes: list[Command] = []
    for entry in entries:
        if entry.version in without:
            writes.append(("HDEL", keys.MAPS, entry.version))
            writes += [("EXPIRE", key, _REPLACED_TTL_S) for key in keys.of_map(entry.version)]
        else:
            superseded = {later: bits for later, bits in entry.superseded.items() if later not in without}
            record = msgspec.msgpack.encode(replace(entry, superseded=superseded))
            writes.append(("HSET", keys.MAPS, entry.version, record))
    return writes


def _position_writes(version: str, places: MappedPlaces) -> list[Command]:
    index = places.id_index
    records = np.empty(len(index.keys), _POSITION)
    records["key"], records["lat"], records["lon"] = (
        index.keys,
        places.lat[index.rows],
        places.lon[index.rows],
    )
    buckets, starts = np.unique(index.keys >> _BUCKET_SHIFT, return_index=True)
    fields = zip(buckets.tolist(), np.split(records, starts)[1:], strict=True)
    pairs = [item for bucket, held in fields for item in (bucket, held.tobytes())]
    step = 2 * _BUCKETS_PER_WRITE
    return [
        ("HSET", keys.map_positions(version), *pairs[at : at + step]) for at in range(0, len(pairs), step)
    ]
