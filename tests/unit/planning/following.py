"""Random requests, and what must hold of each answer, checked with none of the planner's own code."""

import random
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, State, validate

from tests.unit.planning.asking import stops_of
from wellworn.geo import distance_m
from wellworn.maps.hours_repair import as_meant
from wellworn.planning.notices import Impossible

CLOCK_CHANGES = ["2027-03-27", "2027-03-28", "2027-10-30", "2027-10-31"]


def random_request(seed, ids, spots):
    pick = random.Random(seed)
    day = datetime(2027, 1, 1) + timedelta(pick.randrange(365))  # noqa: DTZ001
    date = pick.choice(CLOCK_CHANGES) if pick.random() < 0.1 else f"{day:%Y-%m-%d}"
    start, other = (pick.choice(pick.choice([ids, spots])) for _ in range(2))
    days = pick.choice([1] * 12 + [2, 3])
    limits = [{"minutes": pick.choice([90, 180, 240, 360, 480, 720])}] * 6
    limits += [{"stops": pick.randint(3, 7)}, {"stops": pick.randint(3, 6), "minutes": 420}, {}]
    return {
        "from": start,
        "to": pick.choice([None, start, other]),
        "local_at": f"{date}T{seed % 24:02}:{pick.choice([0, 10, 30, 47]):02}",
        "days": days,
        "via": ",".join(pick.sample(ids, pick.choice([0, 0, 0, 1, 2, 3]))) or None,
        "mode": pick.choice(["any", "walk"]),
        "meals": pick.choice(["true", "false"]),
        **pick.choice(limits),
    }


def check_many(planner, plans, ids, spots, zone, country):
    """Until so many plans have been made. Returns how many requests were refused meanwhile."""
    made = seed = 0
    while made < plans:
        asked, seed = random_request(seed, ids, spots), seed + 1
        try:
            plan = planner.ask(**asked)
        except Impossible as refusal:
            for remedy in refusal.notice.remedies:
                if "minutes" in remedy.set:
                    check(planner.ask(**asked | remedy.set), asked | remedy.set, ZoneInfo(zone), country)
            continue
        check(plan, asked, ZoneInfo(zone), country)
        again = planner.ask(**parse_qs(plan["again"], keep_blank_values=True))
        assert times_of(again) == times_of(plan), asked
        made += 1
    return seed - made


def times_of(plan):
    return [(stop["id"], stop["arrival"], stop["departure"], stop["meal"]) for stop in stops_of(plan)]


def check(plan, asked, zone, country):
    stops = stops_of(plan)
    assert set(filter(None, (asked["via"] or "").split(","))) <= {stop["id"] for stop in stops}, asked
    visited = [stop["id"] for stop in stops if stop["dwell_s"] or stop["role"] == "stop"]
    assert len(visited) == len(set(visited)), asked
    days = [list(day) for _, day in groupby(plan["features"], lambda each: each["properties"]["day"])]
    assert len(days) == asked["days"], asked
    for number, day in enumerate(days):
        first, last = _time(day[0], "arrival"), _time(day[-1], "departure")
        begins = datetime.fromisoformat(asked["local_at"]).replace(tzinfo=zone)
        begins = begins.astimezone(UTC).astimezone(zone) + timedelta(number)
        assert first == begins.astimezone(UTC), asked
        assert "minutes" not in asked or last - first <= timedelta(minutes=int(asked["minutes"])), asked
        assert len(day) == asked.get("stops", len(day)), asked
        for stop in day:
            _check_visit(stop, zone, country, asked)
        for before, stop in pairwise(day):
            _check_leg(before, stop, asked)


def _time(stop, name):
    return datetime.fromisoformat(stop["properties"][name]).astimezone(UTC)


def _check_visit(stop, zone, country, asked):
    shown, (lon, lat) = stop["properties"], stop["geometry"]["coordinates"]
    arrival, departure = _time(stop, "arrival"), _time(stop, "departure")
    assert shown["arrival"] == arrival.astimezone(zone).isoformat(), asked
    assert (departure - arrival).total_seconds() == shown["dwell_s"], asked
    assert shown["dwell_s"] or shown["role"] != "stop", asked
    if shown["meal"]:
        earliest, latest = {"lunch": ("12:00", "13:45"), "dinner": ("19:00", "20:45")}[shown["meal"]]
        assert (shown["group"], earliest <= shown["arrival"][11:16] <= latest) == ("food", True), asked
    if shown["dwell_s"] and (meant := as_meant(shown["opening_hours"] or "")) and validate(meant):
        hours = OpeningHours(meant, zone, country, (lat, lon), auto_country=False)
        for minute in range(shown["dwell_s"] // 60 + 1):
            clock = (arrival + timedelta(minutes=minute)).astimezone(zone).replace(tzinfo=None)
            state = hours.state(clock)[0]
            assert state != State.CLOSED, (asked, shown)


def _check_leg(before, stop, asked):
    leg, path = stop["properties"], stop["properties"]["leg_path"]
    between_s = (_time(stop, "arrival") - _time(before, "departure")).total_seconds()
    assert (between_s, leg["wait_s"] >= 0) == (leg["leg_s"] + leg["wait_s"], True), asked
    assert leg["leg_mode"] == "walk" or asked["mode"] == "any", asked
    ends = [each["geometry"]["coordinates"] for each in (before, stop)]
    if leg["leg_mode"] == "walk":
        assert max(leg["leg_m"], _length_m(path), _length_m(ends)) <= leg["leg_s"] * 6 / 3.6, asked
        assert _length_m(path) <= 1.05 * leg["leg_m"] + 10, asked


def _length_m(path):
    lon, lat = zip(*path, strict=True)
    return distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]).sum()
