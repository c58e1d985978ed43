"""CSV as people save it, and Parquet."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.unit.formats.samples import NOON, read, zipped
from wellworn.core.times import HOUR_S
from wellworn.errors import InvalidInput
from wellworn.formats.sources import ReadOptions
from wellworn.tracking.stays import READY_MADE, CheckIn

THE_FIX = [(NOON, 48.25, -16.5)]
AT = "2024-05-14T12:00:00Z"


@pytest.mark.parametrize(
    "text",
    [
        f"time;lat;lon\n{AT};48,25;-16,5\n",
        f'"Longitude","LATITUDE","Date Time"\r\n"-16,5","48,25","{AT}"\r\n',
        f"time\tlat\tlng\r{AT}\t48.25\t-16.5",
        f" time | lat | long \n {AT} | 48.25 | \N{MINUS SIGN}16.5 \n",
        f"sep=;\nWalk, May; time\n\ntst;Latitude (deg);Longitude;;\n;;;;\n{NOON};48.25;-16.5;;\n\n",
        f'note,time,lat,lon\n"two\nlines, ""quoted""",{AT},48.25,-16.5\n',
        f'note,time,lat,lon\n5" screen,{AT},48.25,-16.5\n',
        f"time,lat,lon\n{AT},\uff14\uff18.25,'-16.5\n",
        f"time,lat,lon\n{AT},48.25N,16.5 W\n",
        f"time,lat,lon\n{AT},N48° 15',16°30'0\"W\n",
        f"time,latitudeE7,longitudeE7\n{AT},482500000,-165000000\n",
        f"time,lat,lon\n{AT},482500000,-165000000\n",
        f"time,lat_e6,lon_e6\n{AT},48250000,-16500000\n",
        "Date,Time (UTC),lat,lon\n2024/05/14,12:00,48.25,-16.5\n",
        "Date,Time (UTC),lat,lon\n2024-05-14 00:00:00,12:00,48.25,-16.5\n",
        "Date,Time (UTC),lat,lon\n20240514,1200,48.25,-16.5\n",
        "time,time_utc,lat,lon\n2024-05-14 14:00,2024-05-14 12:00,48.25,-16.5\n",
        f"time,lat,lon,start_time,end_time\n{AT},48.25,-16.5,{NOON - 60},{NOON + 60}\n",
        f"time,lat,lon,elevation,accuracy,timestamp_ms\n{AT},48.25,-16.5,,,{NOON}000\n",
    ],
)
def test_however_a_table_is_laid_out_it_gives_the_clean_result(save, text):
    result = read(save("walk.csv", text))
    assert (result.fixes, result.skipped, result.failures) == (THE_FIX, {}, [])


def at(save, *times, **options):
    rows = "".join(f"{time};48.25;-16.5\n" for time in times)
    return read(save("walk.csv", f"time;lat;lon\n{rows}"), **options)


def times_of(result):
    return [time for time, _, _ in result.fixes]


@pytest.mark.parametrize(
    "time",
    [
        NOON,
        f"{NOON}.9",
        f"{NOON},9",
        NOON * 10**3,
        NOON * 10**6,
        NOON * 10**9,
        f"{NOON:,}",
        "2024-05-14T12:00:00.999999999Z",
        "2024-05-14 14:00:00+02:00",
        "2024-05-14T06:30-0530",
        "2024-05-14 13:00:00 +01",
        "2024-05-14 12:00:00 UTC",
        "2024-05-14T14:00+02:00[Europe/Vienna]",
        "20240514T120000Z",
        "Tue, 14 May 2024 12:00:00 GMT",
        "May 14, 2024 12:00 PM UTC",
        "5/14/24 2:00 pm GMT+2",
        "20240514T1200Z",
        "Tue May 14 2024 14:00:00 GMT+0200 (Central European Summer Time)",
        "2024-05-14 14:00:00 +0200 CEST",
        "Tue May 14 12:00:00 +0000 2024",
    ],
)
def test_a_time_that_says_its_zone_needs_no_option_and_obeys_none(save, time):
    assert times_of(at(save, time)) == times_of(at(save, time, zone="Asia/Tokyo")) == [NOON]


