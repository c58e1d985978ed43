"""Makes one list of several.

The crowd's scores and the map's are brought to one scale by what one visitor is worth: the most prominent
place of a map counts as `PEOPLE_OF_PROMINENCE` visitors. A place that has both takes the higher.
"""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter

from wellworn.finding.found import Found
from wellworn.finding.source import PEOPLE_OF_PROMINENCE, Source

by_score = attrgetter("score")


def merged(streams: Iterable[list[Found]], limit: int) -> list[Found]:
    """Each has distinct places, best first."""
    if len(filled := list(filter(None, streams))) == 1:
        return filled[0][:limit]
    return _distinct(sorted(chain(*filled), key=by_score, reverse=True), limit)


def beside(crowded: list[Found], by_worth: list[Found], per_visitor: float, limit: int) -> list[Found]:
    if not crowded or not by_worth:
        return crowded or by_worth
    if per_visitor <= 0:
        return followed_by(crowded, by_worth, limit)
    for each in by_worth:
        each.score *= per_visitor * PEOPLE_OF_PROMINENCE
    return merged([crowded, by_worth], limit)


def followed_by(found: list[Found], rest: list[Found], limit: int) -> list[Found]:
    """The rest score 0, or less if the list has gone below it."""
    score = min(found[-1].score, 0.0) if found else 0.0
    for each in rest:
        each.score = score
    return _distinct(found + rest, limit)


def _distinct(found: Iterable[Found], limit: int) -> list[Found]:
    firsts: dict[tuple[Source, int], Found] = {}
    for each in found:
        firsts.setdefault((each.source, each.row), each)
    return list(firsts.values())[:limit]
