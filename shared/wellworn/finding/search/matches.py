"""The best of the places that fit a search."""

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.finding.filters import Records, Terms, by_hours, closeness_of, gap_m, is_wanted
from wellworn.finding.forest import promise_of, sight_of
from wellworn.finding.search.fits import Fits, Lexicon, best_fit_of, fit_of, fitting_words
from wellworn.finding.waiting import is_behind, pop, push, rounded
from wellworn.maps.search import Letters, Numbers
from wellworn.maps.walking.costs import widened

OF_ANY_MATCH = 0.1  # added to each worth, so that the fit counts among little-known places too

# A score is one of these, plus under 1 for how well the words fit, and for the place's worth and distance.
_WITH_TYPOS, _AS_TYPED, _WHOLE_NAME = 0.0, 1.0, 2.0
_BEFORE_ALL = 2.0**60  # what a whole name's entry is multiplied by


@compiled(error_model="numpy")
def best_matches(
    places: Records,
    weights: Floats,
    without: Ints,
    table: Ints,
    terms: Terms,
    nodes: Records,
    plane: Floats,
    queue: Ints,
    lexicon: Lexicon,
    fits: Fits,
    letters: Letters,
    name_key: int,
    limit: int,
) -> list[tuple[int, float, int, float]]:
    """As `best_in_tree`. Typos are forgiven if nothing fits as typed, whatever the area and filters.

    The groups are the index's `words`, and a place with the whole name is numbered after all nodes.
    `fits` is all zeros, before and after.
    """
    found, keys = [(0, 0.0, 0, 0.0)][:0], lexicon.name_keys
    named = lexicon.name_places[np.searchsorted(keys, name_key) : np.searchsorted(keys, name_key + 1)]
    word_starts, words, sight = lexicon.word_starts, lexicon.words, sight_of(plane, terms)
    first_root = len(nodes) - 2 * fits.shape[1]
    for tier in (_AS_TYPED, _WITH_TYPOS):
        fitting, ends, rarest, of_others = fitting_words(lexicon, letters, tier == _WITH_TYPOS, fits)
        asked, its_words = fits[: len(ends) - 1], fitting[ends[rarest] : ends[rarest + 1]]
        queue[0] = 0
        for at, row in enumerate(named):
            if not at or row != named[at - 1]:  # two of its names may be alike
                worth = rounded(OF_ANY_MATCH + places[row]["worth"]) * _BEFORE_ALL
                push(queue, worth * closeness_of(places[row], terms), len(nodes) + row)
        for word in its_words:
            for is_kind in range(2):
                root, fit = first_root + 2 * word + is_kind, best_fit_of(fits[rarest, word], is_kind)
                if fit * nodes[root]["worth"]:
                    push(queue, of_others * fit * promise_of(nodes[root], sight, terms), root)
        while queue[0] and len(found) < limit:
            number = pop(queue)
            is_named, node = number >= len(nodes), nodes[min(number, len(nodes) - 1)]
            row = number - len(nodes) if is_named else widened(node["first"])
            if not is_named and node["children"]:
                fit = of_others * best_fit_of(fits[rarest, node["group"] >> 1], node["group"] & 1)
                for child in range(row, row + node["children"]):
                    promise = fit * promise_of(nodes[child], sight, terms)
                    if promise:
                        push(queue, promise, child)
                continue
            place = places[row]
            if not is_wanted(place, row, weights, without, terms):
                continue
            fit, best_word = fit_of(word_starts, words, asked, rarest, row)
            if not is_named and (best_word != node["group"] >> 1 or _holds(named, row)):
                continue
            share, longest_s = by_hours(place, table, terms)
            value = rounded(fit * rounded(OF_ANY_MATCH + place["worth"]) * closeness_of(place, terms) * share)
            exact = value * _BEFORE_ALL if is_named else value
            if value and is_behind(queue, exact, number):
                push(queue, exact, number)
            elif value:
                score = (_WHOLE_NAME if is_named else tier) + value / (1 + value)
                found.append((row, score, longest_s, gap_m(place, terms)))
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
