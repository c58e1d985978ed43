"""Values out of query strings, forms and JSON. Every number is text here, whichever of them it came in."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import unquote

from wellworn.adapters.web.requests.bodies import has_too_many_values

MAX_POINTS = 40_000  # more than the largest body can hold of real ones
_MAX_FORM_FIELDS = 200
_LEAST_MILLISECONDS = 1e11  # 1973 in milliseconds, and 5138 in seconds
_LOST_PLUS = re.compile(r"(:\d\d(?:[.,]\d+)?) +(?=\d\d(?::?\d\d)?$)")
_FORM_START = re.compile(rb"&?[\w.-]+=")
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

Fields = Mapping[str, object]


class Unusable(Exception):
    """Sending it again would not help."""

    def __init__(self, reason: str = "malformed") -> None:
        self.reason = reason


def parse_query(query: str) -> dict[str, str]:
    """Some apps add `?` and their own fields to an address that has a query string already."""
    return _parse_form(query.replace("?", "&"))


def _parse_form(form: str) -> dict[str, str]:
    """As `parse_qsl` reads it, which takes several times as long."""
    pairs = [pair.partition("=") for pair in form.replace("+", " ").split("&")]
    fields = {name: value for name, _, value in pairs if value}
    return {unquote(name): unquote(value) for name, value in fields.items()} if "%" in form else fields


def parse_json(body: bytes) -> object:
    """A `NaN` or a broken character spoils only the value that holds it."""
    if has_too_many_values(body):
        raise Unusable("too_large")
    try:
        return _JSON.decode(body.removeprefix(BOM_UTF8).decode(errors="replace"))
    except (ValueError, RecursionError):
        raise Unusable from None


def parse_body(body: bytes) -> Fields:
    """JSON or a form, told apart by content: GPSLogger sends no content type."""
    if not (body := body.strip()):
        return {}
    if body.startswith((b"{", b"[")):
        return as_object(parse_json(body))
    if body.count(b"&") >= _MAX_FORM_FIELDS or not _FORM_START.match(body):
        raise Unusable
    return _parse_form(body.decode(errors="replace"))


def as_object(value: object) -> Fields:
    if not isinstance(value, dict):
        raise Unusable
    return value


def as_list(value: object) -> list[object]:
    """One value, or a batch of them."""
    if not isinstance(value, list):
        return [value]
    if len(value) > MAX_POINTS:
        raise Unusable("too_large")
    return value


def first(fields: Fields, *names: str) -> object:
    """The value under the first of the names that has one."""
    for name in names:
        if (value := fields.get(name)) is not None and value != "":
            return value
    return None


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def number(value: object) -> float | None:
    try:
        return float(value) if isinstance(value, str) else None
    except ValueError:
        return None


def epoch_s(value: object) -> float | None:
    """From seconds, milliseconds or ISO 8601, which is UTC if it names no zone."""
    if (count := number(value)) is not None:
        return count / 1000 if count >= _LEAST_MILLISECONDS else count
    # GPSLogger escapes a time even in JSON, and an unescaped plus in a URL arrives as a space.
    if " " in (written := unquote(text(value)[:100])):
        written = _LOST_PLUS.sub(r"\1+", written)
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() if ":" in written else None
