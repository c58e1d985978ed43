"""Work over several processes. More of them add speed only while there are idle cores, but each one's
share, and the CPU time that a unit of work costs, show on any machine."""

import asyncio
from collections.abc import Sequence
from statistics import median

from benchmarks.measures.live import Source, cpu_s_each, expect_fixes, record_backlog, topic_of
from benchmarks.rig import load
from benchmarks.rig.deployment import deployed
from benchmarks.rig.lab import Lab
from benchmarks.rig.processes import Process
from benchmarks.rig.report import number
from benchmarks.rig.timing import Stopwatch, Timing
from benchmarks.workloads.questions import Questions

_PROCESSES = (1, 2, 4)


async def spread_trips(lab: Lab) -> None:
    """Workers join a running group. No fix may be lost or added twice."""
    count = lab.sized(5_000, quick=2_000)
    async with deployed(lab) as deployment:
        source, topic = await Source.of(deployment, count), await topic_of(deployment)
        workers: list[Process] = []
        sent = 0
        for wanted in _PROCESSES:
            workers += await asyncio.gather(
                *(deployment.serve("trips") for _ in range(wanted - len(workers)))
            )
            timings, added = [], []
            for _ in range(lab.rounds + 1):
                timings.append(
                    await record_backlog(deployment, workers, topic, await source.next_records(), count)
                )
                added.append([await worker.metric("wellworn_fixes_added_total") for worker in workers])
                sent += count
            _add(
                lab, "trips", "fixes", timings[1:], [b - a for a, b in zip(added[0], added[-1], strict=True)]
            )
        await expect_fixes(workers, "added", sent)


async def spread_queries(lab: Lab) -> None:
    """Every process gets an equal part of everybody's requests, as from a load balancer."""
    count = lab.sized(4_000, quick=2_000)
    async with deployed(lab) as deployment:
        questions = await Questions.of(deployment, lab.city)
        services = await asyncio.gather(*(deployment.serve("query") for _ in range(max(_PROCESSES))))
        for service in services:
            await load.top_rate(service, questions.requests("recommendations", len(questions.askers)))
        for wanted in _PROCESSES:
            rounds = [
                await _ask_all(services[:wanted], questions, count // wanted) for _ in range(lab.rounds)
            ]
            _add(lab, "query", "recommendations", [whole for whole, _ in rounds], rounds[-1][1])


async def _ask_all(
    services: Sequence[Process], questions: Questions, each: int
) -> tuple[Timing, list[float]]:
    """Also gives each process's CPU time."""
    requests = [questions.requests("recommendations", each) for _ in services]
    watch = Stopwatch(lambda: sum(service.cpu_s() for service in services))
    parts = await asyncio.gather(*map(load.top_rate, services, requests))
    return watch.read(each * len(services)), [part.cpu_s for part in parts]


def _add(lab: Lab, service: str, unit: str, timings: Sequence[Timing], shares: Sequence[float]) -> None:
    lab.report.add(
        "Several processes",
        {
            "Service": service,
            "Processes": str(len(shares)),
            "Each one's share of the work": ", ".join(f"{share / sum(shares):.0%}" for share in shares),
            "Together": f"{number(median(each.per_s for each in timings))} {unit}/s",
            "CPU time for one": f"{number(1e6 * cpu_s_each(timings))} µs",
        },
    )
