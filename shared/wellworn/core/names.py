"""What a user or a place may be called."""

import unicodedata
from itertools import pairwise

from wellworn.errors import InvalidInput

MAX_NAME_LENGTH = 100
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0\U0001d159"  # letters and symbols that draw nothing
# Joiners are ordinary spelling in Persian, Indic scripts and emoji, as the wide space is in Japanese.
_SPELLING = "\u200c\u200d\u3000"


def is_blank(text: str) -> bool:
    """Whether it shows nothing: it has no letter, digit, punctuation or symbol."""
    return not any(unicodedata.category(each)[0] in "LNPS" and each not in _FILLERS for each in text)


def printable(text: str) -> str:
    """With `?` for whatever could drive a terminal, or hide in a Latin word."""
    return "".join(
        char if char.isprintable() or (char in _SPELLING and not before.isascii()) else "?"
        for before, char in pairwise(f" {text}")
    )


def valid_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if is_blank(name) or len(name) > MAX_NAME_LENGTH or name != name.strip() or name != printable(name):
        raise InvalidInput(
            f"name: use 1 to {MAX_NAME_LENGTH} printable characters, with no space at either end"
        )
    return name
