"""Grouping the rows of parallel columns, without a loop over the groups."""

import numpy as np
from numpy.typing import ArrayLike

from wellworn.core.arrays import Floats, Ints, Mask


def run_starts(*columns: Ints) -> Mask:
    """Which rows differ from the one before in any column."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def group_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """The group of each row and the first row of each group. Groups are numbered in sorted order."""
    order, starts = _sorted_runs(*columns)
    group = np.empty(len(order), dtype=np.int64)
    group[order] = np.cumsum(starts) - 1
    return group, order[starts]


def sorted_rows(*columns: Ints) -> Ints:
    """As `np.lexsort`, but the first column counts most."""
    return _sorted_runs(*columns)[0]


def count_people(group: Ints, user: Ints, groups: int) -> Ints:
    """How many distinct users have a row in each group."""
    order, starts = _sorted_runs(group, user)
    return np.bincount(group[order[starts]], minlength=groups)


def sums(group: Ints, values: ArrayLike, groups: int = 0) -> Floats:
    return np.asarray(np.bincount(group, np.asarray(values, dtype=np.float64), groups), dtype=np.float64)


def sum_vectors(group: Ints, vectors: Floats, groups: int) -> Floats:
    return np.stack([sums(group, axis, groups) for axis in vectors.T], axis=-1)


def medians(group: Ints, values: Floats, groups: int) -> Floats:
    """The median of each group's values; 0 for a group without any."""
    by_value = np.argsort(values)
    ordered = values[by_value[sorted_rows(group[by_value])]]
    sizes = np.bincount(group, minlength=groups)
    filled = np.flatnonzero(sizes)
    starts = (np.cumsum(sizes) - sizes)[filled]
    result = np.zeros(groups)
    result[filled] = (ordered[starts + (sizes[filled] - 1) // 2] + ordered[starts + sizes[filled] // 2]) / 2
    return result


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges of these starts and lengths, laid end to end."""
    ends = np.cumsum(lengths)
    shifts: Ints = np.repeat(starts - ends + lengths, lengths)
    return shifts + np.arange(len(shifts))


def _sorted_runs(*columns: Ints) -> tuple[Ints, Mask]:
    """The stable order of the rows, and where in it each run of equal rows starts.

    If a row and its number fit in one integer, one plain sort does it, several times faster.
    """
    count = len(columns[0])
    lowest = [int(column.min()) if count else 0 for column in columns]
    bits = [
        (int(each.max(initial=low)) - low).bit_length() for each, low in zip(columns, lowest, strict=True)
    ]
    number_bits = count.bit_length()
    if sum(bits) + number_bits > 63:
        order = np.lexsort(columns[::-1])
        return order, run_starts(*(column[order] for column in columns))
    packed = np.zeros(count, dtype=np.int64)
    for column, low, width in zip(columns, lowest, bits, strict=True):
        packed <<= width
        packed |= np.subtract(column, low, dtype=np.int64)
    packed <<= number_bits
    packed |= np.arange(count)
    packed.sort()
    return packed & (1 << number_bits) - 1, run_starts(packed >> number_bits)
