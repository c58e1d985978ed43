"""Walks follow what the map allows on foot, and take as long as they say."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from tests.unit.maps.sketches import at, in_metres, ring, write_sketch
from wellworn.core.packing import pack
from wellworn.formats.catalogs.extract import read_map
from wellworn.geo import distance_m
from wellworn.maps.city_map import unpack_map
from wellworn.maps.walking import labels
from wellworn.maps.walking.network import NO_NETWORK

STREET = {"highway": "residential"}
# From (0, 0) to (200, 0) it is 1,000 m round three sides of a block, unless the fourth can be walked.
ROUND = ([(0, 0), (0, 400), (200, 400), (200, 0)], STREET)
ACROSS = [(0, 0), (100, 0), (200, 0)]


@pytest.fixture
def town(tmp_path):
    return lambda *ways, **more: unpack_map(pack(read_map(write_sketch(tmp_path / "a.osm", ways, **more))))


def walk(network, start, end):
    """Metres, seconds and whether they are estimated."""
    return [column.item() for column in network.walks_from(*start, *np.array([end]).T)]


def metres(city, start=(0, 0), end=(200, 0)):
    return pytest.approx(walk(city.walking, at(*start), at(*end))[0], abs=2)


@pytest.mark.parametrize(
    ("tags", "is_walked"),
    [
        ({"highway": "footway"}, True),
        ({"highway": "primary", "oneway": "-1"}, True),
        ({"highway": "footway", "tunnel": "yes"}, True),
        ({"highway": "service", "access": "private", "foot": "yes"}, True),
        ({"highway": "primary", "tunnel": "yes", "sidewalk": "left"}, True),
        ({"highway": "primary", "tunnel": "yes"}, False),
        ({"highway": "service", "access": "private"}, False),
        ({"highway": "cycleway", "foot": "no"}, False),
        ({"highway": "motorway"}, False),
        ({"highway": "trunk", "motorroad": "yes"}, False),
        ({"highway": "construction", "foot": "yes"}, False),
        ({"railway": "rail"}, False),
    ],
)
def test_only_ways_that_are_open_to_walkers_are_taken(town, tags, is_walked):
    assert metres(town(ROUND, (ACROSS, tags))) == (200 if is_walked else 1000)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"barrier": "gate"}, 200),
        ({"barrier": "bollard", "access": "no"}, 200),
        ({"barrier": "gate", "access": "private"}, 1000),
        ({"barrier": "gate", "locked": "yes"}, 1000),
    ],
)
def test_a_closed_gate_is_reached_but_not_passed(town, tags, expected):
    city = town(ROUND, (ACROSS, STREET), nodes={(100, 0): tags})
    assert metres(city) == expected
    assert metres(city, end=(90, 0)) == 90


def test_steps_and_lifts_take_longer_than_the_level(town):
    level, steps, lift = (
        walk(town((ACROSS, {"highway": kind}), nodes=nodes).walking, at(0, 0), at(200, 0))[1]
        for kind, nodes in (("path", {}), ("steps", {}), ("path", {(100, 0): {"highway": "elevator"}}))
    )
    assert 4.5 < 3.6 * 200 / level < 4.8
    assert steps > 2 * level
    assert lift == level + 40


def test_a_square_is_crossed_but_a_loop_is_followed(town):
    streets = ([(-50, 0), (0, 0)], STREET), ([(100, 100), (150, 100)], STREET)
    for tags, expected in (({"area": "yes"}, 241), ({}, 300)):
        city = town(*streets, (ring(0, 0, 100, 100), {"highway": "pedestrian"} | tags))
        assert metres(city, (-50, 0), (150, 100)) == expected


@pytest.mark.parametrize(
    "more",
    [
        [([(0, 0), (0, 30), (200, 30)], STREET), ([(10, 25), (190, 25)], {"barrier": "wall"})],
        [([(0, 0), (0, 30)], STREET), ([(0, 30), (200, 30)], {"highway": "footway", "tunnel": "yes"})],
        [([(95, 22), (105, 22)], STREET)],
    ],
    ids=["behind a wall", "underfoot", "an island"],
)
def test_a_spot_joins_the_way_that_it_can_step_onto_rather_than_the_nearest(town, more):
    assert metres(town((ACROSS, STREET), *more), (100, 20)) == 120


@pytest.mark.parametrize(
    ("nodes", "door"),
    [({}, (200, 10)), ({(400, 200): {"entrance": "main"}}, (400, 200))],
    ids=["edge", "main"],
)
def test_a_large_place_is_reached_at_its_entrance_or_else_its_edge(town, nodes, door):
    fence = [(0, 10), (400, 10), (400, 200), (400, 410), (0, 410), (0, 10)]
    street = [(-100, 0), (440, 0), (440, 400)]
    city = town((street, STREET), (fence, {"leisure": "park", "name": "Common"}), nodes=nodes)
    row = city.places.row_of("way/2")
    path = city.walking.path(*at(-100, 0), city.places.lat[row], city.places.lon[row])
    assert np.hypot(*(in_metres(path)[-1] - door)) < 30


def test_a_harbour_is_reached_on_its_quay_rather_than_at_the_end_of_a_pier(town):
    quay = [(200, 240), (200, 490), (-10, 490), (-10, 0), (-10, -10), (200, -10), (200, 200)]
    city = town((quay, STREET), (ring(0, 0, 200, 480), {"leisure": "marina", "name": "Port"}))
    row = city.places.row_of("way/2")
    path = city.walking.path(*at(-10, 0), city.places.lat[row], city.places.lon[row])
    assert np.hypot(*(in_metres(path)[-1] - (0, 240))) < 60


def test_a_way_that_leaves_the_extract_is_walked_as_far_as_it_is_known(town):
    city = town(([*ACROSS, (900, 0)], STREET), missing=[(900, 0)])
    assert walk(city.walking, at(0, 0), at(200, 0))[::2] == [pytest.approx(200, abs=1), False]


def test_without_a_network_or_off_it_the_straight_line_gives_an_estimate(town):
    for network in (NO_NETWORK, town().walking, town(ROUND).walking):
        length, seconds, estimated = walk(network, at(0, 0), at(0, -1000))
        assert (length, seconds, estimated) == (pytest.approx(1300, abs=1), pytest.approx(1000, abs=1), True)
        assert np.allclose(in_metres(network.path(*at(0, 0), *at(0, -1000))), [(0, 0), (0, -1000)], atol=0.1)


def test_the_far_bank_of_a_river_without_a_bridge_is_no_short_walk(town):
    city = town((ACROSS, STREET), ([(0, 90), (200, 90)], STREET))
    assert walk(city.walking, at(0, 0), at(0, 90))[1:] == [7200, True]


@pytest.fixture(scope="module")
def maze(tmp_path_factory):
    """A network, the positions of some of its junctions, and SciPy's seconds between them."""
    random, side = np.random.default_rng(7), 30
    points = np.mgrid[:side, :side].reshape(2, -1).T * 60 + random.integers(-20, 20, (side**2, 2))
    grid = np.arange(side**2).reshape(side, side)
    a, b = np.append(grid[:-1], grid[:, :-1]), np.append(grid[1:], grid[:, 1:])
    kinds = random.choice(["footway", "steps", "motorway"], len(a), p=[0.55, 0.1, 0.35])
    ways = [
        ([tuple(points[i]), tuple(points[j])], {"highway": str(k)})
        for i, j, k in zip(a, b, kinds, strict=True)
    ]
    network = read_map(write_sketch(tmp_path_factory.mktemp("maze") / "a.osm", ways)).walking

    lat, lon = np.array([at(*point) for point in points]).T
    seconds = distance_m(lat[a], lon[a], lat[b], lon[b]) / 1.3 * np.where(kinds == "steps", 2.2, 1)
    is_way = kinds != "motorway"
    quickest = dijkstra(coo_array((seconds[is_way], (a[is_way], b[is_way])), (side**2,) * 2), directed=False)
    chosen = random.choice(np.flatnonzero(np.isfinite(quickest).mean(axis=0) > 0.5), 120, replace=False)
    return network, lat[chosen], lon[chosen], quickest[np.ix_(chosen, chosen)]


