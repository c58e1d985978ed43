import pytest
from msgspec.json import encode

from tests import made_up_town as town
from tests.unit.finding.asking import map_of, thing
from wellworn.finding.found import Found
from wellworn.finding.source import Source
from wellworn.finding.wanted import Position
from wellworn_query.finding.kept_features import keep_all, written_features
from wellworn_query.finding.place_features import features_of

AWKWARD = '"name":"}}\\ é%'
THINGS = [
    thing(AWKWARD, name=AWKWARD, names={"en": '"name":null}}'}, website=AWKWARD),
    thing("node/2", 300, category=None, names={"fr": "Deux"}, opening_hours="Mo-Fr 09:00-17:00"),
    thing("node/3", 0, 900, opening_hours="nonsense"),
]


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("position", [None, Position(*town.CENTRE)])
def test_a_list_writes_a_place_as_every_other_answer_does(is_packed, position):
    source = Source.of_map(map_of(*THINGS).places)
    if is_packed:
        keep_all(source)
    found = [
        Found(source, 0, 0.5, own_reason=AWKWARD),
        Found(source, 1),
        Found(source, 2, walk_s=7, walk_estimated=False),
    ]
    for languages, at in (((), 1_780_400_000), (("en",), 1_780_440_000), (("de", "fr"), 1_780_400_000)):
        asked = found, languages, at, position, {"node/2"}
        assert encode(written_features(*asked)) == encode(features_of(*asked))
