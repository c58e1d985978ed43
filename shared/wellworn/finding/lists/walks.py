"""Gives the places of a list their walks."""

import math
from operator import attrgetter

import numpy as np

from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position

_row = attrgetter("row")


def add_walks(finder: Finder, position: Position, found: list[Found], within_m: float = math.inf) -> bool:
    """To those that have none yet, if there are any. Those that are not `within_m` are estimated."""
    network = None
    for each in found:
        if each.walk_s is None:
            source, network = each.source, network or finder.walking_at(position)
            own = [other for other in found if other.source is source]
            rows = np.fromiter(map(_row, own), np.int64, len(own))
            walks = network.walks_to(source.goals_on(network), rows, position.lat, position.lon, 1, within_m)
            _, (seconds,), (estimated,) = walks.tolist()
            for other, walk_s, is_estimated in zip(own, seconds, estimated, strict=False):
                other.walk_s, other.walk_estimated = walk_s, is_estimated > 0
    return network is not None
