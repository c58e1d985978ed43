"""What a feature's tags say that it is, and how far a visitor should be shown it."""

import re
import time
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from wellworn.maps.kinds import FACILITIES, KINDS, kind_of

Tags = Mapping[str, str]


class Use(IntEnum):
    LABEL = 1  # no place, but it may name a region or a person's own stay
    SEARCHED = 2
    RECOMMENDED = 3


class Sort(NamedTuple):
    category: str
    use: Use


def _values(text: str) -> frozenset[str]:
    return frozenset(text.split())


# For each key, most telling first: whether its values are listed to keep them or to leave them out.
# Left out are street furniture, which nobody stays for, and what would give away somebody's home or refuge.
_KEPT, _LEFT_OUT = True, False
_KEYS: dict[str, tuple[bool, frozenset[str]]] = {
    "tourism": (_LEFT_OUT, _values("apartment chalet camp_pitch")),
    "amenity": (
        _LEFT_OUT,
        _values(
            "bbq bench bicycle_parking bicycle_rental bicycle_repair_station car_sharing clock "
            "charging_station dormitory letter_box motorcycle_parking nursing_home "
            "parcel_locker parking_entrance parking_space photo_booth post_box public_bookcase "
            "recycling refugee_site retirement_home shelter shower social_facility student_accommodation "
            "telephone vending_machine waste_basket waste_disposal water_point"
        ),
    ),
    "shop": (_LEFT_OUT, _values("vacant")),
    "aeroway": (_KEPT, _values("aerodrome terminal")),
    "railway": (_KEPT, _values("station halt")),
    "aerialway": (_KEPT, _values("station")),
    "leisure": (_LEFT_OUT, _values("picnic_table slipway outdoor_seating fitness_station firepit")),
    "historic": (_LEFT_OUT, _values("boundary_stone cannon house milestone wayside_cross wayside_shrine")),
    "natural": (_KEPT, _values("beach cave_entrance glacier hot_spring peak volcano water wood")),
    "waterway": (_KEPT, _values("waterfall")),
    "man_made": (_KEPT, _values("bridge lighthouse observatory pier tower windmill")),
    "landuse": (_KEPT, _values("cemetery recreation_ground retail")),
    "boundary": (_KEPT, _values("national_park")),
    "place": (_KEPT, _values("square city town village borough suburb quarter neighbourhood hamlet")),
    "highway": (_KEPT, _values("pedestrian")),
    "healthcare": (_KEPT, _values("clinic dentist doctor hospital pharmacy")),
    "building": (
        _KEPT,
        _values(
            "castle cathedral chapel church civic college government hospital hotel mosque museum palace "
            "public school shrine stadium synagogue temple train_station university"
        ),
    ),
}
OSM_KEYS = frozenset(_KEYS)
# People look for these whatever they are called, and most are mapped without a name.
NAMES_OF_AMENITIES = {"atm": "ATM", "drinking_water": "Drinking water", "pharmacy": "Pharmacy"}
NAMES_OF_AMENITIES |= {"taxi": "Taxi rank", "toilets": "Toilets"}
_HOUSES = _values("bungalow cabin detached dormitory farm house semidetached_house static_caravan villa")
_HOMES = _HOUSES | _values("apartments residential terrace")
_VAGUE = _values("yes attraction building heritage")
_READABLE = {
    **dict.fromkeys(("civic", "government", "public", "courthouse"), "public building"),
    **dict.fromkeys(("station", "halt", "train_station"), "railway station"),
    **dict.fromkeys(("alpine_hut", "wilderness_hut"), "mountain hut"),
    **dict.fromkeys(("chocolate", "confectionery"), "sweet shop"),
    **dict.fromkeys(("gift", "souvenir"), "gift shop"),
    "aerodrome": "airport",
    "biergarten": "beer garden",
    "books": "bookshop",
    "caravan_site": "camp site",
    "cave_entrance": "cave",
    "citywalls": "city walls",
    "coffee": "coffee store",
    "convenience": "convenience store",
    "deli": "delicatessen",
    "doctor": "doctors",
    "doityourself": "hardware shop",
    "fuel": "fuel station",
    "grave_yard": "cemetery",
    "information": "tourist information",
    "marketplace": "market",
    "pastry": "pastry shop",
    "pedestrian": "square",
    "retail": "shopping area",
    "shoes": "shoe shop",
    "taxi": "taxi rank",
    "terminal": "airport terminal",
    "townhall": "town hall",
    "toys": "toy shop",
    "water": "lake",
    "wood": "forest",
}
_SHOPS_BY_OWN_NAME = _values("bakery department_store hairdresser ice_cream laundry mall supermarket")
_HOUSES_OF_WORSHIP = _values("basilica cathedral chapel church monastery mosque shrine synagogue temple")
_BY_RELIGION = {"christian": "church", "muslim": "mosque", "jewish": "synagogue", "shinto": "shrine"}
_BY_RELIGION |= dict.fromkeys(("buddhist", "hindu", "jain", "sikh", "taoist"), "temple")
_CATHEDRAL = re.compile(r"(?i)[ck]at[ht]?[eé]dr[aá]|\bduomo\b|\bdom\b|domkyrka|domkirke")
_BASILICA = re.compile(r"(?i)\bba[sz][ií]li[ckq]")
_CHAPEL = re.compile(r"(?i)\b(chapel|[ck]app?[ei]ll?[ae]\b)")
_SAID_TO_BE_CLOSED = re.compile(r"(?i)\((permanently )?(closed|fermée?|geschlossen|cerrad[oa]|chius[oa])\)")
# These are everywhere, and most are nothing to go and see, or cannot be entered.
_ONLY_IF_NOTED = _values("aqueduct bridge forest lake manor peak pier ship tomb tower") | {
    "historic site",
    "place of worship",
    "stadium",
    "town hall",
}


