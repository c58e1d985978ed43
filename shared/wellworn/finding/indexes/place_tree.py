"""The best places of an area or around a position, with variety, from a `Forest` of their categories."""

from typing import NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.finding.filters import (
    Records,
    Terms,
    TermValues,
    by_hours,
    closeness_of,
    is_wanted,
    most_by_hours,
    steps_open,
)
from wellworn.finding.indexes.box_trees import Forest, gaps_m, promise_of, sight_of
from wellworn.finding.indexes.priority_queue import append, highest, is_behind, pop, push, rounded, settle
from wellworn.maps.walking.costs import widened
from wellworn.mining.places.tree import FINEST

_MORE_OF_THE_SAME = 0.35  # a score is divided by 1, plus this for each earlier place of its family


class PlaceTree(NamedTuple):
    nodes: Records  # these three are a `Forest`
    plane: Floats
    queue: Ints
    rooms: Ints  # by category, where its own part of the queue begins
    family: Ints  # by category. Family 0 has no variety.

    @classmethod
    def of(cls, places: Records, family: Ints) -> Self:
        rows = np.flatnonzero(places["level"] == FINEST)
        forest = Forest.of(places, places["worth"], rows, places["category"][rows], len(family))
        sizes = np.bincount(forest.nodes["group"], minlength=len(family)) + 2
        return cls(*forest, sizes.cumsum() - sizes, family)


@compiled(nogil=True)
def steps_open_in(nodes: Records, places: Records, table: Ints, day_start: int) -> Ints:
    """For each node, the half hours in which any of its places is open, so that a night is quick too."""
    steps = np.zeros(len(nodes), np.int64)
    for number, node in enumerate(nodes):
        for child in range(node["first"], node["first"] + node["children"]):
            steps[number] |= steps[child]
        if node["worth"] and not node["children"]:
            steps[number] = steps_open(places[node["first"]], table, day_start)
    return steps


@compiled(error_model="numpy")
def best_in_tree(
    places: Records,
    weights: Floats,
    without: Ints,
    table: Ints,
    values: TermValues,
    nodes: Records,
    plane: Floats,
    queue: Ints,
    rooms: Ints,
    family: Ints,
    steps: Ints,
    limit: int,
) -> list[tuple[int, float, int, float]]:
    """Rows, scores, longest ways and closenesses, best first.

    Each category has a queue of its nodes, and waits in another by the best of those, its weight and variety.
    """
    terms, found = Terms(*values), [(0, 0.0, 0, 0.0)][:0]
    sight, divisors, categories = (
        sight_of(plane, terms),
        np.ones(len(family) + 1),
        np.zeros(len(family) + 2, np.int64),
    )
    for category, weight in enumerate(weights):
        root = len(nodes) - len(weights) + category
        if weight * nodes[root]["worth"]:
            queue[rooms[category]] = 0
            push(queue[rooms[category] :], nodes[root]["worth"], root)
            push(categories, nodes[root]["worth"] * weight, category)
    while categories[0] and len(found) < limit:
        category = pop(categories)
        own, kin = queue[rooms[category] :], family[category]
        weight = weights[category] / divisors[kin]
        while own[0] and not is_behind(categories, highest(own) * weight, category):
            number = pop(own)
            first = widened(nodes[number]["first"])
            if nodes[number]["children"]:
                length = own[0]
                for child in range(first, first + nodes[number]["children"]):
                    promise = promise_of(nodes[child], sight, terms)
                    if terms.opening:
                        promise *= most_by_hours(*gaps_m(nodes[child], sight), steps[child], terms)
                    length = append(own, length, promise, child)
                settle(own, length)
            elif is_wanted(places[first], first, weights, without, terms):
                share, longest_s = by_hours(places[first], table, terms)
                score = rounded(nodes[number]["worth"] * closeness_of(places[first], terms) * share)
                if (
                    not score
                    or is_behind(own, score, number)
                    or is_behind(categories, score * weight, category)
                ):
                    push(own, score, number)
                    continue
                found.append((first, rounded(score * weight), longest_s, closeness_of(places[first], terms)))
                divisors[kin] += _MORE_OF_THE_SAME * (kin > 0)
                break
        if own[0]:
            push(categories, highest(own) * (weights[category] / divisors[kin]), category)
    return found
