"""Past each limit of docs/guarantees.md the refusal is clear, comes early, and costs little memory."""

import gzip
import io
import json
import tarfile
from contextlib import ExitStack

import msgspec
import numpy as np
import pytest

from tests.bulk import answer_on, connect, growing_less_than, head, post_stays, ready_made, statuses_of
from tests.instances import iso, wait_for
from tests.tracks import MINUTE, NOON, stay
from tests.unit.formats import samples
from wellworn.adapters.web.user_limits import BURST, RateLimiter
from wellworn.recording.events import Parcel
from wellworn.tracking.fixes import pack_fixes
from wellworn.tracking.stays import CHECK_IN
from wellworn_query.routes.personal.deleting_stays import MAX_ERASURES
from wellworn_query.routes.personal.export import MAX_EXPORTS_PER_USER

MIB = 2**20
LAT, LON = 47.0, 1.0
FIX = json.dumps({"time": iso(NOON), "lat": LAT, "lon": LON}).encode()


def detail_of(answer, status):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    return answer.json()["detail"]


@pytest.mark.parametrize(
    ("method", "path", "limit_mib"),
    [
        ("POST", "/v1/fixes", 16),
        ("POST", "/v1/visits", 16),
        ("POST", "/v1/imports/00000000", 8),
        ("POST", "/v1/import", 4096),
        ("PATCH", "/v1/me", 1),
    ],
)
def test_a_body_that_is_too_large_is_refused_before_any_of_it_is_sent(user, method, path, limit_mib):
    with connect(user.ingest) as connection:
        connection.sendall(head(user.ingest, method, path, f"Content-Length: {limit_mib * MIB + 1}"))
        answer = answer_on(connection)
        assert answer.status == 413
        assert f"limit of {limit_mib} MiB" in json.load(answer)["detail"]


def test_a_body_of_no_stated_length_is_not_kept_past_the_limit(instance, user):
    with growing_less_than(60, instance.process.pid):
        answer = user.ingest.post("/v1/fixes", content=(b" " * MIB for _ in range(200)))
    assert "smaller parts" in detail_of(answer, 413)


def test_the_longest_history_fits_in_a_url_and_a_longer_url_is_refused(user):
    def status(length):
        with connect(user.query) as connection:
            connection.sendall(head(user.query, "GET", "/v1/next?visited=" + "x" * length))
            return answer_on(connection).status

    assert (status(1000 * len("place-0123456789%2C")), status(64 << 10)) == (200, 400)


def test_endless_headers_are_cut_off(instance, user):
    with growing_less_than(20, instance.process.pid), connect(user.query) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\n")
        with pytest.raises(ConnectionError):
            connection.sendall((b"Filler: " + b"x" * 1000 + b"\r\n") * 100_000)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: b'{"fixes":[%b]}' % b",".join([FIX] * 100_001), 422, "at most 100000"),
        (lambda: b'{"fixes":[%b{}]}' % (b"{}," * 500_000), 422, "fixes"),
        (lambda: b'{"fixes":[],"x":[%b0]}' % (b"[[[[{}]]]]," * 1_500_000), 413, "1,500,000 values"),
        (lambda: b'{"fixes":[],"x":' + b"[" * 100_000, 422, "recursion limit"),
        (lambda: b'{"fixes":[{"lat":%b}]}' % (b"9" * MIB), 422, "out of range"),
        (lambda: rb'{"fixes":[],"device":"\ud800"}', 422, "Invalid JSON"),
    ],
    ids=["long", "all wrong", "many values", "deep", "huge number", "lone surrogate"],
)
def test_json_past_a_limit_is_refused_briefly(instance, user, body, status, cause):
    with growing_less_than(150, instance.process.pid):
        answer = user.ingest.post("/v1/fixes", content=body())
    assert cause in detail_of(answer, status)
    assert len(answer.content) < 1000


def test_a_phones_message_of_too_many_values_is_counted_unparsed(instance, user):
    with growing_less_than(40, instance.process.pid):
        assert user.ingest.post("/v1/owntracks", content=b"[%b[]]" % (b"[]," * 1_300_000)).is_success
    assert user.get("/v1/me/devices")["devices"][0]["rejected"] == {"too_large": 1}


def test_a_parcel_of_too_many_stays_is_refused_whole(user):
    stays = ready_made(arrived=np.full(20_001, NOON), left=NOON, lat=LAT, lon=LON)
    assert "20,000" in detail_of(post_stays(user, stays), 413)
    assert user.stays() == []


def test_an_archive_that_expands_too_far_is_refused(instance, user):
    bomb = samples.zipped({"walk.csv": b"\n" * 65 * MIB})
    with growing_less_than(20, instance.process.pid):
        assert "expands to more than" in detail_of(user.ingest.post("/v1/import", content=bomb), 422)


def test_a_file_that_takes_too_much_memory_ends_only_its_own_reader(instance, user):
    """A tar archive whose first name is 2 GiB long. Some kilobytes of Parquet can do the same."""
    name = tarfile.TarInfo()
    name.type, name.size = tarfile.GNUTYPE_LONGNAME, 2048 * MIB
    bomb = gzip.compress(name.tobuf()) + gzip.compress(b"x" * 16 * MIB, compresslevel=1) * 128
    with growing_less_than(20, instance.process.pid):
        refusal = user.ingest.post("/v1/import", content=bomb)
    assert "1 GiB of memory" in detail_of(refusal, 422)
    assert user.ingest.post("/v1/import", content=samples.csv(stay(NOON, 30, LAT, LON))).json()["added"] == 31


