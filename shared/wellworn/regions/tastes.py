"""A history is matched to one region's places. What it says of taste in the others comes along."""

from collections.abc import Sequence

import numpy as np

from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.histories import StayTable
from wellworn.recommending.geography import category_numbers
from wellworn.recommending.trails import MAX_VISITS, NO_PLACE, Trail, known_of
from wellworn.regions.region import Region
from wellworn.regions.world import World
from wellworn.tracking.stays import Stays

_ROW_BITS = 32


async def across_regions(
    world: World, own: Region, trail: Trail, timeline: Stays
) -> tuple[Trail, list[tuple[Region, int]]]:
    """The trail of this timeline with its `kinds`, and its distinct places everywhere, the latest first."""
    place, regions = trail.located.place, [own]
    if len(world.manifest.regions) > 1 and len(place) == len(timeline):
        place, rows = place.copy(), np.flatnonzero(place == NO_PLACE)[-MAX_VISITS:]
        for region, is_near in await world.beyond(own, timeline.take(rows)):
            found = region.atlas.locate(timeline.take(near := rows[is_near]))
            if (is_found := found >= 0).any():
                place[near[is_found]] = len(regions) << _ROW_BITS | found[is_found]
                regions.append(region)
    visited = StayTable.of_one(timeline).visits(place).place if len(regions) > 1 else trail.visited
    codes = (divmod(each, 1 << _ROW_BITS) for each in dict.fromkeys(visited[::-1].tolist()))
    places = [(regions[number], row) for number, row in codes]
    if len(regions) > 1:
        latest = places[: len(known_of(visited))]
        trail = _with_kinds(own, trail, [(region.atlas, row) for region, row in latest])
    return trail, places


def trail_through(own: Region, visits: Sequence[tuple[Atlas, int]]) -> Trail:
    """From finest places of any regions, oldest first."""
    rows = [row for atlas, row in visits if atlas is own.atlas]
    trail = own.guide.trail_through(np.array(rows, dtype=np.int64))
    if len(rows) == len(visits):
        return trail
    numbers: dict[str, int] = {}
    visited = [numbers.setdefault(atlas.places.ids[row], index) for index, (atlas, row) in enumerate(visits)]
    return _with_kinds(own, trail, [visits[index] for index in known_of(np.array(visited)).tolist()])


def _with_kinds(own: Region, trail: Trail, latest: Sequence[tuple[Atlas, int]]) -> Trail:
    """A category that the region lacks has the number after its last."""
    numbers = own.derived(_category_numbers)
    kinds = [numbers.get(atlas.places.categories[row], len(numbers)) for atlas, row in latest]
    return trail._replace(kinds=np.array(kinds, dtype=np.int64))


def _category_numbers(atlas: Atlas) -> dict[str | None, int]:
    return category_numbers(atlas.places)
