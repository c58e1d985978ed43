"""Somebody who goes back and forth between regions gets the places of each, for later."""

from functools import partial

from wellworn.finding.asker import Asker, KeptRankings
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import merged
from wellworn.finding.lists.parts import by_ranking
from wellworn.finding.place_filter import PlaceFilter
from wellworn.recommending.guide import DEFAULT
from wellworn.recommending.weights import Horizon

_BY_VISITS = 1.5  # above 1, since a few visits make a short list whose chances are all high


async def in_usual_regions(
    finder: Finder, asker: Asker, place_filter: PlaceFilter, total: float, limit: int
) -> list[Found]:
    """The best of the other regions, on the scale of one's own, whose scores sum to `total`."""
    assert asker.trail
    streams = []
    for id, built_at, trail, visits in asker.trail.usual_elsewhere:
        if (region := await finder.world.holding(id)).model.built_at != built_at:
            continue  # its successor stands in until the swap
        _, kept = (asker.rankings or KeptRankings()).of(region.guide, trail)
        admit = partial(place_filter.admit, source := source_of(region))
        ranking, admitted = region.guide.ranking(
            trail,
            Horizon.LATER,
            at=place_filter.at,
            area=None,
            method=DEFAULT,
            admit=admit,
            limit=limit,
            kept=kept,
        )
        if ranking.total > 0:
            streams.append(found := by_ranking(source, ranking, admitted, limit))
            for each in found:
                each.score *= visits**_BY_VISITS * total / ranking.total
    return merged(streams, limit)
