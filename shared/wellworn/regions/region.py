"""One region's model, as a part of one version of the world."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.mining.atlas import Atlas
from wellworn.mining.places.tree import ROOT
from wellworn.mining.scores.sequences import Sequences, turnover, with_classical
from wellworn.model import Model
from wellworn.regions.manifest import Scale

_Derived = TypeVar("_Derived")


class Region:
    """Rows of `atlas` and of `guide` are the same. The guide lasts until the region is built again."""

    def __init__(self, model: Model, scale: Scale | None = None) -> None:
        self.model, self.guide = model, model.guide
        self.atlas = on_scale(model.atlas, scale) if scale else model.atlas
        """Its scores under the root compare with those of every other region."""
        self._derived: dict[Callable[[Atlas], Any], Any] = {}

    def derived(self, make: Callable[[Atlas], _Derived]) -> _Derived:
        """`make(atlas)`, made once and freed with the region."""
        if make not in self._derived:
            self._derived[make] = make(self.atlas)
        found: _Derived = self._derived[make]
        return found


def on_scale(atlas: Atlas, scale: Scale) -> Atlas:
    level, scores = atlas.places.level, atlas.scores
    interest, hits = (
        _under_root(rows, rows[ROOT] * np.take(factors, level))
        for rows, factors in ((scores.interest, scale.interest), (scores.hits, scale.hits))
    )
    pairs, triples = (experience_on_scale(each, level, scale) for each in (atlas.pairs, atlas.triples))
    totals = turnover(pairs, len(level))
    for id, *crossing in scale.crossings:
        totals[:, atlas.places.index(id)] += crossing
    pairs, triples = with_classical(pairs, triples, interest, totals)
    return replace(atlas, scores=replace(scores, interest=interest, hits=hits), pairs=pairs, triples=triples)


def experience_on_scale(table: Sequences, level: Ints, scale: Scale) -> Sequences:
    scaled = table.experience[ROOT] * np.take(scale.experience, level[table.origins])
    return replace(table, experience=_under_root(table.experience, scaled))


def _under_root(scores: Floats, row: Floats) -> Floats:
    return np.vstack([row, scores[ROOT + 1 :]])
