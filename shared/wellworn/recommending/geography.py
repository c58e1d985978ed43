"""The finest places, as compiled code takes them."""

from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.geo import EARTH_RADIUS_M
from wellworn.mining.places.tree import DISTRICT, Places


class Geography(NamedTuple):
    position_m: Floats  # shape (places, 3), from the centre of the Earth
    district: Ints
    category: Ints  # 0 for none
    categories: int


def category_numbers(places: Places) -> dict[str | None, int]:
    names = dict.fromkeys((None, *places.categories[: places.finest_count]))
    return {name: number for number, name in enumerate(names)}


def geography_of(places: Places) -> Geography:
    finest, numbers = places.finest_count, category_numbers(places)
    category = [numbers[name] for name in places.categories[:finest]]
    return Geography(
        places.vectors[:finest] * EARTH_RADIUS_M,
        places.ancestors[DISTRICT, :finest],
        np.array(category, dtype=np.int64),
        len(numbers),
    )
