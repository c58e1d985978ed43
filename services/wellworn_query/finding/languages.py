"""The languages in which a caller would like names."""

import re
from functools import lru_cache
from typing import Annotated

from fastapi import Request
from msgspec import Meta

from wellworn.adapters.web.requests.headers import headers_of
from wellworn.errors import InvalidInput
from wellworn.maps.details import Description

Languages = tuple[str, ...]  # as OpenStreetMap writes them, the most wanted first
Language = Annotated[
    str | None,
    Meta(description="Of names, such as `en`, or `local`. Without it, `Accept-Language` decides"),
]

VARY = b"vary", b"Accept-Language"

_TAG = re.compile(r"([a-z]{2,8})(?:[-_]([a-z]{4})\b)?(?:[-_]([a-z]{2})\b)?(?:[-_][a-z0-9]{1,8})*")
_WEIGHTED = re.compile(r"\s*([\w-]+)\s*(?:;\s*q=([01](?:\.\d{0,3})?)\s*)?")
_LONGEST = 200
_TRADITIONAL = {"tw", "hk", "mo"}


def languages_of(request: Request, lang: str | None) -> Languages:
    if not lang:
        accepted = headers_of(request.scope).get(b"accept-language")
        return _accepted(accepted[:_LONGEST]) if accepted else ()
    if languages := _forms(lang[:_LONGEST]):
        return languages
    raise InvalidInput("lang: give the code of a language, such as en or pt-BR")


def name_in(description: Description, languages: Languages) -> str | None:
    for language in languages:
        if name := description.names.get(language):
            return name
    return description.name


@lru_cache(1_000)
def _accepted(accepted: bytes) -> Languages:
    """What cannot be read is passed over, as a browser's user could not mend it."""
    matches = filter(None, map(_WEIGHTED.fullmatch, accepted.decode("latin-1").split(",")))
    by_weight = sorted(((float(each[2] or 1), each[1]) for each in matches), key=lambda each: -each[0])
    return tuple(dict.fromkeys(form for weight, tag in by_weight if weight for form in _forms(tag)))


@lru_cache(1_000)
def _forms(tag: str) -> Languages:
    """From the narrowest to the bare language."""
    if not (match := _TAG.fullmatch(tag.lower())):
        return ()
    language, script, country = match.groups()
    if language == "zh" and not script:
        script = "hant" if country in _TRADITIONAL else "hans"
    narrower = (country and country.upper(), script and script.title())
    return *(f"{language}-{each}" for each in narrower if each), language
