"""The most interesting places of an area, which are the same for everybody."""

from msgspec.structs import replace

from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import beside
from wellworn.finding.lists.parts import by_crowds, by_worth, filled, view_for
from wellworn.finding.lists.searching import search
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.wanted import Wanted
from wellworn.mining.places.tree import FINEST


async def best(
    finder: Finder, wanted: Wanted, asker: Asker, limit: int, method: str = "interest"
) -> list[Found]:
    """Only the default method gives the map a say beside the crowd."""
    if wanted.text is not None:
        return await search(finder, wanted, wanted.position, limit)
    place_filter = PlaceFilter(wanted, asker.tastes)
    crowded, per_visitor = await by_crowds(finder, wanted, place_filter, method, limit)
    if wanted.level != FINEST:
        return await _with_wider_places(finder, wanted, asker, crowded, limit)
    if len(crowded) == limit and await finder.has_only_crowds(wanted.area):
        return crowded
    view = await view_for(finder, wanted.area, place_filter)
    found = beside(crowded, by_worth(view, place_filter, limit), per_visitor * (method == "interest"), limit)
    return await filled(finder, wanted, place_filter, found, limit)


async def _with_wider_places(
    finder: Finder, wanted: Wanted, asker: Asker, crowded: list[Found], limit: int
) -> list[Found]:
    """Districts or cities. Where none has visitors, a map's own places say more than an empty list."""
    view, place_filter = await finder.view(wanted.area, wanted.level), PlaceFilter(wanted, asker.tastes)
    if view.maps and not crowded:
        return await best(finder, replace(wanted, level=FINEST), asker, limit)
    for source in view.regions if len(crowded) < limit else ():
        assert source.atlas
        rows = source.atlas.within(wanted.area, wanted.level)
        rows = rows[source.atlas.places.visitors[rows] == 0]
        crowded += [Found(source, row) for row in rows[place_filter.admit(source, rows)][:limit].tolist()]
    return crowded[:limit]
