"""Simulated travellers as a build takes them, with the stays that their phones' fixes give."""

import numpy as np

from wellworn.core.traveller import Traveller
from wellworn.simulation import simulate_day
from wellworn.simulation.town import Town
from wellworn.tracking.detector import detect_stays

_FIRST_DAY = 20_200


def travellers_in(
    town: Town, *, people: int = 40, days: int = 4, seed: int = 1, first_day: int = _FIRST_DAY
) -> list[Traveller]:
    """Days are counted from 1970."""
    travellers = []
    for number in range(people):
        fixes = [simulate_day(number, first_day + day, seed=seed, town=town)[0] for day in range(days)]
        travellers.append(
            Traveller(f"{number:016x}", f"simulated-{number + 1}", detect_stays(np.concatenate(fixes)))
        )
    return travellers
