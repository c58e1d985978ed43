"""A search by words, which takes the place of any of the four lists."""

from wellworn.finding.finder import Finder, View, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import merged
from wellworn.finding.lists.parts import view_for
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.search.fits import shorter_queries
from wellworn.finding.tastes import NO_TASTES
from wellworn.finding.wanted import Position, Wanted
from wellworn.maps.search import Query, query_of

_HALVING_M = 3_000.0


async def search(
    finder: Finder, wanted: Wanted, start: Position | None, limit: int, halving_m: float = _HALVING_M
) -> list[Found]:
    """Words are left out only if no place has them all, so that a wider search never finds less."""
    place_filter = PlaceFilter(wanted, NO_TASTES, start=start, halving_m=halving_m)
    text, view = wanted.text or "", await view_for(finder, wanted.area, place_filter, "search")
    query = query_of(text)
    if found := await _matches(finder, wanted, view, place_filter, query, limit):
        return found
    sources, unfiltered = view.sources, PlaceFilter(Wanted(at=wanted.at, text=text), NO_TASTES)
    for shorter in shorter_queries(text, [source.lexicon for source in sources]):
        if found or any(unfiltered.matches(source, query, 1) for source in sources):
            break
        found = await _matches(finder, wanted, view, place_filter, query := shorter, limit)
    return found


async def _matches(
    finder: Finder, wanted: Wanted, view: View, place_filter: PlaceFilter, query: Query, limit: int
) -> list[Found]:
    found = merged(
        [view.unshadowed(place_filter.matches(source, query, limit)) for source in view.sources], limit
    )
    for listing in () if view.has_every_region else finder.world.listed_in(wanted.area):
        found = merged(
            [found, place_filter.matches(source_of(await finder.world.open(listing)), query, limit)], limit
        )
    return found
