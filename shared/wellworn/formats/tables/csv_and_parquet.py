"""CSV and Parquet files as batches of columns, named by role."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from wellworn.errors import InvalidInput
from wellworn.formats.records import BATCH_FIXES, ReadOptions, Unrelated
from wellworn.formats.streams.archives import File
from wellworn.formats.streams.lines import blocks, pieces
from wellworn.formats.tables.columns import Roles, fold, match_roles, roles_by_content
from wellworn.formats.tables.formulas import restored

CSV_SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50
MAX_CELL_CHARS = 300  # where a format can repeat one value over many rows without storing it again
MAX_PARQUET_ROWS_PER_BYTE = 10
_PADDING = " \t\r\n\0\u00a0\u200b\u200e\u200f\u202f\u3000\ufeff"
_GLANCE_BYTES = 8192
_MOST_REGULAR_COLUMNS = 200


@dataclass(frozen=True)
class Table:
    """Some rows of a file."""

    headers: Sequence[str]
    found: dict[str, int]  # each role's place among the headers
    cells: pl.DataFrame  # a column for each role found
    skipped: Counter[str] = field(default_factory=Counter)

    def header(self, role: str) -> str:
        return self.headers[self.found[role]]

    def describe_headers(self) -> str:
        return ", ".join(repr(header[:30]) for header in self.headers[:12]) or "none"


def is_parquet(file: File) -> bool:
    return file.head.startswith(b"PAR1") or file.suffix == ".parquet"


def read_table(file: File, roles: Roles, options: ReadOptions) -> Iterator[Table]:
    """The first batch has no rows, so that the header is judged even when none follow it."""
    for table in (_read_parquet if is_parquet(file) else _read_csv)(file, roles, options):
        if absent := sorted((options.columns.keys() & roles.keys()) - table.found.keys()):
            raise Unrelated(
                f"has no column {options.columns[absent[0]]!r}; its columns are {table.describe_headers()}"
            )
        yield table


def header_roles(file: File, roles: Roles, options: ReadOptions) -> Collection[str]:
    """What the file's header would name if it were CSV. Reads nothing from the stream."""
    # A table in UTF-16 is known without --encoding, so that the reader can ask for it.
    encoding = "utf-16" if file.head.startswith(codecs.BOM_UTF16_LE) else options.encoding
    text = file.head[:_GLANCE_BYTES].decode(encoding, "ignore")
    return () if "\0" in text else _find_header(text.splitlines()[:MAX_TITLE_LINES], roles, options).found


def _read_csv(file: File, roles: Roles, options: ReadOptions) -> Iterator[Table]:
    """Polars reads the blocks that are regular. The `csv` module is slower, but copes with the others."""
    rest = blocks(text.encode() for text in codecs.iterdecode(pieces(file), options.encoding))
    lines_read = 0

    def rows_from(block: bytes) -> Iterator[list[str]]:
        """Goes on into later blocks where a quoted cell does."""
        nonlocal lines_read
        lines_before, lines = lines_read, block.splitlines(keepends=True)

        def more() -> Iterator[bytes]:
            for later in rest:
                lines.extend(added := later.splitlines(keepends=True))
                yield from added

        text = map(bytes.decode, chain(lines.copy(), more()))
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        while reader.line_num < len(lines):
            yield next(reader)
            lines_read = lines_before + reader.line_num

    try:
        first = next(rest, b"")
        top = [line[0] for line in islice(re.finditer(rb"[^\r\n]*(?:\r\n?|\n)", first), MAX_TITLE_LINES)]
        lines_read, delimiter, _ = _find_header([line.decode() for line in top], roles, options)
        reader = csv.reader(map(bytes.decode, top[lines_read:]), delimiter=delimiter, skipinitialspace=True)
        headers = next(reader, [])
        width, lines_read = len(headers), lines_read + reader.line_num
        while headers and not headers[-1].strip():
            headers.pop()
        found = match_roles(headers, roles, options.columns)
        sample = (line[:_GLANCE_BYTES].decode(errors="replace") for line in top[lines_read:])
        by_content = roles_by_content(found, (_cells_of(line, delimiter) for line in sample))
        found = {role: n for role, n in by_content.items() if role in roles} | found
        yield _table(headers, found, [])
        for block in chain([first[sum(map(len, top[:lines_read])) :]], rest):
            if width == len(headers) and (cells := _regular_cells(block, delimiter, width, found)):
                lines_read += cells[0].len()
                for some in pl.DataFrame(list(map(restored, cells)) if b"'" in block else cells).iter_slices(
                    BATCH_FIXES
                ):
                    yield Table(headers, found, tidy(some))
            else:
                rows = rows_from(block)
                while batch := list(islice(rows, BATCH_FIXES)):
                    yield _table(headers, found, batch)
    except UnicodeError:
        raise InvalidInput(
            f"is not {options.encoding.removesuffix('-sig')} text; save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except csv.Error as error:
        raise InvalidInput(
            f"line {lines_read + 1} is not valid CSV ({error}); look there for a stray quote"
        ) from None


def _regular_cells(block: bytes, delimiter: str, width: int, found: dict[str, int]) -> list[pl.Series]:
    """Each role's column, if every line has `width` cells, each wholly quoted or not at all."""
    cell = rf"""(?:"(?:[^"\r\n]|"")*"|[^"\r\n\x{ord(delimiter):02x}]*)"""
    regular = rf"\A(?:{cell}(?:\x{ord(delimiter):02x}{cell}){{{width - 1}}}\r?\n)+\z"
    if not (
        found and 1 < width <= _MOST_REGULAR_COLUMNS and pl.Series([block.decode()]).str.contains(regular)[0]
    ):
        return []
    used = sorted(set(found.values()))
    cells = pl.read_csv(
        io.BytesIO(block), has_header=False, separator=delimiter, columns=used, infer_schema=False
    )
    return [cells.to_series(used.index(n)).alias(role) for role, n in found.items()]


class _Header(NamedTuple):
    line: int
    delimiter: str
    found: Collection[str]


def _find_header(top: list[str], roles: Roles, options: ReadOptions) -> _Header:
    """The first line and delimiter that name the most roles. Whatever is above that line is a title."""
    best, best_merit = _Header(0, ",", ()), (0, 0, 0)
    for (number, line), delimiter in product(enumerate(top), DELIMITERS):
        cells = _cells_of(line, delimiter)
        found = match_roles(cells, roles, options.columns) if len(cells) > 1 else {}
        if (merit := (len(found), -number, len(cells))) > best_merit:
            best, best_merit = _Header(number, delimiter, found), merit
    return best


def _cells_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_GLANCE_BYTES]], delimiter=delimiter, skipinitialspace=True), [])


