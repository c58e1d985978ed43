"""From the id of any place to its region and its position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats
from wellworn.mining.indexes.id_index import IdIndex

if TYPE_CHECKING:  # ingest reads the directory, and does without the miner's libraries
    from wellworn.mining.atlas import Atlas


class IdStatus(IntEnum):
    """What a check-in that names the id needs to know."""

    OTHER = 0
    DISCOVERED = 1
    HIDDEN = 2


@dataclass(frozen=True)
class Directory:
    index: IdIndex  # into the columns
    region: NDArray[np.int32]  # its number in the manifest
    standing: NDArray[np.uint8]
    position: Floats  # a row is a latitude and a longitude

    @classmethod
    def of(cls, atlas: "Atlas") -> Self:
        places, standing = atlas.places, atlas.check_in_positions()
        known = {
            one.id: (one.lat, one.lon) for one in (*(each.as_site() for each in atlas.former), *atlas.hidden)
        }
        known |= zip(places.ids, zip(places.lat.tolist(), places.lon.tolist(), strict=True), strict=True)
        kinds = {
            id: IdStatus.HIDDEN if position is None else IdStatus.DISCOVERED
            for id, position in standing.items()
        }
        return cls(
            IdIndex.of(list(known)),
            np.zeros(len(known), dtype=np.int32),
            np.array([kinds.get(id, IdStatus.OTHER) for id in known], dtype=np.uint8),
            np.array([standing.get(id) or position for id, position in known.items()]).reshape(-1, 2),
        )

    def only(self, keys: NDArray[np.uint64]) -> Self:
        kept = np.isin(self.index.keys, keys)
        return replace(self, index=IdIndex(self.index.keys[kept], self.index.rows[kept]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts are numbered in order, and the first to have an id keeps it."""
        keys = np.concatenate([part.index.keys for part in parts])
        keys, firsts = np.unique(keys, return_index=True)
        return cls(
            IdIndex(keys, np.arange(len(keys))),
            np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.index.keys) for part in parts])[
                firsts
            ],
            np.concatenate([part.standing[part.index.rows] for part in parts])[firsts],
            np.concatenate([part.position[part.index.rows] for part in parts])[firsts],
        )

    def positions(self, ids: Sequence[str]) -> dict[str, tuple[float, float] | None]:
        """Where the discovered ones among `ids` are, and None for those that are hidden."""
        found: dict[str, tuple[float, float] | None] = {}
        for id in ids:
            if (row := self.index.row_of(id)) >= 0 and (standing := self.standing.item(row)):
                lat, lon = self.position[row].tolist()
                found[id] = (lat, lon) if standing == IdStatus.DISCOVERED else None
        return found
