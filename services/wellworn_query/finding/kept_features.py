"""The features of a list, written from JSON that is kept for each place.

The bytes are those of `features_of`, whose structs serve every answer that adds to a place's properties.
"""

from collections.abc import Callable, Container, Iterable
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

from msgspec import Raw, Struct, msgpack
from msgspec.json import encode

from wellworn.finding.cards import Cards
from wellworn.finding.found import Found
from wellworn.finding.source import Source
from wellworn.finding.wanted import Position
from wellworn.geo import in_space
from wellworn_query.finding.languages import Languages, name_in
from wellworn_query.finding.place_features import facts_of, way_to
from wellworn_query.geojson import FeatureOf, Point


class _Kept(Struct, array_like=True, gc=False):
    json: bytes  # of a feature, from the value of its `type` to the last of its `Facts`
    id: str
    point_m: tuple[float, float, float]
    hours: int
    standing: str
    name: str | None = None  # these two only if it has other names
    names: dict[str, str] | None = None


class _Written(Struct, gc=False):
    """Encodes as a `PlaceFeature`: its `type` runs on into the properties, which `saved` closes again."""

    type: Raw
    open: bool | None
    open_until: str | None
    opens_at: str | None
    score: float
    reason: str
    distance_m: int | None
    walk_s: int | None
    walk_estimated: bool | None
    saved: Raw


_KEPT_PLACES = 30_000  # of one region
_SAVED, _NOT_SAVED = Raw(b"true}"), Raw(b"false}")
_unpacked = msgpack.Decoder(_Kept).decode
_kept = WeakKeyDictionary[Source, Callable[[int], _Kept]]()  # by row


def keep_all(source: Source) -> None:
    """For a map, most of whose places are shown too seldom to stay in a cache. They are kept packed."""
    cards = source.cards
    packed = [msgpack.encode(_kept_of(cards, row)) for row in range(len(source.details))]
    _kept[source] = lambda row: _unpacked(packed[row])


def _keep_latest(source: Source) -> Callable[[int], _Kept]:
    return _kept.setdefault(source, lru_cache(_KEPT_PLACES)(partial(_kept_of, source.cards)))


def written_features(
    found: Iterable[Found], languages: Languages, at: int, position: Position | None, saved: Container[str]
) -> list[_Written]:
    features, here_m, source = [], position and in_space(*position), None
    for each in found:
        if each.source is not source:
            source = each.source
            kept_at, all_hours = _kept.get(source) or _keep_latest(source), source.cards.hours
        kept = kept_at(each.row)
        json, hours = kept.json, all_hours[kept.hours]
        if languages and kept.names:
            json = json.replace(
                b'"name":' + encode(kept.name), b'"name":' + encode(name_in(kept, languages)), 1
            )
        if not (status := hours.latest).since <= at < status.until:
            status = hours.status_at(at)
        distance_m, walk_s, is_estimated = way_to(each, kept.point_m, here_m)
        features.append(
            _Written(
                Raw(json),
                status.is_open,
                status.open_until,
                status.opens_at,
                each.score,
                each.own_reason or kept.standing,
                distance_m,
                walk_s,
                is_estimated,
                _SAVED if kept.id in saved else _NOT_SAVED,
            )
        )
    return features


def _kept_of(cards: Cards, row: int) -> _Kept:
    card = cards.made(row)
    facts = facts_of(card, cards.hours[card.hours], ())
    json = (
        encode(FeatureOf(card.id, Point(card.coordinates), facts))
        .removeprefix(b'{"type":')
        .removesuffix(b"}}")
    )
    kept = _Kept(json, card.id, card.point_m, card.hours, card.standing)
    if card.names:
        kept.name, kept.names = card.name, card.names
    return kept
