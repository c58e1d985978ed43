"""How well each word of a search fits the words of places. A typed word begins with its space."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Ints
from wellworn.core.compiling import compiled
from wellworn.finding.filters import Records
from wellworn.finding.search.typos import agreeing, is_near, near_starts, trie_of
from wellworn.maps.kinds import KINDS
from wellworn.maps.search import (
    MAX_WORDS,
    SHORT,
    SORTED_LETTERS,
    SPACE,
    Letters,
    Numbers,
    Query,
    SearchIndex,
    query_of,
    words_of,
)
from wellworn.maps.walking.costs import widened

Fits = NDArray[np.uint8]  # a row for each word of a search, and a column for each known word

_KIND, _WHOLE, _START, _TYPO, _INSIDE = 170, 85, 70, 50, 25  # how well each fits
_MOST_LEFT_OUT = 2
_UNSPACED_FROM = 0x0E00  # Thai, Lao, Tibetan, Burmese, Khmer, Korean, Chinese and Japanese all come later
_VIETNAMESE_AND_GREEK = 0x1E00, 0x2000  # which have spaces
_LONG = 8  # letters, from which two typos are forgiven


class Lexicon(NamedTuple):
    """A `SearchIndex`, and what is made from it to find typos."""

    text: Letters
    word_at: Numbers
    suffixes: Numbers
    place_starts: Numbers
    places: Numbers
    word_starts: Numbers
    words: Numbers
    name_keys: NDArray[np.uint32]
    name_places: Numbers
    text_starts: Ints  # of each word
    trie: Records

    @classmethod
    def of(cls, index: SearchIndex) -> Self:
        starts = np.flatnonzero(index.text == SPACE)[: len(index.place_starts)] + 1
        stored = {name: getattr(index, name) for name in cls._fields if name in index._fields}
        return cls(**stored, text_starts=starts, trie=trie_of(index.text, starts))

    def no_fits(self) -> Fits:
        return np.zeros((MAX_WORDS, len(self.place_starts) - 1), np.uint8)


def shorter_queries(text: str, lexicons: Sequence[Lexicon]) -> Iterator[Query]:
    """Without more and more of its words: first those that no place has, and then the commonest."""

    def places_with(word: str, forgiving: bool, lexicon: Lexicon) -> int:
        fitting = np.array(
            fitting_words(lexicon, query_of(word).letters, forgiving, lexicon.no_fits())[0], int
        )
        return int((lexicon.place_starts[fitting + 1] - lexicon.place_starts[fitting]).sum())

    def commonness(word: str) -> tuple[bool, int]:
        exact, near = (
            sum(places_with(word, forgiving, each) for each in lexicons) for forgiving in (False, True)
        )
        return not near, exact or near

    words = [word for word in dict.fromkeys(words_of(text)[:MAX_WORDS]) if _can_stand_alone(word)]
    if len(words) > 1:
        words.sort(key=commonness)
        for count in range(len(words) - 1, 0, -1)[:_MOST_LEFT_OUT]:
            yield query_of(" ".join(words[:count]))._replace(name_key=-1)


def _can_stand_alone(word: str) -> bool:
    return len(word) > SHORT or (len(word) > 1 and ord(word[0]) >= _UNSPACED_FROM) or word in KINDS


@compiled()
def fitting_words(
    lexicon: Lexicon, letters: Letters, forgiving: bool, fits: Fits
) -> tuple[list[int], list[int], int, float]:
    """Fills a row of `fits` for each word that counts, and lists the known words that fit it.

    Gives those lists end to end; 0 and where each ends; the row with the fewest places; and the best fit
    that all other rows together can give a place.
    """
    asked, start, has_long = [letters][:0], 0, False
    for at in range(1, len(letters)):
        if letters[at] == SPACE:
            asked.append(letters[start:at])
            start, has_long = at, has_long or _typos_in(asked[-1]) > 0
    fitting, ends, rarest, fewest = [0][:0], [0], 0, len(lexicon.places) + 1
    of_others, of_rarest, starts = 1.0, 1.0, lexicon.place_starts
    for word in asked:
        if forgiving and has_long and not _typos_in(word):
            continue
        row, places, most = len(ends) - 1, 0, 0
        _add_holders(lexicon, word, fits[row], fitting)
        if forgiving:
            _add_near_misses(lexicon, word, fits[row], fitting)
        for at in range(ends[-1], len(fitting) if len(asked) > 1 else 0):
            places += starts[fitting[at] + 1] - starts[fitting[at]]
            most = max(most, widened(fits[row, fitting[at]]))
        best = max(best_fit_of(most, 0), best_fit_of(most, 1))
        if places < fewest:
            rarest, fewest, best, of_rarest = row, places, of_rarest, best
        of_others *= best
        ends.append(len(fitting))
    if len(ends) == 1:
        ends.append(0)
    return fitting, ends, rarest, of_others


@compiled(forceinline=True)
def fit_of(word_starts: Numbers, words: Numbers, fits: Fits, rarest: int, place: int) -> tuple[float, int]:
    """From 0, unless every word of the query fits, to 1. And the place's word that fits the rarest best."""
    product, best_word = 1.0, -1
    for row in range(len(fits)):
        best = 0.0
        for entry in range(word_starts[place], word_starts[place + 1]):
            fit = best_fit_of(fits[row, words[entry] >> 1], words[entry] & 1)
            if fit > best:
                best, best_word = fit, words[entry] >> 1 if row == rarest else best_word
        product *= best
    return product, best_word


