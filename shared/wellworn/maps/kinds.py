"""What is usual for each category of place: its group, its appeal, how long people stay, and when."""

import re
from dataclasses import dataclass
from functools import lru_cache

GROUPS = ("sights", "food", "nightlife", "outdoors", "shopping", "transport", "lodging", "other")


@dataclass(frozen=True)
class Kind:
    group: str
    family: str  # categories that a visitor takes for more of the same share one
    appeal: float  # from 0 to 1: the draw of one that nobody has heard of. 0 is never recommended
    visit_min: int
    usual_hours: str | None  # when a visit makes sense, for a place whose own hours are unknown

    @property
    def recommended(self) -> bool:
        return self.appeal > 0

    @property
    def needs_daylight(self) -> bool:
        return self.usual_hours in (_SUN, _TWILIGHT)


_DAY, _INDOORS, _SHOPS, _LATE = "08:00-20:00", "10:00-18:00", "10:00-19:00", "08:00-23:00"
_MEALS = "12:00-15:00,18:30-22:30"
# Near the poles, people go out around noon though the sun stays down, and sleep though it stays up.
_SUN = "10:00-14:00,sunrise-sunset; Mo-Su 00:00-08:00,21:00-24:00 off"
_TWILIGHT = "10:00-14:00,dawn-dusk; Mo-Su 00:00-08:00,23:00-24:00 off"

