"""The answers of `mining.queries` for a view that may hold several regions."""

from collections.abc import AsyncIterator, Callable
from itertools import repeat
from typing import TypeVar

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.geo import Area
from wellworn.mining import queries
from wellworn.mining.atlas import Atlas
from wellworn.mining.indexes.kernels import best_rows
from wellworn.mining.places.tree import CITY, FINEST, ROOT
from wellworn.mining.queries import RankedExpert, RankedPlace, RankedSequence
from wellworn.regions.manifest import ceiling_key
from wellworn.regions.region import Region
from wellworn.regions.world import World

_Found = TypeVar("_Found")
_Scored = tuple[float, int, _Found]  # a score, the people who break a tie, and what has them
_Keep = Callable[[Region, Ints], Ints]


async def best_across(
    world: World,
    area: Area | None,
    level: int,
    ceiling: str | None,
    best_of: Callable[[Region], list[_Scored[_Found]]],
    limit: int,
) -> tuple[list[tuple[Region, _Found]], list[Region]]:
    """The best of what each region gives, and the regions looked at that have visited places in view.

    Given the `ceiling_key` of the scores, regions that cannot make the list are never loaded. At least two
    are looked at if there are so many, since a region that is alone in view is scored by itself.
    """
    listings = sorted(world.listed_in(area, level), key=lambda each: -each.ceilings.get(ceiling or "", 0))
    best: list[tuple[_Scored[_Found], Region]] = []
    in_view: list[Region] = []
    for listing in listings:
        is_full = len(in_view) > 1 and len(best) == limit
        if ceiling and is_full and listing.ceilings.get(ceiling, 0) < best[-1][0][0]:
            break
        region = await world.open(listing)
        if len(in_view) < 2 and len(region.atlas.visited_within(area, level)):
            in_view.append(region)
        best += [(scored, region) for scored in best_of(region)]
        best = sorted(best, key=lambda each: (-each[0][0], -each[0][1]))[:limit]
    return [(region, found) for (_, _, found), region in best], in_view


async def best_places(
    world: World, area: Area | None, level: int, method: str, limit: int, keep: _Keep
) -> tuple[list[tuple[Region, int]], int]:
    """The best visited places that `keep` leaves, and the level that their scores are conditioned on."""
    if len(listings := world.listed_in(area, level)) == 1:
        return _best_in(await world.open(listings[0]), area, level, method, limit, keep)

    def best_of(region: Region) -> list[_Scored[int]]:
        scores, visitors = queries.place_scores(region.atlas, method, ROOT), region.atlas.places.visitors
        best = _best_in(region, area, level, method, limit, keep, ROOT)[0]
        return [(scores.item(row), visitors.item(row), row) for _, row in best]

    best, in_view = await best_across(world, area, level, ceiling_key(level, 1, method), best_of, limit)
    return _best_in(in_view[0], area, level, method, limit, keep) if len(in_view) == 1 else (best, ROOT)


def _best_in(
    region: Region,
    area: Area | None,
    level: int,
    method: str,
    limit: int,
    keep: _Keep,
    above: int | None = None,
) -> tuple[list[tuple[Region, int]], int]:
    atlas = region.atlas
    if not len(visited := atlas.indexes.visited_by_level[level].within(area, is_sorted=False)):
        return [], ROOT
    above = atlas.places.common_level(visited) if above is None else above
    scores = queries.place_scores(atlas, method, above)
    best = best_rows(keep(region, visited), scores, atlas.places.visitors, limit)
    return list(zip(repeat(region), best.tolist())), above


async def top_sequences(
    world: World,
    *,
    area: Area | None = None,
    zoom: float | None = None,
    start: str | None = None,
    length: int = 2,
    method: str = "classical",
    limit: int = 10,
) -> list[tuple[Region, RankedSequence]]:
    """As `mining.queries.top_sequences`, from the id of a place. Each has its stops in its own region."""

    def ranked_in(atlas: Atlas, above: "int | None" = None) -> "list[RankedSequence]":
        row = None if start is None else atlas.places.id_index.row_of(start)
        if row == -1:
            return []
        return queries.top_sequences(
            atlas, area=area, zoom=zoom, start=row, length=length, method=method, limit=limit, above=above
        )

    def best_of(region: Region) -> "list[_Scored[RankedSequence]]":  # quoted, or each request builds the type
        return [(each.score, each.travellers, each) for each in ranked_in(region.atlas, ROOT)]

    level = queries.level_at(zoom)
    if start is not None:
        region, _ = await world.place(start)
        if (root := await world.root()) is not region and (crossing := ranked_in(root.atlas, ROOT)):
            own = [(region, each) for each in ranked_in(region.atlas, ROOT)]
            return _best_sequences(own + [(root, each) for each in crossing], limit)
    elif len(listings := world.listed_in(area, level)) == 1:
        region = await world.open(listings[0])
    else:
        best, in_view = await best_across(
            world, area, level, ceiling_key(level, length, method), best_of, limit
        )
        if len(in_view) != 1:
            root = await world.root()
            return _best_sequences(best + [(root, each) for each in ranked_in(root.atlas, ROOT)], limit)
        (region,) = in_view
    return [(region, each) for each in ranked_in(region.atlas)]


async def next_places(
    world: World, region: Region, place: int, *, limit: int = 10
) -> list[tuple[Region, RankedPlace]]:
    """As `mining.queries.next_places`, with those that lie in other regions."""
    found = [(region, each) for each in queries.next_places(region.atlas, place, limit=limit)]
    root = await world.root()
    if root is not region and (row := root.atlas.places.id_index.row_of(region.atlas.places.ids[place])) >= 0:
        found += [(root, each) for each in queries.next_places(root.atlas, row, limit=limit)]
    return sorted(found, key=lambda each: -each[1].score)[:limit]


async def top_experts(world: World, *, area: Area | None = None, limit: int = 10) -> list[RankedExpert]:
    """As `mining.queries.top_experts`."""
    in_view: list[tuple[Atlas, int]] = []
    for listing in world.listed_in(area):
        atlas = (await world.open(listing)).atlas
        if (holder := queries.expert_region(atlas, area)) is not None:
            in_view.append((atlas, holder))
        if len(in_view) > 1:
            break
    if not in_view:
        return []
    atlas, holder = in_view[0]
    if len(in_view) > 1 or atlas.places.level[holder] == ROOT:
        atlas = (await world.root()).atlas
        holder = len(atlas.places) - 1
    return queries.experts_of(atlas, holder, limit)


async def everything(world: World) -> AsyncIterator[tuple[Region, np.ndarray, bool]]:
    """Each region in turn and then the root, with the rows of the places that it speaks for.

    The flag says whether its sequences between cities are the world's, as all of its others are.
    """
    root = await world.root()
    for listing in world.listed_in(None, FINEST):
        if (region := await world.open(listing)) is not root:
            yield region, np.flatnonzero(region.atlas.places.level > CITY), False
    is_alone = len(world.listed_in(None, FINEST)) == 1
    yield root, np.flatnonzero((root.atlas.places.level <= CITY) | is_alone), True


def _best_sequences(
    found: list[tuple[Region, RankedSequence]], limit: int
) -> list[tuple[Region, RankedSequence]]:
    return sorted(found, key=lambda each: (-each[1].score, -each[1].travellers))[:limit]
