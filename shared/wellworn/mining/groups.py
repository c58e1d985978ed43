"""Grouping the rows of parallel columns, without a loop over the groups."""

import numpy as np
from numpy.typing import ArrayLike

from wellworn.arrays import Floats, Ints, Mask


def run_starts(*columns: Ints) -> Mask:
    """Which rows differ from the one before in any column."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def group_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """The group of each row and the first row of each group. Groups are numbered in sorted order."""
    order = np.lexsort(columns[::-1])
    starts = run_starts(*(column[order] for column in columns))
    group = np.empty(len(order), dtype=np.int64)
    group[order] = np.cumsum(starts) - 1
    return group, order[starts]


def count_people(group: Ints, user: Ints, groups: int) -> Ints:
    """How many distinct users have a row in each group."""
    _, firsts = group_rows(group, user)
    return np.bincount(group[firsts], minlength=groups)


def sums(group: Ints, values: ArrayLike, groups: int = 0) -> Floats:
    return np.asarray(np.bincount(group, np.asarray(values, dtype=np.float64), groups), dtype=np.float64)


def sum_vectors(group: Ints, vectors: Floats, groups: int) -> Floats:
    return np.stack([sums(group, axis, groups) for axis in vectors.T], axis=-1)


def medians(group: Ints, values: Floats, groups: int) -> Floats:
    """The median of each group's values; 0 for a group without any."""
    ordered = values[np.lexsort((values, group))]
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
