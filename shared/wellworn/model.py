"""The model that the query service answers from, and its stored form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from wellworn.core.catalog import Catalog
from wellworn.core.packing import pack, unpack
from wellworn.core.traveller import Traveller
from wellworn.maps.city_map import CityMap
from wellworn.mining.atlas import Atlas
from wellworn.mining.build import mine
from wellworn.mining.format_1 import read_format_1
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.signals import SIGNALS
from wellworn.recommending.guide import Guide
from wellworn.recommending.recommender import Recommender, fit, fit_without_visits


@dataclass(frozen=True)
class Model:
    atlas: Atlas
    recommender: Recommender
    built_at: int
    travellers: int  # who have a visit in it
    visits: int

    @cached_property
    def guide(self) -> Guide:
        return Guide(self.atlas, self.recommender)


def build_model(
    travellers: Sequence[Traveller],
    catalog: Catalog = Catalog(),
    *,
    maps: Sequence[CityMap] = (),
    previous: Model | None = None,
    rules: MiningRules = MiningRules(),
    now: int = 0,
) -> Model:
    """`previous` lends its place ids to the places that are still there."""
    before = previous.atlas if previous else None
    atlas, visits, elsewhere = mine(travellers, catalog, before, rules, maps=maps)
    return Model(atlas, fit(atlas, visits, elsewhere, rules), now, len(np.unique(visits.user)), len(visits))


class _OnlyAtlas(msgspec.Struct):
    atlas: Atlas


def pack_model(model: Model) -> bytes:
    return pack(model)


def unpack_model(packed: bytes | memoryview) -> Model:
    stored_format, body, view = unpack(packed, "the published model")
    if stored_format == 1:
        atlas, built_at, travellers, visits = read_format_1(body, view)
        return Model(atlas, fit_without_visits(atlas), built_at, travellers, visits)
    model = msgspec.msgpack.decode(body, type=Model, dec_hook=view)
    if any(len(blend.overall) != SIGNALS for blend in model.recommender.blends.values()):
        # Other code's, during an upgrade. Compiled code would read past the end of its arrays.
        return replace(model, recommender=fit_without_visits(model.atlas))
    return model


def unpack_atlas(packed: bytes | memoryview) -> Atlas:
    """Of a packed model, whatever shape its recommenders have."""
    stored_format, body, view = unpack(packed, "the published model")
    if stored_format == 1:
        return read_format_1(body, view)[0]
    return msgspec.msgpack.decode(body, type=_OnlyAtlas, dec_hook=view).atlas
