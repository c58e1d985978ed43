"""The backup file: a gzip stream of length-prefixed MessagePack records, from a header to an end mark."""

import gzip
import os
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from wellworn.core.versions import FORMAT, refuse_newer
from wellworn.errors import InvalidInput

_MAGIC = b"wellworn backup\n"
_LENGTH = struct.Struct("<I")


class _Version(msgspec.Struct, frozen=True):
    format: int


class Header(_Version, frozen=True):
    made_at: float
    journal: float | None = None  # the instance's journal, known by when it was begun


class _Value(msgspec.Struct, frozen=True, tag=str.lower, kw_only=True):
    key: str
    expires_at_ms: int | None = None


class String(_Value, frozen=True, kw_only=True):
    value: bytes


class Hash(_Value, frozen=True, kw_only=True):
    """Some or all of its fields."""

    fields: dict[bytes, bytes]


class SortedSet(_Value, frozen=True, kw_only=True):
    scores: dict[bytes, float]


Value = String | Hash | SortedSet


@contextmanager
def writing(path: Path, *, made_at: float, journal: float | None = None) -> Iterator[Callable[[Value], None]]:
    """The file appears whole or not at all, and only its owner can read it."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InvalidInput(f"cannot write {path}: name a file in a folder that exists")
    if path.exists() and path.stat().st_size:
        with _refusing(f"{path} exists and is not a backup; give another name"), gzip.open(path) as old:
            _read_magic(old)
    descriptor, draft = tempfile.mkstemp(".draft", f".{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", 1, file) as stream:

                def write(record: Header | Value | None) -> None:
                    packed = msgspec.msgpack.encode(record)
                    stream.write(_LENGTH.pack(len(packed)) + packed)

                stream.write(_MAGIC)
                write(Header(FORMAT, made_at, journal))
                yield write
                write(None)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[tuple[Header, Iterator[Value]]]:
    """Damage may show only after the last of the values."""
    with gzip.open(path) as stream:

        def record() -> bytes:
            (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
            return stream.read(length)

        def values() -> Iterator[Value]:
            decoder = msgspec.msgpack.Decoder(Value | None)
            with _refusing(f"{path} is cut short or damaged; use another backup"):
                while (value := decoder.decode(record())) is not None:
                    yield value
                if stream.read(1):  # reaching the end makes gzip compare its checksum
                    raise ValueError("data after the end")

        with _refusing(f"{path} is not a backup that `wellworn backup` wrote, or it is damaged"):
            _read_magic(stream)
            first = record()
            refuse_newer(f"the backup {path}", msgspec.msgpack.decode(first, type=_Version).format)
            header = msgspec.msgpack.decode(first, type=Header)
        yield header, values()


def _read_magic(stream: gzip.GzipFile) -> None:
    if stream.read(len(_MAGIC)) != _MAGIC:
        raise ValueError("another kind of file")


@contextmanager
def _refusing(message: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, ValueError, MemoryError, gzip.BadGzipFile, struct.error, zlib.error):
        raise InvalidInput(message) from None
