"""What a caller asks each query route."""

import random
from collections.abc import Callable
from typing import NamedTuple


class Place(NamedTuple):
    id: str
    lat: float
    lon: float


class Question(NamedTuple):
    title: str
    target: Callable[[Place], str]  # from a place that the caller is near
    fewest_features: int = 0  # on average: an empty answer is cheap, so its speed means nothing
    is_personal: bool = False


_random = random.Random(0)


def _from(route: str) -> Callable[[Place], str]:
    """No two positions are alike, so no answer can be reused."""

    def target(place: Place) -> str:
        lat, lon = _random.gauss(place.lat, 0.005), _random.gauss(place.lon, 0.005)
        return f"/v1/{route}?lat={lat:.6f}&lon={lon:.6f}"

    return target


def _around(route: str) -> Callable[[Place], str]:
    return lambda place: f"{_from(route)(place)}&radius_m={_random.randrange(2_000, 6_000)}"


QUESTIONS = {
    "places": Question("Nearby places", _around("places"), 8),
    "place": Question("One place", lambda place: f"/v1/places/{place.id}"),
    "sequences": Question("Sequences", _around("sequences"), 3),
    "experts": Question("Experts", _around("experts")),
    "recommendations": Question("Recommendations", _around("recommendations"), 8, True),
    "next": Question("Next place", _around("next"), 8, True),
    "next-moving": Question("Next place, from a new position each time", _from("next"), 8, True),
    "nearby": Question("`/v1/nearby`, from a new position each time", _from("nearby"), 8, True),
    "itinerary": Question("An itinerary of five stops", lambda at: f"/v1/itinerary?from={at.id}", 4, True),
    "my-stays": Question("The latest 20 stays", lambda _: "/v1/me/stays?order=newest&limit=20", 20, True),
    "my-trips": Question("The latest 20 trips", lambda _: "/v1/me/trips?order=newest&limit=20", 20, True),
    "me": Question("`/v1/me`", lambda _: "/v1/me", is_personal=True),
    "devices": Question("Devices", lambda _: "/v1/me/devices", is_personal=True),
    "model": Question("The model's description", lambda _: "/v1/model"),
}
