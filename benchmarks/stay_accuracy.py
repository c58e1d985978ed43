"""Precision and recall of stay detection on simulated travellers, beside trackintel at its best.

trackintel's settings are searched on one set of travellers, for each kind of sampling. Every figure
comes from another set, which had no part in developing Wellworn's detector either.

    pip install '.[peers]' && python benchmarks/stay_accuracy.py
"""

import sys
import warnings
from itertools import product
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import trackintel

from tests.stay_scoring import Score, score, simulate_track
from wellworn.core.times import MINUTE_S
from wellworn.simulation import DENSE, SLEEPING, SPARSE, Sampling
from wellworn.simulation.phones import APPS_AS_SET_UP, APPS_LEFT_ALONE
from wellworn.tracking.detector import detect_plain_stays, detect_stays
from wellworn.tracking.fixes import E7, Fixes
from wellworn.tracking.stays import STAY, Stays

SAMPLINGS = {"dense": DENSE, "sparse": SPARSE, "sleeping": SLEEPING}
SEARCH_SEED, REPORT_SEED = 1, 100
FIRST_DAY = 20_600

Track = tuple[Fixes, Stays]


class Settings(NamedTuple):
    """Those of `generate_staypoints`, and the three clean-ups that a careful user adds around it."""

    dist_threshold: int
    time_threshold: int
    gap_threshold: int
    worst_accuracy_m: int
    merge_within_min: int = 0
    shortest_min: int = 0


DETECTION_GRID = list(product([100, 150, 200, 300], [5, 10, 20], [1440], [100, 10_000]))
OTHER_GAPS = [15, 60]
MERGE_GRID, SHORTEST_GRID = [0, 10, 30, 60, 120], [10, 15, 20, 25]


def main() -> None:
    warnings.simplefilter("ignore")  # trackintel warns of every setting that finds nothing
    print("| Sampling | Detector | Precision | Recall | F1 | Median error |\n|---|---|---|---|---|---|")
    for name, sampling in SAMPLINGS.items():
        settings = best_settings(simulate(12, 2 if sampling == DENSE else 7, SEARCH_SEED, sampling))
        tracks = reported(sampling)
        theirs = merged(staypoints(tracks, settings), settings.merge_within_min)
        scores = {
            "Wellworn": score((truth, detect_stays(fixes)) for fixes, truth in tracks),
            "trackintel": score_staypoints(tracks, theirs, settings.shortest_min),
            "Definition 3": score((truth, detect_plain_stays(fixes)) for fixes, truth in tracks),
        }
        print(f"{name}: {scores['Wellworn'].true} true stays; trackintel at {settings}", file=sys.stderr)
        for detector, result in scores.items():
            print(f"| {name} | {detector} | {cells(result)} |", flush=True)
    print_apps()


def print_apps() -> None:
    print("\n| App | Precision | Recall | F1 | Median error |\n|---|---|---|---|---|")
    for name, sampling in (APPS_AS_SET_UP | APPS_LEFT_ALONE).items():
        result = score((truth, detect_stays(fixes)) for fixes, truth in reported(sampling))
        print(f"| {name} | {cells(result)} |", flush=True)


def cells(result: Score) -> str:
    error = f"{result.median_error_s / 60:.1f} min, {result.median_error_m:.0f} m"
    return f"{result.precision:.3f} | {result.recall:.3f} | {result.f1:.3f} | {error}"


def reported(sampling: Sampling) -> list[Track]:
    return simulate(36 if sampling.interval_s <= DENSE.interval_s else 120, 7, REPORT_SEED, sampling)


def simulate(travellers: int, days: int, seed: int, sampling: Sampling) -> list[Track]:
    span = range(FIRST_DAY, FIRST_DAY + days)
    return [simulate_track(traveller, span, seed=seed, sampling=sampling) for traveller in range(travellers)]


def best_settings(tracks: list[Track]) -> Settings:
    """The best of the grid, which is then tried with shorter gaps too."""
    _, best = max(best_clean_up(tracks, Settings(*detection)) for detection in DETECTION_GRID)
    gaps = [best.gap_threshold, *OTHER_GAPS]
    return max(best_clean_up(tracks, best._replace(gap_threshold=gap)) for gap in gaps)[1]


def best_clean_up(tracks: list[Track], settings: Settings) -> tuple[float, Settings]:
    found, results = staypoints(tracks, settings), []
    for within_min in MERGE_GRID:
        joined = merged(found, within_min)
        for shortest_min in SHORTEST_GRID:
            f1 = score_staypoints(tracks, joined, shortest_min).f1
            results.append((f1, settings._replace(merge_within_min=within_min, shortest_min=shortest_min)))
    return max(results)


def staypoints(tracks: list[Track], settings: Settings) -> Any:
    found = []
    for user, (all_fixes, _) in enumerate(tracks):
        fixes = all_fixes[all_fixes["accuracy_m"] <= settings.worst_accuracy_m]
        table = gpd.GeoDataFrame(
            {"user_id": user, "tracked_at": pd.to_datetime(fixes["time"], unit="s", utc=True)},
            geometry=gpd.points_from_xy(fixes["lon_e7"] / E7, fixes["lat_e7"] / E7, crs="EPSG:4326"),
        )
        _, stays = trackintel.Positionfixes(table).generate_staypoints(
            dist_threshold=settings.dist_threshold,
            time_threshold=settings.time_threshold,
            gap_threshold=settings.gap_threshold,
            include_last=True,
        )
        found.append(stays)
    return pd.concat([stays for stays in found if len(stays)] or found, ignore_index=True).rename_axis("id")


def merged(found: Any, within_min: int) -> Any:
    """Joins consecutive staypoints at one location, which mends those that an outlier has split."""
    if not within_min or found.empty:
        return found
    located, _ = trackintel.Staypoints(found).generate_locations(epsilon=100, num_samples=1)
    no_legs = pd.DataFrame(located[["user_id", "started_at", "finished_at"]].iloc[:0])
    return trackintel.preprocessing.merge_staypoints(
        located, no_legs, max_time_gap=f"{within_min}min", agg={"geometry": "first"}
    )


def score_staypoints(tracks: list[Track], found: Any, shortest_min: int) -> Score:
    """Short staypoints are dropped after merging, so that a low threshold costs no precision."""
    stays = np.zeros(len(found), STAY)
    stays["arrived"] = [time.timestamp() for time in found["started_at"]]
    stays["left"] = [time.timestamp() for time in found["finished_at"]]
    stays["lat"], stays["lon"] = (
        [point.y for point in found["geometry"]],
        [point.x for point in found["geometry"]],
    )
    users = found["user_id"].to_numpy()
    long_enough = stays["left"] - stays["arrived"] >= shortest_min * MINUTE_S
    return score((truth, stays[long_enough & (users == user)]) for user, (_, truth) in enumerate(tracks))


if __name__ == "__main__":
    main()
