from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.ingest import messages
from tests.unit.ingest.messages import (
    DEVICES,
    Sent,
    as_json,
    feature,
    location,
    overland_batch,
    owntracks,
    utc,
)
from wellworn.tracking.stays import StayRules
from wellworn_ingest.apps import APPS
from wellworn_ingest.apps.fields import MAX_POINTS, epoch_s, parse_query
from wellworn_ingest.apps.protocol import MAX_DEVICES_PER_MESSAGE, Message
from wellworn_ingest.intake import MAX_DEVICE_LENGTH

TIME, LAT, LON = 1_767_261_600, 48.2001, -16.3702
FIX = (TIME, 482_001_000, -163_702_000, 12)
TOKEN = "ww" + "5a" * 24
REASONS = {
    *("malformed", "too_large", "too_many_devices", "encrypted", "null_island", "ends_before_it_begins"),
    *(f"{fault}_{part}" for fault in ("no", "unreadable", "impossible") for part in ("position", "time")),
}


def decode(sent, token=TOKEN, rules=StayRules()):
    (app,) = (app for app in APPS if app.name == sent.app)
    headers = {name.encode(): value.encode("latin-1") for name, value in sent.headers.items()}
    return app.decode(Message(parse_query(sent.query), headers, sent.body), token, rules)


def told(sent):
    """The fixes, and the count of what could not be used."""
    reports = decode(sent)
    fixes = [fix for report in reports for fix in report.fixes.tolist()]
    return fixes, sum((report.unusable for report in reports), Counter())


def visit(arrived, left, **more):
    dates = {"arrival_date": arrived and utc(arrived), "departure_date": left and utc(left)}
    return feature(TIME + 9000, LAT, LON, action="visit", **dates, **more)


@pytest.mark.parametrize("clock", ["12:00", "12:00:00", "12:00:00.5", "12:00:00.123", "12:00:00.123456"])
@pytest.mark.parametrize("zone", ["+02", "+0200", "+02:00", " +0200"])
@pytest.mark.parametrize("between", "T ")
def test_a_zone_keeps_its_plus_in_a_query_string(clock, zone, between):
    assert int(epoch_s(parse_query(f"time=2026-01-01{between}{clock}{zone}")["time"])) == TIME


@pytest.mark.parametrize("write", DEVICES)
def test_each_app_gives_its_fix_under_its_device(write):
    (report,) = decode(write(TIME, LAT, LON))
    assert (report.device, report.fixes.tolist(), report.unusable) == (DEVICES[write], [FIX], {})


@pytest.mark.parametrize(
    "sent",
    [
        *(Sent(app.name) for app in APPS),
        *(
            owntracks(location(TIME, LAT, LON, _type=kind))
            for kind in ("waypoint", "transition", "lwt", "card")
        ),
        overland_batch(current=feature(TIME, LAT, LON), trip={"current_location": feature(TIME, LAT, LON)}),
        overland_batch(feature(TIME, LAT, LON, action="paused_location_updates")),
        overland_batch({"type": "Feature", "properties": {"action": "did_enter_background"}}),
        overland_batch(feature(TIME, LAT, LON, type="trip", start=utc(TIME - 900), end=utc(TIME))),
        Sent("traccar", body=b"id=40417733&timestamp=1767261600&batt=80"),
        Sent("traccar", body=b"id=40417733&notificationToken=abc%3Adef"),
    ],
)
def test_a_sign_of_life_is_neither_a_fix_nor_a_fault(sent):
    (report,) = decode(sent)
    assert (len(report.fixes), len(report.stays), report.unusable) == (0, 0, {})


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        *(
            (Sent(app.name, body=body), "malformed")
            for app in APPS
            for body in (b"\xff\0?", b"{", b"[" * 50_000)
        ),
        *((Sent(app.name, body=None), "too_large") for app in APPS),
        (overland_batch(*[0] * (MAX_POINTS + 1)), "too_large"),
        (owntracks({"_type": "encrypted", "data": "c2VhbGVk"}), "encrypted"),
        (owntracks({"lat": LAT, "lon": LON, "tst": TIME}), "malformed"),
        (owntracks(location(TIME, [LAT], LON)), "unreadable_position"),
        (owntracks(location(TIME, True, LON)), "unreadable_position"),
        (owntracks(location(TIME, None, LON)), "no_position"),
        (owntracks(location(TIME, 91, LON)), "impossible_position"),
        (owntracks(location(None, LAT, LON)), "no_time"),
        (owntracks(location(10**400, LAT, LON)), "impossible_time"),
        (Sent("osmand", query="lat={0}&lon={1}&timestamp={2}"), "unreadable_position"),
        (Sent("gpslogger", query="lat=1&lon=2&time=2026-01-01"), "unreadable_time"),
    ],
)
def test_what_cannot_be_used_is_counted_by_its_reason(sent, reason):
    assert told(sent) == ([], {reason: 1})


def test_bad_points_do_not_cost_a_batch_its_good_ones():
    bad = [7, feature(TIME, float("nan"), LON), feature(TIME, LAT, LON, timestamp=[]), {"properties": {}}]
    fixes, unusable = told(overland_batch(*bad, feature(TIME, LAT, LON, wifi="\ud83d"), *bad))
    assert fixes == [FIX]
    assert unusable == {"malformed": 2, "impossible_position": 2, "unreadable_time": 2, "no_position": 2}


