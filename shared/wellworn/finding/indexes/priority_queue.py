"""A priority queue of numbers in an array, which is several times as quick as compiled `heapq`.

`queue[0]` is its length. An entry holds a score, to 32 bits, and a number; the lowest number wins a tie.
"""

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.compiling import compiled


@compiled(forceinline=True)
def rounded(score: float) -> float:
    """As an entry has it, so that a list's scores never rise."""
    return np.float64(np.float32(score))


@compiled(forceinline=True)
def _entry(score: float, number: int) -> int:
    return number - (int(np.float32(score).view(np.int32)) << 32)


@compiled(forceinline=True)
def is_behind(queue: Ints, score: float, number: int) -> bool:
    return bool((queue[0] > 0) & (_entry(score, number) > queue[1]))


@compiled(forceinline=True)
def highest(queue: Ints) -> float:
    return np.float64(np.int32(-(queue[1] >> 32)).view(np.float32))


@compiled(forceinline=True)
def push(queue: Ints, score: float, number: int) -> None:
    settle(queue, append(queue, queue[0], score, number))


@compiled(forceinline=True)
def append(queue: Ints, length: int, score: float, number: int) -> int:
    """Unless its score is 0. Gives the new length, for `settle`. With no branch, a loop of these overlaps."""
    queue[length + 1] = _entry(score, number)
    return length + (score > 0)


@compiled(forceinline=True)
def settle(queue: Ints, length: int) -> None:
    for at in range(queue[0] + 1, length + 1):
        _rise(queue, at, queue[at])
    queue[0] = length


@compiled(forceinline=True)
def pop(queue: Ints) -> int:
    """The number with the highest score."""
    best, last, at = queue[1], queue[0], 1
    entry = queue[last]
    while 2 * at < last:
        child = 2 * at + ((queue[2 * at + 1] < queue[2 * at]) & (2 * at + 1 < last))
        queue[at], at = queue[child], child
    _rise(queue, at, entry)
    queue[0] = last - 1
    return int(best & 0xFFFFFFFF)


@compiled(forceinline=True)
def _rise(queue: Ints, at: int, entry: int) -> None:
    while at > 1 and entry < queue[at >> 1]:
        queue[at], at = queue[at >> 1], at >> 1
    queue[at] = entry