@pytest.mark.parametrize(
    "time",
    [
        "2024-05-14T14:00:00",
        "14.05.2024 14:00",
        "14/5/2024 14:00",
        "14-May-24 2:00 PM",
        "20240514140000",
        "202405141400",
        "20240514140000123",
        "14/5/2024 2:00 p. m.",
        "May 14th, 2024 2:00pm",
        "45426.583333",
    ],
)
def test_a_time_without_a_zone_is_refused_until_one_is_given(save, time):
    assert "--zone" in at(save, time).failure
    assert times_of(at(save, time, zone="Europe/Vienna")) == [NOON]


def test_half_past_midnight_is_not_half_past_noon(save):
    assert times_of(at(save, "2024-05-14 12:30 AM", zone="UTC")) == [NOON - 11.5 * HOUR_S]


def test_a_clock_that_contradicts_itself_is_counted(save):
    result = at(save, "2024-05-14 13:30 AM", "2024-05-14 13:00 PM", zone="UTC")
    assert (times_of(result), result.skipped) == ([NOON + HOUR_S], {"unreadable_time": 1})


def test_september_is_not_lost_where_it_has_four_letters(save):
    assert times_of(at(save, "14 Sept 2024 12:00Z")) == [NOON + 123 * 24 * HOUR_S]


def test_a_stay_ends_on_its_own_end_date(save):
    text = "Start date,Start time,End date,End time,lat,lon\n2024-05-14,12:00,2024-05-16,13:00,48,16\n"
    stays = read(save("stays.csv", text), zone="UTC", columns={"date": "Start date"}).stays
    assert stays[["arrived", "left"]].tolist() == [(NOON, NOON + 49 * HOUR_S)]


def test_day_or_month_first_is_asked_unless_another_row_shows_it(save):
    fifth_of_june, sixth_of_may = (datetime(2024, m, d, tzinfo=UTC).timestamp() for m, d in ((6, 5), (5, 6)))
    date = "05/06/2024 00:00Z"
    assert "--day-first or --month-first" in at(save, date).failure
    assert times_of(at(save, date, day_first=True)) == [fifth_of_june]
    assert times_of(at(save, date, day_first=False)) == [sixth_of_may]
    assert times_of(at(save, date, "14/05/2024 12:00Z")) == [fifth_of_june, NOON]
    assert times_of(at(save, date, "05/14/2024 12:00Z")) == [sixth_of_may, NOON]
    assert "--day-first" in at(save, "14/05/2024 12:00Z", "05/14/2024 12:00Z").failure