def _table(headers: list[str], found: dict[str, int], rows: list[list[str]]) -> Table:
    width = len(headers)
    skipped: Counter[str] = Counter()
    if any(len(row) > width for row in rows):
        rows = _with_whole_addresses(headers, found, rows)
        # Cells past the header mean that a delimiter inside a value has shifted the others.
        fitting = [row for row in rows if not "".join(row[width:]).strip()]
        skipped["too_many_cells"] = len(rows) - len(fitting)
        rows = fitting
    columns = [
        restored(pl.Series(role, [row[n] if n < len(row) else "" for row in rows], pl.String))
        for role, n in found.items()
    ]
    return Table(headers, found, tidy(pl.DataFrame(columns)), +skipped)


def _with_whole_addresses(
    headers: list[str], found: dict[str, int], rows: list[list[str]]
) -> list[list[str]]:
    """Traccar does not quote an address. Points in the position before it rule out decimal commas."""
    at = next((n for n, header in enumerate(headers) if fold(header) == "address"), -1)
    if not all(found.get(role, at) < at for role in ("lat", "lon", "time")):
        return rows
    return [
        row[: at + 1] + row[at + 1 + extra :]
        if (extra := len(row) - len(headers)) > 0 and "." in row[found["lat"]] and row[at + 1].strip()
        else row
        for row in rows
    ]


def tidy(cells: pl.DataFrame) -> pl.DataFrame:
    """Text without its padding, empty cells as nulls, and no empty rows."""
    if not cells.width:
        return cells
    trimmed = cells.with_columns(pl.col(pl.String).str.strip_chars(_PADDING).replace("", None))
    return trimmed.filter(pl.any_horizontal(pl.all().is_not_null()))


def _is_readable(header: str, dtype: pl.DataType, roles: Roles, options: ReadOptions) -> bool:
    if dtype == pl.Binary:  # a shape or a UUID
        return bool(match_roles([header], roles, options.columns).keys() & {"geometry", "user", "device"})
    return not dtype.is_nested() and dtype != pl.Duration


def _read_parquet(file: File, roles: Roles, options: ReadOptions) -> Iterator[Table]:
    with file.on_disk() as path:
        try:
            frame = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
            schema = frame.collect_schema()
            headers = [name for name, dtype in schema.items() if _is_readable(name, dtype, roles, options)]
            found = match_roles(headers, roles, options.columns)
            row_count = frame.select(pl.len()).collect().item()
            if row_count > max(BATCH_FIXES, MAX_PARQUET_ROWS_PER_BYTE * path.stat().st_size):
                raise InvalidInput(
                    f"claims over {MAX_PARQUET_ROWS_PER_BYTE} rows for each byte; save it without repeats"
                )
            chosen = frame.select(pl.nth(schema.names().index(headers[n])).alias(r) for r, n in found.items())
            chosen = chosen.with_columns(cs.binary().bin.head(MAX_CELL_CHARS).bin.encode("hex")).with_columns(
                (cs.string(include_categorical=True) | cs.enum()).cast(pl.String).str.head(MAX_CELL_CHARS)
            )
            yield Table(headers, found, chosen.clear().collect())
            for start in range(0, row_count, BATCH_FIXES):
                yield Table(headers, found, tidy(chosen.slice(start, BATCH_FIXES).collect()))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InvalidInput(f"is not a readable Parquet file ({cause}); write it again") from None
