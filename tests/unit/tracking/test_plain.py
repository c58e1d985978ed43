import numpy as np
import polars as pl
import pytest

from tests.gps_cases import CASES, spot
from wellworn.geo import distance_m, lat_lon, unit_vectors
from wellworn.tracking.detector import detect_plain_stays
from wellworn.tracking.fixes import E7, pack_fixes
from wellworn.tracking.stays import StayRules


def by_the_definition(fixes, rules):
    time, lat, lon = fixes["time"], fixes["lat_e7"] / E7, fixes["lon_e7"] / E7
    anchor = 0
    while anchor < len(fixes):
        inside = distance_m(lat[anchor], lon[anchor], lat, lon) <= rules.radius_m
        last = anchor
        while last + 1 < len(fixes) and inside[last + 1] and time[last + 1] - time[last] <= rules.max_gap_s:
            last += 1
        if time[last] - time[anchor] >= rules.min_stay_s:
            mean = lat_lon(unit_vectors(lat, lon)[anchor : last + 1].sum(axis=0))
            yield time[anchor], time[last], *mean, last + 1 - anchor
            anchor = last
        anchor += 1


@pytest.mark.parametrize("rules", [StayRules(), StayRules(radius_m=80, min_stay_s=1800, max_gap_s=900)])
@pytest.mark.parametrize("seed", range(15))
def test_the_fast_scan_agrees_with_the_definition_read_literally(seed, rules):
    rng = np.random.default_rng(seed)
    gaps_s = rng.choice([60, 300, 1200, 90_000], 400, p=[0.5, 0.45, 0.04, 0.01])
    lat, lon = spot(
        *np.cumsum(rng.choice([10, 120], 400, p=[0.85, 0.15]) * rng.normal(size=(2, 400)), axis=1)
    )
    fixes, _ = pack_fixes(time=1_750_000_000 + np.cumsum(gaps_s), lat=lat, lon=lon)
    expected = list(by_the_definition(fixes, rules))
    found = detect_plain_stays(fixes, rules)[["arrived", "left", "lat", "lon", "fixes"]].tolist()
    assert len(expected) > 3
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("name", ["on the antimeridian", "round the pole"])
def test_the_mean_position_is_right_where_longitudes_wrap(name):
    case = next(case for case in CASES if case.name == name)
    time, lat, lon, _ = np.array(case.devices["phone"]).T
    (stay,) = detect_plain_stays(pack_fixes(time=time, lat=lat, lon=lon)[0])
    assert distance_m(stay["lat"], stay["lon"], case.stays[0].lat, case.stays[0].lon) < 5


def test_geolife_gives_the_reference_stays(datasets):
    found = set()
    traces = pl.read_parquet(datasets / "geolife/fixes.parquet", columns=["user", "time", "lat_e6", "lon_e6"])
    for (user,), rows in traces.group_by("user"):
        time, lat_e6, lon_e6 = rows.drop("user").to_numpy().T
        fixes, _ = pack_fixes(time=time, lat=lat_e6 / 1e6, lon=lon_e6 / 1e6)
        stays = detect_plain_stays(fixes)
        stays["lat"], stays["lon"] = stays["lat"].round(6), stays["lon"].round(6)
        found |= {(int(user), *stay) for stay in stays[["arrived", "left", "lat", "lon", "fixes"]].tolist()}
    reference = pl.read_csv(datasets / "geolife/plain-stays.csv", try_parse_dates=True)
    expected = set(reference.with_columns(pl.col("arrived", "left").dt.epoch("s")).iter_rows())
    assert len(found & expected) >= 0.999 * len(expected)
    assert len(found - expected) <= 0.001 * len(expected)
