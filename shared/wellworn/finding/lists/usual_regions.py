"""Somebody who goes back and forth between regions gets the places of each, for later."""

from functools import partial

from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.lists.merging import merged
from wellworn.finding.screen import Screen
from wellworn.recommending.guide import DEFAULT
from wellworn.recommending.weights import Horizon

_BY_VISITS = 1.5  # above 1, since a few visits make a short list whose chances are all high


async def in_usual_regions(
    finder: Finder, asker: Asker, screen: Screen, total: float, limit: int
) -> list[Found]:
    """The best of the other regions, on the scale of one's own, whose scores sum to `total`."""
    assert asker.trail
    streams = []
    for id, trail, visits in asker.trail.usual_elsewhere:
        region = await finder.world.holding(id)
        _, kept = Asker(region=region, trail=trail, is_kept=asker.is_kept).trail_and_rankings()
        source = source_of(region)
        admit = partial(screen.admit, source)
        ranking, columns = region.guide.ranking(
            trail, Horizon.LATER, at=screen.at, area=None, method=DEFAULT, admit=admit, kept=kept
        )
        if ranking.total > 0:
            scale = visits**_BY_VISITS * total / ranking.total
            reasons = ranking.reasons(chosen := ranking.scored(columns, limit))
            streams.append(
                [
                    Found(source, row, score * scale, own_reason=reasons[column])
                    for column, row, score in chosen
                ]
            )
    return merged(streams, limit)
