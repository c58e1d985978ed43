"""Every awkward track gives its stays through HTTP, however it is sent."""

import random
import time
from datetime import datetime

import pytest

from tests.gps_cases import CASES, Seen
from tests.instances import iso


def in_shuffled_batches(user, readings):
    """Returns how many were set aside."""
    chance, batches = random.Random(1), []
    for device, own in readings.items():
        shuffled = chance.sample(own, len(own))
        batches += [(shuffled[start::4], device) for start in range(min(4, len(own)))]
    chance.shuffle(batches)
    return sum(sum(user.send(*batch)["rejected"].values()) for batch in batches)


def as_a_file(user, readings):
    rows = [
        f"{device},{iso(at)},{lat},{lon},{accuracy_m}\n"
        for device, own in readings.items()
        for at, lat, lon, accuracy_m in own
    ]
    answer = user.ingest.post("/v1/import", content="device,time,lat,lon,accuracy_m\n" + "".join(rows))
    assert answer.status_code == 200, answer.text
    return sum(answer.json()["skipped"].values())


def timeline(user, start):
    user.flush()
    found = []
    for feature in user.get("/v1/me/stays")["features"]:
        stay, (lon, lat) = feature["properties"], feature["geometry"]["coordinates"]
        arrived, left = (datetime.fromisoformat(stay[end]).timestamp() - start for end in ("arrived", "left"))
        if not stay["left_behind"]:
            found.append(Seen(arrived, left, lat, lon, stay["inferred"], stay["ongoing"]))
    return found


@pytest.mark.parametrize("send", [in_shuffled_batches, as_a_file])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_an_awkward_track_gives_the_stays_that_a_person_would_draw(instance, case, send):
    user = instance.add_user()
    # All the cases share one town, which must not become a place in other tests' models.
    assert user.query.patch("/v1/me", json={"shares": False}).is_success
    start = int(time.time()) - case.lasts_s
    assert send(user, case.readings(start)) == case.set_aside
    case.check(timeline(user, start))
