"""All of GeoLife through `wellworn up --kafka`: `python -m benchmarks.geolife_pipeline GEOLIFE_FOLDER`.

Prints each process's peak memory (Linux only), and checks the stays against `wellworn stays`.
"""

import csv
import io
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.instances import Instance, run_wellworn, running_instance

BEIJING = "115.7,39.4,117.4,40.6"
Row = tuple[str, str, str, int, float, float]


def peak_megabytes(process: psutil.Process) -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) // 1024


def stored_stays(instance: Instance, users: list[str]) -> list[Row]:
    return sorted(
        (user, stay["arrived"], stay["left"], stay["fixes"], *each["geometry"]["coordinates"])
        for user in users
        for each in instance.admin.get("/v1/me/stays", user=user)["features"]
        for stay in [each["properties"]]
    )


def offline_stays(folder: Path) -> list[Row]:
    rows = csv.DictReader(io.StringIO(run_wellworn("stays", folder).stdout))
    return sorted(
        (row["user"], row["arrived"], row["left"], int(row["fixes"]), float(row["lon"]), float(row["lat"]))
        for row in rows
    )


def main(folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_instance(Path(scratch) / "data", "kafka") as instance,
    ):
        began = time.monotonic()
        print(instance.run("import", folder).stdout, f"seconds: {time.monotonic() - began:.0f}", sep="")
        print(
            f"peak of the import command: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB"
        )
        print(instance.run("rebuild").stdout, end="")
        for name in ("ingest", "trips", "model", "query", "redis", "kafka"):
            print(f"peak of {name}: {peak_megabytes(instance.child(name))} MB")
        print(f"peak of the build: {max(map(peak_megabytes, instance.child('model').children()))} MB")

        users = instance.run("user", "list").stdout.split()
        for zoom in (5, 11, 15):
            places = instance.admin.properties("/v1/places", bbox=BEIJING, zoom=zoom, limit=1000)
            sequences = instance.admin.properties("/v1/sequences", bbox=BEIJING, zoom=zoom, limit=1000)
            print(f"Beijing at zoom {zoom}: {len(places)} places, {len(sequences)} sequences")
        lists = [instance.admin.properties("/v1/recommendations", user=user, bbox=BEIJING) for user in users]
        distinct = {tuple(place["id"] for place in places) for places in lists}
        print(f"recommendations: {len(distinct)} different lists for {len(users)} users")
        stored = stored_stays(instance, users)

    offline = offline_stays(folder)
    same = sum(
        ours[:4] == theirs[:4] and abs(ours[4] - theirs[4]) < 1e-6 and abs(ours[5] - theirs[5]) < 1e-6
        for ours, theirs in zip(stored, offline, strict=False)
    )
    print(f"stays: {len(stored):,} stored, {len(offline):,} from `wellworn stays`, {same:,} the same")
    sys.exit(0 if same == len(stored) == len(offline) else 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
