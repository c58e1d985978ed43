"""Everything that is known at one moment: a world of regions, the maps, and the operator's say on them."""

import asyncio
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.errors import InvalidInput, NotFound
from wellworn.finding.filters import NEVER
from wellworn.finding.found import Found
from wellworn.finding.source import Source
from wellworn.finding.wanted import Position
from wellworn.geo import Area
from wellworn.maps.city_map import CityMap
from wellworn.maps.kinds import GROUPS, KINDS
from wellworn.maps.search import words_of
from wellworn.maps.walking.network import NO_NETWORK, WalkingNetwork
from wellworn.mining.identity.explaining import Explainer
from wellworn.mining.identity.own_stays import at_beds, beds_of, things_at
from wellworn.mining.places.tree import FINEST
from wellworn.mining.queries import rank_in_own_region
from wellworn.regions.region import Region
from wellworn.regions.world import World
from wellworn.tracking.stays import Stays

_FEW_REGIONS = 4  # more are opened one at a time, and only as needed
_MOST_CATEGORIES = 50
_LATEST_STAYS = 1_000
_KNOWN_CATEGORIES = frozenset((*GROUPS, *KINDS))

_is_empty = attrgetter("is_empty")
_sources = WeakKeyDictionary[Region, Source]()


def source_of(region: Region) -> Source:
    """It is freed with the region."""
    try:
        return _sources[region]
    except KeyError:
        return _sources.setdefault(region, Source.of_region(region.atlas, region.model))


class MapSources(NamedTuple):
    city_map: CityMap
    sources: tuple[Source, ...]  # its own, and then any that holds the places that were renamed
    withheld: Ints | None = None  # rows of its own source

    def take_effect(self) -> None:
        """Every finder shares the map's own source, so this is for the moment when its finder is served."""
        if self.withheld is not None:
            self.sources[0].withhold(self.withheld)


class View:
    """The sources that a question looks at."""

    __slots__ = ("has_every_region", "maps", "regions", "sources")

    def __init__(self, regions: list[Source], maps: list[Source], has_every_region: bool) -> None:
        self.regions, self.maps = regions, maps
        self.has_every_region = has_every_region  # or else only those that share places with the maps
        self.sources = [*filterfalse(_is_empty, regions), *maps]

    def unshadowed(self, found: list[Found]) -> list[Found]:
        """Of one source. A mapped place that has a crowd is shown as its region has it."""
        if found and (mapped := found[0].source).atlas is None:
            for region in self.regions:
                if not region.is_empty and (shadows := region.shadowing(mapped)):
                    for each in found:
                        if each.source is mapped and each.row in shadows:
                            each.source, each.row = region, shadows[each.row]
        return found


class Finder:
    """Take one for a request and keep it, so that a swap never shows halfway."""

    def __init__(
        self, world: World, maps: Sequence[MapSources] = (), explainer: Explainer | None = None
    ) -> None:
        self.world, self.maps, self.explainer = world, maps, explainer

    async def view(self, area: Area | None, level: int = FINEST) -> View:
        listings, regions = self.world.listed_in(area, level), []
        maps: list[Source] = []
        reaching = [each for each in self.maps if area is None or each.city_map.reaches(area)]
        if not (is_few := len(listings) <= _FEW_REGIONS):
            beside = {
                listing.name for each in reaching for listing in self.world.listed_in(each.city_map.bounds)
            }
            listings = [listing for listing in listings if listing.name in beside]
        for listing in listings:
            regions.append(source_of(await self.world.open(listing)))
        for each in reaching:
            maps += each.sources
        return View(regions, maps, is_few)

    async def has_only_crowds(self, area: Area | None) -> bool:
        """Whether it is plain, at no cost, that neither a map nor a catalog's ranks have a say there."""
        listings = () if self.maps else self.world.listed_in(area)
        return len(listings) == 1 and not source_of(await self.world.open(listings[0])).has_prior

    async def find(self, id: str) -> Found | None:
        """A replaced id gives its successor, and a hidden one None. The score is that in its own region."""
        region = await self.world.holding(id)
        if (row := region.atlas.places.id_index.row_of(id)) >= 0:
            return Found(source_of(region), row, rank_in_own_region(region.atlas, row).score)
        successor = region.atlas.successor(id)
        for city_map, sources, _ in self.maps:
            if (row := city_map.places.row_of(successor)) < 0:
                continue
            own_id = city_map.places.ids[row]  # the only one that the source of renamed places knows
            for source in sources:
                if (row := source.id_index.row_of(own_id)) >= 0 and source.records[row]["shown"] != NEVER:
                    if own_id != id and (crowded := await self.world.find(own_id)):
                        return await self.find(crowded[0].atlas.places.ids[crowded[1]])
                    return Found(source, row, source.details.prominence.item(row))
        return None

    async def place(self, id: str) -> Found:
        if found := await self.find(id):
            return found
        raise NotFound(f"There is no place {id[:100]!r}. Use an id from /v1/places or the catalog.")

    async def find_all(self, ids: Iterable[str]) -> list[Found]:
        """Without those that name nothing."""
        return [found for id in ids if (found := await self.find(id))]

    async def mapped_places_of(self, timeline: Stays) -> list[Found]:
        """The distinct ones that somebody's latest stays and check-ins were at, the latest first."""
        if not self.explainer:
            return []
        on_maps = [each.city_map.bounds.contains(timeline["lat"], timeline["lon"]) for each in self.maps]
        stays = timeline.compress(np.any(on_maps, axis=0))[-_LATEST_STAYS:]
        if not len(stays):
            return []
        things, explainer = self.explainer.things, self.explainer
        found = await asyncio.to_thread(
            lambda: things_at(explainer, stays, at_beds(stays, beds_of(timeline)))
        )
        at = dict.fromkeys(found[::-1].tolist())
        return await self.find_all(things.id(thing) for thing in at if 0 <= thing < things.place_count)

    async def categories(self, given: str | None, area: Area | None = None) -> frozenset[str] | None:
        """From categories and groups with commas between. One that no place could have is refused."""
        names = {name for each in (given or "").split(",") if (name := " ".join(words_of(each)))}
        if len(names) > _MOST_CATEGORIES:
            raise InvalidInput(f"category: give at most {_MOST_CATEGORIES}")
        if names <= _KNOWN_CATEGORIES:
            return frozenset(names) or None
        view = await self.view(area)
        sources = [*view.regions, *(source for each in self.maps for source in each.sources)]
        known = _KNOWN_CATEGORIES.union(*(source.category_names for source in sources))
        knows_all = view.has_every_region and len(view.regions) == len(self.world.listed_in(None))
        for name in sorted(names - known):
            if forms := known & {
                name.removesuffix("s"),
                name.removesuffix("es"),
                name + "s",
                name[:-3] + "y",
            }:
                names |= forms
            elif (nearest := get_close_matches(name[:100], known, 1, 0.75)) or knows_all:
                advice = f"did you mean {nearest[0]!r}?" if nearest else f"the groups are {', '.join(GROUPS)}"
                raise InvalidInput(f"category: no place is of the kind {name[:50]!r}; {advice}")
        return frozenset(names)

    def walking_at(self, position: Position) -> WalkingNetwork:
        maps = [each.city_map for each in self.maps if each.city_map.holds(*position)]
        if len(maps) > 1:
            return min(maps, key=lambda each: each.metres_to_a_place(*position)).walking
        return maps[0].walking if maps else NO_NETWORK
