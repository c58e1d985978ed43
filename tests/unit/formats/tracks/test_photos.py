import struct

import pytest

from tests.unit.formats.samples import NOON, exif, photo, read, zipped

SYDNEY = (-33.85, 151.2)


def heic(tags):
    """Only the boxes that lead to the EXIF item."""

    def box(kind, content):
        return struct.pack(">I4s", len(content) + 8, kind) + content

    def head(offset):
        entry = box(b"infe", struct.pack(">B3xHH4sx", 2, 1, 0, b"Exif"))
        place = box(b"iloc", struct.pack(">4xBBHHHHII", 0x44, 0, 1, 1, 0, 1, offset, len(item)))
        meta = box(b"meta", bytes(4) + box(b"iinf", struct.pack(">4xH", 1) + entry) + place)
        return box(b"ftyp", b"heic\0\0\0\0mif1heic") + meta

    item = struct.pack(">I", 6) + tags.tobytes()
    return head(len(head(0)) + 8) + box(b"mdat", item)


@pytest.mark.parametrize(
    "content",
    [
        photo(NOON, *SYDNEY, taken="2001:01:01 00:00:00"),
        photo(None, *SYDNEY, taken="2024:05:14 14:00:00", offset="+02:00"),
        photo(None, *SYDNEY, taken="2024:05:14 22:00:00"),
        heic(exif(NOON, *SYDNEY)),
        photo(NOON + 86_395, *SYDNEY, taken="2024:05:15 01:00:00", offset="+13:00"),
        photo(NOON + 7195, *SYDNEY, taken="2024:05:14 14:00:00", offset="+02:00"),
        photo(NOON, *SYDNEY, taken="2024:05:14 14:30:00", offset="+02:00"),
    ],
    ids=[
        "receiver's time",
        "camera's zone",
        "zone of the spot",
        "HEIC",
        "local date",
        "local time",
        "old fix",
    ],
)
def test_a_photo_is_a_fix(save, content):
    assert read(save("upload", content)).fixes == [(NOON, *SYDNEY)]


@pytest.mark.parametrize(("late_s", "day"), [(86_400, 15), (0, 16)], ids=["receiver's", "camera's"])
def test_a_date_that_is_a_day_off_is_noticed_without_a_stated_zone(save, late_s, day):
    time = NOON + 3 * 3600
    content = photo(time + late_s, *SYDNEY, taken=f"2024:05:{day} 01:00:00")
    assert read(save("a.jpg", content)).fixes == [(time, *SYDNEY)]


def test_the_given_zone_outranks_that_of_the_spot(save):
    path = save("a.jpg", photo(None, *SYDNEY, taken="2024:05:14 12:00:00"))
    assert read(path, zone="UTC").fixes == [(NOON, *SYDNEY)]


def test_pictures_without_a_position_are_passed_over(save):
    result = read(
        save("a.zip", zipped({"a.jpg": photo(), "b.jpg": photo(NOON, 0, 0), "c.jpg": photo(NOON, 1, 2)}))
    )
    assert (result.fixes, len(result.unrelated), result.failures) == ([(NOON, 1, 2)], 2, [])


def test_exif_directories_that_point_at_each_other_end(save):
    looping = b"II*\0" + struct.pack("<IHIHI", 8, 0, 14, 0, 8)
    assert "no GPS position" in read(save("a.tif", looping)).failure