# Group, family, appeal, minutes and hours; and the categories that they hold for.
_TABLE: list[tuple[Kind, str]] = [
    (Kind("sights", "museum", 0.9, 90, _INDOORS), "museum"),
    (Kind("sights", "museum", 0.45, 35, _INDOORS), "gallery, arts centre, exhibition"),
    (Kind("sights", "museum", 0.6, 60, _INDOORS), "planetarium, observatory"),
    (Kind("sights", "castle", 1.0, 75, _INDOORS), "castle, palace, citadel, fortress"),
    (Kind("sights", "castle", 0.6, 35, _SUN), "fort, manor, archaeological site, ruins"),
    (Kind("sights", "worship", 1.0, 35, "09:00-18:00"), "cathedral, basilica"),
    (Kind("sights", "worship", 0.6, 40, "09:00-18:00"), "monastery, abbey, temple"),
    (Kind("sights", "worship", 0.4, 20, "09:00-18:00"), "church, mosque, synagogue, shrine"),
    (Kind("sights", "worship", 0.25, 15, "09:00-18:00"), "chapel, place of worship, religion, religious"),
    (Kind("sights", "animals", 0.9, 120, _INDOORS), "zoo, aquarium"),
    (Kind("sights", "amusement", 0.85, 180, _INDOORS), "theme park, water park, amusement, family"),
    (Kind("sights", "landmark", 0.6, 30, _DAY), "attraction, sight, landmark, sightseeing"),
    (Kind("sights", "landmark", 0.55, 15, _LATE), "monument, city gate, city walls, lighthouse, windmill"),
    (Kind("sights", "landmark", 0.35, 15, _LATE), "historic site, historic, historical, tower, aqueduct"),
    (Kind("sights", "landmark", 0.3, 15, _DAY), "architecture, structure, building, town hall, ship"),
    (Kind("sights", "square", 0.45, 20, _LATE), "square, plaza, precinct, old town"),
    (Kind("sights", "bridge", 0.2, 10, _LATE), "bridge, pier"),
    (Kind("sights", "statue", 0.15, 5, _TWILIGHT), "artwork, statue, sculpture, memorial, fountain, tomb"),
    (Kind("sights", "stage", 0.55, 90, "10:00-23:00"), "opera, concert hall, music"),
    (Kind("sights", "stage", 0.15, 90, "10:00-23:00"), "theatre, theater"),  # most are shut between shows
    (Kind("sights", "stage", 0.5, 60, _INDOORS), "culture, cultural, art, entertainment"),
    (Kind("outdoors", "viewpoint", 0.5, 15, _TWILIGHT), "viewpoint, view, lookout"),
    (Kind("outdoors", "park", 0.5, 45, _SUN), "park, garden, nature, outdoors"),
    (Kind("outdoors", "park", 0.85, 90, _SUN), "national park, botanical garden"),
    (Kind("outdoors", "beach", 0.6, 90, _SUN), "beach, beach resort"),
    (Kind("outdoors", "nature", 0.5, 45, _SUN), "waterfall, cave, hot spring, volcano, glacier"),
    (Kind("outdoors", "nature", 0.25, 40, _SUN), "peak, mountain, lake, forest, island, trail"),
    (Kind("outdoors", "nature", 0.25, 60, _SUN), "nature reserve"),
    (Kind("outdoors", "harbour", 0.3, 25, _LATE), "marina, harbour, harbor, promenade, waterfront"),
    (Kind("outdoors", "cemetery", 0, 30, _SUN), "cemetery"),
    (Kind("outdoors", "sport", 0, 45, _SUN), "playground, picnic site, recreation ground, golf course"),
    (Kind("food", "restaurant", 0.35, 75, _MEALS), "restaurant, food, bistro, diner, pizzeria, steakhouse"),
    (Kind("food", "cafe", 0.32, 40, "08:00-19:00"), "cafe, café, coffee, coffee shop, tea room, teahouse"),
    (Kind("food", "sweets", 0.25, 15, "08:00-19:00"), "bakery, pastry shop"),
    (Kind("food", "sweets", 0.25, 15, "11:00-21:00"), "ice cream, cream shop, dessert"),
    (Kind("food", "fast food", 0.12, 25, "11:00-22:00"), "fast food, food court, sandwich shop"),
    (Kind("nightlife", "bar", 0.28, 75, "17:00-24:00"), "bar, pub, beer garden, brewery, nightlife"),
    (Kind("nightlife", "club", 0.22, 120, "22:00-03:00"), "nightclub, music venue"),
    (Kind("nightlife", "casino", 0.35, 75, "14:00-02:00"), "casino"),
    (Kind("nightlife", "cinema", 0.2, 120, "14:00-23:00"), "cinema, movie theater"),
    (Kind("shopping", "market", 0.55, 40, "08:00-14:00"), "market, marketplace, bazaar"),
    (Kind("shopping", "mall", 0.3, 60, _SHOPS), "mall, department store, shopping"),
    (Kind("shopping", "shop", 0.12, 20, _SHOPS), "bookshop, gift shop, antiques shop, delicatessen"),
    (Kind("shopping", "shop", 0.12, 15, _SHOPS), "sweet shop, wine shop, art shop"),
    (Kind("shopping", "shop", 0.05, 20, _SHOPS), "clothes shop"),
    (Kind("shopping", "errand", 0, 20, _SHOPS), "shop, store, supermarket, convenience store, shopping area"),
    (Kind("transport", "station", 0, 15, None), "railway station, metro station, bus station, station"),
    (Kind("transport", "station", 0, 15, None), "ferry terminal, cable car station, transport, transit"),
    (Kind("transport", "airport", 0, 90, None), "airport, airport terminal"),
    (Kind("transport", "car", 0, 10, None), "fuel station, car rental, parking, taxi rank"),
    (Kind("lodging", "hotel", 0, 30, None), "hotel, hostel, guest house, motel, camp site, mountain hut"),
    (Kind("lodging", "hotel", 0, 30, None), "lodging, accommodation, resort"),
    (Kind("other", "stadium", 0.25, 90, _INDOORS), "stadium, arena, sport"),
    (Kind("other", "pastime", 0.2, 90, "10:00-21:00"), "public bath, spa, sauna, ice rink, bowling alley"),
    (Kind("other", "pastime", 0.15, 60, "10:00-21:00"), "miniature golf, escape game"),
    (Kind("other", "sport", 0, 60, None), "sports centre, fitness centre, gym, swimming pool"),
    (Kind("other", "health", 0, 30, None), "pharmacy, hospital, clinic, doctors, dentist, veterinary"),
    (Kind("other", "learning", 0, 60, _INDOORS), "university, college, school, library"),
    (Kind("other", "errand", 0, 15, None), "bank, bureau de change, post office, police, hairdresser"),
    (Kind("other", "errand", 0, 15, None), "tourist information, laundry, embassy, office"),
    (Kind("other", "errand", 0, 5, None), "toilets, atm, drinking water"),
    (Kind("other", "civic", 0, 30, _INDOORS), "public building"),
    (Kind("other", "venue", 0, 90, _INDOORS), "conference centre, events venue, community centre"),
]
KINDS = {category: kind for kind, categories in _TABLE for category in categories.split(", ")}
# People look for these, but a stay beside one is for something else.
FACILITIES = frozenset({"toilets", "atm", "drinking water", "taxi rank", "parking"})
_UNKNOWN = Kind("other", "other", 0.4, 45, None)


@lru_cache(maxsize=4096)
def kind_of(category: str | None) -> Kind:
    """Also of a catalog's own words, by the last that are known: a "Museum Café" is a cafe."""
    words = re.findall(r"[^\W_]+", (category or "").casefold())
    for end in range(len(words), 0, -1):
        for phrase in (" ".join(words[start:end]) for start in range(max(end - 3, 0), end)):
            singulars = (phrase, phrase.removesuffix("s"), phrase.removesuffix("es"), phrase[:-3] + "y")
            for singular in singulars[: 4 if phrase.endswith("ies") else 3]:
                if singular in KINDS:
                    return KINDS[singular]
    return _UNKNOWN
