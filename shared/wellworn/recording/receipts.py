"""Which import gave which check-ins and ready-made stays. `tracking.givers` does the same for fixes."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

from msgspec import Struct

OTHERS = "others"  # stands for the receipt of all that no import sent
DIGEST_BYTES = 8


class Given(Struct, frozen=True):
    """Digests of packed stays."""

    owned: frozenset[bytes] = frozenset()  # it was the first to give them
    repeated: frozenset[bytes] = frozenset()


def digest_of(record: bytes) -> bytes:
    return blake2b(record, digest_size=DIGEST_BYTES).digest()


def digests_of(records: Iterable[bytes]) -> frozenset[bytes]:
    return frozenset(map(digest_of, records))


def passed_on(owned: frozenset[bytes], others: Mapping[str, Given]) -> dict[str, Given]:
    """By receipt, what it now owns: each stay passes to the first of the `others` that also gave it."""
    shares = {}
    for receipt, given in others.items():
        if share := owned & (given.owned | given.repeated):
            shares[receipt], owned = Given(owned=share), owned - share
    return shares