@compiled(forceinline=True)
def best_fit_of(fit: int, is_kind: int) -> float:
    """From 0 to 1, of a word in a place's name or in its kind."""
    return (fit if not is_kind else _KIND if fit == _WHOLE else 0 if fit == _INSIDE else fit) / _KIND


@compiled()
def _is_unspaced(word: Letters) -> bool:
    return bool(
        word[1] >= _UNSPACED_FROM and not _VIETNAMESE_AND_GREEK[0] <= word[1] < _VIETNAMESE_AND_GREEK[1]
    )


@compiled()
def _typos_in(word: Letters) -> int:
    """How many are forgiven."""
    letters = len(word) - 1
    return int(letters >= SHORT) if letters and _is_unspaced(word) else (letters > SHORT) + (letters >= _LONG)


@compiled()
def _add_holders(index: Lexicon, word: Letters, fits: Fits, found: list[int]) -> None:
    """One or two letters of a script with spaces must begin a word, or nearly all would hold them."""
    text, length = index.text, len(word) - 1
    if not length:
        return
    inside = _START if _is_unspaced(word) else _INSIDE
    skipped = int(inside == _INSIDE and length < SHORT)
    low, high = _stretch(text, index.suffixes, word[1 - skipped :], length + skipped)
    for at in index.suffixes[low:high]:
        start, fit = at + skipped, inside
        if agreeing(word, 1, text, start) == len(word):
            if text[start - 1] == SPACE:
                fit = _WHOLE if text[start + length] == SPACE else _START
            each = index.word_at[start]
            if not fits[each]:
                found.append(widened(each))
            fits[each] = max(fits[each], fit)


@compiled()
def _add_near_misses(index: Lexicon, word: Letters, fits: Fits, found: list[int]) -> None:
    typos, text, near = _typos_in(word), index.text, [(0, 0)][:0]  # words, and where to compare them
    if typos and _is_unspaced(word):
        near = [(widened(index.word_at[start]), start) for start in _near_halves(index, word)]
    elif typos:
        for node in near_starts(index.trie, word, typos):
            for each in range(index.trie[node]["first_word"], index.trie[node]["end_word"]):
                near.append((widened(each), index.text_starts[each]))
    for each, start in near:
        if each < len(fits) and not fits[each] and is_near(word, text, start, typos):
            fits[each] = _TYPO
            found.append(each)


@compiled()
def _near_halves(index: Lexicon, word: Letters) -> list[int]:
    """Where the text may have the word with one typo, as it has one half of it."""
    starts, middle = [0][:0], (len(word) + 1) // 2
    for first, end in ((1, middle), (middle + (len(word) - middle > 1), len(word))):
        low, high = _stretch(index.text, index.suffixes, word[first:], end - first)
        for at in index.suffixes[low:high]:
            for start in range(max(at - first, 1), at - first + 3):
                starts.append(start)
    return starts


@compiled(forceinline=True)
def _stretch(text: Letters, suffixes: Numbers, letters: Letters, count: int) -> tuple[int, int]:
    """Of the suffixes, those that begin with so many of these letters, or 8."""
    start, low, last, count = 0, 0, len(suffixes), min(count, SORTED_LETTERS)
    for past_equals in range(2):
        start, high = low, last
        while low < high:
            middle, order = (low + high) // 2, 0
            for letter in range(count):
                order = widened(text[suffixes[middle] + letter]) - widened(letters[letter])
                if order:
                    break
            low, high = (middle + 1, high) if order < past_equals else (low, middle)
            last = middle if order > 0 else last
    return start, low
