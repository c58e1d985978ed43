"""The rows of a table as fixes, stays or check-ins, whichever its columns describe."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from wellworn.errors import InvalidInput
from wellworn.formats.records import (
    Collector,
    GivenStay,
    NotUnderstood,
    ReadOptions,
    Records,
    Unrelated,
    break_times,
    choices_in,
    pack_stays,
    several_people,
    span_fault,
)
from wellworn.formats.tables.cells import accuracies, numbers, positions, texts, with_geometry_read
from wellworn.formats.tables.columns import CATALOG, fold, match_roles, position_roles
from wellworn.formats.tables.csv_and_parquet import Table
from wellworn.formats.tables.meanings import journeys, marked_invalid
from wellworn.formats.tables.times import CLOCK_ONLY, DATE_DIGITS, TimeReader
from wellworn.tracking.fixes import pack_fixes
from wellworn.tracking.stays import CHECK_IN, INFERRED, READY_MADE, SEEN_S, SEEN_SHIFT, CheckIn, name_key

_TIME_ROLES = ("time", "arrived", "date")
_TEXT_ROLES = ("user", "device", "place", "trip", "kind", "inferred", "track")
_NUMBER_ROLES = ("fixes", "break_after_s", "seen_s")
_EXPORTED_ROLES = ("kind", "inferred", "track", "trip", "fixes")  # what `given_stay` reads of our own export
_MIDNIGHT = r"[T ]0?0:00(:00(\.0+)?)?$"  # which databases and spreadsheets add to a date
_EXPECTED = "fixes need time, lat and lon, and visits need place and time"


def read_rows(source: str, tables: Iterable[Table], options: ReadOptions) -> Iterator[Records]:
    times = TimeReader(options)
    for table in tables:
        table = with_geometry_read(table)
        _require_history(table)
        if {"kind", "choices"} <= table.found.keys():
            is_choices = texts(table.cells["kind"]).eq_missing("choices")
            for text in table.cells["choices"].filter(is_choices):
                yield from choices_in(source, str(text))
            table = replace(table, cells=table.cells.filter(~is_choices))
        skipped = Counter(table.skipped)
        if table.cells.height:
            has_positions = _has_positions(table)
            rows = _usable(_parse(table, times, has_positions), table, options, skipped)
            if options.user and (names := rows["user"].drop_nulls().unique(maintain_order=True)).len() > 1:
                raise several_people(names[0], names[1])
            is_one_track = rows.height and not rows["user"].count() and not rows["device"].count()
            groups = (
                {(None, None): rows} if is_one_track else rows.partition_by("user", "device", as_dict=True)
            )
            for (user, device), group in groups.items():
                if has_positions:
                    yield from _fixes_and_stays(source, user, device or "", group)
                else:
                    yield _check_ins(source, user, group, options.id_prefix)
        if skipped:
            yield Records(source, skipped=skipped)


def _has_positions(table: Table) -> bool:
    """A table of visits may repeat its catalog's coordinates; a full column of place ids gives it away."""
    has_ids = "place" in table.found and fold(table.header("place")) in ("placeid", "poiid", "venueid")
    has_points = "geometry" in table.found and table.found["geometry"] == table.found.get("lat")
    is_visits = has_ids and not has_points and not table.cells["place"].has_nulls()
    return position_roles(table.found) is not None and not is_visits


def is_history(found: Collection[str]) -> bool:
    has_where = position_roles(found) is not None or "place" in found
    return has_where and any(role in found for role in _TIME_ROLES)


def _require_history(table: Table) -> None:
    if is_history(table.found):
        return
    columns = f"its columns are {table.describe_headers()}"
    if position_roles(table.found) or {"user", "place"} <= table.found.keys():
        message = f"has no times ({columns}); name the column that has them with --column time=HEADER"
        if "user" not in table.found and match_roles(table.headers, CATALOG, {}).keys() & {
            "name",
            "category",
        }:
            raise Unrelated(f"{message}, or, if it is a catalog, load it with `wellworn catalog`")
        raise InvalidInput(message)
    message = (
        f"has no header that we know ({columns}): {_EXPECTED}; add a header row, or name the columns, "
        "as in --column lat=HEADER"
    )
    half_a_position = any(role.startswith(("lat", "lon")) for role in table.found)
    is_other_table = not any(re.match(r"\s*-?\d", header) for header in table.headers)
    raise (NotUnderstood if is_other_table and not half_a_position else InvalidInput)(message)


def _parse(table: Table, times: TimeReader, has_positions: bool) -> pl.DataFrame:
    """Typed columns: `start`, `end` (null for a fix), the position, and every role that is text."""
    cells = table.cells
    nothing = pl.Series([None], dtype=pl.Float64).new_from_index(0, cells.height)
    time, arrived, left = (
        _read_times(table, role, times) if role in table.found else nothing
        for role in ("time", "arrived", "left")
    )
    if not table.found.keys() & {"time", "arrived"}:
        time = times.read(cells["date"], table.header("date"))
    bad_end = left.is_null() & cells.get_column("left", default=nothing).is_not_null()
    if has_positions:
        # Beside a time of its own, a row's start and end are those of its trip.
        left = left.set(time.is_not_null() & arrived.is_not_null(), None)
    start = time.fill_null(arrived) if has_positions else arrived.fill_null(time)
    columns = {"start": start.set(bad_end, None), "end": left}
    if has_positions:
        columns["lat"], columns["lon"] = positions(table)
    columns["accuracy_m"] = accuracies(table) if "accuracy_m" in table.found else nothing
    columns |= {role: numbers(cells.get_column(role, default=nothing)) for role in _NUMBER_ROLES}
    columns |= {role: texts(cells.get_column(role, default=nothing)) for role in _TEXT_ROLES}
    return pl.DataFrame(columns)


