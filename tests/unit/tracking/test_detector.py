import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from tests.gps_cases import CASES, HOME, Reading, Seen, misplaced, moving, spot, still
from tests.stay_scoring import score, simulate_track
from wellworn.core.times import DAY_S, HOUR_S, MINUTE_S
from wellworn.geo import distance_m
from wellworn.simulation import DENSE, EVERY_MINUTE, SLEEPING, SPARSE
from wellworn.tracking.detector import advance, detect_plain_stays, detect_stays
from wellworn.tracking.fixes import no_fixes, pack_fixes
from wellworn.tracking.packed_stays import join_records
from wellworn.tracking.sanity_checks import screen_fixes
from wellworn.tracking.stays import INFERRED, OPEN, StayRules, has_flag, name_key
from wellworn.tracking.timeline import reconcile

START = 1_750_000_020
RULES = StayRules()


def packed(readings, start=START):
    time, lat, lon, accuracy_m = np.array(readings).T
    return pack_fixes(time=time + start, lat=lat, lon=lon, accuracy_m=accuracy_m)[0]


@cache
def hostile_track(seed):
    """Jumps, silences and accuracies of every size, so that every rule fires at every kind of cut."""
    rng = np.random.default_rng(seed)
    gaps_s = rng.choice(
        [1, 20, 60, 300, 900, 5000, 100_000], 1500, p=[0.3, 0.3, 0.25, 0.1, 0.03, 0.018, 0.002]
    )
    steps_m = rng.choice([0, 80, 600], (1500, 1), p=[0.85, 0.13, 0.02]) * rng.normal(size=(1500, 2))
    errors_m = rng.choice([10, 150, 3000], (1500, 1), p=[0.8, 0.17, 0.03]) * rng.normal(size=(1500, 2))
    bounces_m = 900 * np.repeat(rng.random(300) < 0.2, 5)[:, None]
    lat, lon = spot(*(np.cumsum(steps_m, axis=0) + errors_m + bounces_m).T)
    accuracy_m = rng.choice([0, 10, 60, 500], 1500)
    return pack_fixes(time=START + np.cumsum(gaps_s), lat=lat, lon=lon, accuracy_m=accuracy_m)[0]


def fed_in(pieces, state=b""):
    final = []
    for piece in pieces:
        state, stays, _ = advance(state, piece, RULES)
        final.append(stays)
    return state, join_records(final)


def unfinished(state, rules):
    return join_records([advance(state, no_fixes(), rules).unfinished])


@pytest.mark.parametrize("second", [0, 37])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_awkward_tracks_give_the_stays_that_a_person_would_draw(case, second):
    start, records, set_aside = START + second, [], 0
    for device, readings in case.readings(start).items():
        fixes, reasons = screen_fixes(packed(readings, start=0), now=start + case.lasts_s)
        set_aside += reasons.total()
        records.append(detect_stays(fixes))
        records[-1]["track"] = name_key(device)
    stays = reconcile(np.concatenate(records)).stays
    columns = stays["arrived"] - start, stays["left"] - start, stays["lat"], stays["lon"]
    case.check(list(map(Seen, *columns, has_flag(stays, INFERRED), has_flag(stays, OPEN))))
    assert set_aside == case.set_aside


def test_no_fixes_give_no_stays_and_change_no_state():
    assert len(detect_stays(no_fixes())) == len(detect_plain_stays(no_fixes())) == 0
    assert len(unfinished(b"", RULES)) == 0
    assert advance(b"", no_fixes(), RULES)[0] == b""


def test_stays_carry_their_local_time():
    assert detect_stays(packed(still(0, HOUR_S)))["utc_offset_s"].tolist() == [2 * HOUR_S]


def test_the_rules_set_the_size_and_length_of_a_stay():
    fixes = packed(still(0, 600) + still(660, 1260, spot(150)))
    assert len(detect_stays(fixes)) == 1
    assert len(detect_stays(fixes, StayRules(radius_m=50, min_stay_s=300))) == 2


@pytest.mark.parametrize("every_s", [1, 10, 60])
@pytest.mark.parametrize("speed_m_s", [1.3, 5])
def test_clean_dense_tracks_give_what_the_papers_definition_gives(every_s, speed_m_s):
    readings, time, north_m = [], 0, 0
    for lasts_min, next_m in [(45, 500), (1, 0), (30, 900), (10, 2000), (21, 3000), (200, 4000)]:
        left = time + lasts_min * MINUTE_S
        readings += still(time, left, spot(north_m), every_s)
        time = left + round(abs(next_m - north_m) / speed_m_s)
        readings += moving(left, time, north_m, next_m, every_s)
        north_m = next_m
    found, plain = detect_stays(packed(readings)), detect_plain_stays(packed(readings))
    assert len(found) == len(plain) == 4
    assert np.abs(found["arrived"] - plain["arrived"]).max() <= MINUTE_S
    assert np.abs(found["left"] - plain["left"]).max() <= 200 / speed_m_s + MINUTE_S
    assert distance_m(found["lat"], found["lon"], plain["lat"], plain["lon"]).max() < 20
    assert not found["flags"].any()


