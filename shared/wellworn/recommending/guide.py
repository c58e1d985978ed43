"""Answers one traveller's questions from a finished model."""

from typing import get_args

import numpy as np

from wellworn.arrays import Floats, Ints, Mask
from wellworn.errors import InvalidInput
from wellworn.geo import Area
from wellworn.mining.atlas import Atlas
from wellworn.mining.kernels import best_rows
from wellworn.mining.queries import PlaceMethod, RankedPlace, top_places
from wellworn.recommending.methods import METHODS, Question
from wellworn.recommending.neighbourhoods import Neighbourhoods, among
from wellworn.recommending.reasons import by_visitors
from wellworn.recommending.recommender import Recommender
from wellworn.recommending.weights import Horizon

DEFAULT = "default"
METHOD_NAMES = (DEFAULT, *METHODS)


class Guide:
    """Holds the indexes that make answers fast, so keep one for as long as its model is served."""

    def __init__(self, atlas: Atlas, recommender: Recommender) -> None:
        self.atlas, self.recommender = atlas, recommender
        self.neighbourhoods = Neighbourhoods(atlas)
        validation = recommender.validation
        self._serving = {
            Horizon.LATER: validation.recommendations.serving,
            Horizon.NEXT: validation.next.serving,
        }

    def warm_up(self) -> None:
        """Loads the compiled code and builds the indexes, which the first request would else wait for."""
        for method in METHODS:
            self.rank(
                np.flatnonzero(self.recommender.evidence.visitors)[:1], Horizon.NEXT, at=0, method=method
            )

    def weights_at(self, place: int, horizon: Horizon) -> Floats:
        return self.recommender.blends[horizon].in_city(self.neighbourhoods.city_of(place))

    def rank(
        self,
        history: Ints,
        horizon: Horizon,
        *,
        at: int,
        area: Area | None = None,
        method: str = DEFAULT,
        limit: int = 10,
    ) -> list[RankedPlace]:
        """The best places that are not in `history`: finest places, oldest first.

        1. Those within reach of the last place that the method has an opinion on.
        2. The rest within reach, then each further city's, by visitors and with a score of 0.
        A newcomer gets the generic answer.
        """
        if method not in METHOD_NAMES:
            raise InvalidInput(f"There is no method {method[:60]!r}. Use one of: {', '.join(METHOD_NAMES)}.")
        if not len(history):
            generic = method if method in get_args(PlaceMethod) else "interest"
            return top_places(self.atlas, area=area, method=generic, limit=limit)

        in_area = None if area is None else self.atlas.within(area)
        centre, candidates, is_open = self._reach(history.item(-1), in_area)
        columns = (is_open & ~among(candidates, history)).nonzero()[0]
        ranked = []
        if len(columns):
            local_time = self.neighbourhoods.local_time(at, centre)
            geography, city = self.neighbourhoods.geography, self.neighbourhoods.city_of(centre)
            asked = Question(
                self.atlas, self.recommender, geography, horizon, history, city, local_time, candidates
            )
            scores, explain = METHODS[self._serving[horizon] if method == DEFAULT else method](asked)
            columns = columns[~np.isnan(scores[columns])]
            best = best_rows(columns, scores, self.atlas.places.visitors.take(candidates), limit)
            ranked = list(map(RankedPlace, candidates[best].tolist(), scores[best].tolist(), explain(best)))
        if len(ranked) < limit:
            ranked += self._rest(centre, area, history, ranked, limit - len(ranked))
        return ranked

    def _reach(self, last: int, in_area: Ints | None) -> tuple[int, Ints, Mask]:
        """A centre, the places around it, and which of them are in the area.

        The centre is the last place, unless the traveller asks about somewhere out of its reach.
        """
        candidates = self.neighbourhoods.around(last)
        if in_area is None:
            return last, candidates, np.ones(len(candidates), dtype=bool)
        is_inside = among(candidates, in_area)
        if not len(in_area) or np.count_nonzero(is_inside):
            return last, candidates, is_inside
        centre = int(in_area[self.atlas.places.visitors[in_area].argmax()])
        candidates = self.neighbourhoods.around(centre)
        return centre, candidates, among(candidates, in_area)

    def _rest(
        self, centre: int, area: Area | None, history: Ints, ranked: list[RankedPlace], limit: int
    ) -> list[RankedPlace]:
        taken = np.concatenate([history, np.array([each.place for each in ranked], dtype=np.int64)])
        rest = self.neighbourhoods.outward_from(centre, area, without=taken, limit=limit)
        score = min(ranked[-1].score, 0.0) if ranked else 0.0  # Slope One can predict fewer than no visits
        return [RankedPlace(place, score, by_visitors(self.atlas.places, place)) for place in rest.tolist()]
