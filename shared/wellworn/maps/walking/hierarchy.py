"""Searching a contraction hierarchy (Geisberger et al. 2008) by sweeps, as in RPHAST (Delling et al. 2011).

Every quickest walk has a twin that first climbs the hierarchy and then descends it. So a search needs only
the nodes above its spots, up to the first that have labels, and needs no priority queue.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Ints
from wellworn.core.compiling import compiled
from wellworn.maps.walking.costs import UNREACHED, widened
from wellworn.maps.walking.labels import Labels, hub_and_cost

NO_NODE = -1
SCRATCH_ROWS = 5
_PLACE, _ORDER, _STACK, _ARCS_DONE = range(4)
_SAVING = 4  # by hub: `UNREACHED` less the cost of reaching it


class Hierarchy(NamedTuple):
    """Each node's arcs to nodes above it. They are walked both ways."""

    starts: NDArray[np.int32]
    heads: NDArray[np.int32]
    costs: Ints
    skips: NDArray[np.int32]  # the lower node that a shortcut stands for, or NO_NODE


@compiled(forceinline=True)
def _is_labelled(spans: NDArray[np.int32], node: int) -> bool:
    return bool(len(spans) > 0 and spans[node, 1] > 0)


@compiled(nogil=True)
def climb(hierarchy: Hierarchy, labels: Labels, scratch: Ints, nodes: Ints, count: int) -> int:
    """Lists `nodes` and those above them up to any label, after the `count` listed. Returns the total.

    Each node is listed after all that are above it, and `nodes` are replaced by their places in the list.
    Place 0 stands for `NO_NODE`. `forget` must follow.
    """
    starts, heads, spans = hierarchy.starts, hierarchy.heads, labels.spans
    for index in range(len(nodes)):
        start = nodes[index]
        if start == NO_NODE:
            nodes[index] = 0
            continue
        depth = -1 if scratch[_PLACE, start] else 0
        scratch[_STACK, 0], scratch[_ARCS_DONE, 0] = start, 0
        while depth >= 0:
            node = scratch[_STACK, depth]
            first, end = (
                (0, 0) if _is_labelled(spans, node) else (widened(starts[node]), widened(starts[node + 1]))
            )
            for arc in range(first + scratch[_ARCS_DONE, depth], end):
                if not scratch[_PLACE, heads[arc]]:
                    scratch[_ARCS_DONE, depth] = arc + 1 - first
                    depth += 1
                    scratch[_STACK, depth], scratch[_ARCS_DONE, depth] = heads[arc], 0
                    break
            else:
                count, depth = count + 1, depth - 1
                scratch[_ORDER, count], scratch[_PLACE, node] = node, count
        nodes[index] = scratch[_PLACE, start]
    return count


@compiled(nogil=True)
def forget(scratch: Ints, count: int) -> None:
    for place in range(1, count + 1):
        scratch[_PLACE, scratch[_ORDER, place]] = 0


@compiled(nogil=True)
def sweep_up(hierarchy: Hierarchy, labels: Labels, scratch: Ints, costs: Ints) -> None:
    """Spreads `costs`, which has one for each place in the list, up to the labelled nodes."""
    starts, heads, arc_costs, _ = hierarchy
    for place in range(len(costs) - 1, 0, -1):
        node = scratch[_ORDER, place]
        if costs[place] < UNREACHED and not _is_labelled(labels.spans, node):
            for arc in range(starts[node], starts[node + 1]):
                above = scratch[_PLACE, heads[arc]]
                costs[above] = min(costs[above], costs[place] + arc_costs[arc])


@compiled(nogil=True)
def sweep_down(hierarchy: Hierarchy, labels: Labels, scratch: Ints, costs: Ints) -> None:
    """After `sweep_up`, spreads them by way of the hubs to every place."""
    (starts, heads, arc_costs, _), (spans, entries) = hierarchy, labels
    hubs = 0
    for place in range(1, len(costs)):
        if costs[place] < UNREACHED:
            node = scratch[_ORDER, place]
            for at in range(spans[node, 0], spans[node, 1]):
                hub, cost = hub_and_cost(entries[at])
                scratch[_STACK, hubs] = hub
                hubs += not scratch[_SAVING, hub]
                scratch[_SAVING, hub] = max(scratch[_SAVING, hub], UNREACHED - costs[place] - cost)
    for place in range(1, len(costs)):
        node, least = scratch[_ORDER, place], costs[place]
        for at in range(spans[node, 0], spans[node, 1]):
            hub, cost = hub_and_cost(entries[at])
            if cost >= least:
                break
            least = min(least, UNREACHED - scratch[_SAVING, hub] + cost)
        if not _is_labelled(spans, node):
            for arc in range(starts[node], starts[node + 1]):
                least = min(least, costs[scratch[_PLACE, heads[arc]]] + arc_costs[arc])
        costs[place] = least
    for at in range(hubs):
        scratch[_SAVING, scratch[_STACK, at]] = 0


@compiled(nogil=True)
def way_down(hierarchy: Hierarchy, scratch: Ints, costs: Ints, top: int) -> list[int]:
    """Every node from a place back to where the upward sweep of `costs` began."""
    nodes = [scratch[_ORDER, top]]
    for place in range(top + 1, len(costs)):
        lower = scratch[_ORDER, place]
        arc = _arc_between(hierarchy, lower, nodes[-1])
        if arc < 0 or costs[place] + hierarchy.costs[arc] != costs[top]:
            continue
        top, ahead = place, [lower]
        while ahead:
            here, there = nodes[-1], ahead[-1]
            arc = max(_arc_between(hierarchy, here, there), _arc_between(hierarchy, there, here))
            if hierarchy.skips[arc] == NO_NODE:
                nodes.append(ahead.pop())
            else:
                ahead.append(widened(hierarchy.skips[arc]))
    return nodes


@compiled(nogil=True)
def _arc_between(hierarchy: Hierarchy, lower: int, higher: int) -> int:
    for arc in range(hierarchy.starts[lower], hierarchy.starts[lower + 1]):
        if hierarchy.heads[arc] == higher:
            return arc
    return -1
