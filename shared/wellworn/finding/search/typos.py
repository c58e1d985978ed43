"""The known words that begin as a typed one does, but for a typo or two.

Here a typed word begins with its space, so that its first letter is at 1.
"""

import numpy as np

from wellworn.core.arrays import Ints
from wellworn.core.compiling import compiled
from wellworn.core.groups import run_starts
from wellworn.finding.filters import Records
from wellworn.maps.search import SHORT, SPACE, Letters
from wellworn.maps.walking.costs import widened

# A node of the trie has its children and its words, each as a range.
_NODE = np.dtype([(field, np.int32) for field in ("letter", "first", "end", "first_word", "end_word")])
_DEPTH, _DEEPEST, _NONE = 7, -1, -1  # the `first` of a node that deep; and no node
_ALPHABET = 64  # a letter's own alphabet lies so near it


def trie_of(text: Letters, starts: Ints) -> Records:
    """Of the words of an index. `starts` has one more than there are words."""
    lengths, count = np.diff(starts) - 1, 1
    levels, is_new = [np.array([(0, 0, 0, 0, len(lengths))], _NODE)], np.zeros(len(lengths), bool)
    for depth in range(_DEPTH):
        letters = np.where(lengths > depth, text[starts[:-1] + depth], SPACE)
        is_new |= run_starts(letters)
        firsts = np.flatnonzero(is_new)
        level = np.full(len(firsts), _DEEPEST, _NODE)
        level["letter"], level["first_word"] = letters[firsts], firsts
        level["end_word"] = firsts + np.diff(firsts, append=len(lengths))
        level, parents = level[level["letter"] != SPACE], levels[-1]
        parents["first"] = count + level["first_word"].searchsorted(parents["first_word"])
        parents["end"] = count + level["first_word"].searchsorted(parents["end_word"])
        levels.append(level)
        count += len(level)
    return np.concatenate(levels)


@compiled()
def near_starts(trie: Records, word: Letters, typos: int) -> list[int]:
    """The nodes of the words that begin as this one would with a typo mended, or share a long start."""
    ways, node = [(0, 0)][:0], widened(0)  # a node, and the letter that the word goes on with there
    for at in range(1, len(word)):
        if at > _DEPTH or (typos > 1 and at > SHORT):
            ways.append((node, len(word)))
            break
        ways.append((node, at + 1))  # an added letter
        if at + 1 < len(word):  # two swapped
            ways.append((_below(trie, _below(trie, node, word[at + 1]), word[at]), at + 2))
        for child in range(trie[node]["first"], trie[node]["end"]):
            if -_ALPHABET <= trie[child]["letter"] - widened(word[at]) < _ALPHABET:
                ways.append((widened(child), at + 1))  # a wrong one
                ways.append((widened(child), at))  # a missing one
        node = _below(trie, node, word[at])
        if node == _NONE:
            break
    nodes = []
    for node, at in ways:
        for letter in range(at, len(word)):
            node = _below(trie, node, word[letter])
        if node != _NONE:
            nodes.append(node)
    return nodes


@compiled(forceinline=True)
def _below(trie: Records, node: int, letter: int) -> int:
    if node == _NONE or trie[node]["first"] == _DEEPEST:
        return node
    for child in range(trie[node]["first"], trie[node]["end"]):
        if trie[child]["letter"] == letter:
            return widened(child)
    return _NONE


@compiled(forceinline=True)
def agreeing(word: Letters, letter: int, text: Letters, at: int) -> int:
    """The first letter of the word, from this one on, that differs from the text."""
    while letter < len(word) and word[letter] == text[at]:
        letter, at = letter + 1, at + 1
    return letter


@compiled(forceinline=True)
def _past_typo(word: Letters, letter: int, text: Letters, at: int, typo: int) -> tuple[int, int]:
    """Where both go on after a wrong, an added, a missing or a swapped letter; or zeros if it was not so."""
    if typo == 1:
        return letter + 1, at
    if text[at] == SPACE:
        return 0, 0
    if typo < 3:
        return letter + (typo == 0), at + 1
    is_swap = letter + 1 < len(word) and word[letter] == text[at + 1] and word[letter + 1] == text[at]
    return (letter + 2, at + 2) if is_swap else (0, 0)


@compiled()
def is_near(word: Letters, text: Letters, start: int, typos: int) -> bool:
    """Whether the text goes on as the word does, but for one typo or two."""
    wrong = agreeing(word, 1, text, start)
    if wrong == len(word):
        return True
    for first in range(4):
        letter, at = _past_typo(word, wrong, text, start + wrong - 1, first)
        if letter:
            again = agreeing(word, letter, text, at)
            if again == len(word):
                return True
            for second in range(4 * (typos - 1)):
                rest, there = _past_typo(word, again, text, at + again - letter, second)
                if rest and agreeing(word, rest, text, there) == len(word):
                    return True
    return False
