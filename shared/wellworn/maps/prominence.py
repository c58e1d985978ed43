"""How well known and how worth a visit a place is, from 0 to 1, before anybody has been seen there."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from wellworn.core.catalog import CatalogPlace
from wellworn.maps.details import Description, Mark
from wellworn.maps.kinds import Kind, kind_of

_FAME = {
    Mark.WIKIDATA.value: 0.10,
    Mark.WIKIPEDIA.value: 0.14,
    Mark.HERITAGE.value: 0.08,
    Mark.WORLD_HERITAGE.value: 0.20,
    Mark.ATTRACTION.value: 0.16,
}
_FAME_OF_MARKS = [sum(fame for mark, fame in _FAME.items() if marks & mark) for marks in range(256)]
_FAME_OF_LANGUAGES, _MANY_LANGUAGES = 0.45, 30
_FAME_OF_A_PICTURE = 0.05
_KNOWN_ATTRACTION = (Mark.ATTRACTION | Mark.WIKIDATA).value
_APPEAL_OF_A_KNOWN_ATTRACTION = 0.65  # even of a statue or a bridge
_APPEAL_WHEN_SEARCHED = 0.2
_CHAIN, _CHAIN_SHARE = Mark.CHAIN.value, 0.55
# The square metres of a small one and of a large one. The size of other things says nothing of their worth.
_SIZES_M2 = dict.fromkeys(("museum", "worship", "castle", "stage", "landmark", "market"), (200, 8_000))
_SIZES_M2 |= dict.fromkeys(("park", "beach", "animals", "amusement"), (2_000, 300_000))
_SIZES_M2 |= dict.fromkeys(("square", "mall", "stadium"), (1_000, 40_000))
_USUAL_SIZE = 0.3  # of one that is mapped as a point
# These have buildings of their own. One that is only a point is mostly some rooms in another's.
_HOUSED, _SHARE_OF_ROOMS, _LANGUAGES_OF_THE_FAMOUS = ("museum", "worship"), 0.7, 8
# These need no hours, website or telephone, so lacking them is no sign.
_OPEN_AIR, _DETAIL_OF_OPEN_AIR = ("square", "beach", "viewpoint"), 0.4
_ERRANDS = ("errand", "health", "car")  # the nearest is wanted, and not the best described

_BY_KIND, _BY_FAME, _BY_FAME_AND_KIND, _BY_SIZE, _BY_DETAIL = 0.25, 0.15, 0.42, 0.08, 0.10
_LEAST_RANKED, _MOST_RANKED = 0.3, 0.9


class Evidence(NamedTuple):
    marks: int = 0
    languages: float = 0.0  # that it is named in, not counting those that all places around it are
    has_picture: bool = False
    area_m2: float = 0.0
    detail: float = 0.0  # from 0 to 1: how much is said that a visitor needs, such as its hours


def prominence(kind: Kind, evidence: Evidence) -> float:
    """Fame counts by the appeal of the kind: many a statue has an article, and few are worth a walk."""
    marks, appeal = evidence.marks, kind.appeal or _APPEAL_WHEN_SEARCHED
    if marks & _KNOWN_ATTRACTION == _KNOWN_ATTRACTION:
        appeal = max(appeal, _APPEAL_OF_A_KNOWN_ATTRACTION)
    elif kind.family in _HOUSED and not evidence.area_m2 and evidence.languages < _LANGUAGES_OF_THE_FAMOUS:
        appeal *= _SHARE_OF_ROOMS
    is_known_open_air = kind.family in _OPEN_AIR and marks & Mark.WIKIPEDIA.value
    detail = max(evidence.detail, _DETAIL_OF_OPEN_AIR) if is_known_open_air else evidence.detail
    languages = min(math.log1p(evidence.languages) / math.log1p(_MANY_LANGUAGES), 1)
    fame = _FAME_OF_MARKS[marks] + _FAME_OF_LANGUAGES * languages + _FAME_OF_A_PICTURE * evidence.has_picture
    size = 0.0
    if sizes := _SIZES_M2.get(kind.family):
        small, large = sizes
        size = math.log(evidence.area_m2 / small, large / small) if evidence.area_m2 else _USUAL_SIZE
    score = (
        _BY_KIND * appeal
        + min(fame, 1) * (_BY_FAME + _BY_FAME_AND_KIND * appeal)
        + _BY_SIZE * min(max(size, -0.5), 1)
        + _BY_DETAIL * detail * (kind.family not in _ERRANDS)
    )
    return round(min(max(score, 0.01), 1) * (_CHAIN_SHARE if marks & _CHAIN else 1), 4)


def describe_catalog(places: Sequence[CatalogPlace], visited: Container[str] = ()) -> list[Description]:
    """Only the order of the ranks counts, and a place with any rank comes before those with none.

    A station or a shop is recommended once its id is among the `visited`, which have a crowd.
    """
    ranks = np.unique([place.rank for place in places if place.rank is not None]).tolist()
    shares = {rank: (number + 0.5) / len(ranks) for number, rank in enumerate(ranks)}
    described = []
    for place in places:
        kind = kind_of(place.category)
        if place.rank is None:
            score, marks = _BY_KIND * (kind.appeal or _APPEAL_WHEN_SEARCHED), 0
        else:
            score = _LEAST_RANKED + (_MOST_RANKED - _LEAST_RANKED) * shares[place.rank]
            marks = Mark.RANKED.value
        is_errand = kind.group in ("transport", "lodging") or kind.family in ("health", "errand")
        is_public = kind.group in ("transport", "shopping") and kind.family != "car"
        described.append(
            Description(
                place.name,
                place.category,
                opening_hours=place.opening_hours,
                website=place.website,
                image=place.image,
                prominence=score,
                marks=marks,
                recommended=not is_errand or (is_public and place.id in visited),
            )
        )
    return described
