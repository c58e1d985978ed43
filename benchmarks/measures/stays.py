"""From GeoLife's fixes to stays, in three ways, beside trackintel."""

import json
import sys
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.rig.deployment import deployed
from benchmarks.rig.lab import Lab, Skipped
from benchmarks.rig.processes import WELLWORN, Failed, run_whole
from benchmarks.rig.report import Goal
from benchmarks.rig.timing import Stopwatch, Timing
from wellworn.storage.accounts import Accounts
from wellworn.storage.histories import Histories
from wellworn.tracking.detector import detect_plain_stays, detect_stays
from wellworn_cli.local.servers import LOOPBACK


class _Sample(NamedTuple):
    """trackintel needs some minutes for all of GeoLife, so it gets a part."""

    name: str
    users: list[str]
    folder: Path
    fixes: int


class _PeerRun(NamedTuple):
    whole: Timing
    at_work: Timing  # reading and detecting, without start-up
    detector: Timing


async def detection(lab: Lab) -> None:
    sample = _sample(lab)
    tracks = [lab.geolife.fixes[user] for user in sample.users]
    theirs = [_peer(sample.folder, turn).detector for turn in range(lab.rounds)]
    for work, detect in (("Stay detection", detect_stays), ("Plain stay detection", detect_plain_stays)):
        ours = []
        for _ in range(lab.rounds + 1):
            watch = Stopwatch()
            for track in tracks:
                detect(track)
            ours.append(watch.read(sample.fixes))
        goal = Goal(100, 200, per_core=True)
        lab.report.compare(
            f"{work} in memory, {sample.name}", ours[1:], "trackintel", theirs, goal, "fixes/s"
        )


async def stays_command(lab: Lab) -> None:
    """Start-up is much of our time on the sample, so all of GeoLife is timed too, beside the peer's rate."""
    sample, geolife = _sample(lab), lab.geolife
    theirs = [_peer(sample.folder, turn) for turn in range(lab.rounds)]

    def run(users: list[str]) -> Timing:
        return run_whole([*WELLWORN, "stays", *(geolife.folders[user] for user in users)])[0]

    work, beside, goal = "`wellworn stays` from PLT files", "trackintel's reader and detector", Goal(20, 50)
    ours = [run(sample.users) for _ in range(lab.rounds + 1)]
    lab.report.compare(f"{work}, {sample.name}", ours[1:], beside, [each.whole for each in theirs], goal, "s")
    fixes = sum(map(len, geolife.fixes.values()))
    ours = [replace(run(list(geolife.fixes)), count=fixes) for _ in range(lab.rounds)]
    beside, rates = f"{beside} on the sample, less start-up", [each.at_work for each in theirs]
    lab.report.compare(f"{work}, all {fixes:,} fixes", ours, beside, rates, goal, "fixes/s")


async def import_command(lab: Lab) -> None:
    """The time includes starting `wellworn import`, reading the PLT files and creating the users."""
    sample = _sample(lab)
    theirs = [_peer(sample.folder, turn).detector for turn in range(lab.rounds)]
    users = lab.sized(list(lab.geolife.fixes), quick=sample.users)
    ours = [await _imported(lab, users) for _ in range(lab.rounds)]
    work = f"{ours[0].count:,} fixes through HTTP, Kafka, Faust and Redis"
    lab.report.compare(work, ours, f"trackintel's detector, {sample.name}", theirs, Goal(3, 10), "fixes/s")


async def _imported(lab: Lab, users: list[str]) -> Timing:
    tracks = [lab.geolife.fixes[user] for user in users]
    async with deployed(lab) as deployment:
        ingest, trips, query = [await deployment.serve(name) for name in ("ingest", "trips", "query")]
        servers = ingest, trips, query, deployment.redis, (await lab.broker())[0]
        watch = Stopwatch(lambda: sum(server.cpu_s() for server in servers))
        client, _ = run_whole(
            [*WELLWORN, "import", *(lab.geolife.folders[user] for user in users)],
            url=f"http://{LOOPBACK}:{query.port}",
            ingest_url=f"http://{LOOPBACK}:{ingest.port}",
            token=deployment.admin_token,
        )
        timing = watch.read()
        histories, accounts = Histories(deployment.database), await Accounts(deployment.database).all()
        stored = sum([len(await histories.stays(account.id)) for account in accounts])
    if stored != (expected := sum(len(detect_stays(track)) for track in tracks)):
        raise Failed(f"{stored} stays were stored, but the files hold {expected}")
    return Timing(sum(map(len, tracks)), timing.clock_s, timing.cpu_s + client.cpu_s)


def _sample(lab: Lab) -> _Sample:
    if not find_spec("trackintel"):
        raise Skipped("it needs trackintel; install the `peers` extra")
    every = lab.sized(10, quick=50)
    users = sorted(lab.geolife.fixes)[::every]
    fixes = sum(len(lab.geolife.fixes[user]) for user in users)
    return _Sample(f"1 user in {every} ({fixes:,} fixes)", users, lab.geolife.folder_of(users), fixes)


@cache
def _peer(folder: Path, _turn: int) -> _PeerRun:
    """One run a round serves all three benchmarks."""
    whole, printed = run_whole([sys.executable, "-m", "benchmarks.rig.peer", folder])
    stays, at_work, detector = json.loads(printed)
    if not stays:
        raise Failed("trackintel found no stays")
    return _PeerRun(whole, Timing(*at_work), Timing(*detector))