def test_a_ping_repeats_its_fix_and_invents_no_later_one():
    assert told(owntracks(location(TIME, LAT, LON, t="p", created_at=TIME + 7200)))[0] == [FIX]


def test_a_ping_after_half_a_day_is_also_a_sign_of_life():
    fixes, _ = told(owntracks(location(TIME, LAT, LON, t="p", created_at=TIME + 50_000)))[:2]
    assert fixes == [FIX, (TIME + 50_000, *FIX[1:3], 65_535)]


def test_overland_in_owntracks_mode_counts_from_2001():
    sent = owntracks(location(TIME - 978_307_200, LAT, LON))
    assert told(replace(sent, headers={"authorization": f"Basic {TOKEN}:"}))[0] == [FIX]


def test_overland_may_write_an_offset_without_a_colon():
    assert told(overland_batch(feature(0, LAT, LON, timestamp="2026-01-01T03:00:00-0700")))[0] == [FIX]


def test_only_a_visit_that_is_over_long_and_precise_is_a_stay():
    (report,) = decode(
        overland_batch(
            visit(TIME, None),
            visit(None, TIME + 3600),
            visit(TIME, TIME + 600),
            visit(TIME, TIME + 5000, horizontal_accuracy=1400),
            visit(TIME, TIME + 3600),
        )
    )
    assert report.stays[["arrived", "left", "lat", "lon"]].tolist() == [(TIME, TIME + 3600, LAT, LON)]
    assert (len(report.fixes), report.unusable) == (0, {})


def test_a_visit_is_judged_by_the_instances_own_rules():
    visits = overland_batch(visit(TIME, TIME + 600), visit(TIME + 900, TIME + 5000, horizontal_accuracy=150))
    (report,) = decode(visits, rules=StayRules(radius_m=100, min_stay_s=300))
    assert report.stays["arrived"].tolist() == [TIME]


@pytest.mark.parametrize(
    "sent",
    [
        Sent("traccar", query=f"location={LAT},{LON}&timestamp=2026-01-01+10:00:00&accuracy=0.0"),
        Sent("gpslogger", query=f"lat={LAT}&lon={LON}&timestamp={TIME}&hdop=3"),
        overland_batch(feature(TIME, LAT, LON, horizontal_accuracy=-1)),
    ],
)
def test_an_accuracy_that_is_zero_negative_or_a_dilution_is_unknown(sent):
    assert told(sent) == ([(*FIX[:3], 0)], {})


def test_a_batch_keeps_a_few_devices_apart_and_no_more():
    reports = decode(overland_batch(*(feature(TIME, LAT, LON, device_id=f"d{n}") for n in range(20))))
    assert [len(report.fixes) for report in reports] == [1] * MAX_DEVICES_PER_MESSAGE
    assert reports[-1].unusable == {"too_many_devices": 20 - MAX_DEVICES_PER_MESSAGE}


@pytest.mark.parametrize(
    ("identifier", "token", "device"),
    [
        (TOKEN, TOKEN, "traccar"),
        (f"tablet-{TOKEN}", TOKEN, "tablet"),
        (f"tablet-{TOKEN.upper()}", "another token", "tablet"),
        ("the admin's own secret", "the admin's own secret", "traccar"),
    ],
)
def test_a_token_is_never_part_of_a_device_name(identifier, token, device):
    (report,) = decode(messages.traccar_10(TIME, LAT, LON, identifier), token)
    assert report.device == device


KEYS = st.sampled_from(
    [
        *("_type", "lat", "lon", "tst", "acc", "topic", "tid", "id", "time", "location", "coords"),
        *("latitude", "longitude", "locations", "properties", "geometry", "coordinates", "timestamp"),
        *("action", "device_id", "arrival_date", "departure_date", "horizontal_accuracy"),
    ]
)
WORDS = st.sampled_from(["location", "visit", utc(TIME), "0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=8,
)
CHANGES = st.dictionaries(KEYS, VALUES, max_size=3)


@st.composite
def damaged(draw):
    sent = draw(st.sampled_from(list(DEVICES)))(TIME, LAT, LON)
    cut, stay = draw(st.integers(0, 200)), visit(TIME, TIME + 3600)
    return draw(
        st.one_of(
            st.binary().map(lambda junk: replace(sent, body=sent.body[:cut] + junk + sent.body[cut:])),
            st.text().map(lambda junk: replace(sent, query=sent.query[:cut] + junk + sent.query[cut:])),
            VALUES.map(lambda value: replace(sent, body=as_json(value))),
            CHANGES.map(lambda more: replace(sent, body=as_json(location(TIME, LAT, LON) | more))),
            CHANGES.map(lambda more: overland_batch(stay | {"properties": stay["properties"] | more})),
        )
    )


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(damaged())
def test_any_message_ends_in_a_report_that_can_be_stored(sent):
    reports = decode(sent)
    assert reports
    for report in reports:
        assert report.unusable.keys() <= REASONS
        assert 0 < len(report.device.encode().decode()) <= MAX_DEVICE_LENGTH


@given(st.lists(st.sampled_from([*"ab&=+%; é", "%26", "%3D", "%2B", "%C3%A9", "%FF"])).map("".join))
def test_a_query_is_read_as_the_standard_library_reads_it(query):
    assert parse_query(query) == dict(parse_qsl(query))
