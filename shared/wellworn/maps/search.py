"""Finds places by any part of any of their names, or by their kind.

Names are cut into words. A suffix array over the distinct words gives those that hold a word of the query,
which also serves scripts without spaces, and each word lists its places.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wellworn.maps.kinds import FACILITIES, KINDS, kind_of

Letters = NDArray[np.uint16]
Numbers = NDArray[np.int32]

MAX_WORDS = 12  # of a search
SORTED_LETTERS = 8  # of each suffix
SPACE = ord(" ")
SHORT = 3  # letters. Such a word, as "of" or "de", may be missing from a name, and has no typos.

# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other scripts' marks are letters.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u0655\u0670]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
_WORD = re.compile("(?:[^\\W_]|[\u0900-\u0963\u0966-\u109f\u1780-\u17d3\u3099\u309a])+")
_JOINERS = re.compile("['\u2019.&-]")
_NEEDLESS = re.compile(r"\b(near me|nearby|nearest|closest|(?<=coffee )shops?)\b")
# By category or cuisine: in English, and then in French, German, Italian, Spanish and Portuguese.
# Each word is stored for each place of the kind, so the commonest kinds have few.
_ALSO_CALLED = {
    "artwork": "statue sculpture",
    "atm": "cash machine cashpoint distributeur geldautomat bancomat cajero multibanco",
    "bakery": "bread boulangerie bäckerei panificio panetteria panadería padaria",
    "beach": "plage strand spiaggia playa praia",
    "bookshop": "bookstore",
    "cafe": "coffee",
    "castle": "château schloss burg castello castillo castelo",
    "cinema": "movies kino",
    "drinking water": "eau trinkwasser acqua agua",
    "fuel station": "petrol gas",
    "garden": "park",
    "gift shop": "souvenirs",
    "ice cream": "gelato gelateria glace eis helado gelado",
    "metro station": "subway underground",
    "museum": "musée museo",
    "parking": "car parkplatz parcheggio aparcamiento estacionamento",
    "pharmacy": "chemist drugstore pharmacie apotheke farmacia",
    "pizza": "pizzeria",
    "pub": "bar beer",
    "railway station": "train gare bahnhof stazione estación estação",
    "supermarket": "groceries grocery supermarché supermarkt supermercato supermercado",
    "theatre": "theater",
    "toilets": "toilet wc restrooms bathroom public toilettes toiletten bagno baño aseos banheiro",
}
_ALSO_CALLED |= dict.fromkeys(
    ("church", "cathedral", "basilica", "chapel"), "church église kirche chiesa iglesia igreja"
)


def words_of(text: str) -> list[str]:
    """Without case, accents and punctuation."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = text if text.isascii() else text.translate(_PLAIN_LETTERS)
    return _WORD.findall(text.lower())


_KIND_NAMES = {*KINDS, *words_of(" ".join(_ALSO_CALLED.values()))}


class Named(NamedTuple):
    names: Iterable[str]
    category: str | None
    cuisine: str | None


class SearchIndex(NamedTuple):
    text: Letters  # the distinct words in order, each after a space
    word_at: Numbers  # for each letter of the text
    suffixes: Numbers  # positions in the text, sorted by their first few letters
    place_starts: Numbers  # for each word, where its places begin in `places`
    places: Numbers  # word after word
    word_starts: Numbers  # for each place, where its words begin in `words`
    words: Numbers  # twice the word's number, plus 1 if it names the place's kind
    name_keys: NDArray[np.uint32]  # of whole names, ascending
    name_places: Numbers

    @classmethod
    def of(cls, rows: Iterable[Named]) -> Self:
        numbers: dict[str, int] = {}
        words: list[int] = []
        starts, keys, keyed = [0], [], []
        for row, (names, category, cuisine) in enumerate(rows):
            own: dict[str, int] = {}
            for name in set(names):
                parts = words_of(name)
                if category not in FACILITIES:  # a car park is often called after the sight that it serves
                    keys.append(_key_of(parts))
                    keyed.append(row)
                if _JOINERS.search(name):  # so that "mcdonalds" and "montecarlo" are words too
                    parts += words_of(_JOINERS.sub("", name))
                own |= dict.fromkeys(parts, 0)
            own |= _kind_words(category, cuisine)
            words += [2 * numbers.setdefault(word, len(numbers)) + is_kind for word, is_kind in own.items()]
            starts.append(len(words))
        in_order, entries = sorted(numbers), np.array(words, np.int32)
        text = _letters(" ".join(["", *in_order, " " * SORTED_LETTERS]))
        word = np.argsort([numbers[each] for each in in_order]).astype(np.int32)[entries >> 1]
        place = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        by_word, by_key = np.argsort(word, kind="stable"), np.argsort(keys, kind="stable")
        return cls(
            text=text,
            word_at=np.cumsum(text == SPACE, dtype=np.int32) - 1,
            suffixes=_sorted_suffixes(text),
            place_starts=word[by_word].searchsorted(np.arange(len(numbers) + 1)).astype(np.int32),
            places=place[by_word].astype(np.int32),
            word_starts=np.array(starts, np.int32),
            words=word << 1 | entries & 1,
            name_keys=np.array(keys, np.uint32)[by_key],
            name_places=np.array(keyed, np.int32)[by_key],
        )


class Query(NamedTuple):
    letters: Letters  # its words, each between spaces
    name_key: int  # -1 for a kind: a shop that is called "Casino" is not the best casino


def query_of(text: str) -> Query:
    words = words_of(text)
    needed = _NEEDLESS.sub("", " ".join(words)).split() or words
    letters = _letters(" ".join(["", *needed[:MAX_WORDS], ""]))
    return Query(letters, -1 if " ".join(words) in _KIND_NAMES else _key_of(words))


@lru_cache(4096)
def _kind_words(category: str | None, cuisine: str | None) -> dict[str, int]:
    found = ["food"] if kind_of(category).group == "food" else []
    for words in filter(None, map(words_of, [category or "", *(cuisine or "").split(",")])):
        plural = re.sub("(?<![aeiou])y$", "ie", re.sub("(ch|s)$", r"\1e", words[-1])) + "s"
        found += [*words, plural, *words_of(_ALSO_CALLED.get(" ".join(words), ""))]
    return dict.fromkeys(found, 1)


def _key_of(words: Sequence[str]) -> int:
    return crc32("".join(words).encode())


def _letters(text: str) -> Letters:
    return np.frombuffer(bytearray(text, "utf-16"), np.uint16, -1, 2)  # past the byte order mark


def _sorted_suffixes(text: Letters) -> Numbers:
    keys = np.zeros((SORTED_LETTERS // 4, max(len(text) - SORTED_LETTERS - 1, 0)), np.uint64)
    for letter in range(SORTED_LETTERS):
        keys[letter // 4] = keys[letter // 4] << np.uint64(16) | text[letter : letter + keys.shape[1]]
    return np.lexsort(keys[::-1]).astype(np.int32)
