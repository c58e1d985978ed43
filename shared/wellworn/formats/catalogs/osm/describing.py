"""The names, hours, addresses and prominence of features."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from wellworn.formats.catalogs.cleaning import one_line, picture_address, web_address
from wellworn.formats.catalogs.osm.categories import Tags, Use
from wellworn.formats.catalogs.osm.features import Feature
from wellworn.maps.details import Description, Mark
from wellworn.maps.kinds import kind_of
from wellworn.maps.prominence import Evidence, prominence

_NAME_KEY = re.compile(r"(?:(alt|short|official|int|loc|nat|old)_)?name(?::([a-z]{2,3}(?:[-_][\w-]+)?))?")
_DIETS = ("vegetarian", "vegan", "gluten_free", "halal", "kosher")
_LEAST_BRANCHES = 3
_TRADES = ("food", "nightlife", "shopping")
# A language says nothing of fame once this share of a map's places have it. Small maps count as this large.
_EVERYDAY_SHARE, _LEAST_PLACES = 0.15, 300
_DETAIL = {"opening_hours": 0.3, "website": 0.25, "phone": 0.1, "cuisine": 0.1, "addr:street": 0.05}
_DETAIL |= dict.fromkeys(("wheelchair", "fee", "outdoor_seating", "description", "email"), 0.05)
_DETAIL |= {f"contact:{key}": _DETAIL[key] for key in ("website", "phone", "email")}


def describe(features: Sequence[Feature]) -> Iterator[Description]:
    """All of a map's at once, since what is a chain and what is a foreign language depend on the rest."""
    branches = Counter(each.name.casefold() for each in features if each.sort.use > Use.LABEL)
    places = max(branches.total(), _LEAST_PLACES)
    keys = Counter(key for each in features if each.sort.use > Use.LABEL for key in each.tags)
    rarity = {
        language: max(1 - count / places / _EVERYDAY_SHARE, 0)
        for key, count in keys.items()
        if (language := _name_key(key)[1])
    }
    for each in features:
        tags, kind = each.tags, kind_of(each.sort.category)
        names, aliases = _names(each)
        is_branded = "brand" in tags or "brand:wikidata" in tags
        is_chain = kind.group in _TRADES and (is_branded or branches[each.name.casefold()] >= _LEAST_BRANCHES)
        marks = Mark.CHAIN.value if is_chain else _marks(tags)  # a branch's article is about its chain
        image = picture_address(tags.get("image")) or picture_address(tags.get("wikimedia_commons"))
        evidence = Evidence(
            marks=marks,
            languages=0 if is_chain else sum(rarity.get(language, 1) for language in names),
            has_picture=bool(image) or "wikimedia_commons" in tags,
            area_m2=each.area_m2,
            detail=min(sum(_DETAIL[key] for key in tags if key in _DETAIL), 1),
        )
        yield Description(
            name=each.name,
            category=each.sort.category,
            names=names,
            aliases=aliases,
            cuisine=_cuisine(tags),
            opening_hours=_line(tags.get("opening_hours")),
            website=web_address(tags.get("website") or tags.get("contact:website") or tags.get("url")),
            image=image,
            prominence=prominence(kind, evidence),
            marks=marks,
            recommended=each.sort.use == Use.RECOMMENDED,
        )


def _cuisine(tags: Tags) -> str | None:
    diets = [diet for diet in _DIETS if tags.get(f"diet:{diet}") in ("yes", "only")]
    dishes = filter(None, tags.get("cuisine", "").split(";"))
    return _line(", ".join(dict.fromkeys([*dishes, *diets])).replace("_", " "))


def _line(text: str | None) -> str | None:
    return (text and one_line(text)) or None


@lru_cache(maxsize=10_000)
def _name_key(key: str) -> tuple[bool, str | None]:
    """Whether it holds names to be found by, or else the language of the name that it holds."""
    match = _NAME_KEY.fullmatch(key)
    return (False, None) if not match else (True, None) if match[1] else (False, match[2])


def _names(feature: Feature) -> tuple[dict[str, str], tuple[str, ...]]:
    names = {}
    aliases: list[str] = []
    for key, text in feature.tags.items():
        is_alias, language = _name_key(key)
        if is_alias:
            aliases += map(one_line, text.split(";"))
        elif language and (name := one_line(text)):
            names[language] = name
    known = {"", feature.name, *names.values()}
    return names, tuple(alias for alias in dict.fromkeys(aliases) if alias not in known)


def _marks(tags: Tags) -> int:
    marks = 0
    if "wikidata" in tags:
        marks |= Mark.WIKIDATA.value
    if "#" not in tags.get("wikipedia", "#"):  # a section of an article is about something larger
        marks |= Mark.WIKIPEDIA.value
    if tags.get("heritage", "no") != "no" or "listed_status" in tags:
        marks |= Mark.HERITAGE.value
    if tags.get("heritage") == "1" or "ref:whc" in tags or tags.get("heritage:operator") == "whc":
        marks |= Mark.HERITAGE.value | Mark.WORLD_HERITAGE.value
    if tags.get("tourism") == "attraction":
        marks |= Mark.ATTRACTION.value
    return marks
