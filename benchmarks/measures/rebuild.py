"""A whole rebuild: places, scores, sequences, every recommender, their validation, and packing the model."""

import resource
import sys
from statistics import median
from typing import NamedTuple

import numpy as np
from sklearn.cluster import OPTICS

from benchmarks.rig.lab import Lab
from benchmarks.rig.processes import helper
from benchmarks.rig.report import Goal, number
from benchmarks.rig.timing import Stopwatch, Timing
from benchmarks.workloads.world import STAYS_EACH, generated_world
from wellworn.geo import unit_vectors
from wellworn.mining.rules import MiningRules
from wellworn.model import build_model, pack_model


class _Build(NamedTuple):
    timing: Timing
    peak_bytes: int
    packed: bytes


async def rebuild(lab: Lab) -> None:
    world = lab.city
    stays = np.concatenate([traveller.stays for traveller in world.travellers])
    points, previous = unit_vectors(stays["lat"], stays["lon"]), world.model
    ours, theirs = [], []
    for _ in range(lab.rounds):
        watch = Stopwatch()
        pack_model(build_model(world.travellers, previous=previous))
        ours.append(watch.read())
        watch = Stopwatch()
        with np.errstate(divide="ignore"):  # some stays share a position
            OPTICS(min_samples=MiningRules.min_visitors).fit(points)
        theirs.append(watch.read())
    lab.report.compare(f"Rebuild on {world.name}", ours, "scikit-learn's OPTICS", theirs, Goal(5, 20), "s")


async def large_rebuild(lab: Lab) -> None:
    travellers, cities = lab.large_size
    small, large = [], []
    for _ in range(lab.rounds):
        with helper() as apart:
            small.append(await apart(_build, travellers // 10, cities // 10))
        with helper() as apart:
            large.append(await apart(_build, travellers, cities))
    lab.large_world.packed_model = large[0].packed

    pairs = [(whole.timing, tenth.timing) for whole, tenth in zip(large, small, strict=True)]
    cpu_s, peaks_gb = median(whole.cpu_s for whole, _ in pairs), [each.peak_bytes / 1e9 for each in large]
    cpu_ratio = median(whole.cpu_s / tenth.cpu_s for whole, tenth in pairs)
    work = f"Rebuild on {lab.large_world.name} of {travellers:,} users in {cities} cities"
    lab.report.judge(
        f"{work}, times as long",
        f"{number(median(whole.clock_s for whole, _ in pairs))} s",
        f"a tenth of each: {number(median(tenth.clock_s for _, tenth in pairs))} s",
        [whole.clock_s / tenth.clock_s for whole, tenth in pairs],
        Goal(13, 10),
        f"CPU: {number(cpu_s)} s, ratio {number(cpu_ratio)}",
    )
    tenth_gb = number(median(each.peak_bytes / 1e9 for each in small))
    lab.report.judge(
        "Its peak memory, in GB",
        f"{number(median(peaks_gb))} GB",
        f"a tenth: {tenth_gb} GB",
        peaks_gb,
        Goal(4, 2),
    )
    stays = travellers * STAYS_EACH
    growth_bytes = median(a.peak_bytes - b.peak_bytes for a, b in zip(large, small, strict=True))
    lab.report.costs |= {"rebuild_s": cpu_s / stays, "rebuild_bytes": growth_bytes / (stays - stays // 10)}


def _build(travellers: int, cities: int) -> _Build:
    """In a new process, whose peak includes the interpreter and the stays."""
    assert generated_world(500, 1).packed_model  # loads the compiled code
    world = generated_world(travellers, cities)
    watch = Stopwatch()
    packed = world.packed_model
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return _Build(watch.read(), peak if sys.platform == "darwin" else peak * 1024, packed)