def sort_of(tags: Tags) -> Sort | None:
    """None for a feature that nothing should be named after."""
    if _has_closed(tags) or tags.get("memorial", tags.get("memorial:type")) in ("plaque", "stolperstein"):
        return None
    is_attraction = tags.get("tourism") == "attraction"
    is_written_about = "wikidata" in tags or "wikipedia" in tags
    is_famous = is_attraction and is_written_about
    if tags.get("amenity") == "embassy" or tags.get("office") == "diplomatic" or "diplomatic" in tags:
        return Sort("embassy", Use.SEARCHED)
    found = _telling_tags(tags)
    if (tags.get("building") in _HOMES or "office" in tags) and not is_famous:
        # Only as the shop, inn or museum that it also is.
        found = [tag for tag in found if tag[0] in ("tourism", "amenity", "shop") and tag[1] not in _VAGUE]
    if not found:
        return _label(tags)
    # A sight or a shop may be tagged with its toilets or its car park too.
    found = [tag for tag in found if _category(*tag, tags) not in FACILITIES] or found
    key, value = min(found, key=lambda tag: (tag[1] in _VAGUE, tag[1] == "viewpoint"))
    category = _category(key, value, tags)
    if category in FACILITIES:
        is_public = tags.get("access", "yes") in ("yes", "public", "permissive")
        return Sort(category, Use.SEARCHED) if is_public else None
    if tags.get("access") in ("private", "no") or tags.get("garden:type") in ("residential", "private"):
        if category in ("garden", "swimming pool"):
            return None
        is_landmark = kind_of(category).appeal == 1  # such as a castle, which people go to see from outside
        return Sort(category, Use.SEARCHED if is_famous or is_landmark else Use.LABEL)
    if category not in KINDS and key != "shop":
        if not is_attraction or key == "place":
            return Sort(category, Use.LABEL)
        category = "attraction"
    if category == "attraction" and "attraction" in tags and not is_written_about:
        return Sort(category, Use.LABEL)  # an animal or a ride
    kind = kind_of(category)
    if is_attraction and kind.family in ("cemetery", "learning", "civic", "venue"):
        return Sort(category, Use.RECOMMENDED)
    is_noted = is_attraction or is_written_about or "heritage" in tags or ("tourism", "viewpoint") in found
    is_shell = key == "building" and kind.family == "museum"  # of one that may have moved out
    if kind.recommended and (is_noted or not (category in _ONLY_IF_NOTED or is_shell)):
        return Sort(category, Use.RECOMMENDED)
    return Sort(category, Use.SEARCHED)


