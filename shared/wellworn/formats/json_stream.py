"""JSON of any size, one array item at a time."""

import codecs
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import ijson
import numpy as np
from numba import njit
from numpy.typing import NDArray

from wellworn.arrays import Ints
from wellworn.errors import InvalidInput
from wellworn.formats.containers import File

MAX_DEPTH = 64
MAX_TOKEN_BYTES = 2**20
MAX_ITEM_BYTES = 16 * 2**20
MAX_NUMBER_BYTES = 400
_CHUNK_BYTES = 64 * 1024
_QUOTE, _BACKSLASH, _OPEN, _CLOSE, _ZERO = b'"\\{}0'


def outline(head: bytes) -> dict[str, Any]:
    """The paths (as ijson writes them) in the first levels of a file's beginning, with a value of each."""
    head = head.removeprefix(codecs.BOM_UTF8)
    _Limits().check(head)
    found: dict[str, Any] = {}
    with suppress(ijson.JSONError, UnicodeError, ArithmeticError):
        for path, event, value in ijson.parse(head, buf_size=1024):
            if path.count(".") < 2 and event != "map_key":
                found.setdefault(path, value)
    return found


def items(file: File, paths: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Each value at one of `paths`, with that path, in a single pass over the file."""
    sinks = {path: ijson.sendable_list() for path in paths}
    parsers = [ijson.items_coro(sink, path) for path, sink in sinks.items()]
    limits = _Limits()
    if file.head.startswith(codecs.BOM_UTF8):
        file.stream.read(len(codecs.BOM_UTF8))
    while True:
        chunk = file.stream.read(_CHUNK_BYTES)
        limits.check(chunk)
        try:
            for parser in parsers:
                parser.send(chunk) if chunk else parser.close()
        except (ijson.JSONError, UnicodeError, ArithmeticError) as error:
            cause = str(error).removeprefix("b'").replace("\\n", "\n").partition("\n")[0][:80]
            raise InvalidInput(f"is not valid JSON, or is cut short ({cause}); export it again") from None
        for path, sink in sinks.items():
            yield from ((path, value) for value in sink)
            sink.clear()
        if not chunk:
            return


class _Limits:
    """ijson needs time and memory by the square of depth and of token length, and has no limits itself."""

    def __init__(self) -> None:
        self._state = np.zeros(6, np.int64)

    def check(self, chunk: bytes) -> None:
        if fault := _measure(np.frombuffer(chunk, np.uint8), self._state):
            raise InvalidInput(
                (
                    f"nests JSON more than {MAX_DEPTH} deep, which no supported format does",
                    f"has a string over {MAX_TOKEN_BYTES >> 20} MB or a number over {MAX_NUMBER_BYTES} digits",
                    f"has a single JSON entry of over {MAX_ITEM_BYTES >> 20} MB; split it into smaller ones",
                )[fault - 1]
            )


@njit(cache=True)
def _measure(chunk: NDArray[np.uint8], state: Ints) -> int:
    """The number of the first limit that the chunk breaks, or 0. `state` carries over between chunks."""
    depth, in_string, escaped, token, entry, entry_depth = state
    for byte in chunk:
        if in_string:
            in_string = escaped or byte != _QUOTE
            escaped = not escaped and byte == _BACKSLASH
            token = token + 1 if in_string else 0
        elif _ZERO <= byte <= _ZERO + 9:
            token += 1
        else:
            token, in_string = 0, byte == _QUOTE
            depth += (byte | 0x20 == _OPEN) - (byte | 0x20 == _CLOSE)  # `| 0x20` turns [] into {}
            if depth == 1 and byte | 0x20 == _OPEN:
                entry_depth = 3 if byte == _OPEN else 2  # {"key": [entry]} or [entry]
        entry = entry + 1 if depth >= max(entry_depth, 2) else 0
        if depth > MAX_DEPTH:
            return 1
        if token > (MAX_TOKEN_BYTES if in_string else MAX_NUMBER_BYTES):
            return 2
        if entry > MAX_ITEM_BYTES:
            return 3
    state[:] = depth, in_string, escaped, token, entry, entry_depth
    return 0
