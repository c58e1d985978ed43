"""What one version of the model consists of, and all that can be said of it without loading a region."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.geo import Box
from wellworn.mining.places.tree import LEVEL_NAMES
from wellworn.model import Model
from wellworn.recommending.blend.validation import Validation

WITHHELD = "the model is out of service until a build has applied the latest deletions"

_ROUNDING = 1 + 1e-9


class Scale(NamedTuple):
    """A region's scores under the root have unit length by themselves. These give them the world's."""

    interest: tuple[float, ...]  # by the level of the places
    hits: tuple[float, ...]
    experience: tuple[float, ...]
    # By the id of a place: the travellers of the pairs that leave it for another region, and that reach it.
    crossings: tuple[tuple[str, float, float], ...] = ()

    def of_ceilings(self, ceilings: dict[str, float]) -> dict[str, float]:
        factors = self._asdict() | {"classical": np.maximum(self.interest, self.experience)}
        scaled = {}
        for key, score in ceilings.items():
            level, _, method = key.split()
            scaled[key] = float(
                score * factors[method][int(level)] * _ROUNDING if method in factors else score
            )
        return scaled


@dataclass(frozen=True)
class RegionEntry:
    """One region, or the root."""

    name: str  # that its model is stored under, and that changes with it
    size_bytes: int = 0
    inputs: str = ""  # a fingerprint of what it was built from
    contribution: str = ""  # the name that what the root needs of it is stored under
    cells: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    bounds: Box | None = None  # of its places, hidden ones too; None if it has none
    scale: Scale | None = None  # None if it is the whole world
    ceilings: dict[str, float] = field(default_factory=dict)  # the highest scores: see `ceiling_key`
    is_withheld: bool = False  # it is not served, and only carries its ids on to the next build

    @property
    def pieces(self) -> list[str]:
        return [name for name in (self.name, self.contribution) if name]

    def overlaps(self, cells: Ints) -> bool:
        """Cells ascend. A listing without any is a model of everywhere."""
        if not len(own := self.cells):
            return True
        return bool(
            own[0] <= cells[-1] and cells[0] <= own[-1] and np.isin(own, cells, assume_unique=True).any()
        )


def ceiling_key(level: int, length: int, method: str) -> str:
    """A place is a sequence of length 1."""
    return f"{level} {length} {method}"


@dataclass(frozen=True)
class Totals:
    built_at: int
    travellers: int
    visits: int
    sequences: int
    places_by_level: tuple[int, ...]
    missing: str | None  # why there is nothing to show
    validation: Validation

    @classmethod
    def of(cls, model: Model) -> Self:
        atlas = model.atlas
        return cls(
            model.built_at,
            model.travellers,
            model.visits,
            len(atlas.pairs.travellers) + len(atlas.triples.travellers),
            tuple(np.bincount(atlas.places.level, minlength=len(LEVEL_NAMES)).tolist()),
            atlas.missing,
            model.recommender.validation,
        )


@dataclass(frozen=True)
class Manifest:
    """The root holds the cities and the routes between regions. A region that is alone is its own root."""

    root: RegionEntry
    regions: tuple[RegionEntry, ...]
    totals: Totals
    withheld: tuple[RegionEntry, ...] = ()

    @property
    def listings(self) -> tuple[RegionEntry, ...]:
        """As the directory numbers them."""
        return (self.root, *self.regions)

    @property
    def pieces(self) -> set[str]:
        return {name for each in (*self.listings, *self.withheld) for name in each.pieces}
