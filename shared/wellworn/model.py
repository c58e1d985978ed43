"""The model that the query service answers from, and its stored form."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from scipy.sparse import csr_array

from wellworn.catalog import Catalog
from wellworn.mining.atlas import Atlas
from wellworn.mining.build import mine
from wellworn.mining.rules import MiningRules
from wellworn.recommending.guide import Guide
from wellworn.recommending.recommender import Recommender, fit
from wellworn.traveller import Traveller
from wellworn.versions import FORMAT, refuse_newer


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
    previous: Model | None = None,
    rules: MiningRules = MiningRules(),
    now: int = 0,
) -> Model:
    """`previous` lends its place ids to the places that are still there."""
    atlas, visits = mine(travellers, catalog, previous.atlas if previous else None, rules)
    return Model(atlas, fit(atlas, visits, rules), now, len(np.unique(visits.user)), len(visits))


def pack_model(model: Model) -> bytes:
    """MessagePack, with arrays in NumPy's own format. Nothing in it is ever executed."""
    return msgspec.msgpack.encode((FORMAT, model), enc_hook=_pack_array)


def unpack_model(packed: bytes) -> Model:
    stored_format, body = msgspec.msgpack.decode(packed, type=tuple[int, msgspec.Raw])
    refuse_newer("the published model", stored_format)
    return msgspec.msgpack.decode(body, type=Model, dec_hook=_unpack_array)


def _pack_array(value: Any) -> Any:
    if isinstance(value, csr_array):
        return value.data, value.indices, value.indptr, value.shape
    if isinstance(value, np.generic):
        return value.item()
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getvalue()


def _unpack_array(_: type, stored: Any) -> Any:
    if isinstance(stored, list):
        *parts, shape = stored
        data, indices, starts = (_unpack_array(np.ndarray, part) for part in parts)
        return csr_array((data, indices, starts), shape=tuple(shape))
    return np.load(io.BytesIO(stored), allow_pickle=False)
