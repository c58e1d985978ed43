"""Text, numbers and coordinates as people write them in tables."""

import re
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from wellworn.errors import InvalidInput
from wellworn.formats.tables.columns import WKT, position_roles
from wellworn.formats.tables.csv_and_parquet import MAX_CELL_CHARS, Table

_DEGREES = (
    r"(?i)^(?<before>[NSEW])?\s*(?<minus>-)?(?<whole>\d+(?:\.\d+)?)\s*°?\s*"
    r"""(?:(?<minutes>\b[0-5]?\d(?:\.\d+)?)\s*['′’]\s*(?:(?<seconds>[0-5]?\d(?:\.\d+)?)\s*(?:["”]|''|′′))?)?"""  # noqa: RUF001
    r"\s*(?<after>[NSEW])?$"
)
_POINT = r"(?i)^(?:SRID=\d+;)?\s*POINT\s*Z?M?\s*\(\s*(?<lon>[^\s,)]+)[\s,]+(?<lat>[^\s,)]+)"
_HEX_GEOMETRY = r"^0(?:10[1-7]0000|0[0-9A-Fa-f]{2}00000[1-7])[0-9A-Fa-f]{32,}$"  # of PostGIS and GeoParquet


def texts(column: pl.Series) -> pl.Series:
    """With accents composed, so that a name typed on a Mac equals the same name typed elsewhere."""
    text = column.cast(pl.String)
    return text.str.normalize("NFC") if text.count() else text


def numbers(column: pl.Series) -> pl.Series:
    """Null where a cell is not a number. A lone comma is a decimal comma."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    text = column.cast(pl.String)
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() > text.null_count():
        plain = _with_points(text).cast(pl.Float64, strict=False)
    return plain.fill_nan(None)


def accuracies(table: Table) -> pl.Series:
    """`1 500 m` must not pass for unknown, nor `1,500` for 1.5 where positions have decimal points."""
    column = table.cells["accuracy_m"]
    if column.dtype == pl.String and column.cast(pl.Float64, strict=False).null_count() > column.null_count():
        column = column.str.replace_all(r"[\s±'’]|m$", "")  # noqa: RUF001
        if "lat" in table.found and table.cells["lat"].cast(pl.String).str.contains(r"\.").any():
            column = column.str.replace_all(r",(\d{3})\b", "${1}")
    return numbers(column)


def _with_points(text: pl.Series) -> pl.Series:
    plain = text.str.replace_many([",", "\N{MINUS SIGN}", "\N{MASCULINE ORDINAL INDICATOR}"], [".", "-", "°"])
    return plain.str.normalize("NFKC")


def with_geometry_read(table: Table) -> Table:
    """`POINT (lon lat)` as columns of latitude and longitude, even under a header such as `location`."""
    if position_roles(table.found):
        return table
    for role in (role for role in ("geometry", "place") if role in table.found):
        text = table.cells[role].cast(pl.String)
        if is_hex := text.count() and text.str.contains(_HEX_GEOMETRY).all():
            import shapely

            shapes = shapely.from_wkb(text.str.head(MAX_CELL_CHARS).to_numpy(), on_invalid="ignore")
            text = pl.Series(
                shapely.to_wkt(shapes, rounding_precision=-1).tolist(), dtype=pl.String
            ).fill_null(text)
        may_come_later = not text.count() and "place" not in table.found
        if is_hex or may_come_later or text.str.contains(WKT).any():
            point = text.str.extract_groups(_POINT).struct.unnest().select(pl.all().fill_null(text))
            found = table.found | dict.fromkeys(("lat", "lon", "geometry"), table.found[role])
            return replace(table, found=found, cells=table.cells.with_columns(*point, geometry=text))
    return table


def positions(table: Table) -> tuple[pl.Series, pl.Series]:
    """Latitudes and longitudes in degrees, null where unreadable. The table must have such columns."""
    roles = position_roles(table.found)
    assert roles
    lat_role, lon_role, per_degree = roles
    lat, lon = _degrees(table.cells[lat_role], "NS"), _degrees(table.cells[lon_role], "EW")
    lat = _on_its_side(lat, table, lat_role, "north_south", ("north", "south"))
    lon = _on_its_side(lon, table, lon_role, "east_west", ("east", "west"))
    if per_degree == 1 and _are_scaled(pl.concat([lat, lon])):
        # Only a value too large for millionths of a degree shows which of the two usual scales this is.
        if not ((lat.abs() > 90e6) | (lon.abs() > 180e6)).mean() > 0.5:  # type: ignore[operator]
            lat_header, lon_header = table.header(lat_role), table.header(lon_role)
            raise InvalidInput(
                f"{lat_header!r} and {lon_header!r} are not in degrees; if they are degrees times 10^7, add "
                f"--column lat_e7={lat_header} --column lon_e7={lon_header} (lat_e6 and lon_e6 for 10^6)"
            )
        per_degree = 10**7
    if per_degree == 1:
        return lat, lon
    return pl.Series(lat.to_numpy() / per_degree, nan_to_null=True), pl.Series(
        lon.to_numpy() / per_degree, nan_to_null=True
    )


def _on_its_side(
    values: pl.Series, table: Table, role: str, side_role: str, sides: tuple[str, str]
) -> pl.Series:
    """The hemisphere may be in a column of its own, or in the header, as in `Longitude (°W)`."""
    plus, minus = ({side, side[0]} for side in sides)
    if side_role in table.found:
        side = table.cells[side_role].cast(pl.String).str.to_lowercase().fill_null("")
        beside = table.cells.select(cs.by_name("north_south", "east_west", require_all=False).cast(pl.String))
        if any(
            column.str.contains("(?i)^([nsew]|north|south|east|west)$").any() for column in beside
        ):  # so a blank is a gap
            values = values.set(~side.is_in(plus | minus) & (values > 0), None)
        return (-values.abs()).zip_with(side.is_in(minus), values)
    header = table.header(role).lower()
    words = set(re.findall("[a-z]+", header))
    explains_signs = words & {"negative", "neg", "minus"} or re.search(r"[(\[].*-", header)
    return -values.abs() if words & minus and not words & plus and not explains_signs else values


def _are_scaled(values: pl.Series) -> bool:
    known = values.drop_nulls()
    return 2 * (known.abs() > 10_000).sum() > len(known) and bool((known == known.floor()).all())


def _degrees(column: pl.Series, hemispheres: str) -> pl.Series:
    plain = numbers(column)
    if plain.null_count() == column.null_count():
        return plain
    parts = _with_points(column.cast(pl.String)).str.extract_groups(_DEGREES).struct.unnest()
    whole, minutes, seconds = (
        pl.col(name).cast(pl.Float64, strict=False) for name in ("whole", "minutes", "seconds")
    )
    size = whole + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    side = pl.coalesce("before", "after", pl.lit(hemispheres[0])).str.to_uppercase()
    signed = pl.when(pl.col("minus").is_not_null() | (side == hemispheres[1])).then(-size).otherwise(size)
    return plain.fill_null(parts.select(pl.when(side.is_in(list(hemispheres))).then(signed)).to_series())
