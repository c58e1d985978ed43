"""Gives the places of a list their walks."""

import math
from operator import attrgetter

import numpy as np

from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position

_row, _source, _walk_s = map(attrgetter, ("row", "source", "walk_s"))


def add_walks(finder: Finder, position: Position, found: list[Found], within_m: float = math.inf) -> bool:
    """To those that have none yet, if there are any. Those that are not `within_m` are estimated."""
    if None not in map(_walk_s, found):
        return False
    network, sources = finder.walking_at(position), set(map(_source, found))
    for source in sources:
        own = found if len(sources) == 1 else [each for each in found if each.source is source]
        rows = np.fromiter(map(_row, own), np.int64, len(own))
        walks = network.walks_to(source.goals_on(network), rows, position.lat, position.lon, 1, within_m)
        _, (seconds,), (estimated,) = walks.tolist()
        for each, walk_s, is_estimated in zip(own, seconds, estimated, strict=False):
            if each.walk_s is None:
                each.walk_s, each.walk_estimated = walk_s, is_estimated > 0
    return True
