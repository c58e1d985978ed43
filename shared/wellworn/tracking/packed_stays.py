"""Stays as single packed records, which can be members of a set."""

import struct
from collections.abc import Iterable

import numpy as np

from wellworn.tracking.stays import STAY, Stays

_STRUCT_CODES = {"<i8": "q", "<u8": "Q", "<f8": "d", "<i4": "i", "<u4": "I", "|u1": "B"}

# `STAY`, for one record at a time.
STAY_FIELDS = STAY.names or ()
STAY_RECORD = struct.Struct("<" + "".join(_STRUCT_CODES[STAY[name].str] for name in STAY_FIELDS))
_OPAQUE = struct.Struct(f"{STAY.itemsize}s")


def in_time_order(records: Iterable[bytes]) -> list[bytes]:
    return sorted(records, key=STAY_RECORD.unpack)


def split_records(packed: bytes) -> list[bytes]:
    return [record for (record,) in _OPAQUE.iter_unpack(packed)]


def packed(stays: Stays) -> bytes:
    """As `tobytes`, which copies a column of a wider table field by field."""
    return stays.view(f"V{STAY.itemsize}").tobytes()


def join_records(records: Iterable[bytes]) -> Stays:
    return np.frombuffer(bytearray().join(records), STAY)
