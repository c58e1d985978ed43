"""Every reason agrees with the pages of the places that it names."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.finding.asking import Guide
from tests.unit.recommending.city import MIDNIGHT, City
from wellworn.geo import distance_m
from wellworn.maps.hours_display import busiest_hours

IDS = "ABCDEFGHIJKLMN"
WITHOUT_FIGURES = (
    r"People who visit Place \w come here too|People visit this and Place \w on the same trip"
    r"|Popular with people who visit the same districts as you|Popular at this time of year"
)


@pytest.fixture(scope="module")
def city():
    city = City.scattered(IDS, categories=dict(zip(IDS, "pqr" * 5, strict=False)))
    return city.add_wanderers(80, hours=(8, 14)).add(25, "M N", hour=20, dwell_min=20).add(25, "KL", hour=6)


@pytest.fixture(scope="module")
def guide(city):
    return Guide(model=city.built().model)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(["recommendations", "next", "nearby"]),
    st.text(IDS, min_size=1, max_size=5),
    st.integers(0, 23),
)
def test_a_reason_agrees_with_the_pages(city, guide, path, visited, hour):
    at = datetime.fromtimestamp(MIDNIGHT + hour * 3600, UTC).isoformat()
    lat, lon = city.positions[visited[-1]]
    where = {"lat": lat, "lon": lon} if path == "nearby" else {}
    for place in guide.places(path, visited=",".join(visited), at=at, limit=5, **where):
        reason, page = place["reason"], guide.get(f"places/{place['id']}")["properties"]
        assert set(re.findall(r"Place (\w)", reason)) <= set(visited)
        if match := re.fullmatch(r"Visited by (\d+) people", reason):
            assert int(match[1]) == page["visitors"]
        elif match := re.fullmatch(r"(\d+) people came straight here from Place (\w)", reason):
            onward = guide.get(f"places/{match[2]}", limit=100)["properties"]["next"]
            (step,) = (each["properties"]["reason"] for each in onward if each["id"] == place["id"])
            assert step.startswith(f"{match[1]} of its")
        elif match := re.fullmatch(r"([\d.]+) (k?)m from Place (\w)", reason):
            apart_m = distance_m(*city.positions[match[3]], *city.positions[place["id"]])
            assert float(match[1]) * (1000 if match[2] else 1) == pytest.approx(
                apart_m, abs=51 if match[2] else 6
            )
        elif reason == "Popular at this time of day":
            assert page["busy_hours"][hour] >= 50
        elif "kind" in reason:
            assert page["category"] in {guide.get(f"places/{id}")["properties"]["category"] for id in visited}
        else:
            assert re.fullmatch(WITHOUT_FIGURES, reason)


def test_a_place_is_popular_in_its_busy_hour_and_not_in_the_empty_ones_beside_it(guide):
    def reason(hour):
        at = datetime.fromtimestamp(MIDNIGHT + hour * 3600, UTC).isoformat()
        return {
            each["id"]: each["reason"]
            for each in guide.places("recommendations", visited="A", at=at, limit=20)
        }["M"]

    assert [reason(hour) == "Popular at this time of day" for hour in (18, 19, 20)] == [False, False, True]


@pytest.mark.parametrize(
    ("peaks", "spans"),
    [
        ([9], ["09:00-10:00"]),
        ([3, 4, 5, 12], ["03:00-06:00", "12:00-13:00"]),
        ([23, 0], ["23:00-01:00"]),
        (range(24), ["00:00-24:00"]),
    ],
)
def test_all_hours_that_tie_are_the_busiest(peaks, spans):
    assert busiest_hours([100 if hour in peaks else 50 for hour in range(24)]) == spans
