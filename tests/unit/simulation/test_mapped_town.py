import numpy as np
import pytest

from tests.made_up_town import write_town
from tests.simulated_crowds import travellers_in
from wellworn.core.times import DAY_S
from wellworn.formats.catalogs.extract import read_map
from wellworn.geo import distance_m
from wellworn.maps.hours import is_open, locality_at
from wellworn.mining.build import mine
from wellworn.mining.queries import top_places
from wellworn.simulation import simulate_day
from wellworn.simulation.mapped_town import LOCALS, hours_of, town_of


@pytest.fixture(scope="module")
def city_map(tmp_path_factory):
    return read_map(write_town(tmp_path_factory.mktemp("town") / "town.osm"))


def test_travellers_visit_the_maps_places_while_they_are_open(city_map):
    town, places, visits = town_of(city_map), city_map.places, 0
    locality = locality_at(lat=town.plane.lat, lon=town.plane.lon)
    for traveller in range(12):
        stays = np.concatenate(
            [simulate_day(traveller, 20_200 + day, seed=1, town=town)[1] for day in range(7)]
        )
        assert (stays["arrived"][1:] >= stays["left"][:-1]).all()
        for arrived, left, lat, lon, *_ in stays.tolist():
            apart_m = distance_m(lat, lon, places.lat, places.lon)
            if apart_m.min() < 0.1 and left - arrived < DAY_S / 8:
                assert is_open(hours_of(places, apart_m.argmin()), locality, arrived, left - arrived - 1)
                visits += 1
    assert visits > 100


def test_the_crowds_favourites_outdraw_the_most_prominent_place(city_map):
    town = town_of(city_map, crowd=LOCALS)
    places = mine(travellers_in(town, people=30, days=3), maps=[city_map]).atlas.places
    assert places.ids[places.visitors[: places.finest_count].argmax()] in town.favourites
    assert city_map.places.ids[0] not in town.favourites


def test_the_demos_travellers_put_monacos_sights_before_its_cafes(datasets):
    monaco = read_map(datasets / "maps/monaco.osm.pbf")
    atlas = mine(travellers_in(town_of(monaco), people=30, days=3), maps=[monaco]).atlas
    best = [each.place for each in top_places(atlas, limit=5)]
    assert "Palais Princier de Monaco" in [atlas.places.names[place] for place in best]
    assert "food" not in {atlas.details.kind(place).group for place in best}
