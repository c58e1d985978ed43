"""A world's travellers asking about the places around them."""

import random
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np

from benchmarks.rig import load
from benchmarks.rig.deployment import Deployment, publish
from benchmarks.workloads.world import World

QUERIES = ("places", "sequences", "experts", "recommendations", "next", "itinerary")
_JITTER_DEGREES = 0.005


class Asker(NamedTuple):
    token: str
    visited: list[int]


class Questions:
    """Each comes from the next traveller, about a random circle near somewhere that they have been."""

    def __init__(self, world: World, askers: list[Asker]) -> None:
        self.askers, self._turns = askers, cycle(askers)
        self._places, self._random = world.model.atlas.places, random.Random(0)

    @classmethod
    async def of(cls, deployment: Deployment, world: World) -> Self:
        """Publishes the world's model, and stores the histories of those who will ask."""
        await publish(deployment.database, world.packed_model)
        travellers = world.travellers[: deployment.lab.sized(10_000, quick=2_000)]
        users = await deployment.add_users(len(travellers))
        pairs = list(zip(users, travellers, strict=True))
        await deployment.record([user.batch(stays=traveller.stays.tobytes()) for user, traveller in pairs])
        located = ((user, world.model.atlas.locate(traveller.stays)) for user, traveller in pairs)
        return cls(
            world, [Asker(user.token, at[at >= 0].tolist()) for user, at in located if np.any(at >= 0)]
        )

    def requests(self, query: str, count: int) -> list[bytes]:
        return [load.get(self.target(query, asker), asker.token) for asker in islice(self._turns, count)]

    def target(self, query: str, asker: Asker) -> str:
        place = asker.visited[-1] if query == "next" else self._random.choice(asker.visited)
        if query == "itinerary":
            return f"/v1/itinerary?from={self._places.ids[place]}"
        lat = self._places.lat.item(place) + self._random.gauss(0, _JITTER_DEGREES)
        lon = self._places.lon.item(place) + self._random.gauss(0, _JITTER_DEGREES)
        return f"/v1/{query}?lat={lat:.6f}&lon={lon:.6f}&radius_m={self._random.randrange(2_000, 6_000)}"
