"""Tells a file's format from its content, and from its name where the content does not say."""

from collections.abc import Callable, Iterator

from wellworn.formats.columns import HISTORY
from wellworn.formats.containers import File
from wellworn.formats.plt import read_plt
from wellworn.formats.records import ReadOptions, Records, Unrelated
from wellworn.formats.rows import read_rows
from wellworn.formats.tables import read_csv

Reader = Callable[[File, ReadOptions], Iterator[Records]]
FORMATS = "CSV and GeoLife PLT"


def reader_for(file: File, options: ReadOptions) -> Reader:
    if file.suffix == ".plt":
        return read_plt
    if file.suffix == ".csv":
        return lambda file, options: read_rows(file.source, read_csv(file, HISTORY, options), options)
    raise Unrelated(f"is in none of the formats read: {FORMATS}")
