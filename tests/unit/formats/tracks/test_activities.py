"""What sports devices and apps write: virtual rides, cameras' clocks, and Strava's export."""

import gzip
import struct

import pytest

from tests.unit.formats import samples
from tests.unit.formats.samples import NOON, WALK, read, zipped

FIT_EPOCH = 631_065_600
RIDE = [(NOON, 45, 90)]


def message(number, *fields):
    """A FIT message of four-byte fields, each a number and a value."""
    layout = b"".join(
        bytes([field, 4, 0x85 if number == 160 and field in (1, 2) else 0x86]) for field, _ in fields
    )
    values = b"".join(struct.pack("<I", value) for _, value in fields)
    return struct.pack("<BBBHB", 0x42, 0, 0, number, len(fields)) + layout + b"\2" + values


VIRTUAL = {
    "type.gpx": samples.gpx().replace("<trkseg>", "<type>VirtualRide</type><trkseg>"),
    "creator.gpx": samples.gpx().replace("<gpx ", '<gpx creator="ROUVY" '),
    "creator.tcx": samples.tcx().replace("</Activity>", "<Creator><Name>Zwift</Name></Creator></Activity>"),
    "session.fit": samples.fit(after=message(18, (6, 58))),
}


@pytest.mark.parametrize("name", VIRTUAL)
def test_a_virtual_ride_is_passed_over_and_says_why_when_named(save, name):
    result = read(save("all.zip", zipped({name: VIRTUAL[name], "real.gpx": samples.gpx(RIDE)})))
    assert (result.fixes, result.failures) == (RIDE, [])
    assert "virtual ride" in read(save(name, VIRTUAL[name])).failure


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_strava_export_gives_its_outdoor_activities_and_no_failure(save, tmp_path, is_zipped):
    files = {
        "activities.csv": "ID,Datum,Name,Art,Dateiname\n1,x,Virtual race,Lauf,activities/1.gpx\n"
        "2,x,Abends,Virtuelle Radfahrt,activities/2.tcx.gz\n",
        "activities/1.gpx": samples.gpx(),
        "activities/2.tcx.gz": gzip.compress(samples.tcx(RIDE).encode()),
        "events.csv": "Title,Location,Start Time\nClub run,Prater,2024-05-14 12:00\n",
        "followers.csv": "Follower Athlete ID\n7\n",
        "routes/1.gpx": samples.gpx_with('<trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk>'),
    }
    for name, content in files.items():
        save(f"export/{name}", content)
    result = read(save("export.zip", zipped(files)) if is_zipped else tmp_path / "export")
    assert (result.fixes, result.check_ins, result.failures) == (WALK, [], [])


@pytest.mark.parametrize(
    "content",
    [
        samples.fit([(FIT_EPOCH + 70, 45, 90)], after=message(162, (253, NOON - 60 - FIT_EPOCH), (1, 10))),
        samples.fit([], after=message(160, (253, 70), (1, 2**29), (2, 2**30), (6, NOON - FIT_EPOCH))),
        samples.fit(RIDE) + b"\0\0\0",
        samples.fit(RIDE) + b"\xff" * 500,
    ],
)
def test_a_cameras_own_clock_and_padding_after_the_checksum_are_understood(save, content):
    result = read(save("a.fit", content))
    assert (result.fixes, result.failures) == (RIDE, [])


@pytest.mark.parametrize(("header_bytes", "checksum"), [(12, b""), (14, b"\0\0"), (14, b"\x12\x34")])
def test_a_ride_during_which_the_device_died_keeps_its_points(save, header_bytes, checksum):
    whole = samples.fit(RIDE)
    header = bytes([header_bytes]) + whole[1:4] + bytes(4) + b".FIT" + checksum
    result = read(save("a.fit", header + whole[12:-2]))
    assert result.fixes == RIDE
    assert "cut short" in result.failure


def test_a_gpx_point_with_no_fix_is_counted(save):
    result = read(save("a.gpx", samples.gpx().replace("</trkpt>", "<fix>none</fix></trkpt>", 1)))
    assert (result.fixes, result.skipped) == (WALK[1:], {"marked_invalid": 1})
