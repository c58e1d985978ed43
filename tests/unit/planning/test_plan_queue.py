import asyncio
import sys

from fastapi import HTTPException

from wellworn_query.plans.queue import MOST_OF_ONE_CALLER, PlanQueue


async def test_one_callers_many_plans_delay_anothers_by_one_and_too_many_are_refused():
    turns, done = PlanQueue(), []

    async def plan(caller):
        async with turns.of(caller):
            await turns.run(lambda: done.append(caller))

    callers = ["eager"] * (MOST_OF_ONE_CALLER + 1) + ["other"]
    results = await asyncio.gather(*map(plan, callers), return_exceptions=True)
    assert done.index("other") == 1
    assert [each.status_code for each in results if isinstance(each, HTTPException)] == [429]
    await plan("eager")
    assert done.count("eager") == MOST_OF_ONE_CALLER + 1


async def test_a_plan_gives_the_interpreter_back_sooner_than_other_work_and_only_while_it_runs():
    usual_s = sys.getswitchinterval()
    assert await PlanQueue().run(sys.getswitchinterval) < usual_s / 10
    assert sys.getswitchinterval() == usual_s