@pytest.mark.parametrize("labelled", [0, 1_000, labels.MOST_ENTRIES], ids=["no node", "the top", "all"])
def test_walks_are_as_quick_as_scipy_finds(maze, monkeypatch, labelled):
    network, lat, lon, expected = maze
    monkeypatch.setattr(labels, "MOST_ENTRIES", labelled)
    walks = replace(network).walks_between(lat, lon)
    assert not walks.estimated.any()
    assert np.abs(walks.seconds - expected).max() < 2


def test_a_walk_is_the_same_however_and_by_whichever_thread_it_is_asked_for(maze):
    network, lat, lon, _ = maze
    lat, lon = lat + 1e-4, lon - 1e-4  # beside the ways
    between = np.array(network.walks_between(lat, lon))
    assert (between == between.transpose(0, 2, 1)).all()

    def agrees(spot):
        near = np.argsort(distance_m(lat[spot], lon[spot], lat, lon))[: 1 + spot % 9]
        return np.array_equal(
            network.walks_from(lat[spot], lon[spot], lat[near], lon[near]), between[:, spot, near]
        )

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(agrees, range(len(lat))))


def test_a_path_is_as_long_as_its_walk_and_is_walked_at_a_walking_pace(maze):
    network, lat, lon, _ = maze
    spots = np.column_stack([lat + 1e-4, lon - 1e-4]).tolist()
    for start, end in zip(spots, [*spots[1:], np.add(spots[-1], 0.0001).tolist()], strict=True):
        length, seconds, _ = walk(network, start, end)
        x, y = np.array(network.path(*start, *end)).T
        assert np.allclose([y[0], x[0], y[-1], x[-1]], start + end, rtol=0, atol=1e-6)
        assert distance_m(y[1:], x[1:], y[:-1], x[:-1]).sum() == pytest.approx(length, abs=2)
        assert 3.6 * length / seconds < 4.7
