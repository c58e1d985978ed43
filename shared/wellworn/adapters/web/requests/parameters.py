"""A URL's parameters, read into the struct that declares them. The same struct gives their OpenAPI entry."""

import math
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any
from urllib.parse import parse_qs, unquote_plus

import msgspec
from fastapi.exceptions import RequestValidationError

from wellworn.adapters.web.requests.times import parse_moment, remedy_for_moment

Query = dict[str, str]  # of a repeated name, the last value

_LONGEST_NAME, _MOST_FAULTS = 50, 5


class Parameters(msgspec.Struct, kw_only=True, gc=False):
    """A group of parameters, named as in the URL's query or in the route's path.

    A field is a `str`, `int`, `float`, `bool`, `datetime` or `Literal`, or a `list[str]` of every value
    of a repeated name. `msgspec.Meta` gives its bounds and description.
    """


def split_query(query: bytes) -> Query:
    """As `parse_qsl` with blank values kept, but quick where nothing is escaped."""
    given = {}
    for pair in query.decode("latin-1").split("&"):
        name, _, text = pair.partition("=")
        if "%" in pair or "+" in pair:
            given[unquote_plus(name)] = unquote_plus(text)
        elif pair:
            given[name] = text
    return given


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    """A misspelt filter would else be passed over, and the answer would look as if it had been applied."""
    faults = []
    for name in islice((name[:_LONGEST_NAME] for name in given if name not in known), _MOST_FAULTS):
        if nearest := get_close_matches(name.lower(), known, 1, 0.5):
            advice = f"did you mean `{nearest[0]}`?"
        else:
            advice = f"it takes {', '.join(sorted(known))}"
        faults.append({"loc": ("query", name or "="), "msg": f"this route has no such parameter; {advice}"})
    if faults:
        raise RequestValidationError(faults)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


# msgspec's own lax reading refuses `.5` and `08`, and takes `null` for a parameter that was left out.
_READERS: dict[str, Callable[[str], object]] = {
    "string": str,
    "number": _finite,
    "integer": lambda text: int(text.removesuffix(".0")),
    "boolean": lambda text: msgspec.convert(text, bool, strict=False),
    "date-time": parse_moment,
    "array": str,
}


class ParameterReader:
    def __init__(self, kind: type[Parameters]) -> None:
        self._kind = kind
        self._fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        self._schemas = {name: _schema_of(field) for name, field in self._fields.items()}
        self._readers = {
            name: _READERS[schema.get("format") or schema["type"]] for name, schema in self._schemas.items()
        }
        self._repeated = [name for name, schema in self._schemas.items() if schema["type"] == "array"]

    def read(self, given: Query, query: bytes) -> Parameters:
        readers = self._readers
        try:
            values = {name: readers[name](text) for name, text in given.items() if name in readers}
            for name in self._repeated:
                if name in values:
                    values[name] = parse_qs(query.decode("latin-1"), keep_blank_values=True)[name]
            return msgspec.convert(values, self._kind)
        except ValueError:
            faults = [
                {"loc": ("query", name), "msg": _remedy(schema, given.get(name, ""))}
                for name, schema in self._schemas.items()
                if not self._is_valid(name, given.get(name))
            ]
            if not faults:
                raise
            raise RequestValidationError(faults) from None

    def _is_valid(self, name: str, text: str | None) -> bool:
        if text is None:
            return not self._fields[name].required
        try:
            value = self._readers[name](text)
            msgspec.convert([value] if name in self._repeated else value, self._fields[name].type)
        except ValueError:
            return False
        return True

    def openapi(self, in_path: set[str]) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": self._fields[name].required,
                "schema": schema,
            }
            | ({"description": schema["description"]} if "description" in schema else {})
            for name, schema in self._schemas.items()
        ]


def _schema_of(field: msgspec.structs.FieldInfo) -> dict[str, Any]:
    """Without the null of an optional parameter, which a URL cannot hold."""
    schema: dict[str, Any] = msgspec.json.schema(field.type)
    schema = schema.pop("anyOf", [{}])[0] | schema
    if msgspec.inspect.DateTimeType() in _leaves(msgspec.inspect.type_info(field.type)):
        schema["format"] = "date-time"
    if field.default not in (None, msgspec.NODEFAULT):
        schema["default"] = field.default
    return {"type": "string", **schema}


def _leaves(kind: msgspec.inspect.Type) -> list[msgspec.inspect.Type]:
    if isinstance(kind, msgspec.inspect.Metadata):
        return _leaves(kind.type)
    if isinstance(kind, msgspec.inspect.UnionType):
        return [leaf for each in kind.types for leaf in _leaves(each)]
    return [kind]


def _remedy(schema: dict[str, Any], text: str) -> str:
    if schema.get("format") == "date-time":
        return remedy_for_moment(text)
    if "enum" in schema:
        return f"give one of {', '.join(map(str, schema['enum']))}"
    what = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}
    words = {"minimum": "at least", "exclusiveMinimum": "over", "maximum": "at most"}
    bounds = " and ".join(f"{word} {schema[key]:,}" for key, word in words.items() if key in schema)
    return f"give {what.get(schema['type'], 'a value')}{', ' if bounds else ''}{bounds}"
