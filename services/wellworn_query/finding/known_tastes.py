"""One user's tastes, which are worked out again only for a new stay, opinion, model or map."""

from weakref import WeakKeyDictionary

from msgspec import Struct

from wellworn.core.opinions import Opinions
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.tastes import NO_TASTES, Tastes
from wellworn.recommending.trails import Trail
from wellworn.regions.region import Region
from wellworn.regions.tastes import across_regions
from wellworn.tracking.stays import Stays


class _Known(Struct):
    opinions: Opinions
    tastes: Tastes
    trail: Trail  # in one region
    widened: Trail  # with the tastes of the others


class KnownTastes:
    def __init__(self) -> None:
        self._by_finder = WeakKeyDictionary[Finder, _Known]()

    async def of(
        self, finder: Finder, opinions: Opinions, region: Region, trail: Trail, stays: Stays
    ) -> tuple[Tastes, Trail]:
        """And the trail, with what the other regions add to it."""
        known = self._by_finder.get(finder)
        if not known or known.opinions is not opinions or known.trail.located is not trail.located:
            widened, places = await across_regions(finder.world, region, trail, stays)
            been = [Found(source_of(each), row) for each, row in places]
            ids = {each.source.ids[each.row] for each in been}
            been = [each for each in await finder.mapped_places_of(stays) if each.id not in ids] + been
            tastes = await tastes_of(finder, been, opinions)
            known = self._by_finder[finder] = _Known(opinions, tastes, trail, widened)
        elif known.trail is not trail:  # its last stay has moved
            kinds, usual = known.widened.kinds, known.widened.usual_elsewhere
            known.trail, known.widened = trail, trail._replace(kinds=kinds, usual_elsewhere=usual)
        return known.tastes, known.widened


async def tastes_of(finder: Finder, been: list[Found], opinions: Opinions) -> Tastes:
    """Of two ids that have become one place, the later opinion holds."""
    latest: dict[str, tuple[str, Found]] = {}
    for each in opinions.all:
        if found := await finder.find(each.id):
            latest.setdefault(found.id, (each.opinion, found))
    saved, dismissed = (
        [found for held, found in latest.values() if held == kind] for kind in ("saved", "dismissed")
    )
    return Tastes(been, saved, dismissed) if been or latest else NO_TASTES
