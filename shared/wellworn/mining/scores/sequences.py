"""Classical travel sequences: section 5.3 of Zheng and Xie."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import types

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiling import compiled
from wellworn.core.groups import group_rows, sums
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.tree import FINEST, ROOT
from wellworn.mining.scores.interest import RegionalHits


@dataclass(frozen=True)
class Sequences:
    """Sequences of one length, sorted by their places. Those of length 2 are the transition graph.

    Row r of a score is conditioned on level r, and means something only if one region of that level
    holds the whole sequence.
    """

    places: Ints  # shape (sequences, length)
    travellers: Ints  # distinct people who took all of it within one trip
    classical: Floats  # shape (3, sequences): Equations 12 to 14
    experience: Floats  # shape (3, sequences): the sum over those people
    origins: Ints  # the first column of `places`, in one piece so that it can be searched

    @classmethod
    def of(cls, places: Ints, travellers: Ints, classical: Floats, experience: Floats) -> Self:
        return cls(places, travellers, classical, experience, np.ascontiguousarray(places[:, 0]))

    def only(self, rows: Ints | Mask | slice) -> Self:
        return self.of(
            self.places[rows], self.travellers[rows], self.classical[:, rows], self.experience[:, rows]
        )

    def renumbered(self, row: Ints) -> Self:
        return self.of(row[self.places], self.travellers, self.classical, self.experience)

    def starting_at(self, places: Ints, *, among: Ints | None = None) -> Ints:
        """The rows of those that start at any of these places, and go on only `among` some, which ascend."""
        stops = self.places[:, :1] if among is None else self.places
        rows: Ints = _rows_starting_at(self.origins, stops, places, places if among is None else among)
        return rows


_INTS, _INT_TABLE = (types.Array(types.int64, dimensions, "A", readonly=True) for dimensions in (1, 2))


@compiled((_INTS, _INT_TABLE, _INTS, _INTS))
def _rows_starting_at(origins: Ints, stops: Ints, places: Ints, among: Ints) -> Ints:
    lowest, highest = (among[0], among[-1]) if len(among) and stops.shape[1] > 1 else (0, -1)
    is_among = np.zeros(highest - lowest + 1, np.bool_)
    for place in among:
        if lowest <= place <= highest:
            is_among[place - lowest] = True
    rows = []
    for place in places:
        row = np.searchsorted(origins, place)
        while row < len(origins) and origins[row] == place:
            for column in range(1, stops.shape[1]):
                stop = stops[row, column]
                if not (lowest <= stop <= highest and is_among[stop - lowest]):
                    break
            else:
                rows.append(row)
            row += 1
    return np.array(rows)


def mine_sequences(visits: Visits, scores: RegionalHits, min_travellers: int) -> tuple[Sequences, Sequences]:
    """The sequences of 2 and of 3 places. Transitions of too few people play no part, even in totals."""
    experience = np.vstack([scores.in_city, scores.experience[ROOT + 1 :]])
    pairs, triples = (_taken(visits, experience, length, min_travellers) for length in (2, 3))
    return with_classical(pairs, triples, scores.interest, turnover(pairs, scores.interest.shape[1]))


def with_classical(
    pairs: Sequences, triples: Sequences, interest: Floats, totals: Floats
) -> tuple[Sequences, Sequences]:
    """Equations 12 to 14, given the `turnover`. A triple's leg is the first of the pairs with its places."""
    (origin, destination), people = pairs.places.T, pairs.travellers
    out_share, in_share = (
        people / np.maximum(each, people) for each in (totals[0, origin], totals[1, destination])
    )
    classical = (
        people * (interest[:, origin] * out_share + interest[:, destination] * in_share) + pairs.experience
    )

    keys, stops = origin << 32 | destination, triples.places.T
    by_key = keys.argsort(kind="stable")
    first, second = by_key[keys.searchsorted(stops[:2] << 32 | stops[1:], sorter=by_key)]
    return replace(pairs, classical=classical), replace(
        triples, classical=classical[:, first] + classical[:, second]
    )


def turnover(pairs: Sequences, places: int) -> Floats:
    """Two rows: the travellers of all pairs that leave each place, and of all that reach it."""
    return np.array([sums(end, pairs.travellers, places) for end in pairs.places.T])


def no_sequences(length: int) -> Sequences:
    scores = np.empty((FINEST, 0))
    return Sequences.of(np.empty((0, length), dtype=np.int64), np.empty(0, dtype=np.int64), scores, scores)


def join_sequences(parts: list[Sequences]) -> Sequences:
    return Sequences.of(
        places=np.concatenate([part.places for part in parts]),
        travellers=np.concatenate([part.travellers for part in parts]),
        classical=np.hstack([part.classical for part in parts]),
        experience=np.hstack([part.experience for part in parts]),
    )


def _taken(visits: Visits, experience: Floats, length: int, min_travellers: int) -> Sequences:
    """Their `classical` is only its part of experience so far."""
    start = np.arange(max(len(visits) - length + 1, 0))
    end = start + length - 1
    start = start[(visits.trip[start] == visits.trip[end]) & (visits.place[start] != visits.place[end])]
    stops = visits.place[start + np.arange(length)[:, None]]
    sequence, firsts = group_rows(*stops)
    _, each_once = group_rows(sequence, visits.user[start])
    travellers = np.bincount(sequence[each_once])
    experience = np.array([sums(sequence[each_once], row[start[each_once]]) for row in experience])
    return Sequences.of(stops.T[firsts], travellers, experience, experience).only(
        travellers >= min_travellers
    )
