"""Recent callers meet a new model before it is served."""

from tests.unit.mining.town import outing, person
from tests.unit.query.test_timelines import CAFE, MUSEUM, PARK, Histories
from wellworn.finding.asker import NOBODY
from wellworn.finding.finder import Finder
from wellworn.model import build_model
from wellworn.regions.world import World
from wellworn.tracking.stays import StayRules
from wellworn_query.finding import model_warm_up
from wellworn_query.finding.model_warm_up import ModelWarmUp, Question
from wellworn_query.history.timelines import Timelines


def finder_of(*spots):
    return Finder(World.of(build_model([person(outing(*spots)) for _ in range(6)])))


class Caller:
    def __init__(self):
        self.histories, self.asked_of = Histories(), []
        self.timelines, self.warm_up = Timelines(self.histories, StayRules()), ModelWarmUp()
        self.warm_up.note(Question(self.timelines, self.histories.account(), self.asker_in, self.find))

    async def asker_in(self, finder):
        return NOBODY

    async def find(self, finder, asker):
        self.asked_of.append(finder)

    async def trail(self, finder):
        return (await self.timelines.trail_in(self.histories.account(), finder.world))[1]


async def test_a_caller_keeps_their_trail_in_the_served_model_and_has_one_ready_in_the_next(monkeypatch):
    caller, served, following = Caller(), finder_of(PARK, MUSEUM), finder_of(CAFE, MUSEUM)
    before = await caller.trail(served)
    await caller.warm_up.run(following)
    monkeypatch.delattr("wellworn.recommending.guide.Guide.trail_of")
    assert await caller.trail(served) is before
    assert len((await caller.trail(following)).visited) == 2
    assert caller.asked_of == [following]


async def test_old_questions_are_forgotten(monkeypatch):
    caller = Caller()
    monkeypatch.setattr(model_warm_up, "_RECENT_S", 0)
    caller.warm_up.forget_old()
    await caller.warm_up.run(finder_of(CAFE))
    assert caller.asked_of == []


async def test_a_question_that_fails_does_not_keep_the_model_from_being_served():
    caller = Caller()
    caller.histories.snapshot = None
    await caller.warm_up.run(finder_of(CAFE))
    assert caller.asked_of == []
