"""The cultural path model of Michalakis et al.: PLSA, with category and time of day (Equations 1 to 6)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.core.groups import group_rows
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.tree import CITY, Places
from wellworn.mining.rules import MiningRules
from wellworn.recommending.counting import count_people_by

TOPICS = 10
TOPIC_METHODS = {  # whether with category, and whether with time of day
    "plsa": (False, False),
    "plsa-category": (True, False),
    "plsa-time": (False, True),
    "plsa-category-time": (True, True),
}

_WINDOW_S = 8 * HOUR_S
_PEOPLE_PER_TOPIC = 4  # a small city gets fewer topics, or each would be one person
_MIN_PART = 0.05  # of somebody's visits to a place that a topic must explain, for them to count as behind it
_MAX_ROUNDS, _FOLD_IN_ROUNDS = 60, 30
_SETTLED = 1e-4  # gain in log-likelihood for each visit


@dataclass(frozen=True)
class Plsa:
    """Every city has topics of its own."""

    place_given_topic: Floats  # shape (places, topics): P(l | z), which sums to 1 over a city
    window_given_place: Floats  # shape (windows, places): P(f | l)

    def predict(self, history: Ints, candidates: Ints) -> Floats:
        """Equation 1, for a visitor who is folded in. All of the places must lie in one city."""
        known, counts = np.unique(history, return_counts=True)
        interests = _fold_in(self.place_given_topic[known], counts.astype(np.float64))
        return np.asarray(self.place_given_topic[candidates] @ interests)

    def time_factor(self, local_time: int, candidates: Ints) -> Floats:
        """The factor of Equation 6."""
        return np.asarray(self.window_given_place[local_time % DAY_S // _WINDOW_S, candidates])


def category_factor(category: Ints, history: Ints, candidates: Ints) -> Floats:
    """The factor of Equation 5, plus one: as printed, it rules out every category not yet visited."""
    visits = np.bincount(category[history], minlength=category[candidates].max(initial=0) + 1)
    visits[0] = 0
    return np.asarray(visits[category[candidates]] + 1.0)


def fit_plsa(visits: Visits, places: Places, rules: MiningRules, topics: int = TOPICS) -> Plsa:
    size = places.finest_count
    city = np.unique(places.ancestors[CITY, :size], return_inverse=True)[1]
    cell, firsts = group_rows(city[visits.place], visits.user, visits.place)  # a city's topics stay in cache
    place, counts = visits.place[firsts], np.bincount(cell).astype(np.float64)
    record, record_firsts = group_rows(city[place], visits.user[firsts])  # a visitor's time in one city

    people = np.bincount(city[place[record_firsts]], minlength=city.max(initial=0) + 1)
    in_use = np.arange(topics) < np.maximum(people // _PEOPLE_PER_TOPIC, 1)[:, None]
    by_place = _per_city(np.random.default_rng(0).uniform(0.1, 1, (size, topics)) * in_use[city], city)
    by_record = np.full((len(record_firsts), topics), 1 / topics)
    likelihood = -np.inf
    for _ in range(_MAX_ROUNDS):
        before = likelihood
        by_record, place_totals, likelihood = em_round(record, place, counts, by_record, by_place)
        by_place = _per_city(place_totals, city)
        if likelihood - before <= _SETTLED * len(visits):
            break

    behind = _people_behind(record, place, by_record, by_place)
    windows = count_people_by(
        (visits.arrived + visits.utc_offset_s) % DAY_S // _WINDOW_S,
        visits.place,
        visits.user,
        shape=(DAY_S // _WINDOW_S, size),
        min_people=rules.min_visitors,
    ).toarray()
    return Plsa(
        place_given_topic=_per_city(by_place * (behind >= rules.min_travellers), city),
        window_given_place=(windows + 1) / (windows + 1).sum(axis=0, dtype=np.float64),
    )


def em_round(
    record: Ints, place: Ints, counts: Floats, by_record: Floats, by_place: Floats
) -> tuple[Floats, Floats, float]:
    """Equations 2 to 4: the new P(z | h), the new P(l | z) before scaling, and the old log-likelihood."""
    record_totals, place_totals, chances = _explained(record, place, counts, by_record, by_place)
    logs = np.log(np.maximum(chances, 1e-37), dtype=np.float32)  # several times faster in single precision
    return record_totals, place_totals, float(counts @ logs)


@kernel
def _explained(
    record: Ints, place: Ints, counts: Floats, by_record: Floats, by_place: Floats
) -> tuple[Floats, Floats, Floats]:
    topics, chances = by_place.shape[1], np.empty(len(counts))
    record_totals, place_totals = np.zeros(by_record.shape), np.zeros(by_place.shape)
    for cell in range(len(counts)):
        row, column, chance = np.uint64(record[cell]), np.uint64(place[cell]), 1e-300
        for topic in range(topics):
            chance += by_record[row, topic] * by_place[column, topic]
        chances[cell], scale = chance, counts[cell] / chance
        for topic in range(topics):
            record_totals[row, topic] += by_place[column, topic] * scale
            place_totals[column, topic] += by_record[row, topic] * scale
    for totals, factors in ((record_totals, by_record), (place_totals, by_place)):
        for each in range(len(totals)):
            for topic in range(topics):
                total = totals[each, topic] * factors[each, topic]
                # Arithmetic on what is left of a dead topic is many times slower.
                totals[each, topic] = total if total > 1e-100 else 0.0
    for each in range(len(record_totals)):
        total = 1e-300
        for topic in range(topics):
            total += record_totals[each, topic]
        for topic in range(topics):
            record_totals[each, topic] /= total
    return record_totals, place_totals, chances


def _fold_in(by_place: Floats, counts: Floats) -> Floats:
    """Equations 2 and 3 for one new visitor, with the topics held fixed."""
    interests = np.full((1, by_place.shape[1]), 1 / by_place.shape[1])
    record, place = np.zeros(len(counts), dtype=np.int64), np.arange(len(counts))
    for _ in range(_FOLD_IN_ROUNDS):
        interests, _, _ = _explained(record, place, counts, interests, by_place)
    return np.asarray(interests[0])


def _per_city(totals: Floats, city: Ints) -> Floats:
    shape = city.max(initial=0) + 1, len(city)
    sums = np.asarray(csc_array((np.ones(len(city)), city, np.arange(len(city) + 1)), shape) @ totals)
    return np.asarray(totals / np.where(sums > 0, sums, 1).take(city, axis=0))


def _people_behind(record: Ints, place: Ints, by_record: Floats, by_place: Floats) -> Floats:
    explained = by_record[record]
    explained *= by_place[place]
    counted = explained > _MIN_PART * explained.sum(axis=1, keepdims=True)
    return np.stack([np.bincount(place, column, len(by_place)) for column in counted.T], axis=1)
