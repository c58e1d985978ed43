import msgspec
import numpy as np
import pytest

from wellworn.adapters.web.user_limits import RateLimiter
from wellworn.core.versions import NewerFormat
from wellworn.errors import InvalidInput
from wellworn.recording.events import Batch, EventStay, decode_change, decode_entries, encode_entries
from wellworn.tracking.fixes import FIX
from wellworn.tracking.stays import STAY


def batch(*rows):
    return Batch(
        user="0" * 16, at=1.0, device="", app="api", packed_fixes=np.array(list(rows), FIX).tobytes()
    )


def test_an_events_stay_has_the_fields_and_the_bytes_of_a_stored_one():
    row = (-5, 1_700_000_000, 38.7, -9.1, 31, -3600, 2**63 + 1, 2, 3, 9)
    record = np.array([row], STAY).tobytes()
    assert EventStay.__struct_fields__ == (*STAY.names, "seen")
    assert (EventStay.all_of([record]), EventStay(*row).packed()) == ([EventStay(*row)], record)


def test_an_events_flags_keep_to_their_documented_values():
    record = np.array([(0, 9, 1.0, 2.0, 3, 0, 0, 0, 0, 0x62)], STAY).tobytes()
    (stay,) = EventStay.all_of([record])
    assert (stay.flags, stay.packed()) == (2, record)


def test_entries_come_back_as_they_were_sent():
    entries = [batch((1_700_000_000, 10, 20, 5)), batch()]
    assert decode_entries(encode_entries(entries)) == entries


@pytest.mark.parametrize(
    "record",
    [
        b"",
        b"\xff" * 9,
        b"\x91" * 100_000,
        encode_entries([batch((2**60, 1, 1, 0))]),
        encode_entries([batch()])[:-3],
    ],
    ids=["empty", "noise", "nested", "impossible time", "cut short"],
)
def test_a_poison_record_is_invalid_input(record):
    with pytest.raises(InvalidInput):
        decode_entries(record)


@pytest.mark.parametrize(
    ("decode", "codec"), [(decode_entries, msgspec.msgpack), (decode_change, msgspec.json)]
)
def test_a_record_of_a_later_release_is_refused_by_name(decode, codec):
    with pytest.raises(NewerFormat, match="format 99"):
        decode(codec.encode({"format": 99, "unheard_of": []}))


def test_one_users_flood_spends_only_their_own_allowance():
    limiter = RateLimiter(burst=100, refill_per_s=0.001)
    assert sum(limiter.allows("flood") for _ in range(500)) in (99, 100)
    assert limiter.allows("other")
