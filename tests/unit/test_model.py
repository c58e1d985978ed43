"""A stored model opens without copying its arrays or building its indexes."""

from dataclasses import replace

import numpy as np
import pytest

from tests.unit.mining.town import outing, person
from wellworn.model import build_model, pack_model, unpack_model
from wellworn.recommending.weights import Blend


@pytest.fixture(scope="module")
def built():
    return build_model([person(outing((0, 0), (1000, 0), (2000, 0))) for _ in range(6)])


def test_arrays_are_aligned_views_of_what_was_fetched(built):
    memory = np.frombuffer(pack_model(built), np.uint8).copy()
    model = unpack_model(memory.data)
    for array in (
        model.atlas.places.lat,
        model.atlas.places.ancestors,
        model.atlas.places.id_index.keys,
        model.atlas.pairs.origins,
        model.atlas.indexes.locator.by_position.keys,
        model.atlas.indexes.visited_by_level[-1].keys,
        model.recommender.evidence.links.data,
    ):
        assert np.shares_memory(array, memory)
        assert array.flags.aligned


def test_every_index_comes_ready_made_and_as_it_was_built(built):
    assert pack_model(unpack_model(pack_model(built))) == pack_model(built)


def test_a_model_with_other_signals_keeps_its_places_and_ranks_by_visitors(built):
    blends = {horizon: Blend(blend.overall[:-2], {}) for horizon, blend in built.recommender.blends.items()}
    model = unpack_model(pack_model(replace(built, recommender=replace(built.recommender, blends=blends))))
    assert list(model.atlas.places.ids) == list(built.atlas.places.ids)
    assert model.recommender.validation.next.serving == "count"
    assert [len(each.overall) for each in model.recommender.blends.values()] == [
        len(each.overall) for each in built.recommender.blends.values()
    ]
