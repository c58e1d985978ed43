"""A search by words, which takes the place of any of the four lists."""

from wellworn.finding.finder import Finder, View, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import merged
from wellworn.finding.lists.parts import view_for
from wellworn.finding.screen import Screen
from wellworn.finding.search.fits import shorter_queries
from wellworn.finding.tastes import NO_TASTES
from wellworn.finding.wanted import Position, Wanted
from wellworn.maps.search import Query, query_of

_HALVING_M = 3_000.0


async def search(
    finder: Finder, wanted: Wanted, start: Position | None, limit: int, halving_m: float = _HALVING_M
) -> list[Found]:
    """Words are left out only if no place has them all, so that a wider search never finds less."""
    screen = Screen(wanted, NO_TASTES, start=start, halving_m=halving_m)
    text, view = wanted.text or "", await view_for(finder, wanted.area, screen, "search")
    query = query_of(text)
    if found := await _matches(finder, wanted, view, screen, query, limit):
        return found
    sources, unfiltered = view.sources, Screen(Wanted(at=wanted.at, text=text), NO_TASTES)
    for shorter in shorter_queries(text, [source.lexicon for source in sources]):
        if found or any(unfiltered.matches(source, query, 1) for source in sources):
            break
        found = await _matches(finder, wanted, view, screen, query := shorter, limit)
    return found


async def _matches(
    finder: Finder, wanted: Wanted, view: View, screen: Screen, query: Query, limit: int
) -> list[Found]:
    found = merged([view.unshadowed(screen.matches(source, query, limit)) for source in view.sources], limit)
    for listing in () if view.has_every_region else finder.world.listed_in(wanted.area):
        found = merged(
            [found, screen.matches(source_of(await finder.world.open(listing)), query, limit)], limit
        )
    return found
