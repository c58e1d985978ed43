"""The best of the places that fit a search."""

from typing import Any

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.finding.filters import Records, Terms, TermValues, by_hours, closeness_of, is_wanted
from wellworn.finding.indexes.box_trees import Forest, promise_of, sight_of
from wellworn.finding.indexes.priority_queue import append, is_behind, pop, push, rounded, settle
from wellworn.finding.search.fits import Fits, Lexicon, best_fit_of, fit_of, fitting_words
from wellworn.maps.search import Letters, Numbers
from wellworn.maps.walking.costs import widened

_OF_ANY_MATCH = 0.1  # added to each worth, so that the fit counts among little-known places too

# A score is one of these, plus under 1 for how well the words fit, and for the place's worth and distance.
_WITH_TYPOS, _AS_TYPED, _WHOLE_NAME = 0.0, 1.0, 2.0
_BEFORE_ALL = 2.0**60  # what a whole name's entry is multiplied by


Searched = tuple[Records, Floats, Ints, tuple[Any, ...], Fits]


def searched(places: Records, lexicon: Lexicon) -> Searched:
    """As `best_matches` takes it: a `Forest` by the index's `words`, the lexicon's arrays, and zeros."""
    rows, groups = (
        np.arange(len(places)).repeat(np.diff(lexicon.word_starts)),
        2 * (len(lexicon.place_starts) - 1),
    )
    worth = _OF_ANY_MATCH + places["worth"].astype(float)
    return (
        *Forest.of(places, worth, rows, lexicon.words.astype(int), groups),
        tuple(lexicon),
        lexicon.no_fits(),
    )


@compiled(error_model="numpy")
def best_matches(
    places: Records,
    weights: Floats,
    without: Ints,
    table: Ints,
    values: TermValues,
    nodes: Records,
    plane: Floats,
    queue: Ints,
    arrays: tuple[Any, ...],
    fits: Fits,
    letters: Letters,
    name_key: int,
    limit: int,
) -> list[tuple[int, float, int, float]]:
    """As `best_in_tree`. Typos are forgiven if nothing fits as typed, whatever the area and filters.

    In the queue, a place with the whole name is numbered after all nodes. `fits` is left as it was.
    """
    terms, lexicon = Terms(*values), Lexicon(*arrays)
    found, keys = [(0, 0.0, 0, 0.0)][:0], lexicon.name_keys
    named = lexicon.name_places[np.searchsorted(keys, name_key) : np.searchsorted(keys, name_key + 1)]
    word_starts, words, sight = lexicon.word_starts, lexicon.words, sight_of(plane, terms)
    first_root = len(nodes) - 2 * fits.shape[1]
    for tier in (_AS_TYPED, _WITH_TYPOS):
        fitting, ends, rarest, of_others = fitting_words(lexicon, letters, tier == _WITH_TYPOS, fits)
        asked, its_words = fits[: len(ends) - 1], fitting[ends[rarest] : ends[rarest + 1]]
        queue[0] = length = widened(0)
        for at, row in enumerate(named):
            if not at or row != named[at - 1]:  # two of its names may be alike
                worth = rounded(_OF_ANY_MATCH + places[row]["worth"]) * _BEFORE_ALL
                length = append(queue, length, worth * closeness_of(places[row], terms), len(nodes) + row)
        for word in its_words:
            for is_kind in range(2):
                root, fit = first_root + 2 * word + is_kind, best_fit_of(fits[rarest, word], is_kind)
                if fit and (not is_kind or nodes[root]["worth"]):
                    length = append(
                        queue, length, of_others * fit * promise_of(nodes[root], sight, terms), root
                    )
        settle(queue, length)
        while queue[0] and len(found) < limit:
            number = pop(queue)
            is_named, node = number >= len(nodes), nodes[min(number, len(nodes) - 1)]
            row = number - len(nodes) if is_named else widened(node["first"])
            if not is_named and node["children"]:
                fit = of_others * best_fit_of(fits[rarest, node["group"] >> 1], node["group"] & 1)
                length = queue[0]
                for child in range(row, row + node["children"]):
                    length = append(queue, length, fit * promise_of(nodes[child], sight, terms), child)
                settle(queue, length)
                continue
            place = places[row]
            if not is_wanted(place, row, weights, without, terms):
                continue
            fit, best_word = fit_of(word_starts, words, asked, rarest, row)
            if not is_named and (best_word != node["group"] >> 1 or _holds(named, row)):
                continue
            share, longest_s = by_hours(place, table, terms)
            value = rounded(
                fit * rounded(_OF_ANY_MATCH + place["worth"]) * closeness_of(place, terms) * share
            )
            exact = value * _BEFORE_ALL if is_named else value
            if value and is_behind(queue, exact, number):
                push(queue, exact, number)
            elif value:
                score = (_WHOLE_NAME if is_named else tier) + value / (1 + value)
                found.append((row, score, longest_s, closeness_of(place, terms)))
        fits_any = len(found) > 0
        for word in its_words:
            for at in range(0 if fits_any else lexicon.place_starts[word + 1] - lexicon.place_starts[word]):
                row = widened(lexicon.places[lexicon.place_starts[word] + at])
                fits_any = fit_of(word_starts, words, asked, rarest, row)[0] > 0
                if fits_any:
                    break
        for each in range(len(asked)):
            for at in range(ends[each], ends[each + 1]):
                fits[each, fitting[at]] = 0
        if fits_any:
            break
    return found


@compiled(forceinline=True)
def _holds(ascending: Numbers, row: int) -> bool:
    at = np.searchsorted(ascending, row) if len(ascending) else 0
    return bool(at < len(ascending) and ascending[at] == row)
