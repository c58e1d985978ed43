"""Keeps a `Finder` in step with the model, the maps and the operator's edits."""

import asyncio
import time
from contextlib import suppress

from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.core.catalog import PlaceEdit
from wellworn.core.concurrency.background_thread import in_background
from wellworn.core.times import HOUR_S
from wellworn.errors import Unavailable
from wellworn.finding.edited_maps import with_edits
from wellworn.finding.finder import Finder, MapSources
from wellworn.finding.source import Source
from wellworn.maps.city_map import CityMap
from wellworn.mining.identity.explaining import Explainer
from wellworn.mining.identity.things import Things
from wellworn.regions.world import World
from wellworn_query.finding.model_warm_up import ModelWarmUp
from wellworn_query.loaded.map_holder import MapHolder
from wellworn_query.loaded.model_holder import ModelHolder

_LOOK_EVERY_S = 0.25

_Maps = list[tuple[CityMap, Source]]


class Finders:
    """An edit shows with the next model, in mapped places as in the others."""

    def __init__(self, models: ModelHolder, maps: MapHolder, catalogs: Catalogs) -> None:
        self._models, self._maps, self._catalogs = models, maps, catalogs
        self._finder, self._maps_version = Finder(models.world), ""
        self._edits: tuple[PlaceEdit, ...] | None = None
        self._changing = asyncio.Lock()
        self._next: tuple[Finder, str] | None = None  # for a model that is about to be served, and its maps
        self._replaced: list[Finder] = []
        self.warm_up = ModelWarmUp()

    async def current(self) -> Finder:
        while self._finder.world is not self._models.world or self._maps_version != self._maps.version:
            async with self._changing:
                await self._catch_up()
        return self._finder

    async def follow(self) -> None:
        """So that no request waits for a map's hours, and a replaced model is freed."""
        while True:
            with suppress(Unavailable):
                await self.current()
            if (
                self._replaced
            ):  # with all that was kept for each caller, they take many requests' time to free
                await in_background(self._replaced.clear)
            self.warm_up.forget_old()
            for source in list(self._maps.sources.values()):
                for ahead_s in (0, HOUR_S):
                    await source.prepare("tree", int(time.time()) + ahead_s)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def prepare(self, world: World) -> None:
        """For a model that is about to be served."""
        async with self._changing:
            if self._maps_version != self._maps.version:
                return  # its finder would not be used
            finder = await self._finder_of(world, self._city_maps(), self._finder.explainer)
            self._next = finder, self._maps_version
        await self.warm_up.run(finder)

    async def _catch_up(self) -> None:
        world, version, explainer = self._models.world, self._maps.version, self._finder.explainer
        if self._finder.world is world and self._maps_version == version:
            return
        maps = self._city_maps()
        if version != self._maps_version:
            explainer = (
                await asyncio.to_thread(lambda: Explainer(Things([each for each, _ in maps])))
                if maps
                else None
            )
        self._replaced = [self._finder]
        if self._next and self._next[0].world is world and self._next[1] == version:
            (self._finder, self._maps_version), self._next = self._next, None
        else:
            self._finder, self._maps_version = await self._finder_of(world, maps, explainer), version
        for each in self._finder.maps:
            each.take_effect()

    def _city_maps(self) -> _Maps:
        return list(zip(self._maps.maps, self._maps.sources.values(), strict=True))

    async def _finder_of(self, world: World, maps: _Maps, explainer: Explainer | None) -> Finder:
        edits = await self._read_edits() if maps else ()
        edited = [await _edited(*each, edits, world) for each in maps]
        return Finder(world, edited, explainer)

    async def _read_edits(self) -> tuple[PlaceEdit, ...]:
        try:
            self._edits = await self._catalogs.edits()
        except Unavailable:
            if self._edits is None:
                raise
        return self._edits


async def _edited(
    city_map: CityMap, source: Source, edits: tuple[PlaceEdit, ...], world: World
) -> MapSources:
    atlases = [region.atlas for region in await world.in_area(city_map.bounds)] if edits else []
    return with_edits(city_map, source, edits, atlases)