def _read_times(table: Table, role: str, times: TimeReader) -> pl.Series:
    column = table.cells[role]
    date_role = "left_date" if role == "left" and "left_date" in table.found else "date"
    if date_role in table.found and column.dtype in (pl.String, pl.Time):
        clock, day = column.cast(pl.String), table.cells[date_role].cast(pl.String).str.replace(_MIDNIGHT, "")
        if "lat" in table.found and fold(table.header("lat")) == "latitudens":  # Columbus's loggers
            day = day.str.replace(r"^(\d{6})$", "20${1}")
        if day.str.contains(DATE_DIGITS).all():
            day = day.str.replace(DATE_DIGITS, "${1}-${2}-${3}")
            if clock.str.contains(r"^([01]?\d|2[0-3])[0-5]\d$").all():  # no seconds
                clock += "00"
            clock = clock.zip_with(clock.str.contains(":"), clock.str.zfill(6)).str.replace(
                r"^(\d\d)(\d\d)(\d\d)$", "${1}:${2}:${3}"
            )
        joined = day + " " + clock
        column = joined.zip_with(clock.str.contains(CLOCK_ONLY), clock)
    elif column.dtype == pl.String and column.count() and column.str.contains(CLOCK_ONLY).all():
        raise InvalidInput(
            f"{table.header(role)!r} has times but no dates; name their column with --column date=HEADER"
        )
    return times.read(column, table.header(role))


def _usable(rows: pl.DataFrame, table: Table, options: ReadOptions, skipped: Counter[str]) -> pl.DataFrame:
    """Counts each of the other rows under the first thing that is wrong with it."""

    def blank(*roles: str) -> pl.Series:
        present = [role for role in roles if role in table.found]
        return table.cells.select(pl.all_horizontal(pl.col(present).is_null())).to_series()

    faults: dict[str, pl.Series] = {}
    if "lat" in rows.columns and (roles := position_roles(table.found)):
        faults["journey"] = journeys(table, rows["end"].is_not_null())
        faults["marked_invalid"] = marked_invalid(table)
        faults["no_position"] = blank(roles[0]) | blank(roles[1])
        faults["unreadable_position"] = rows["lat"].is_null() | rows["lon"].is_null()
    else:
        faults["no_place"] = rows["place"].is_null()
    faults["no_time"] = blank(*_TIME_ROLES)
    faults["unreadable_time"] = rows["start"].is_null()
    if "user" in table.found and not options.user and rows["user"].count():
        faults["no_user"] = rows["user"].is_null()
    kept = pl.repeat(True, rows.height, eager=True)
    for reason, faulty in faults.items():
        if count := int((kept & faulty).sum()):
            skipped[reason] += count
            kept &= ~faulty
    return rows if kept.all() else rows.filter(kept)


def _fixes_and_stays(source: str, user: str | None, device: str, rows: pl.DataFrame) -> Iterator[Records]:
    if rows["end"].count():
        ended = rows.filter(rows["end"].is_not_null()) if rows["end"].has_nulls() else rows
        if any(ended[role].count() for role in _EXPORTED_ROLES):
            collector = Collector(source, user)
            for row in ended.iter_rows(named=True):
                collector.add_stay(given_stay(row), device)
            yield from collector.drain()
        else:
            extents = np.column_stack([ended[name].to_numpy() for name in ("start", "end", "lat", "lon")])
            stays, skipped = pack_stays(extents, device)
            yield Records(source, user, device, stays=stays, skipped=skipped)
        if ended.height == rows.height:
            return
        rows = rows.filter(pl.col("end").is_null())
    if rows.height:
        time, lat, lon, accuracy_m = (rows[name].to_numpy() for name in ("start", "lat", "lon", "accuracy_m"))
        fixes, skipped = pack_fixes(time=time, lat=lat, lon=lon, accuracy_m=accuracy_m)
        breaks = break_times(rows.select("start", "break_after_s").drop_nulls().iter_rows())
        yield Records(source, user, device, fixes, skipped=skipped, breaks=breaks)


def given_stay(row: Mapping[str, Any]) -> GivenStay:
    """From `start`, `end`, `lat` and `lon`, and whichever other fields of our own export the row has."""
    is_check_in = row.get("kind") == "check_in" and row.get("place")
    is_inferred = (row.get("inferred") or "").lower() in ("true", "1")
    seen_s = row.get("seen_s")
    seen = int(np.searchsorted(SEEN_S[1:], seen_s, side="right")) if is_inferred and seen_s is not None else 0
    return GivenStay(
        arrived=row["start"],
        left=row["end"],
        lat=row["lat"],
        lon=row["lon"],
        fixes=int(row["fixes"]) if 0 < (row["fixes"] or 0) < 2**32 else 0,
        track=_exported_key(row.get("track")),
        place=name_key(row["place"]) if is_check_in else 0,
        trip=_exported_key(row.get("trip")) or 0,
        flags=(CHECK_IN if is_check_in else READY_MADE) | INFERRED * is_inferred | seen << SEEN_SHIFT,
    )


def _exported_key(text: str | None) -> int | None:
    return int(text, 16) if text and re.fullmatch("0x[0-9a-f]{1,16}", text) else None


def _check_ins(source: str, user: str | None, rows: pl.DataFrame, id_prefix: str) -> Records:
    records = Records(source, user)
    for place, start, end, trip in rows.select("place", "start", "end", "trip").iter_rows():
        if fault := span_fault(start, start if end is None else end):
            records.skipped[fault] += 1
        else:
            until = None if end is None else int(end)
            records.check_ins.append(CheckIn(id_prefix + place, int(start), until, trip and id_prefix + trip))
    return records
