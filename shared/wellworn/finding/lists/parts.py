"""What the lists are merged from: the crowd's best, the map's, the saved, and all the rest."""

from itertools import repeat
from typing import Literal

from wellworn.core.arrays import Ints
from wellworn.finding.filters import NO_LIMIT_S
from wellworn.finding.finder import Finder, View, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import by_score, followed_by, merged
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.tastes import Tastes
from wellworn.finding.wanted import Position, Wanted
from wellworn.geo import Area
from wellworn.mining.queries import rank_place
from wellworn.recommending.ranking import Ranking
from wellworn.regions.queries import best_places
from wellworn.regions.region import Region
from wellworn.tracking.stays import Stays

LONG_LIST = 500  # others get their turn between its steps

_WORTH_OF_SAVING = 0.7


async def view_for(
    finder: Finder, area: Area | None, place_filter: PlaceFilter, index: Literal["tree", "search"] = "tree"
) -> View:
    """Whose sources are ready to be filtered."""
    view = await finder.view(area)
    for source in view.sources:
        await source.prepare(index, place_filter.at if place_filter.opening else None)
    return view


async def by_crowds(
    finder: Finder, wanted: Wanted, place_filter: PlaceFilter, method: str, limit: int
) -> tuple[list[Found], float]:
    """And what one visitor is worth in their scores."""

    def keep(region: Region, rows: Ints) -> Ints:
        source = source_of(region)
        return rows if place_filter.passes_all(source) else rows[place_filter.admit(source, rows)]

    places, above = await best_places(finder.world, wanted.area, wanted.level, method, limit, keep)
    found, last = [], None
    for region, row in places:
        if region is not last:
            last, source = region, source_of(region)
            known = source.standings[method, above]
        score, reason = known.get(row) or _standing(source, row, method, above)
        found.append(Found(source, row, score, NO_LIMIT_S, 0.0, reason))
    return found, found[0].score / found[0].visitors if found else 0.0


def _standing(source: Source, row: int, method: str, above: int) -> tuple[float, str]:
    assert source.atlas
    standing = source.standings[method, above][row] = rank_place(source.atlas, row, method, above)[1:]
    return standing


def by_ranking(source: Source, ranking: Ranking, admitted: Ints, limit: int) -> list[Found]:
    columns, rows, scores = ranking.scored(admitted, limit)
    reasons = ranking.reasons(columns)
    return list(map(Found, repeat(source), rows, scores, repeat(NO_LIMIT_S), repeat(0.0), reasons))


def by_worth(view: View, place_filter: PlaceFilter, limit: int) -> list[Found]:
    """Of the maps, and of catalogs that have ranks."""
    return merged(
        [view.unshadowed(place_filter.best(source, limit)) for source in view.sources if source.has_prior],
        limit,
    )


def saved_in(view: View, place_filter: PlaceFilter, tastes: Tastes, limit: int) -> list[Found]:
    if not tastes.saved:
        return []
    streams = []
    for source in view.sources:
        rows = tastes.within(source).saved
        found = place_filter.weigh(source, rows[place_filter.admit(source, rows)])
        for each in found:
            each.score, each.own_reason = each.score * (_WORTH_OF_SAVING + each.worth), "You saved it"
        streams.append(view.unshadowed(sorted(found, key=by_score, reverse=True)))
    return merged(streams, limit)


async def filled(
    finder: Finder,
    wanted: Wanted,
    place_filter: PlaceFilter,
    found: list[Found],
    limit: int,
    start: Position | None = None,
    stays: Stays | None = None,
) -> list[Found]:
    """With all else that is wanted: region by region, the nearest first, and then the other maps.

    The places of the `stays` are left out: tastes know only those of one region.
    """
    if len(found) < limit:
        async for region in finder.world.outward_from(*(start or Position(0, 0)), wanted.area):
            been = set() if stays is None else set(region.atlas.locate(stays).tolist())
            rest = [
                each
                for each in place_filter.best(source_of(region), limit + len(been))
                if each.row not in been
            ]
            found = followed_by(found, rest, limit)
            if len(found) == limit:
                return found
        if start and wanted.area is None:
            return followed_by(
                found, by_worth(await view_for(finder, None, place_filter), place_filter, limit), limit
            )
    return found
