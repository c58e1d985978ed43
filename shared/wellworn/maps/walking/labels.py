"""Hub labels (Abraham et al. 2012) for the top of a contraction hierarchy, where its arcs are densest.

A node's label lists the nodes above it at which its quickest walks turn downward, with their costs. The
quickest walk between two labelled nodes passes a hub that both list, so nothing above them is searched.
"""

from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.compiling import compiled
from wellworn.maps.walking.costs import LONGEST_COST, UNREACHED
from wellworn.maps.walking.joining import Int32s

MOST_ENTRIES = 6_000_000  # of 8 bytes. Lower nodes go without labels, and climb to those that have one.

_HUB_BITS, _CM_BITS = 23, 20  # of an entry, with the hundredths of a second above them


class Labels(NamedTuple):
    spans: Int32s  # (nodes, 2): where each one's entries start and end, or zeros
    entries: Ints  # the cheapest first


NO_LABELS = Labels(np.zeros((0, 2), np.int32), np.zeros(0, np.int64))


@compiled(forceinline=True)
def hub_and_cost(entry: int) -> tuple[int, int]:
    cost = entry >> _HUB_BITS
    return entry & (1 << _HUB_BITS) - 1, cost >> _CM_BITS << 32 | cost & (1 << _CM_BITS) - 1


@compiled(forceinline=True)
def _entry_of(hub: int, cost: int) -> int:
    return (cost >> 32 << _CM_BITS | cost & (1 << _CM_BITS) - 1) << _HUB_BITS | hub


def labels_of(starts: Int32s, heads: Int32s, arc_costs: Ints) -> Labels:
    spans, entries = _label(starts, heads, arc_costs, MOST_ENTRIES)
    for start, end in spans[spans[:, 1] > 0].tolist():
        entries[start:end].sort()
    return Labels(spans, entries.copy())  # without the room that is left over


@compiled(nogil=True)
def _label(starts: Int32s, heads: Int32s, arc_costs: Ints, most: int) -> tuple[Int32s, Ints]:
    """From the top down. A hub's number is its place in that order."""
    order = _from_the_top(starts, heads)
    spans, entries, used = np.zeros((len(order), 2), np.int32), np.empty(most, np.int64), 0
    costs, hubs = np.full(len(order), UNREACHED), np.empty(len(order), np.int64)
    for number, node in enumerate(order):
        hubs[0], costs[number], count = number, 0, 1
        for arc in range(starts[node], starts[node + 1]):
            for at in range(spans[heads[arc], 0], spans[heads[arc], 1]):
                hub, cost = hub_and_cost(entries[at])
                if (cost := cost + arc_costs[arc]) > LONGEST_COST:
                    continue
                if costs[hub] == UNREACHED:
                    hubs[count], count = hub, count + 1
                costs[hub] = min(costs[hub], cost)
        if used + count > most:
            break
        first = used
        for hub in hubs[:count]:  # one that is reached sooner by way of another is left out
            for at in range(spans[order[hub], 0], spans[order[hub], 1]):
                higher, cost = hub_and_cost(entries[at])
                if costs[higher] + cost < costs[hub]:
                    break
            else:
                entries[used], used = _entry_of(hub, costs[hub]), used + 1
        for hub in hubs[:count]:
            costs[hub] = UNREACHED
        spans[node, 0], spans[node, 1] = first, used
    return spans, entries[:used]


@compiled(nogil=True)
def _from_the_top(starts: Int32s, heads: Int32s) -> Ints:
    """The nodes, by the most arcs that lead up to each in a row."""
    below, order = np.zeros(len(starts) - 1, np.int64), np.empty(len(starts) - 1, np.int64)
    for head in heads:
        below[head] += 1
    free = len(order)
    for node in range(len(order)):
        if not below[node]:
            order[free := free - 1] = node
    for at in range(len(order) - 1, -1, -1):
        for arc in range(starts[order[at]], starts[order[at] + 1]):
            below[heads[arc]] -= 1
            if not below[heads[arc]]:
                order[free := free - 1] = heads[arc]
    return order
