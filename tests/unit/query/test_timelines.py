"""A caller's history is read from Redis only when more than a stay in progress has changed."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.json import encode

from tests.unit.mining.town import outing, person
from tests.unit.tracking.test_growth import SPOTS_M, changes, packed
from wellworn.finding.finder import Finder
from wellworn.model import build_model
from wellworn.regions.world import World
from wellworn.tracking.growth import growth_after
from wellworn.tracking.packed_stays import join_records, split_records
from wellworn.tracking.stays import OPEN, StayRules
from wellworn_query.history.timelines import Timelines

CAFE, MUSEUM, PARK = (0, 0), (1000, 0), (2000, 0)


class Histories:
    def __init__(self):
        self.stored, self.read, self.revision, self.growth = outing(CAFE, MUSEUM), [], 1, b""

    def change(self, stored, removed=(), added=()):
        self.stored, self.revision = stored, self.revision + 1
        self.growth = growth_after(self.growth, removed, added)

    def account(self, id="ana"):
        return SimpleNamespace(id=id, revision=self.revision, growth=self.growth)

    async def snapshot(self, user):
        self.read.append(user)
        return self.revision, split_records(self.stored.tobytes()), self.growth


def guide_to(*spots):
    return build_model([person(outing(*spots)) for _ in range(6)]).guide


@pytest.fixture
def histories():
    return Histories()


async def test_after_a_swap_a_history_is_matched_to_the_new_places_without_a_read(histories):
    timelines = Timelines(histories, StayRules())
    for guide, visits in ((guide_to(PARK, MUSEUM), 1), (guide_to(CAFE, MUSEUM), 2)):
        assert len((await timelines.trail(histories.account(), guide)).visited) == visits
    assert histories.read == ["ana"]


@pytest.mark.parametrize("is_restored", [False, True])
async def test_a_change_counts_at_once_even_if_a_restore_gave_it_an_old_revision(histories, is_restored):
    timelines, guide = Timelines(histories, StayRules()), guide_to(CAFE, MUSEUM, PARK)
    await timelines.trail(histories.account(), guide)
    histories.revision -= is_restored
    histories.change(outing(PARK))
    trail = await timelines.trail(histories.account(), guide)
    assert np.array_equal(trail.visited, guide.atlas.locate(histories.stored))


async def test_a_stay_that_grows_needs_no_read(histories):
    timelines, before = Timelines(histories, StayRules()), []
    for left in (2000, 2060, 2120):
        after = [packed(0, left, 0, 1, OPEN)]
        histories.change(join_records(after), before, before := after)
        history = await timelines.current(histories.account())
        assert history.pages.listing.stays["left"].tolist() == [left]
    assert histories.read == ["ana"]


async def test_a_trail_follows_a_stay_at_no_place_to_within_ten_metres(histories):
    timelines, guide, before = Timelines(histories, StayRules()), guide_to(CAFE, MUSEUM), []
    for minute, north_m in enumerate((5000, 5001, 5030, 5090)):
        after = [packed(0, 2000 + 60 * minute, north_m, 1, OPEN)]
        histories.change(stays := join_records(after), before, before := after)
        spots = (await timelines.trail(histories.account(), guide)).recent_spots
        assert np.linalg.norm(spots - guide.trail_of(stays).recent_spots) < 10


async def test_when_room_runs_out_whoever_asked_longest_ago_is_forgotten(histories):
    timelines, guide = Timelines(histories, StayRules(), kept_bytes=12_000), guide_to(CAFE, MUSEUM)
    for user in ("ana", "ben", "ana", "cy", "ana", "ben"):
        await timelines.trail(histories.account(user), guide)
    assert histories.read == ["ana", "ben", "cy", "ben"]


async def answers(timelines, account, model, finder):
    guide = model.guide
    located, *trail = await timelines.trail(account, guide)
    pages = (await timelines.current(account)).pages
    stays = await pages.stays(pages.order.by_time.tolist(), finder)
    trips = await pages.trips(list(range(len(pages.order.trip_starts) - 1)), finder)
    return encode([stays, trips]), [np.asarray(part).tolist() for part in (*located, *trail)]


async def test_each_process_answers_as_if_it_had_read_the_whole_history():
    tour = [packed(7200 * hour, 7200 * hour + 3600, m + 140, 1, 0) for hour, m in enumerate(SPOTS_M[::2])]
    models = [build_model([person(join_records(tour[:count])) for _ in range(6)]) for count in (3, 2)]
    assert [model.atlas.places.finest_count for model in models] == [3, 2]
    served = [(model, Finder(World.of(model))) for model in models]
    for seed in range(20, 23):
        rng, histories, backups = np.random.default_rng(seed), Histories(), []
        processes = [Timelines(histories, StayRules()) for _ in range(2)]
        for step, change in enumerate(changes(seed, steps=60)):
            histories.change(*change)
            backups.append((histories.stored, histories.revision, histories.growth))
            if rng.random() < 0.1:
                histories.stored, histories.revision, histories.growth = backups[-3:][0]
            asked = histories.account(), *served[step // 40 % 2]
            expected = await answers(Timelines(histories, StayRules()), *asked)
            assert await answers(processes[rng.integers(2)], *asked) == expected, (seed, step)
            histories.stored, histories.revision, histories.growth = backups[-1]