@pytest.mark.parametrize("step", [1, -1])
def test_the_hour_that_autumn_repeats_is_read_in_the_order_written(save, step):
    clocks = ["01:50", "02:20", "02:50", "02:20", "02:50", "03:20"][::step]
    times = times_of(at(save, *(f"2024-10-27 {clock}" for clock in clocks), zone="Europe/Vienna"))
    assert times[::step] == list(range(min(times), min(times) + 6 * 1800, 1800))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("user,lat,lon\nana,1,2\n", "--column time="),
        ("user,place\nana,7\n", "--column time="),
        ("date,lat,lon\n2024-05-14,1,2\n", "no time of day"),
        ("date,lat,lon\n20240514,1,2\n", "no time of day"),
        ("time,lat,lon\n1.71569e+12,1,2\n", "rounded"),
        ("time,lat,lon\n12:00,1,2\n", "--column date="),
        ("time,lat,lon\n1.71569E+09,1,2\n", "rounded"),
        (f"ana,{AT},1,2\n", "add a header row"),
        (f"time,lat,lon\n{AT},48250000,16500000\n", "--column lat_e7=lat"),
        (f"time,lat,lon\n{AT},151.2,-33.8\n", "swapped"),
        (f"time,lat,lon\n{AT},48,25,16,5\n", "need quotes"),
        (f'time,lat,lon\n{AT},1,2\n"{AT},1,2\n{AT},1,2\n', "line 3"),
        ("id,name,lat,lon\n1,Opera,1,2\n", "wellworn catalog"),
        (f"user,time,lat,lon\nZoë,{AT},1,2\n".encode("cp1252"), "--encoding"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_remedy(save, text, remedy):
    result = read(save("walk.csv", text))
    assert remedy in result.failure
    assert not result.fixes


def test_options_settle_columns_and_encoding(save):
    path = save("walk.csv", f"Wer,Wann,Nord,Ost\nZoë,{AT},48.25,-16.5\n".encode("utf-16"))
    result = read(
        path, encoding="utf-16", columns={"user": "wer", "time": "Wann", "lat": "Nord", "lon": "Ost"}
    )
    assert (result.fixes, result.tracks) == (THE_FIX, {("Zoë", "")})


def test_a_table_that_is_not_named_csv_is_known_in_any_encoding(save):
    text = f"time\tlat\tlon\r\n{AT}\t48.25\t-16.5\r\n"
    assert read(save("walk.zip", zipped({"walk.txt": text.encode("utf-8-sig")}))).fixes == THE_FIX
    path = save("walk.txt", text.encode("utf-16"))  # Excel's Unicode Text
    assert "--encoding utf-16" in read(path).failure
    assert read(path, encoding="utf-16").fixes == THE_FIX


def test_a_column_that_was_asked_for_and_is_not_there_is_an_error(save):
    path = save("walk.csv", f"who,time,lat,lon\nana,{AT},1,2\n")
    assert "no column 'whom'" in read(path, columns={"user": "whom"}).failure


@pytest.mark.parametrize("options", [{"zone": "Mars/Olympus"}, {"encoding": "zip"}, {"columns": {"x": "y"}}])
def test_an_impossible_option_is_refused_before_any_file_is_read(options):
    with pytest.raises(InvalidInput):
        ReadOptions(**options)


def test_every_bad_row_is_counted_under_one_reason(save):
    rows = [f"ana,{AT},48.25,-16.5", f"ana,{AT},,", f"ana,{AT},north,2", f"ana,{AT},400,2", "ana,,1,2"]
    rows += ["ana,2024-02-30T12:00:00Z,1,2", f",{AT},1,2", f"ana,{AT},1,5,2,5", f"ana,{AT},NaN,2"]
    result = read(save("walk.csv", "user,time,lat,lon\n" + "\n".join(rows)))
    assert result.fixes == THE_FIX
    assert result.skipped == {
        "no_position": 1,
        "unreadable_position": 2,
        "impossible_position": 1,
        "no_time": 1,
        "unreadable_time": 1,
        "no_user": 1,
        "too_many_cells": 1,
    }


def test_users_and_devices_stay_text_and_stay_apart(save):
    rows = "".join(f"{who},{AT},1,2,12.2\n" for who in ("007,", "7,", "7,tablet", "NA,"))
    result = read(save("walk.csv", f"User ID,device,time,lat,lon,accuracy\n{rows}"))
    assert result.tracks == {("007", ""), ("7", ""), ("7", "tablet"), ("NA", "")}
    assert result.accuracies == [13] * 4


@pytest.mark.parametrize(
    ("lat", "written", "metres"),
    [("1.5", "1,500", 1500), ("1,5", "1,500", 2), ("1,5", "1\u00a0500", 1500), ("1.5", "±900 m", 900)],
)
def test_a_poor_accuracy_stays_poor_however_it_is_formatted(save, lat, written, metres):
    assert read(save("walk.csv", f"time;lat;lon;accuracy\n{AT};{lat};2;{written}\n")).accuracies == [metres]


def test_one_name_is_one_user_however_its_accent_and_padding_are_stored(save):
    rows = "".join(f"{who},{AT},1,2\n" for who in ("Zo\u00eb", "Zoe\u0308", "\u00a0Zo\u00eb\0"))
    assert read(save("walk.csv", f"user,time,lat,lon\n{rows}")).tracks == {("Zoë", "")}


def test_visits_keep_their_ids_trips_and_ends(save):
    text = "user,place,time,until,trip\n"
    text += f"ana,007,{AT},,\nana,1.0,{NOON},{NOON + 60},01\nana,7,{NOON},{NOON - 1},\n"
    result = read(save("visits.csv", text + f"ana,,{AT},,\n"))
    assert result.check_ins == [("ana", CheckIn("007", NOON)), ("ana", CheckIn("1.0", NOON, NOON + 60, "01"))]
    assert result.skipped == {"ends_before_it_begins": 1, "no_place": 1}


@pytest.mark.parametrize(
    ("text", "until"),
    [
        (
            f'"photoID";"userID";"dateTaken";"poiID";"poiTheme";"seqID"\r\n5;"1@N0";{NOON};3;"Park";2\r\n',
            None,
        ),
        (f"userID,trajID,poiID,startTime,endTime,#photo\n1@N0,2,3,{NOON},{NOON + 9},4\n", NOON + 9),
        (f"user,place_id,time,trip,lat,lon\n1@N0,3,{NOON},2,48.25,-16.5\n", None),
    ],
)
def test_visits_in_other_layouts_are_check_ins_and_take_the_id_prefix(save, text, until):
    result = read(save("visits.csv", text), id_prefix="wien-")
    assert result.check_ins == [("1@N0", CheckIn("wien-3", NOON, until, "wien-2"))]


def test_rows_with_a_position_and_two_ends_are_stays(save):
    result = read(
        save("stays.csv", f"user,arrived,left,lat,lon,fixes\nana,{AT},{NOON + 1800},48.2,16.37,31\n")
    )
    assert result.stays.tolist() == [(NOON, NOON + 1800, 48.2, 16.37, 31, 2 * HOUR_S, 0, 0, 0, READY_MADE)]


def test_a_long_table_comes_in_bounded_batches_and_loses_no_row(save, monkeypatch):
    monkeypatch.setattr("wellworn.formats.tables.csv_and_parquet.BATCH_FIXES", 100)
    result = at(save, *range(NOON, NOON + 250))
    assert [len(batch.fixes) for batch in result.batches] == [100, 100, 50]
    assert times_of(result) == list(range(NOON, NOON + 250))


@pytest.mark.parametrize(
    "time",
    [
        pl.Series([NOON]),
        pl.Series([AT]),
        pl.Series([datetime.fromtimestamp(NOON, UTC)])
        .dt.convert_time_zone("Asia/Tokyo")
        .dt.cast_time_unit("ns"),
    ],
)
def test_parquet_is_read_whatever_type_its_times_have(tmp_path, time):
    columns = {"user_id": [7], "timestamp": time, "latitude": [48.25], "longitude": [-16.5], "tags": [["a"]]}
    pl.DataFrame(columns).write_parquet(tmp_path / "upload[1]")
    result = read(tmp_path / "upload[1]")
    assert (result.fixes, result.tracks) == (THE_FIX, {("7", "")})


def test_parquet_keeps_binary_ids_apart_and_takes_no_duration_for_a_time(tmp_path):
    columns = {"user_id": [b"\xff\1", b"\xff\2"], "time": timedelta(1), "ts": NOON, "lat": 48.25, "lon": 1}
    pl.DataFrame(columns).write_parquet(tmp_path / "walk.parquet")
    result = read(tmp_path / "walk.parquet")
    assert (times_of(result), result.tracks) == ([NOON, NOON], {("ff01", ""), ("ff02", "")})


@pytest.mark.parametrize("wall_clock", [pl.Series(["2024-05-14 14:00"]).str.to_datetime(), [20240514140000]])
def test_parquet_times_without_a_zone_need_one(tmp_path, wall_clock):
    pl.DataFrame({"time": wall_clock, "lat": [48.25], "lon": [-16.5]}).write_parquet(
        tmp_path / "walk.parquet"
    )
    assert "--zone" in read(tmp_path / "walk.parquet").failure
    assert read(tmp_path / "walk.parquet", zone="Europe/Vienna").fixes == THE_FIX
