"""One real thing that is mapped several times becomes one feature."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from wellworn.formats.catalogs.osm.categories import Use
from wellworn.formats.catalogs.osm.features import Feature
from wellworn.formats.catalogs.outlines import METRES_A_DEGREE
from wellworn.geo import EARTH_RADIUS_M, unit_vectors
from wellworn.maps.kinds import KINDS, kind_of

_NEAREST = 8  # of the same name; pieces that are further apart are joined through those between
_CENTRES_APART_M = 3000
# How far apart their edges may be. Two cafes of one name can face each other across a street.
_GAP_M = {"airport": 2000, "station": 300, "square": 150, "park": 150, "beach": 150, "statue": 25}
_GAP_M |= dict.fromkeys(("learning", "civic", "stadium"), 100)
_SIGHT_GAP_M, _USUAL_GAP_M = 100, 15
_UNSPECIFIC = {"named building", "attraction", "historic site", "public building", "shopping area"}
_SEEN = ("sights", "outdoors")
_NO_LETTERS = re.compile(r"[\W_]+")


def join_doubles(features: Sequence[Feature]) -> list[Feature]:
    names = [_NO_LETTERS.sub("", each.name.casefold()) or each.name for each in features]
    items = [each.tags.get("wikidata") for each in features]
    same: DisjointSet[int] = DisjointSet()
    for keys in (names, items):
        for one, other in _near_with_same_key(features, keys):
            if _are_one(features[one], features[other], is_same_item=keys is items):
                same.add(one)
                same.add(other)
                same.merge(one, other)
    alone = [each for row, each in enumerate(features) if row not in same]
    return alone + [_joined([features[row] for row in rows]) for rows in same.subsets()]


def _near_with_same_key(features: Sequence[Feature], keys: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    by_key = defaultdict(list)
    for row, key in enumerate(keys):
        if key:
            by_key[key].append(row)
    shared = [(row, number) for number, rows in enumerate(by_key.values()) if len(rows) > 1 for row in rows]
    if not shared:
        return
    rows, numbers = np.array(shared).T
    own = [features[row] for row in rows.tolist()]
    spots = unit_vectors([each.lat for each in own], [each.lon for each in own]) * EARTH_RADIUS_M
    points = np.column_stack([spots, numbers * 2 * _CENTRES_APART_M])  # which keeps other keys out of reach
    found = KDTree(points).query(points, k=_NEAREST + 1, distance_upper_bound=_CENTRES_APART_M)
    apart_m, near = np.asarray(found[0]), np.asarray(found[1])
    reach_m = np.array([_gap_m(each) + 2 * math.sqrt(each.area_m2) for each in own])
    one, nth = np.nonzero(np.isfinite(apart_m))
    other = near[one, nth]
    close = (one != other) & (apart_m[one, nth] <= reach_m[one] + reach_m[other])
    pairs = np.unique(np.sort(np.column_stack([rows[one[close]], rows[other[close]]])), axis=0)
    yield from map(tuple, pairs.tolist())


def _gap_m(feature: Feature) -> float:
    kind = kind_of(feature.sort.category)
    is_seen = kind.group in _SEEN and feature.sort.category != "named building"
    return _GAP_M.get(kind.family, _SIGHT_GAP_M if is_seen else _USUAL_GAP_M)


def _are_one(one: Feature, other: Feature, *, is_same_item: bool) -> bool:
    """A station is not the square that it is called after, nor a hotel its restaurant."""
    categories = {one.sort.category, other.sort.category}
    first, second = kind_of(one.sort.category), kind_of(other.sort.category)
    items = {one.tags.get("wikidata"), other.tags.get("wikidata")} - {None}
    if len(categories) == 1:
        are_alike = True
    elif "named building" in categories:
        are_alike = not any("place" in each.tags for each in (one, other))
    elif not categories <= KINDS.keys():
        are_alike = False
    elif categories & _UNSPECIFIC:
        are_alike = not {first.group, second.group} & {"transport", "lodging", "food"}
    else:
        are_both_seen = first.group in _SEEN and second.group in _SEEN
        are_alike = first.family == second.family or (are_both_seen and is_same_item)
        are_alike |= {first.family, second.family} == {"museum", "castle"}
    if not are_alike or (len(items) > 1 and first.group != "transport"):
        return False
    gap_m = _USUAL_GAP_M if "named building" in categories else max(_gap_m(one), _gap_m(other))
    squeeze = [math.cos(math.radians(one.lat)), 1]
    shapes = (shapely.transform(_shape(each), lambda spots: spots * squeeze) for each in (one, other))
    return bool(shapely.distance(*shapes) * METRES_A_DEGREE <= gap_m)


def _shape(feature: Feature) -> shapely.Geometry:
    return shapely.from_wkb(feature.outline) if feature.outline else shapely.Point(feature.lon, feature.lat)


def _joined(pieces: list[Feature]) -> Feature:
    """The most telling piece gives the id and the position. The others fill in what it leaves unsaid."""

    def standing(each: Feature) -> tuple[bool, bool, float, bool, int, str]:
        category = each.sort.category
        is_place, is_specific = each.sort.use > Use.LABEL, category not in _UNSPECIFIC
        return (
            is_place,
            is_specific,
            kind_of(category).appeal,
            "wikidata" in each.tags,
            len(each.tags),
            each.id,
        )

    *others, best = sorted(pieces, key=standing)
    use = max(each.sort.use for each in pieces) if kind_of(best.sort.category).recommended else best.sort.use
    outlined = [each for each in pieces if each.outline]
    return Feature(
        best.id,
        best.name,
        best.sort._replace(use=use),
        {key: value for each in (*others, best) for key, value in each.tags.items()},
        best.lat,
        best.lon,
        *_covered_by(outlined),
        other_ids=tuple(each.id for each in others),
    )


def _covered_by(outlined: list[Feature]) -> tuple[bytes | None, float]:
    if not outlined:
        return None, 0.0
    shapes = [_shape(each) for each in outlined]
    whole = shapely.union_all(shapely.make_valid(shapes))
    share = whole.area / (shapely.area(shapes).sum() or 1)
    return whole.wkb, float(share * sum(each.area_m2 for each in outlined))
