"""Asks for a list as the routes do, for a caller who has no opinions and is where their history ends."""

import numpy as np

from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists import recommended
from wellworn.finding.tastes import Tastes
from wellworn.finding.wanted import Position, Wanted
from wellworn.model import Model
from wellworn.recommending.guide import Guide
from wellworn.recommending.weights import Horizon
from wellworn.regions.tastes import across_regions
from wellworn.regions.world import World
from wellworn.tracking.stays import Stays

LIST_LENGTH = 10


def finder_of(guide: Guide) -> Finder:
    return Finder(World.of(Model(guide.atlas, guide.recommender, 0, 0, 0)))


async def with_history(finder: Finder, timeline: Stays) -> Asker:
    region = await finder.world.of_history(timeline)
    trail, places = await across_regions(finder.world, region, region.guide.trail_of(timeline), timeline)
    tastes = Tastes([Found(source_of(each), row) for each, row in places])
    start = Position(timeline["lat"].item(-1), timeline["lon"].item(-1))
    return Asker(tastes, region, trail, start, stays=timeline)


async def with_visited(finder: Finder, ids: list[str]) -> Asker:
    """In a world of one region."""
    region, been = await finder.world.root(), await finder.find_all(dict.fromkeys(reversed(ids)))
    trail = region.guide.trail_through(np.array([region.atlas.places.index(id) for id in ids]))
    return Asker(Tastes(been), region, trail, Position(been[0].lat, been[0].lon))


async def listed(finder: Finder, asker: Asker, horizon: Horizon, at: int, method: str) -> list[Found]:
    wanted = Wanted(at=at, position=None if horizon is Horizon.LATER else asker.start)
    return await recommended(finder, wanted, asker, LIST_LENGTH, horizon, method)
