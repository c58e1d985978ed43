"""The best places of an area or around a position, with variety, from a `Forest` of their categories."""

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.finding.filters import (
    Records,
    Terms,
    by_hours,
    closeness_of,
    gap_m,
    is_wanted,
    steps_of_arrival,
    steps_open,
)
from wellworn.finding.forest import gaps_m, promise_of, sight_of
from wellworn.finding.waiting import is_behind, pop, push, rounded
from wellworn.maps.walking.costs import widened

_MORE_OF_THE_SAME = 0.35  # a score is divided by 1, plus this for each earlier place of its family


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
    terms: Terms,
    nodes: Records,
    plane: Floats,
    queue: Ints,
    steps: Ints,
    family: Ints,
    limit: int,
) -> list[tuple[int, float, int, float]]:
    """Rows, scores, longest ways and gaps, best first. The groups are categories; family 0 has no variety.

    A node waits with a promise. If its score is behind another's once it is worked out, it waits again.
    """
    found, divisors, sight = [(0, 0.0, 0, 0.0)][:0], np.ones(len(family) + 1), sight_of(plane, terms)
    queue[0] = 0
    for category, weight in enumerate(weights):
        root = len(nodes) - len(weights) + category
        if weight * nodes[root]["worth"]:
            push(queue, nodes[root]["worth"] * weight, root)
    while queue[0] and len(found) < limit:
        number = pop(queue)
        node = nodes[number]
        first, kin = widened(node["first"]), family[node["group"]]
        weight, score, longest_s, arrivals, if_closed = weights[node["group"]] / divisors[kin], 0.0, 0, 0, 1.0
        if node["children"]:
            score = promise_of(node, sight, terms) * weight
            if terms.opening:
                arrivals, if_closed = steps_of_arrival(*gaps_m(node, sight), terms)
                score *= 1.0 if steps[number] & arrivals else if_closed
        elif is_wanted(places[first], first, weights, without, terms):
            share, longest_s = by_hours(places[first], table, terms)
            score = node["worth"] * closeness_of(places[first], terms) * weight * share
        if not score:
            continue
        if is_behind(queue, score, number):
            push(queue, score, number)
        elif node["children"]:
            for child in range(first, first + node["children"]):
                share = 1.0 if terms.opening and steps[child] & arrivals else if_closed
                score = promise_of(nodes[child], sight, terms) * weight * share if share else 0.0
                if score:
                    push(queue, score, child)
        else:
            found.append((first, rounded(score), longest_s, gap_m(places[first], terms)))
            divisors[kin] += _MORE_OF_THE_SAME * (kin > 0)
    return found
