"""Times as people write them in tables. What could mean two things is refused, never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

import polars as pl

from wellworn.core.times import DAY_S, HOUR_S, MINUTE_S
from wellworn.errors import InvalidInput
from wellworn.formats.records import CALENDAR_S, ReadOptions
from wellworn.formats.tables.cells import numbers
from wellworn.formats.tables.columns import says_utc

CLOCK_ONLY = r"^\d{1,2}:\d\d"
DATE_DIGITS = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)$"
# And whether each has a zone. Polars reads those of a fixed width several times faster than the last.
_USUAL_LAYOUTS = {
    "%Y-%m-%dT%H:%M:%SZ": True,
    "%Y-%m-%dT%H:%M:%S%.3fZ": True,
    "%Y-%m-%d %H:%M:%S": False,
    "%Y-%m-%dT%H:%M:%S%.f%#z": True,
    "%Y-%m-%d %H:%M:%S%.f%#z": True,
}
_MOMENT = (
    r"(?i)^(?<date>.{6,40}?)(?:(?:T|,?\s+(?:at\s+)?|_)"
    r"(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d|60)?(?:[.,]\d+)?)?"
    r"\s*(?<half>[ap])?(?:\.? ?m\.?)?\s*(?<utc>Z|UTC|GMT)?\s*"
    r"(?:(?<sign>[-+])(?<zone_hours>[01]?\d)(?::?(?<zone_minutes>[0-5]\d))?(?:\s*\(.*\)|\s+[a-z]{3,5})?)?"
    r"(?:\s*\[.*\])?)?$"
)
# As epoch numbers, these would be in the 1970s or after 2500.
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[T_ ]?([0-2]\d)([0-5]\d)(?:([0-5]\d)(?:\d{3})?)?(\D.*)?$"
_YEAR_LAST = r"^(\w{3} \w{3} +\d\d?) (\d\d:.+) (\d{4})$"  # as C, Java and Foursquare write times
_GROUPED = r"^\d{1,3}(?:[,. ']\d{3}){3,}$"
_ROUNDED = r"(?i)^\d(?:[.,]\d{1,5})?E\+\d\d$"
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_NEEDLESS = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b")
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_DAYS = (30_000, 70_000)  # 1982 to 2091
_SPREADSHEET_EPOCH_DAYS = 25_569
_EPOCH = date(1970, 1, 1)


class TimeReader:
    """Reads the time columns of one file, and remembers whether its dates put the day first."""

    def __init__(self, options: ReadOptions) -> None:
        self._zone = options.zone
        self._day_first = options.day_first

    def read(self, column: pl.Series, header: str) -> pl.Series:
        """Seconds since 1970, null where a cell is empty or is no time."""
        if isinstance(column.dtype, pl.Datetime):
            seconds = (column.dt.epoch("us") // 10**6).cast(pl.Float64)
            return seconds if column.dtype.time_zone else self._from_wall_clock(seconds, column, header)
        if column.dtype.is_numeric() and not _spell_dates(column):
            return self._from_numbers(numbers(column), header)
        text = column.cast(pl.String)
        for layout, is_zoned in _USUAL_LAYOUTS.items():
            if _in_layout(text.head(1), layout).null_count() > text.head(1).null_count():
                continue
            if (seconds := _in_layout(text, layout)).null_count() == text.null_count():
                return seconds if is_zoned else self._from_wall_clock(seconds, text, header)
        counted = text.cast(pl.Int64, strict=False)
        if counted.null_count() == text.null_count() and not _spell_dates(counted):
            return self._from_numbers(numbers(counted), header)
        if text.str.contains(_ROUNDED).all():
            raise InvalidInput(
                f"a spreadsheet has rounded the times in {header!r}, as in {text.drop_nulls()[0]!r}; "
                "format the column as whole numbers and save it again"
            )
        text = text.str.normalize("NFKC").str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}${7}")
        text = text.str.replace(DATE_DIGITS, "${1}-${2}-${3}").str.replace(_YEAR_LAST, "${1} ${3} ${2}")
        text = text.str.replace_all(r"\D", "").zip_with(text.str.contains(_GROUPED), text)
        counted = numbers(text)
        seconds = self._from_numbers(counted, header)
        if counted.null_count() == text.null_count():
            return seconds
        return seconds.fill_null(self._from_calendar(text.set(counted.is_not_null(), None), header))

    def _from_numbers(self, values: pl.Series, header: str) -> pl.Series:
        if values.is_between(*_SPREADSHEET_DAYS).all() and (values != values.floor()).any():
            return self._from_wall_clock(((values - _SPREADSHEET_EPOCH_DAYS) * DAY_S).round(), values, header)
        # No date between 1974 and 5138 has the same number in two of seconds, ms, us and ns.
        counts = values.to_numpy()
        per_second = 1000.0 ** sum(abs(counts) >= bound for bound in (1e11, 1e14, 1e17))
        return pl.Series(counts / per_second, nan_to_null=True).floor()

    def _from_calendar(self, text: pl.Series, header: str) -> pl.Series:
        def part(name: str) -> pl.Expr:
            return pl.col(name).cast(pl.Float64, strict=False)

        parts = text.str.extract_groups(_MOMENT).struct.unnest()
        days = self._days(parts["date"].drop_nulls().unique(maintain_order=True).to_list(), header)
        afternoon = pl.col("half").str.to_lowercase() == "p"
        hour = pl.when(afternoon.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * afternoon)
        hour = pl.when((part("hour") <= 12) | (hour > 12)).then(hour)  # not 13:30 AM
        clock_s = hour * HOUR_S + part("minute") * MINUTE_S + part("second").fill_null(0)
        offset_s = part("zone_hours") * HOUR_S + part("zone_minutes").fill_null(0) * MINUTE_S
        read = parts.select(
            midnight=pl.col("date").replace_strict(days, default=None, return_dtype=pl.Float64) * DAY_S,
            clock=clock_s,
            offset=pl.when(pl.col("sign") == "-").then(-offset_s).otherwise(offset_s),
            utc=pl.when(pl.col("utc").is_not_null()).then(0.0),
        )
        if read["midnight"].count() and not parts["hour"].count():
            raise InvalidInput(
                f"{header!r} has dates but no time of day, as in {text.drop_nulls()[0][:40]!r}; "
                "name the column that has it with --column time=HEADER"
            )
        wall, offset = read["midnight"] + read["clock"], read["offset"].fill_null(read["utc"])
        unzoned = wall.set(offset.is_not_null(), None)
        return (wall - offset).fill_null(self._from_wall_clock(unzoned, text, header))

    def _days(self, dates: list[str], header: str) -> dict[str, int | None]:
        """Each way of writing a date, as days since 1970."""
        numeric = {text: match for text in dates if (match := _NUMERIC_DATE.fullmatch(text))}
        if self._day_first is None:
            self._day_first = _puts_day_first(list(numeric.values()), header)
        found = {
            text: _numeric_date(numeric[text], self._day_first is not False)
            if text in numeric
            else _plain_date(text)
            for text in dates
        }
        return {text: (day - _EPOCH).days if day else None for text, day in found.items()}

    def _from_wall_clock(self, wall_s: pl.Series, written: pl.Series, header: str) -> pl.Series:
        if not wall_s.count() or says_utc(header):
            return wall_s
        if self._zone is None:
            example = str(written.filter(wall_s.is_not_null())[0])[:40].rstrip(":")
            raise InvalidInput(
                f"the times in {header!r} have no time zone, as in {example!r}; "
                "say which with --zone, as in --zone UTC or --zone Europe/Vienna"
            )
        wall = (wall_s * 1000).cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
        first, second = (
            wall.dt.replace_time_zone(self._zone, ambiguous=which, non_existent="null").dt.epoch("s")
            for which in ("earliest", "latest")
        )
        # In the hour that autumn repeats, the rows after the clock steps back belong to its second pass.
        twice = pl.col("first") != pl.col("second")
        stepped_back = (pl.col("first").diff() < 0).fill_null(False).cum_max().over(twice.rle_id())
        chosen = pl.when(stepped_back).then("second").otherwise("first").cast(pl.Float64)
        both = pl.DataFrame({"first": first, "second": second})
        if first.diff().sign().sum() < 0:  # the newest row comes first
            return both.reverse().select(chosen).to_series().reverse()
        return both.select(chosen).to_series()


def _spell_dates(values: pl.Series) -> bool:
    return bool(re.match(f"{_COMPACT}|{DATE_DIGITS}", str(values.max())))


def _in_layout(text: pl.Series, layout: str) -> pl.Series:
    """Null too for years of two digits, as in `14-05-24`, which Polars takes for the year 14."""
    seconds = text.str.to_datetime(layout, time_unit="ms", strict=False, cache=False).dt.epoch("ms") // 1000
    return seconds.cast(pl.Float64).set(seconds < CALENDAR_S[0], None)


def _puts_day_first(dates: list[re.Match[str]], header: str) -> bool | None:
    """None while it makes no difference."""
    day_first = any(int(match[1]) > 12 for match in dates)
    month_first = any(int(match[3]) > 12 for match in dates)
    if day_first != month_first:
        return day_first
    two_ways = [match for match in dates if int(match[1]) != int(match[3])]
    if not two_ways:
        return None
    if not month_first and all(match[2] == "." for match in two_ways):
        return True  # no country writes the month first with dots
    raise InvalidInput(
        f"the dates in {header!r} could have the day or the month first, as in {two_ways[0][0]!r}; "
        "say which with --day-first or --month-first"
    )


def _numeric_date(match: re.Match[str], day_first: bool) -> date | None:
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    return _first_fit(f"{day} {month} {match[4]}", ("%d %m %Y", "%d %m %y"))


def _plain_date(text: str) -> date | None:
    return _first_fit(" ".join(re.findall(r"\w+", _NEEDLESS.sub("", text))), _PLAIN_DATES)


def _first_fit(text: str, patterns: tuple[str, ...]) -> date | None:
    for pattern in patterns:
        with suppress(ValueError):
            return datetime.strptime(text, pattern).date()  # noqa: DTZ007
    return None
