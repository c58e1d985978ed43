"""The signals of going back, which come from the traveller's own history alone."""

import math

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.compiling import kernel
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.recommending.blend.signals import Signal, Signals
from wellworn.recommending.trails import MAX_VISITS, Trail

_HALF_LIFE = 30  # visits
SAME_OUTING_S = 6 * HOUR_S
_SAME_HOUR_S = 1.5 * HOUR_S
_FIRST = Signal.KNOWN.value


def add_habits(signals: Signals, candidates: Ints, trail: Trail, at: int) -> None:
    """`candidates` ascend."""
    _add(signals, candidates, trail.located.visited, trail.located.arrived, trail.last, at)


@kernel
def _add(signals: Signals, candidates: Ints, visited: Ints, arrived: Ints, last: int, at: int) -> None:
    count, column = len(visited), np.searchsorted(candidates, visited[-MAX_VISITS:])
    first = count - len(column)
    for visit in range(first, count):
        index = column[visit - first]
        if index == len(candidates) or candidates[index] != visited[visit]:
            continue
        own, age = signals[:, index], count - 1 - visit
        fresh = _HALF_LIFE / (_HALF_LIFE + age)
        own[Signal.KNOWN.value] = math.e - 1
        own[Signal.OWN_VISITS.value] += 1
        own[Signal.OWN_LATELY.value] += 4 * 0.5 ** (age / _HALF_LIFE)
        own[Signal.JUST_LEFT.value] = age == 1
        if visit and visited[visit - 1] == last:
            own[Signal.OWN_MOVES.value] += 1
            if not len(arrived) or arrived[visit] - arrived[visit - 1] <= SAME_OUTING_S:
                own[Signal.OWN_STEPS.value] += 4 * fresh
            if visit > 1 and visited[visit - 2] == visited[count - 2]:
                own[Signal.OWN_ROUTE.value] += 4 * fresh
        for other in range(max(visit - 3, 0), min(visit + 4, count - 1)):
            if visited[other] == last and (
                not len(arrived) or abs(arrived[visit] - arrived[other]) <= SAME_OUTING_S
            ):
                own[Signal.OWN_OUTINGS.value] += 2 * fresh
        if len(arrived):
            apart_s = (arrived[visit] - at - HOUR_S + DAY_S // 2) % DAY_S - DAY_S // 2
            own[Signal.OWN_HOUR.value] += 4 * fresh / (1 + (apart_s / _SAME_HOUR_S) ** 4)
            own[Signal.TODAY.value] = abs(at - arrived[visit]) < 2 * SAME_OUTING_S
    for index in np.flatnonzero(signals[_FIRST]):
        for signal in range(_FIRST, len(signals)):
            signals[signal, index] = math.log1p(signals[signal, index])
