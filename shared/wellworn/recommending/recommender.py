"""Everything that personal answers are made from, and how it is learned."""

from dataclasses import dataclass, replace

import numpy as np

from wellworn.core.groups import group_rows
from wellworn.mining.atlas import Atlas
from wellworn.mining.build import mine
from wellworn.mining.inputs.visits import Elsewhere, Visits
from wellworn.mining.places.tree import DISTRICT
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.candidates import LARGE
from wellworn.recommending.blend.cases import held_out_cases
from wellworn.recommending.blend.evidence import Evidence, gather_evidence
from wellworn.recommending.blend.large_city_cases import STEPS_EACH, future_cases
from wellworn.recommending.blend.popularity import standing_of
from wellworn.recommending.blend.validation import Lesson, Validation, ValidationResult, learn_and_judge
from wellworn.recommending.counting import ratings_of, select
from wellworn.recommending.geography import Geography, geography_of
from wellworn.recommending.neighbourhoods import Neighbourhoods
from wellworn.recommending.pairs import shared_visitors
from wellworn.recommending.papers.pearson import Pearson, fit_pearson
from wellworn.recommending.papers.plsa import Plsa, fit_plsa
from wellworn.recommending.papers.slope_one import SlopeOne, fit_slope_one
from wellworn.recommending.travel_times import TravelTimes, learn_travel_times
from wellworn.recommending.weights import ALSO_LEARNED, LARGE_PRIORS, PRIORS, Blend, Horizon

_LARGE, _LARGE_LATER = Lesson(may_temper=False), Lesson(caution=200.0, focus=0.5)


@dataclass(frozen=True)
class Recommender:
    """Only data. A `Guide` answers from it."""

    geography: Geography
    evidence: Evidence
    blends: dict[Horizon, Blend]
    large_blends: dict[Horizon, Blend]  # for large cities, of the horizons that have people enough
    town_serving: dict[Horizon, str]  # the default of the small towns beside them, judged apart
    validation: Validation
    travel_times: TravelTimes
    slope_one: dict[str, SlopeOne]
    pearson: Pearson
    topics: Plsa


def fit(
    atlas: Atlas, visits: Visits, elsewhere: Elsewhere, rules: MiningRules, *, is_alone: bool = True
) -> Recommender:
    """From what `mine` returned under the same rules. One of several regions learns from fewer steps."""
    places = atlas.places
    geography = geography_of(places)
    large = future_cases(
        visits, elsewhere, atlas, geography, rules, STEPS_EACH if is_alone else STEPS_EACH // 2
    )
    others = [horizon for horizon in Horizon if horizon not in large]
    small = held_out_cases(visits, elsewhere, atlas, geography, rules, others)
    if large:
        small |= held_out_cases(_in_small_towns(visits, atlas), elsewhere, atlas, geography, rules, large)
    blends, large_blends, results, town_serving = {}, {}, {}, {}
    for horizon, prior in PRIORS.items():
        blends[horizon], results[horizon] = learn_and_judge(
            small[horizon], prior, Lesson((prior != 0) | ALSO_LEARNED)
        )
        if horizon in large:
            town_serving[horizon], large_prior = results[horizon].serving, LARGE_PRIORS[horizon]
            lesson = (_LARGE_LATER if horizon is Horizon.LATER else _LARGE)._replace(learned=large_prior != 0)
            large_blends[horizon], results[horizon] = learn_and_judge(large[horizon], large_prior, lesson)
    ratings = ratings_of(visits, places.finest_count)
    shared = shared_visitors(ratings, rules.min_travellers)
    return Recommender(
        geography=geography,
        evidence=gather_evidence(visits, places, rules, shared=shared),
        blends=blends,
        large_blends=large_blends,
        town_serving=town_serving,
        validation=Validation(results[Horizon.LATER], results[Horizon.NEXT], results[Horizon.NEXT_OR_BACK]),
        travel_times=learn_travel_times(visits, places, rules.min_travellers),
        slope_one=fit_slope_one(visits, ratings, shared, places, rules.min_travellers),
        pearson=fit_pearson(ratings, shared),
        topics=fit_plsa(visits, places, rules),
    )


def _in_small_towns(visits: Visits, atlas: Atlas) -> Visits:
    district, firsts = group_rows(atlas.places.ancestors[DISTRICT, visits.place])
    in_reach = map(Neighbourhoods(atlas).in_reach, visits.place[firsts])
    is_small = np.array([np.count_nonzero(atlas.places.visitors[each]) < LARGE for each in in_reach])
    return select(visits, is_small[district])


def fit_without_visits(atlas: Atlas) -> Recommender:
    """Ranks by visitors. It serves an older format's atlas until the first build."""
    _, no_visits, nowhere = mine([])
    empty, places = fit(atlas, no_visits, nowhere, atlas.rules), atlas.places
    finest = slice(places.finest_count)
    popularity = standing_of(places.vectors[finest], places.visitors[finest], no_visits, 1)
    evidence = replace(empty.evidence, popularity=popularity)
    by_visitors = ValidationResult("count", cases=0, travellers=0, ndcg_at_10={})
    return replace(empty, evidence=evidence, validation=Validation(by_visitors, by_visitors, by_visitors))
