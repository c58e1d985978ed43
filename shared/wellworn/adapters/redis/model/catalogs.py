"""The operator's named places, labels, edits and photos."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import msgspec

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.core.catalog import Catalog, CatalogPlace, Label, PlaceEdit
from wellworn.errors import Conflict
from wellworn.geo import distance_m
from wellworn.recording.journal import Edited, Journal

_MAX_CORRECTION_M = 200  # further than this, the id means another place

_Entry = TypeVar("_Entry", CatalogPlace, Label, PlaceEdit)


class Catalogs:
    def __init__(self, database: Database, journal: Journal | None = None) -> None:
        self._database, self._journal = database, journal or Journal()

    async def revision(self) -> int:
        return int(await self._database.call("HGET", keys.CATALOG_STATE, "revision") or 0)

    async def load(self) -> Catalog:
        return Catalog(
            places=await self._all(keys.CATALOG_PLACES, CatalogPlace),
            labels=await self._all(keys.CATALOG_LABELS, Label),
            edits=await self.edits(),
        )

    async def count_places(self) -> int:
        return int(await self._database.call("HLEN", keys.CATALOG_PLACES))

    async def edits(self) -> tuple[PlaceEdit, ...]:
        return await self._all(keys.CATALOG_EDITS, PlaceEdit)

    async def find(self, ids: Sequence[str]) -> dict[str, CatalogPlace]:
        records = await self._database.call("HMGET", keys.CATALOG_PLACES, *ids) if ids else []
        places = (msgspec.msgpack.decode(record, type=CatalogPlace) for record in records if record)
        return {place.id: place for place in places}

    async def edit(
        self, id: str, change: Callable[[PlaceEdit | None], Awaitable[PlaceEdit]], photo: bytes | None = None
    ) -> PlaceEdit:
        """Stores what `change` makes of the place's edit so far. Of two changes at once, neither is lost.

        A `photo` is stored as the new edit's `image`. One that no edit shows any more is deleted.
        """
        while True:
            revision = await self.revision()
            record = await self._database.call("HGET", keys.CATALOG_EDITS, id)
            so_far = msgspec.msgpack.decode(record, type=PlaceEdit) if record else None
            edit = await change(so_far)
            writes = _writes(keys.CATALOG_EDITS, [edit])
            if photo and edit.image:
                writes.append(("HSET", keys.PHOTOS, edit.image, photo))
            replaced = so_far.image if so_far and so_far.image != edit.image else None
            if replaced and all(each.id == id or each.image != replaced for each in await self.edits()):
                writes.append(("HDEL", keys.PHOTOS, replaced))
            if await write_after(
                self._database if photo else self._database.even_when_full(), revision, writes
            ):
                await self._journal.note(Edited(at=time.time(), edit=edit))
                return edit

    async def restore_edit(self, edit: PlaceEdit) -> None:
        """Without its photo, if that came after the backup."""

        async def restored(_: PlaceEdit | None) -> PlaceEdit:
            return edit if edit.image and await self.photo(edit.image) else replace(edit, image=None)

        await self.edit(edit.id, restored)

    async def photo(self, image: str) -> bytes | None:
        photo: bytes | None = await self._database.call("HGET", keys.PHOTOS, image)
        return photo

    async def add(self, catalog: Catalog, *, move: bool = False) -> None:
        """Stores all of it or none. Unless told to `move` them, refuses ids that stand for other spots."""
        writes = _writes(keys.CATALOG_PLACES, catalog.places)
        writes += _writes(keys.CATALOG_LABELS, catalog.labels)
        writes += _writes(keys.CATALOG_EDITS, catalog.edits)
        while True:
            revision = await self.revision()
            if not move:
                await self._refuse_reused_ids(catalog.places)
            if await write_after(self._database, revision, writes):
                return

    async def _refuse_reused_ids(self, places: Sequence[CatalogPlace]) -> None:
        known = await self.find([place.id for place in places])
        for place in places:
            old = known.get(place.id)
            if old and (apart_m := distance_m(old.lat, old.lon, place.lat, place.lon)) > _MAX_CORRECTION_M:
                raise Conflict(
                    f"the id {place.id!r} already stands for {old.name or 'a place'}, "
                    f"{apart_m / 1000:,.1f} km away, so nothing was loaded. Give this catalog ids of its own "
                    "with --id-prefix (and import its visits with the same --id-prefix), or pass --move if "
                    "the stored positions are wrong"
                )

    async def _all(self, key: str, kind: type[_Entry]) -> tuple[_Entry, ...]:
        entries = (
            msgspec.msgpack.decode(record, type=kind) for record in await self._database.call("HVALS", key)
        )
        return tuple(sorted(entries, key=lambda entry: entry.id))


async def write_after(database: Database, revision: int, writes: list[Command]) -> bool:
    """Writes and raises the revision, unless another write has raised it first."""
    await database.call("HSETNX", keys.CATALOG_STATE, "revision", 0)
    counted: list[Command] = [("HINCRBY", keys.CATALOG_STATE, "revision", 1), *writes]
    return await database.write_if(keys.CATALOG_STATE, "revision", revision, counted)


def _writes(key: str, entries: Sequence[_Entry]) -> list[Command]:
    return [("HSET", key, entry.id, msgspec.msgpack.encode(entry)) for entry in entries]
