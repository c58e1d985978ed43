"""Holds the loaded maps, and follows their loading and unloading."""

import asyncio
from functools import partial
from itertools import count

import structlog

from wellworn.adapters.redis.model.maps import MapEntry, Maps
from wellworn.core.concurrency.background_thread import in_background
from wellworn.core.packing import pack
from wellworn.errors import InvalidInput, Unavailable
from wellworn.finding.source import Source
from wellworn.geo import Area
from wellworn.maps.city_map import CityMap, unpack_map
from wellworn.maps.overlaps import replaces, superseded, with_earlier_ids
from wellworn_query.loaded.refreshing import keep_refreshing

log = structlog.get_logger(__name__)


class MapHolder:
    """Every map is in memory, so no request waits for one. A map that would not fit is never loaded."""

    def __init__(self, maps: Maps, max_bytes: int) -> None:
        self._maps, self.max_bytes = maps, max_bytes
        self.entries: list[MapEntry] = []  # the last to be loaded comes first
        self.maps: list[CityMap] = []  # parallel to them
        self.sources: dict[str, Source] = {}  # by the version of their map
        self.version = ""  # differs for other maps, and is the same in every process
        self._seen: frozenset[str] = frozenset()
        self._refreshing, self._loading = asyncio.Lock(), asyncio.Lock()

    def within(self, area: Area | None) -> list[CityMap]:
        """Those that may have a place in the area."""
        return self.maps if area is None else [each for each in self.maps if each.reaches(area)]

    def at(self, lat: float, lon: float) -> CityMap | None:
        """Bounds may take in ground that an extract leaves out, so of several the nearest place decides."""
        here = [each for each in self.maps if each.holds(lat, lon)]
        if len(here) > 1:
            return min(here, key=lambda each: each.metres_to_a_place(lat, lon))
        return here[0] if here else None

    def find(self, id: str) -> tuple[CityMap, int] | None:
        """A mapped place's map, and its row there."""
        return next(((each, row) for each in self.maps if (row := each.places.row_of(id)) >= 0), None)

    async def follow(self) -> None:
        await keep_refreshing(self.refresh)

    async def refresh(self) -> None:
        """The maps so far are served until all new ones are open and indexed."""
        async with self._refreshing:
            if await self._maps.versions() != self._seen:
                await self._take_up({})

    async def load(self, name: str, packed: memoryview) -> tuple[MapEntry, list[MapEntry]]:
        """Stores a map and serves it. Also returns the maps that it replaces."""
        try:
            new = unpack_map(packed)
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise InvalidInput(f"body: not a map of this release of `wellworn catalog`: {error}") from None
        async with self._loading:
            await self.refresh()
            if (linked := await asyncio.to_thread(with_earlier_ids, new, self.maps)) is not new:
                new, packed = linked, memoryview(await asyncio.to_thread(pack, linked))
            beside, replaced, kept, superseding = self._seen, [], [], {}
            for entry, old in zip(self.entries, self.maps, strict=True):
                if await asyncio.to_thread(replaces, new, old):
                    replaced.append(entry)
                    continue
                kept.append(entry)
                if (mask := await asyncio.to_thread(superseded, old, new)).any():
                    superseding[entry.version] = mask
            self._refuse_too_much(len(packed) + sum(entry.size_bytes for entry in kept))
            async with self._refreshing:  # or `follow` would fetch what is already here
                entry = await self._maps.add(
                    _unused(name, {entry.name for entry in kept}),
                    new,
                    packed,
                    beside=beside,
                    replacing=[entry.version for entry in replaced],
                    superseding=superseding,
                )
                await self._take_up({entry.version: new})
        return entry, replaced

    async def unload(self, name: str) -> None:
        await self._maps.remove(name)
        await self.refresh()

    def _refuse_too_much(self, size_bytes: int) -> None:
        if size_bytes > self.max_bytes:
            raise InvalidInput(
                f"with this one the maps would take {size_bytes / 2**20:,.1f} MiB, so nothing was loaded. "
                f"Unload another, or raise WELLWORN_MAPS_MAX_MIB from {self.max_bytes / 2**20:,g}"
            )

    async def _take_up(self, at_hand: dict[str, CityMap]) -> None:
        at_hand |= {entry.version: each for entry, each in zip(self.entries, self.maps, strict=True)}
        listed = await self._maps.listed()
        entries, maps, sources = [], [], {}
        for entry in listed:
            try:
                held = at_hand.get(entry.version)
                opened = entry.apply_to(held) if held else await self._maps.open(entry)
                indexed = self.sources.get(entry.version) or await in_background(
                    partial(Source.prepared, opened)
                )
                sources[entry.version] = indexed
                maps.append(opened)
                entries.append(entry)
            except Unavailable:
                raise
            except Exception:
                log.exception(
                    "cannot read a stored map; unload it and load its extract again", map=entry.name
                )
        self.entries, self.maps, self._seen = entries, maps, frozenset(entry.version for entry in listed)
        self.sources = sources
        self.version = f"{sum(int(entry.version, 16) for entry in entries):x}" if entries else ""


def _unused(name: str, taken: set[str]) -> str:
    """Extracts of different cities are often saved under one name."""
    numbered = (f"{name}-{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)
