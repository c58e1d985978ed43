import pytest

from tests import made_up_town
from tests.unit.planning.asking import Planner
from tests.unit.planning.exhaustive import best_score, score_of
from tests.unit.planning.following import check_many
from wellworn.formats.catalogs.extract import read_map
from wellworn.planning import choosing
from wellworn.planning.notices import Impossible
from wellworn.planning.solver import solve


@pytest.fixture(scope="module")
def monaco(datasets):
    return read_map(datasets / "maps" / "monaco.osm.pbf")


def test_plans_in_a_made_up_town_can_be_followed(town):
    ids = [each.id for each in (*made_up_town.RECOMMENDED, made_up_town.HOTEL)]
    spots = ["{},{}".format(*made_up_town.position(*at)) for at in ((-190, -90), (530, 20), (2500, 900))]
    assert check_many(town, 150, ids, spots, "Europe/Rome", "IT") < 150


@pytest.mark.chaos
def test_a_thousand_plans_in_monaco_can_be_followed(monaco):
    places = monaco.places
    ids = [places.ids[row] for row in range(200)]
    spots = [f"{places.lat[row] + 1e-4},{places.lon[row]}" for row in range(0, len(places), 20)]
    assert check_many(Planner(city_map=monaco), 1000, ids, spots, "Europe/Monaco", "MC") < 1000


@pytest.mark.parametrize(("minutes", "stops"), [(20, 5), (20, 9), (60, 9), (60, 12)])
def test_the_minutes_that_a_refusal_offers_are_enough_though_the_candidates_change(monaco, minutes, stops):
    planner = Planner(city_map=monaco)
    asked = {"from": "43.7384,7.4196", "local_at": "2027-09-16T10:30", "minutes": minutes, "stops": stops}
    with pytest.raises(Impossible) as refusal:
        planner.ask(**asked)
    assert len(planner.ask(**asked | refusal.value.notice.remedies[0].set)["features"]) == stops


@pytest.mark.parametrize("hour", range(8, 20))
def test_short_plans_in_monaco_come_within_3_percent_of_the_best(monaco, hour, monkeypatch):
    """Among the first 14 candidates, as trying every order of more would take too long."""
    problems = []
    monkeypatch.setattr(choosing, "solve", lambda problem: problems.append(problem) or solve(problem))
    asked = {"to": "43.739,7.4275", "local_at": f"2027-05-{hour:02}T{hour:02}:00"}
    Planner(city_map=monaco).ask("43.7384,7.4196", minutes=210, **asked)
    whole, kept = problems[0], slice(16)
    small = whole._replace(
        **{name: getattr(whole, name)[kept] for name in ("place", "prize", "bonus", "wait_cost")},
        **{name: getattr(whole, name)[kept, kept].copy() for name in ("clash", "leg_s", "leg_cost")},
        **{name: getattr(whole, name)[:, kept].copy() for name in ("dwell_s", "windows")},
    )
    best = best_score(small)
    assert score_of(small, solve(small)[0]) >= best - 0.03 * abs(best)
