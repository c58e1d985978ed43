"""The indexes skip most places, and must give the order that scoring every one would."""

import random
from collections import Counter

import pytest

from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.tastes import NO_TASTES
from wellworn.finding.wanted import Position, Wanted
from wellworn.geo import EARTH_RADIUS_M, Circle, chord, distance_m
from wellworn.maps.city_map import MappedPlaces, Thing
from wellworn.maps.details import Description
from wellworn.maps.kinds import kind_of
from wellworn.maps.search import query_of

HALVING_M = 800.0
NAMES = {"Rosa": 0.85, "Rosalind": 0.7, "Primrosas": 0.25, "Tulip": 0}  # and how well "rosa" fits each
GROUNDS = {
    "a city": ((48.2, 16.4), 0.02),
    "the antimeridian": ((-16.8, 180), 0.02),
    "a pole": ((90, 0), 0.02),
    "the world": ((0, 0), 100),
}


@pytest.fixture(scope="module", params=GROUNDS)
def ground(request):
    """Its things, their source, and positions to ask from."""
    rng, ((lat, lon), spread) = random.Random(3), GROUNDS[request.param]

    def somewhere():
        north, east = rng.gauss(lat, spread), rng.gauss(lon, 100 if lat == 90 else spread)
        return Position(90 - abs((north + 90) % 360 - 180), (east + 180) % 360 - 180)

    def described():
        name, category = rng.choice(list(NAMES)), rng.choice(["museum", "cafe", "park", "bar"])
        return Description(f"The {name}", category, prominence=rng.uniform(0.05, 1))

    things = [Thing(f"node/{number}", *somewhere(), described()) for number in range(700)]
    return things, Source.of_map(MappedPlaces.of(things)), [somewhere() for _ in range(5)]


def closeness_within(things, area):
    """By row."""
    apart_m = distance_m(area.lat, area.lon, [each.lat for each in things], [each.lon for each in things])
    return {
        row: 1 / (1 + (EARTH_RADIUS_M * chord(each) / HALVING_M) ** 1.5)
        for row, each in enumerate(apart_m)
        if each <= area.radius_m
    }


@pytest.mark.parametrize("radius_m", [1_500, 8e6])
def test_a_list_is_by_worth_distance_and_variety(ground, radius_m):
    things, source, positions = ground
    for position in positions:
        area, seen, expected = Circle(*position, radius_m), Counter(), []
        scores = {
            row: near * things[row].description.prominence
            for row, near in closeness_within(things, area).items()
        }
        for row in sorted(scores, key=scores.get, reverse=True):
            family = kind_of(things[row].description.category).family
            expected.append(scores[row] / (1 + 0.35 * seen[family]))
            seen[family] += 1
        place_filter = PlaceFilter(Wanted(at=0, area=area), NO_TASTES, start=position, halving_m=HALVING_M)
        found = [each.score for each in place_filter.best(source, 40)]
        assert found == pytest.approx(sorted(expected, reverse=True)[:40], rel=1e-5, abs=0)


@pytest.mark.parametrize("radius_m", [1_500, 8e6])
def test_a_search_is_by_fit_worth_and_distance_whatever_was_searched_before(ground, radius_m):
    things, source, positions = ground
    for position in positions:
        area = Circle(*position, radius_m)
        scores = {
            row: near * (0.1 + things[row].description.prominence) * fit
            for row, near in closeness_within(things, area).items()
            if (fit := NAMES[things[row].description.name.split()[1]])
        }
        place_filter = PlaceFilter(
            Wanted(at=0, area=area, text=""), NO_TASTES, start=position, halving_m=HALVING_M
        )
        place_filter.matches(source, query_of("tulpi cafe"), 3)
        found = [each.row for each in place_filter.matches(source, query_of("rosa"), 40)]
        assert found == sorted(scores, key=scores.get, reverse=True)[:40]
