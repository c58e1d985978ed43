"""Finds places by their ids. Unlike a dictionary, it is only arrays, and costs nothing to load."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Ints
from wellworn.tracking.stays import name_key


@dataclass(frozen=True)
class IdIndex:
    keys: NDArray[np.uint64]  # the `name_key` of each id, in ascending order
    rows: Ints

    @classmethod
    def of(cls, ids: Sequence[str]) -> Self:
        keys = np.array([name_key(id) for id in ids], dtype=np.uint64)
        order = np.argsort(keys)
        return cls(keys[order], order)

    def rows_of(self, keys: NDArray[np.uint64]) -> Ints:
        """-1 for a key that no id has."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = self.keys.searchsorted(keys)
        return np.where(self.keys.take(at, mode="clip") == keys, self.rows.take(at, mode="clip"), -1)

    def row_of(self, id: str) -> int:
        at = bisect_left(keys := self.keys.data, key := name_key(id))  # for one key, far quicker than NumPy
        return self.rows.item(at) if at < len(keys) and keys[at] == key else -1
