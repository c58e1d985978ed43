"""Lists leave out errands, but not a catalog's station that has a crowd, nor what one does oneself."""

import asyncio

import pytest

from tests.unit.finding.asking import Guide
from tests.unit.recommending.city import MIDNIGHT, City
from wellworn.core.times import DAY_S, HOUR_S, iso
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder
from wellworn.finding.lists import recommended
from wellworn.finding.wanted import Wanted
from wellworn.recommending.weights import Horizon
from wellworn.regions.world import World

CATEGORIES = {"S": "station", "Q": "station", "H": "hotel", "O": "office", "C": "cafe", "M": "museum"}


def town():
    return City.scattered("ASQHOCM", categories=CATEGORIES)


@pytest.fixture(scope="module")
def model():
    return town().add(6, "ASHOCM", hour=10).built().model


def test_a_station_of_the_catalog_is_listed_once_it_has_a_crowd(model):
    assert set(Guide(model=model).ids("recommendations", visited="A")) == set("SCM")


@pytest.mark.parametrize(("hour", "offered"), [(5, "SOC"), (1, "S"), (15, "SCM")])
def test_going_back_offers_ones_own_office_and_early_cafe_at_about_their_time(model, hour, offered):
    async def listed():
        finder, stays = Finder(World.of(model)), town().add(1, "COA", hour=6).travellers[0].stays
        asker = Asker(region=await finder.world.root(), trail=model.guide.trail_of(stays))
        wanted = Wanted(at=MIDNIGHT + DAY_S + hour * HOUR_S, without=frozenset("A"))  # where they are
        return await recommended(finder, wanted, asker, 10, Horizon.NEXT_OR_BACK)

    assert {each.id for each in asyncio.run(listed())} == set(offered)


@pytest.mark.parametrize(("hour", "as_next", "as_nearby"), [(20, "SCM", "S"), (3, "S", "S")])
def test_only_at_night_do_guessed_hours_keep_a_catalogs_crowded_place_from_being_next(
    model, hour, as_next, as_nearby
):
    guide, asked = Guide(model=model), {"visited": "A", "at": iso(MIDNIGHT + DAY_S + hour * HOUR_S)}
    here = {"lat": model.atlas.places.lat[0], "lon": model.atlas.places.lon[0]}
    assert set(guide.ids("next", **asked)) == set(as_next)
    assert set(guide.ids("nearby", **asked, **here)) == set(as_nearby)
