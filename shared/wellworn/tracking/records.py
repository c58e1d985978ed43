"""Stays as single packed records, which can be members of a set."""

from collections.abc import Iterable

import numpy as np

from wellworn.tracking.stays import STAY, Stays


def split_records(packed: bytes) -> list[bytes]:
    return [packed[start : start + STAY.itemsize] for start in range(0, len(packed), STAY.itemsize)]


def join_records(records: Iterable[bytes]) -> Stays:
    return np.frombuffer(bytearray().join(records), STAY)
