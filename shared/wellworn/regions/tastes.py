"""A history is matched to one region's places. What it says of taste in the others comes along."""

from collections.abc import Sequence

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.groups import run_starts
from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.histories import StayTable
from wellworn.model import Model
from wellworn.recommending.geography import category_numbers
from wellworn.recommending.trails import MAX_VISITS, NO_PLACE, Trail, Usual, is_usual, known_of
from wellworn.regions.region import Region
from wellworn.regions.world import World
from wellworn.tracking.stays import Stays

_ROW_BITS = 32
_MOST_USUAL = 2  # other regions that one list reaches into


async def across_regions(
    world: World, own: Region, trail: Trail, timeline: Stays
) -> tuple[Trail, list[tuple[Region, int]]]:
    """The trail of this timeline as widened by the others, and its distinct places, the latest first."""
    place, regions = trail.located.place, [own]
    if len(world.manifest.regions) > 1 and len(place) == len(timeline):
        place, rows = place.copy(), np.flatnonzero(place == NO_PLACE)
        for region, is_near in await world.beyond(own, timeline.take(rows)):
            found = region.atlas.locate(timeline.take(near := rows[is_near]))
            if (is_found := found >= 0).any():
                place[near[is_found]] = len(regions) << _ROW_BITS | found[is_found]
                regions.append(region)
    visited = StayTable.of_one(timeline).visits(place).place if len(regions) > 1 else trail.visited
    codes = (divmod(each, 1 << _ROW_BITS) for each in dict.fromkeys(visited[::-1].tolist()))
    places = [(regions[number], row) for number, row in codes]
    if len(regions) > 1:
        trail = _widened(own, trail, [region.model for region in regions], visited)
    return trail, places


def trail_through(own: Region, visits: Sequence[tuple[Model, int]]) -> Trail:
    """From finest places of any regions, oldest first."""
    rows = [row for model, row in visits if model is own.model]
    trail = own.guide.trail_through(np.array(rows, dtype=np.int64))
    if len(rows) == len(visits):
        return trail
    models = {id(own.model): own.model} | {id(model): model for model, _ in visits}
    numbers = {key: number for number, key in enumerate(models)}
    visited = np.array([numbers[id(model)] << _ROW_BITS | row for model, row in visits])
    return _widened(own, trail, list(models.values()), visited)


def _widened(own: Region, trail: Trail, models: Sequence[Model], visited: Ints) -> Trail:
    """A visit is the number of its model, one's own being 0, above the bits of its row.

    A category that the region lacks has the number after its last.
    """
    numbers = own.derived(_category_numbers)
    latest = (divmod(each, 1 << _ROW_BITS) for each in known_of(visited).tolist())
    kinds = [numbers.get(models[number].atlas.places.categories[row], len(numbers)) for number, row in latest]
    return trail._replace(kinds=np.array(kinds, dtype=np.int64), usual_elsewhere=_usual(models, visited))


def _usual(models: Sequence[Model], visited: Ints) -> tuple[Usual, ...]:
    """None for somebody on holiday, who wants the places where they are."""
    region, rows = np.divmod(visited, 1 << _ROW_BITS)
    latest = region[-MAX_VISITS:]
    usual = is_usual(np.bincount(latest[run_starts(latest)], minlength=1), len(visited))
    if not usual[0]:
        return ()
    found, visits = [], np.bincount(latest)
    for other in [each for each in np.argsort(-visits, kind="stable") if each and usual[each]][:_MOST_USUAL]:
        model, there = models[other], rows[region == other]
        id, trail = model.atlas.places.ids[there[-1]], model.guide.trail_through(there)
        found.append(Usual(id, model.built_at, trail, float(visits[other] / visits[0])))
    return tuple(found)


def _category_numbers(atlas: Atlas) -> dict[str | None, int]:
    return category_numbers(atlas.places)
