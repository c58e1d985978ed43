"""Two towns 300 km apart, each a region of its own. ABC and UVW are a caller's, and DE and XY are new."""

import pytest

from tests.unit.finding.asking import Guide
from tests.unit.recommending.city import City
from wellworn.evaluation.regional import world_of
from wellworn.mining.rules import MiningRules

WEST, EAST = "ABCDE", "UVWXY"


@pytest.fixture(scope="module")
def guide():
    spots = {id: (300e3 * (id in EAST) + 400 * (number % 5), 0) for number, id in enumerate(WEST + EAST)}
    towns = City(spots).add(6, WEST).add(6, EAST)
    return Guide(world=world_of(towns.travellers, towns.catalog, MiningRules()))


def scored(guide, visited, path="recommendations", **params):
    places = guide.places(path, visited=",".join(visited), **params)
    return "".join(each["id"] for each in places if each["score"] > 0)


def test_a_commuter_gets_both_regions_and_first_the_one_of_most_visits(guide):
    listed = scored(guide, "ABCUABCVABCW")
    assert (set(listed[:2]), set(listed[2:])) == (set("DE"), set("XY"))
    assert scored(guide, "ABCUABCVABCW", limit=3) == listed[:3]
    assert "D" not in scored(guide, "ABCUABCVABCW", exclude="D")


def test_a_holiday_gets_its_own_places_and_so_does_home_after_it(guide):
    assert set(scored(guide, "ABCABCUVW")) == set("XY")
    assert set(scored(guide, "ABCUVWABC")) == set("DE")


def test_the_next_step_stays_in_the_region_of_the_last(guide):
    assert set(scored(guide, "ABCUABCVABCW", "next")) == set("XY")
