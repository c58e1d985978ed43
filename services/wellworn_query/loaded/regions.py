"""The regions of one version of the model that this process has in memory."""

import asyncio
from functools import partial

from cachetools import LRUCache

from wellworn.adapters.redis.model.models import Models
from wellworn.core.packing import unpack_as
from wellworn.errors import Unavailable
from wellworn.model import build_model, unpack_model
from wellworn.regions.manifest import Manifest, RegionEntry
from wellworn.regions.region import Region

_Held = tuple[RegionEntry, Region]


class LoadedRegions:
    """It keeps the root, and of the others those that were last asked for, up to a number of bytes."""

    def __init__(self, models: Models, budget_bytes: int) -> None:
        self._models, self._budget_bytes = models, budget_bytes
        self._root: _Held | None = None
        # One region is held even if it is larger than the budget.
        self._held: LRUCache[str, _Held] = LRUCache(
            budget_bytes, lambda held: min(held[0].size_bytes, budget_bytes)
        )
        self._loading: dict[str, asyncio.Task[Region]] = {}

    async def successor(self, manifest: Manifest) -> "LoadedRegions":
        """With the regions that have not changed, and the new models of those that have.

        Where the whole world fits, it is all loaded, and is answered from even while Redis is away.
        """
        loaded, held = LoadedRegions(self._models, self._budget_bytes), self._all()
        all_fit = sum(listing.size_bytes for listing in manifest.regions) <= self._budget_bytes
        names = {listing.name for listing in manifest.listings}
        replaced = [listing for listing, _ in held.values() if listing.name not in names]
        loaded._root = manifest.root, await self._reopened(manifest.root, held.get(manifest.root.name))
        for listing in manifest.regions:
            if listing.name == manifest.root.name:
                continue
            if (
                all_fit
                or listing.name in held
                or any(len(old.cells) and old.overlaps(listing.cells) for old in replaced)
            ):
                loaded._held[listing.name] = listing, await self._reopened(listing, held.get(listing.name))
                await asyncio.sleep(0)
        return loaded

    async def open(self, listing: RegionEntry) -> Region:
        name = listing.name
        if held := self._root if self._root and self._root[0].name == name else self._held.get(name):
            return held[1]
        if name not in self._loading:
            self._loading[name] = asyncio.create_task(self._load(listing))
            self._loading[name].add_done_callback(partial(self._loading.pop, name))
        return await asyncio.shield(self._loading[name])

    def _all(self) -> dict[str, _Held]:
        return {held[0].name: held for held in (self._root, *self._held.values()) if held}

    async def _load(self, listing: RegionEntry) -> Region:
        try:
            region = await self._reopened(listing, None)
        except Unavailable:
            if await self._models.holds(listing.name):
                raise
            region = await self._in_place_of(listing)
        self._held[listing.name] = listing, region
        return region

    async def _in_place_of(self, listing: RegionEntry) -> Region:
        """Redis may drop a replaced model before this process has swapped. The published one then answers."""
        packed = await self._models.fetch((await self._models.state()).version)
        regions = unpack_as(Manifest, packed, "the published model").regions
        if not (heirs := [each for each in regions if each.overlaps(listing.cells)]):
            return Region(build_model([]))
        return await self._reopened(max(heirs, key=lambda each: each.size_bytes), None)

    async def _reopened(self, listing: RegionEntry, held: _Held | None) -> Region:
        if held and held[0].scale == listing.scale:
            return held[1]
        model = held[1].model if held else unpack_model(await self._models.fetch(listing.name))
        return Region(model, listing.scale)
