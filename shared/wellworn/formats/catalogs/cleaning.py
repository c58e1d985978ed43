"""Tidies what a file says of a place, so that it is safe to show."""

import math
import re
from collections.abc import Iterable
from unicodedata import normalize
from urllib.parse import quote, unquote

from wellworn.errors import InvalidInput

_MAX_TEXT_LENGTH = 2000
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_ADDRESS = re.compile(r"(?i)https?://[\w.-]+(:\d+)?([/?#][^\s\"<>\\]*)?")
_BARE_HOST = re.compile(r"(?i)([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#]|$)")
_BETWEEN_ADDRESSES = re.compile(r"(?i)(;\s*|,\s+)(?=https?:|www\.)|;(?=[\w.-]+\.[a-z]{2,}(/|;|$))")
_PICTURE_FILE = re.compile(r"(?i)[^/]*\.(jpe?g|png|gif|webp|svg)")
_COMMONS_FILE = re.compile(r"(?i)(https?://commons\.(m\.)?wikimedia\.org/wiki/)?File:([^;#?/]+)")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([,.]\d{3})+")


def one_line(text: str) -> str:
    return normalize("NFC", _BREAKS.sub(" ", text).strip())


def ranks_of(texts: Iterable[str | None]) -> list[float | None]:
    """NaN for text that is no number. The other ranks must show whether 1,200 or 1.200 is over a thousand."""
    ranks = ["".join((text or "").split()).replace("\N{MINUS SIGN}", "-") for text in texts]
    for mark in ",.":
        marked = [rank for rank in ranks if mark in rank]
        orders_alike = mark == "." and len(marked) == sum(map(bool, ranks))
        if marked and not orders_alike and all(map(_MAY_BE_THOUSANDS.fullmatch, marked)):
            raise InvalidInput(
                f"the {mark!r} in the rank {marked[0]!r} may mark thousands or decimals; use whole numbers"
            )
    return [_number(rank) if rank else None for rank in ranks]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def web_address(text: str | None) -> str | None:
    """Only one of http or https. People often leave that out, and some list several."""
    if not text:
        return None
    address = _BETWEEN_ADDRESSES.split(text.strip())[0].replace(" ", "%20")
    if _BARE_HOST.match(address) and not _PICTURE_FILE.fullmatch(address):
        address = f"https://{address}"
    is_usable = len(address) <= _MAX_TEXT_LENGTH and address.isprintable() and _ADDRESS.fullmatch(address)
    return address if is_usable else None


def picture_address(text: str | None) -> str | None:
    """A file of Wikimedia Commons is named by its page, but what is wanted is the picture itself."""
    if text and (file := _COMMONS_FILE.match(text.strip())):
        name = quote(unquote(file[3]).strip().replace(" ", "_"), safe="")
        return f"https://commons.wikimedia.org/wiki/Special:FilePath/{name}?width=640"
    return None if text and "/wiki/" in text and "Special:" not in text else web_address(text)
