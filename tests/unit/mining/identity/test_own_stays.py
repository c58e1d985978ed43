import numpy as np

from tests.unit.mining.small_map import map_of, thing
from tests.unit.mining.town import check_in, nights, stay
from wellworn.mining.identity.explaining import Explainer
from wellworn.mining.identity.own_stays import at_beds, beds_of, things_at
from wellworn.mining.identity.things import Things

HOME, HOTEL, MUSEUM = (0, 0), (1_000, 0), (2_000, 0)
BAKERY = thing("Bakery", "cafe", HOME)
CITY_MAP = map_of(
    BAKERY,
    thing("Hotel", "hotel", HOTEL, side_m=30),
    thing("Hotel bar", "bar", HOTEL),
    thing("Museum", "museum", MUSEUM),
    thing("Toilets", "toilets", (4_000, 0)),
    thing("Car park", "parking", (5_000, 0), side_m=100),
    thing("Works", "office", (3_000, 0), side_m=50),
)


def names_of(*stays):
    timeline, things = np.concatenate(stays), Things([CITY_MAP])
    found = things_at(Explainer(things), timeline, at_beds(timeline, beds_of(timeline))).tolist()
    return [things.description(each).name if each >= 0 else None for each in found]


def test_a_single_stay_is_named_if_something_explains_it():
    spots = (HOME, (2_015, 10), (3_000, 0), (2_000, 120), (900_000, 0))
    assert names_of(*map(stay, spots)) == ["Bakery", "Museum", "Works", None, None]


def test_a_stay_is_never_named_after_toilets_or_a_car_park():
    assert names_of(stay((4_000, 0)), stay((5_000, 0))) == [None, None]


def test_a_home_is_never_named_after_the_shop_downstairs_but_a_hotel_is_named():
    afternoon, coffee = stay(HOME, day=3, hour=15), check_in(BAKERY.id, HOME, day=4)
    assert names_of(nights(HOME, 1), afternoon, coffee, nights(HOTEL, 1)) == [None, None, "Bakery", "Hotel"]