@pytest.mark.parametrize("seed", range(30))
def test_however_fixes_are_cut_into_calls_stays_and_state_are_the_same(seed):
    fixes, rng = hostile_track(seed), np.random.default_rng(seed)
    state, final = fed_in([fixes])
    assert len(final) > 5
    for cuts in (np.arange(len(fixes)), np.sort(rng.integers(len(fixes), size=40))):
        cut_state, cut_final = fed_in(np.split(fixes, cuts))
        assert (cut_state, cut_final.tobytes()) == (state, final.tobytes())
    whole = np.concatenate([final, unfinished(state, RULES)])
    assert detect_stays(rng.permutation(np.tile(fixes, 2))).tobytes() == whole.tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_after_every_fix_the_stays_so_far_are_those_of_the_track_so_far(seed):
    simulated, _ = simulate_track(583 + seed, range(20_816, 20_817), seed=1, sampling=EVERY_MINUTE)
    for fixes in (simulated, hostile_track(seed)):
        state, final = b"", b""
        for count in range(1, 900):
            state, closed, provisional = advance(state, fixes[count - 1 : count], RULES)
            final += closed
            assert final + provisional == detect_stays(fixes[:count]).tobytes()


def test_the_compiled_code_reads_no_freed_memory():
    """With these settings glibc scribbles over whatever is freed."""
    scribbling = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    script = (
        "import sys, numpy; from wellworn.tracking import detector, fixes;"
        "track = numpy.frombuffer(sys.stdin.buffer.read(), fixes.FIX);"
        "sys.stdout.buffer.write(detector.detect_stays(track).tobytes())"
    )
    fixes = hostile_track(0)
    expected = detect_stays(fixes).tobytes()
    found = subprocess.check_output(
        [sys.executable, "-c", script], input=fixes.tobytes(), env=os.environ | scribbling, timeout=120
    )
    assert found == expected


@pytest.mark.parametrize("seed", range(30))
def test_stays_last_long_enough_never_overlap_and_only_the_last_is_open(seed):
    stays = detect_stays(hostile_track(seed))
    assert (stays["left"] - stays["arrived"] >= RULES.min_stay_s).all()
    assert (stays["arrived"][1:] > stays["left"][:-1]).all()
    assert not has_flag(stays[:-1], OPEN).any()


@pytest.mark.parametrize("sampling", [DENSE, SPARSE, SLEEPING])
def test_the_state_forgets_an_old_fix(sampling):
    fixes, _ = simulate_track(1, range(20_000, 20_002), seed=0, sampling=sampling)
    for missing in range(20):
        assert fed_in([np.delete(fixes, missing)])[0] == fed_in([fixes])[0]


def test_a_month_in_one_spot_takes_no_more_state_than_an_hour():
    month = pack_fixes(
        time=START + np.arange(30 * DAY_S), lat=np.full(30 * DAY_S, HOME[0]), lon=np.full(30 * DAY_S, HOME[1])
    )[0]
    state, final = fed_in([month])
    assert len(state) == len(fed_in([month[:HOUR_S]])[0]) < 200
    assert len(final) == 0
    assert unfinished(state, RULES)[["fixes", "flags"]].tolist() == [(len(month), OPEN)]


def test_a_stray_last_fix_ends_a_stay_only_until_the_next_fix():
    state, _ = fed_in([packed(misplaced(still(0, HOUR_S), {60}, spot(5000)))])
    assert unfinished(state, RULES)["flags"].tolist() == [0]
    state, final = fed_in([packed([Reading(HOUR_S + MINUTE_S, *HOME)])], state)
    assert (len(final), unfinished(state, RULES)["flags"].tolist()) == (0, [OPEN])


@pytest.mark.parametrize(
    ("sampling", "floor"), [(DENSE, 0.97), (EVERY_MINUTE, 0.97), (SPARSE, 0.95), (SLEEPING, 0.93)]
)
def test_noisy_simulated_phones_give_the_true_stays(sampling, floor):
    tracks = [
        simulate_track(traveller, range(20_000, 20_007), seed=2, sampling=sampling) for traveller in range(24)
    ]
    assert score((truth, detect_stays(fixes)) for fixes, truth in tracks).f1 >= floor
