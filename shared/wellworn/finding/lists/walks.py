"""Gives the places of a list their walks."""

import numpy as np

from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position


def add_walks(finder: Finder, position: Position, found: list[Found]) -> None:
    """To those that have none yet."""
    for each in found:
        if each.walk_s is None:
            source, network = each.source, finder.walking_at(position)
            own = [other for other in found if other.source is source]
            rows = np.array([other.row for other in own])
            _, (seconds,), (estimated,) = network.walks_to(source.goals_on(network), rows, *position).tolist()
            for other, walk_s, is_estimated in zip(own, seconds, estimated, strict=False):
                other.walk_s, other.walk_estimated = walk_s, is_estimated > 0
