"""Whether queries slow down as the model grows, and while a large one is swapped in."""

import asyncio
import json
import time
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import uvloop

from benchmarks.harness import load
from benchmarks.harness.instance import Instance, Mode
from benchmarks.harness.processes import WELLWORN, in_another_process
from benchmarks.harness.report import number
from benchmarks.harness.run import Run
from benchmarks.harness.timing import cpu_ratio, per_cpu_s
from benchmarks.measures.http import asking, in_turns
from benchmarks.measures.latency import compare_latency
from benchmarks.measures.rebuild import Build, large_build
from benchmarks.workloads.city import City, top_places
from benchmarks.workloads.questions import QUESTIONS
from benchmarks.workloads.world import FIRST_CITY_BBOX, STAYS_EACH, generated_world
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.models import Models
from wellworn.core.times import DAY_S

_CALLERS = 192


async def large_model(run: Run) -> None:
    builds = [await run.shared(large_build, cities) for cities in run.city_counts]
    small, large = [await _serving(run, build) for build in builds]
    floor = await run.shared(Run.empty_fastapi)
    for question in (QUESTIONS[name] for name in ("places", "recommendations", "next")):
        async with asking(run, small, question) as on_small, asking(run, large, question) as on_large:
            (theirs, _), (ours, _) = await in_turns(run, [on_small, on_large], floor)
        rates = {
            f"On {build.stays:,} stays, a second": number(per_cpu_s(rounds))
            for build, rounds in zip(builds, (theirs, ours), strict=True)
        }
        run.report.add(
            "A large model",
            {"Queries": question.title, **rates, "Ratio": f"**{cpu_ratio(ours, theirs):.2f}**"},
        )

    with in_another_process() as apart:  # where publishing cannot hold up the load generator

        async def swap() -> None:
            await _until_served(
                large.instance, await apart(_publish, large.instance.servers()["redis_url"], builds[1].file)
            )

        await swap()
        for name in ("places", "recommendations"):
            await compare_latency(run, large, QUESTIONS[name], f"swaps of {builds[1].stays:,} stays", swap)


async def _serving(run: Run, build: Build) -> City:
    """Importing every traveller would take minutes, so the model is published ready-made."""
    instance = await run.empty_instance(WELLWORN, Mode.EMBEDDED)
    callers = generated_world(build.cities)[:: build.cities][:_CALLERS]  # all of the first city
    tokens = await instance.add_users([each.name for each in callers])
    stays = np.concatenate([each.stays for each in callers])
    columns = {name: stays[name].copy() for name in ("arrived", "left", "lat", "lon")}
    columns["user"] = np.repeat([each.name for each in callers], STAYS_EACH)
    pl.DataFrame(columns).write_csv(file := run.new_path("callers").with_suffix(".csv"))
    instance.run("import", file)
    await instance.rebuild()  # leaves the instance nothing to build
    await _until_served(
        instance, await asyncio.to_thread(_publish, instance.servers()["redis_url"], build.file)
    )
    city = City(
        instance, tokens, await top_places(instance, f"&bbox={FIRST_CITY_BBOX}"), int(time.time()) - DAY_S
    )
    await city.begin_stays()
    return city


async def _until_served(instance: Instance, version: int) -> None:
    async with load.connected(instance.query, 1) as client:
        while not client.answers or json.loads(client.answers[0])["version"] < version:
            await asyncio.sleep(0.2)
            await client.top_rate([load.get("/v1/model", instance.admin_token)])


def _publish(redis_url: str, file: Path) -> int:
    async def publish() -> int:
        async with open_database(redis_url) as database:
            models = Models(database)
            state = await models.state()
            return await models.publish(_contents(file), inputs=state.inputs, after=state.version)

    return uvloop.run(publish())


@cache
def _contents(file: Path) -> bytes:
    return file.read_bytes()
