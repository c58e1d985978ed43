import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.unit.finding.asking import HERE, Guide, map_of, thing


@pytest.fixture(scope="module")
def guide():
    return Guide(
        map_of(
            thing(
                "ocean",
                name="Musée Océanographique",
                names={"ru": "Океанографический музей", "ja": "モナコ海洋博物館"},
                prominence=0.9,
            ),
            thing("palace", name="颐和园", category="palace", names={"ko": "이화원", "th": "พระราชวังฤดูร้อน"}),
            thing("paris", name="Café de Paris", category="cafe", prominence=0.2),
            thing("gardens", name="Jardins du Café de Paris", category="park", prominence=0.6),
            thing("hotel", name="Museum Hotel Straße", category="hotel", prominence=0.4, recommended=False),
            thing("burgers", name="McDonald's Łódź", category="fast food", cuisine="burger", prominence=0.1),
            thing(
                "near", 50, name="Pharmacie Centrale", category="pharmacy", prominence=0.1, recommended=False
            ),
            thing(
                "far", 9000, name="Pharmacie du Port", category="pharmacy", prominence=0.2, recommended=False
            ),
        )
    )


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("MUSEE oceano", ["ocean"]),
        ("nograph", ["ocean"]),
        ("oceanografique", ["ocean"]),
        ("океанограф", ["ocean"]),
        ("海洋", ["ocean"]),
        ("海羊博物館", ["ocean"]),
        ("和园", ["palace"]),
        ("화원", ["palace"]),
        ("ฤดูร้อน", ["palace"]),
        ("cafe de paris", ["paris", "gardens"]),
        ("paris", ["gardens", "paris"]),
        ("the cafe of paris", ["gardens", "paris"]),
        ("musee oceanographique of monaco", ["ocean"]),
        ("pharmacie centrale paris", ["near"]),
        ("jardins monte carlo", ["gardens"]),
        ("xyzzy plugh", []),
        ("coffee", ["paris"]),
        ("museums", ["ocean"]),
        ("museum", ["ocean", "hotel"]),
        ("strasse", ["hotel"]),
        ("mcdonalds lodz", ["burgers"]),
        ("burger", ["burgers"]),
        ("burgers", ["burgers"]),
        ("burger food", ["burgers"]),
        ("coffee shop", ["paris"]),
        ("nearest museums", ["ocean"]),
        ("museums near me", ["ocean"]),
        ("Apotheke", ["far", "near"]),
        ("pharmacies", ["far", "near"]),
        ("xyzzy", []),
        ("?!", []),
    ],
)
def test_a_place_is_found_by_any_part_of_any_name_or_by_its_kind(guide, text, ids):
    assert guide.ids("places", q=text) == ids


def test_neither_a_car_park_nor_a_kinds_word_wins_by_being_a_whole_name():
    guide = Guide(
        map_of(
            thing("dom", name="Sankt Florin", category="cathedral", prominence=0.6),
            thing("plain", name="Kirche", category="church", prominence=0.1),
            thing("cars", name="Florin", category="parking", prominence=0.05, recommended=False),
        )
    )
    assert guide.ids("places", q="florin") == ["dom", "cars"]
    assert guide.ids("places", q="kirche") == ["dom", "plain"]


def test_the_word_for_a_kind_finds_that_kind_before_a_better_known_name_that_holds_it():
    restaurant = thing("restaurant", category="restaurant", name="Louis at the Grand Hotel", prominence=0.6)
    guide = Guide(map_of(restaurant, thing("hotel", category="hotel", name="Hermitage", prominence=0.35)))
    assert guide.ids("places", q="hotel") == ["hotel", "restaurant"]


def test_no_word_is_left_out_while_a_place_elsewhere_has_them_all(guide):
    assert guide.ids("places", q="pharmacie port", **HERE, radius_m=20_000) == ["far"]
    assert guide.ids("places", q="pharmacie port", **HERE, radius_m=500) == []


def test_of_equal_matches_the_nearer_comes_first(guide):
    assert guide.ids("places", q="pharmacie", **HERE) == guide.nearby(q="chemist") == ["near", "far"]


@pytest.mark.parametrize(("word", "id"), [("port", "far"), ("jardins", "gardens"), ("centrale", "near")])
def test_every_single_typo_is_forgiven(guide, word, id):
    for at in range(len(word)):
        start, letter, rest = word[:at], word[at], word[at + 1 :]
        for typo in (
            start + "x" + rest,
            start + "x" + letter + rest,
            start + rest,
            start + rest[:1] + letter + rest[1:],
        ):
            assert len(typo) < 4 or id in guide.ids("places", q=typo), typo


@settings(max_examples=30, deadline=None)
@given(st.text(st.characters(codec="utf-8"), max_size=40))
@example("a b c d e f g h i j k l m")
def test_any_name_finds_its_place_first(text):
    name = f"{text} 1"
    assert (
        Guide(map_of(thing("other", name=f"{name} 2", prominence=1), thing("it", name=name))).ids(
            "places", q=name
        )[0]
        == "it"
    )