def test_names_in_an_archive_may_be_any_bytes(user):
    line = f'{iso(NOON)}\t*\t{{"_type":"location","tst":{NOON},"lat":{LAT},"lon":{LON}}}\n'.encode()
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in (("rec/ana/\udcff/1.rec", line), ("\udcfe.gpx", b"<gpx>")):
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    report = user.ingest.post("/v1/import", content=gzip.compress(file.getvalue())).json()
    assert (report["added"], [each["file"] for each in report["failed"]]) == (1, ["upload/?.gpx"])


@pytest.mark.parametrize(
    ("target", "field"),
    [
        ("/v1/places?limit=1001", "limit"),
        ("/v1/me/stays?limit=10001", "limit"),
        ("/v1/next?visited=" + "a," * 1000 + "a", "visited"),
    ],
    ids=["places", "stays", "visited"],
)
def test_asking_for_too_much_names_the_parameter(user, target, field):
    assert detail_of(user.query.get(target), 422).startswith(f"{field}: ")


def test_a_page_of_trips_ends_with_the_last_whole_trip_in_ten_thousand_stays(user):
    times = NOON - np.arange(12_000)[::-1] * MINUTE
    trip = np.arange(12_000) // 4_000 + 1
    post_stays(user, ready_made(arrived=times, left=times, lat=LAT, lon=LON, trip=trip, flags=CHECK_IN))
    first = user.get("/v1/me/trips")
    rest = user.query.get(first["next"]).json()
    assert [[len(each["properties"]["stays"]) for each in page["features"]] for page in (first, rest)] == [
        [4_000, 4_000],
        [4_000],
    ]
    assert "next" not in rest
    user.query.delete("/v1/me")


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_the_ends_of_the_calendar_are_times_like_any_other(user, moment):
    user.send(stay(NOON, 30, LAT, LON))
    is_early = moment < "1"
    for path in ("/v1/me/stays", "/v1/me/trips"):
        assert user.get(path, since=moment)["total"] == is_early
        assert user.get(path, until=moment, offset=10**30)["total"] == (not is_early)
    assert user.query.get("/v1/next", params={"at": moment}).status_code == 200
    outside = {"until" if is_early else "since": moment}
    assert user.query.delete("/v1/me/stays", params=outside).status_code == 204
    assert len(user.stays()) == 1


def test_a_device_name_may_hold_anything(user):
    name = "\0:{}\r\n=1+1<&\U0001f4f1"
    user.send(stay(NOON, 30, LAT, LON), name)
    assert [each["device"] for each in user.stays()] == [name]
    for format in ("geojson", "gpx", "csv"):
        assert user.query.get("/v1/me/export", params={"format": format}).status_code == 200


def test_one_users_burst_ends_and_leaves_anothers_whole():
    limiter = RateLimiter()
    allowed = [sum(limiter.allows(user) for _ in range(2 * BURST)) for user in ("ana", "ben")]
    assert all(BURST - 1 <= count < 1.1 * BURST for count in allowed)


@pytest.mark.chaos
def test_asking_without_end_is_slowed_and_sending_goes_on(instance, user):
    assert statuses_of(user.query, ["/v1/places?bbox=0,0,1,1"] * BURST) == {200: BURST}
    wait_for(lambda: statuses_of(user.query, ["/v1/places?bbox=0,0,1,1"] * 1000)[429], 120, "a refusal")
    assert user.send([(NOON, LAT, LON)])["accepted"] == 1
    assert instance.admin.query.get("/v1/places", params={"user": user.name}).status_code == 200


def test_only_a_few_exports_may_be_open_at_once(user):
    fixes = pack_fixes(time=NOON + np.arange(200_000), lat=np.full(200_000, LAT), lon=np.full(200_000, LON))[
        0
    ]
    user.ingest.post(
        "/v1/imports/00000000", content=msgspec.msgpack.encode(Parcel(packed_fixes=fixes.tobytes()))
    )
    with ExitStack() as unread:
        for _ in range(MAX_EXPORTS_PER_USER):
            assert unread.enter_context(user.query.stream("GET", "/v1/me/export")).status_code == 200
        assert "close one" in detail_of(user.query.get("/v1/me/export"), 429)
    wait_for(lambda: user.query.get("/v1/me/export?format=csv").is_success, what="a free slot")
    user.query.delete("/v1/me")


def test_deletions_are_rationed_but_leaving_is_not(instance, user):
    def delete(caller, number):
        return caller.query.delete("/v1/me/stays", params={"until": iso(NOON + number), "user": user.name})

    assert {delete(user, number).status_code for number in range(MAX_ERASURES)} == {204}
    assert "nothing was deleted" in detail_of(delete(user, 0), 429)
    assert delete(instance.admin, 0).status_code == 204
    assert user.query.delete("/v1/me").status_code == 204