def _has_closed(tags: Tags) -> bool:
    """A ruin is abandoned, and still a sight."""
    if tags.get("opening_hours") in ("closed", "off") or _SAID_TO_BE_CLOSED.search(tags.get("name", "")):
        return True
    is_unused = "yes" in (tags.get("disused"), tags.get("abandoned"), tags.get("closed"))
    is_ruin = "historic" in tags and "amenity" not in tags and tags.get("tourism") != "museum"
    is_gone = "yes" in (tags.get("demolished"), tags.get("razed"), tags.get("proposed"))
    # An earlier date on something that is still mapped is mostly when its building was finished.
    is_unused |= "2000" <= tags.get("end_date", "") < time.strftime("%Y-%m-%d")
    is_unfinished = tags.get("building") == "construction" and tags.get("tourism") != "attraction"
    return (is_unused and not is_ruin) or is_gone or is_unfinished


def _telling_tags(tags: Tags) -> list[tuple[str, str]]:
    found = []
    for key, (is_listed_to_keep, listed) in _KEYS.items():
        if key in tags and (value := tags[key].partition(";")[0].strip()) not in ("", "no"):
            is_sign = value == "information" and tags.get(value) not in ("office", "visitor_centre")
            was_in_use = key == "building" and ("disused:amenity" in tags or "disused:tourism" in tags)
            if (value in listed) == is_listed_to_keep and not is_sign and not was_in_use:
                found.append((key, value))
    return found


def _label(tags: Tags) -> Sort | None:
    building = tags.get("building")
    if building in _HOUSES or any(key in tags for key in ("amenity", "tourism", "shop")):
        return None
    if "office" in tags or building == "office":
        return Sort("office", Use.LABEL)
    if building in _HOMES or tags.get("landuse") == "residential":
        return Sort("residence", Use.LABEL)
    if "craft" in tags or tags.get("landuse") in ("commercial", "industrial"):
        return Sort("workplace", Use.LABEL)
    return Sort("named building", Use.LABEL) if building else None


def _category(key: str, value: str, tags: Tags) -> str:
    """In plain words."""
    if value == "place_of_worship" or value in _HOUSES_OF_WORSHIP:
        return _house_of_worship(value, tags)
    if key == "shop" and value not in _SHOPS_BY_OWN_NAME and value not in _READABLE:
        return f"{value.replace('_', ' ')} shop" if re.fullmatch("(?!yes$)[a-z_]{3,20}", value) else "shop"
    if key == "aerialway":
        return "cable car station"
    if tags.get("station") == "subway":
        return "metro station"
    if value == "castle":
        kinds = {"palace": "palace", "stately": "palace", "manor": "manor"}
        return "ruins" if tags.get("ruins") == "yes" else kinds.get(tags.get("castle_type", ""), "castle")
    if tags.get("garden:type") == "botanical" and value in ("garden", "park"):
        return "botanical garden"
    is_for_swimming = value == "water_park" or (value == "park" and tags.get("sport") == "swimming")
    if is_for_swimming and not tags.keys() & {"tourism", "wikidata", "wikipedia"}:
        return "swimming pool"  # as are most that are mapped as water parks
    if value == "aerodrome" and "iata" not in tags:
        return "airfield"
    category = key if value == "yes" else _READABLE.get(value, value).replace("_", " ")
    is_unspecific = key == "historic" and (value in _VAGUE or kind_of(category).group != "sights")
    return "historic site" if is_unspecific or (key == "historic" and category not in KINDS) else category


def _house_of_worship(value: str, tags: Tags) -> str:
    religion = _BY_RELIGION.get(tags.get("religion", ""), "place of worship")
    built_as = next((each for each in (tags.get("building"), value) if each in _HOUSES_OF_WORSHIP), religion)
    if built_as == "church":
        names = " ".join(tags.get(key, "") for key in ("name", "name:en", "church:type"))
        for category, words in (("chapel", _CHAPEL), ("cathedral", _CATHEDRAL), ("basilica", _BASILICA)):
            if words.search(names):
                return category
    return built_as or religion
