"""How good a ranking is. `hits` says of each rank, best first, whether the traveller went there."""

from functools import cache

import numpy as np

from wellworn.core.arrays import Floats, Mask


def ndcg(hits: Mask, relevant: int, depth: int) -> Floats:
    """Of one ranking, or of one in each row."""
    discounts = _discounts(depth)
    return np.asarray(hits[..., :depth] @ discounts[: hits.shape[-1]] / discounts[:relevant].sum())


@cache
def _discounts(depth: int) -> Floats:
    return 1 / np.log2(np.arange(depth) + 2)


def precision(hits: Mask, depth: int) -> float:
    return float(hits[:depth].sum() / depth)


def average_precision(hits: Mask, relevant: int) -> float:
    """The mean of the precision at each relevant place; one that was never ranked counts as 0."""
    ranks = np.flatnonzero(hits) + 1
    return float(np.sum(np.arange(1, len(ranks) + 1) / ranks) / relevant)
