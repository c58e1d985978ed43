"""Gives the places of a list their walks."""

from operator import attrgetter

import numpy as np

from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position

_row = attrgetter("row")


def add_walks(finder: Finder, position: Position, found: list[Found]) -> bool:
    """To those that have none yet, if there are any."""
    network = None
    for each in found:
        if each.walk_s is None:
            source, network = each.source, network or finder.walking_at(position)
            own = [other for other in found if other.source is source]
            rows = np.fromiter(map(_row, own), np.int64, len(own))
            _, (seconds,), (estimated,) = network.walks_to(source.goals_on(network), rows, *position).tolist()
            for other, walk_s, is_estimated in zip(own, seconds, estimated, strict=False):
                other.walk_s, other.walk_estimated = walk_s, is_estimated > 0
    return network is not None
