"""The root of the graph: cities, their scores, the world's experts, and the sequences between regions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import run_starts, sums
from wellworn.core.traveller import Traveller
from wellworn.geo import arc_m
from wellworn.mining.atlas import Atlas, Indexes
from wellworn.mining.inputs.histories import StayTable
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.sites import published_positions
from wellworn.mining.places.tree import CITY, DISTRICT, FINEST, ROOT
from wellworn.mining.rules import EXPERT_REGION_MIN_PLACES, RADIUS_STEP_M
from wellworn.mining.scores.experts import rank_experts
from wellworn.mining.scores.hits import hits
from wellworn.mining.scores.interest import RegionalHits
from wellworn.mining.scores.profiles import Visitors, busy_hours, typical_dwell_s
from wellworn.mining.scores.sequences import join_sequences, mine_sequences, turnover, with_classical
from wellworn.model import Model
from wellworn.recommending.blend.validation import pooled
from wellworn.recommending.recommender import fit_without_visits
from wellworn.regions.building.contribution import Contribution, Links
from wellworn.regions.building.excerpts import excerpt
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import Scale, Totals
from wellworn.regions.region import experience_on_scale, on_scale
from wellworn.tracking.packed_stays import join_records
from wellworn.tracking.stays import no_stays


def build_root(parts: Sequence[Contribution], now: int) -> tuple[Model, Totals, list[Scale]]:
    """The root's model, the totals of the world, and each region's scale in it. There must be a region."""
    scales = _scales_of(parts)
    scaled = [on_scale(part.atlas, scale) for part, scale in zip(parts, scales, strict=True)]
    atlas, rows = excerpt([(each, each.places.level > ROOT) for each in scaled])
    names = dict(sorted(user for part in parts for user in part.users))
    number = {user: index for index, user in enumerate(names)}
    users = [np.array([number[user] for user, _ in part.users], dtype=np.int64) for part in parts]
    own_links = (
        part.links._replace(
            user=user[part.links.user],
            city=row[part.links.city],
            experience=part.links.experience * scale.experience,
        )
        for part, user, row, scale in zip(parts, users, rows, scales, strict=True)
    )
    links = Links(*map(np.concatenate, zip(*own_links, strict=True)))
    if names:
        _rank_cities(atlas, links)
        atlas = _with_sequences(atlas, parts, scales, rows, users, links)
        everyone = [Traveller(user, name, no_stays(), listed=bool(name)) for user, name in names.items()]
        may_show = sum(part.visited_places for part in parts) >= EXPERT_REGION_MIN_PLACES
        experience = sums(links.user, links.experience[:, FINEST])
        own_places = sums(links.user, links.places * may_show).astype(np.int64)
        root = np.full(len(names), len(atlas.places) - 1)
        atlas = replace(
            atlas, experts=rank_experts(everyone, root, np.arange(len(names)), experience, own_places)
        )
    atlas = _with_own_root(atlas, links)

    by_level = np.sum([part.totals.places_by_level for part in parts], axis=0)
    causes = [part.totals.missing for part in parts]
    totals = Totals(
        built_at=now,
        travellers=len(names),
        visits=sum(part.totals.visits for part in parts),
        sequences=sum(part.own_sequences for part in parts)
        + len(atlas.pairs.origins)
        + len(atlas.triples.origins),
        places_by_level=(min(int(by_level[ROOT]), 1), *by_level[CITY:].tolist()),
        missing=None if None in causes else max(map(str, causes), key=_is_telling),
        validation=pooled([part.totals.validation for part in parts]),
    )
    atlas = replace(atlas, missing=totals.missing)
    model = Model(atlas, fit_without_visits(atlas), now, totals.travellers, totals.visits)
    return model, totals, _with_crossings(scales, parts, atlas)


def directory_of_root(atlas: Atlas) -> Directory:
    """Its other places are copies, and lead to their own regions."""
    index = atlas.places.id_index
    return Directory.of(atlas).only(index.keys[atlas.places.level[index.rows] <= CITY])


def _scales_of(parts: Sequence[Contribution]) -> list[Scale]:
    lengths = np.array([part.lengths for part in parts])
    whole = np.linalg.norm(lengths, axis=0)
    return [Scale._make([*map(tuple, each.tolist()), ()]) for each in lengths / np.where(whole > 0, whole, 1)]


def _with_crossings(scales: list[Scale], parts: Sequence[Contribution], root: Atlas) -> list[Scale]:
    places, totals = root.places, turnover(root.pairs, len(root.places))
    rows = np.flatnonzero(totals.any(axis=0) & (places.level > CITY)).tolist()
    by_id = {places.ids[row]: (places.ids[row], totals.item(0, row), totals.item(1, row)) for row in rows}
    return [
        scale._replace(crossings=tuple(by_id[id] for id in part.atlas.places.ids if id in by_id))
        for scale, part in zip(scales, parts, strict=True)
    ]


def _is_telling(cause: str) -> tuple[bool, int]:
    """A spot that nearly became a place says more than that there is none."""
    return not cause.startswith("no spot"), len(cause)


def _rank_cities(atlas: Atlas, links: Links) -> None:
    """Fills in their scores, and the experience of them in `links`."""
    is_city, shape = atlas.places.level == CITY, (int(links.user.max()) + 1, len(atlas.places))
    once, repeats = (
        hits(csr_array((weights.astype(np.float64), (links.user, links.city)), shape=shape))
        for weights in (np.ones(len(links.user)), links.visits)
    )
    atlas.scores.interest[ROOT, is_city] = once.authorities[is_city]
    atlas.scores.hits[ROOT, is_city] = repeats.authorities[is_city]
    links.experience[:, CITY] = once.hubs[links.user]


def _with_sequences(
    atlas: Atlas,
    parts: Sequence[Contribution],
    scales: list[Scale],
    rows: list[Ints],
    users: list[Ints],
    links: Links,
) -> Atlas:
    """Those that no region has whole, and all between cities. Places that are on none of them go."""
    places = atlas.places
    region, known = np.zeros(len(places), dtype=np.int64), np.zeros((2, len(places)))
    for number, (part, row) in enumerate(zip(parts, rows, strict=True)):
        region[row[:-1]], known[:, row[:-1]] = number, part.turnover
    is_city = places.level == CITY
    region[is_city], known[:, is_city] = np.flatnonzero(is_city), 0

    visits, keys = _visits(parts, rows, users), links.user * len(places) + links.city
    by_key, tables = keys.argsort(), []
    for level in (FINEST, DISTRICT, CITY):
        own = visits.to_regions(places.ancestors[level])
        link = by_key[
            keys.searchsorted(own.user * len(places) + places.ancestors[CITY, own.place], sorter=by_key)
        ]
        scores = RegionalHits(
            atlas.scores.interest, np.zeros((FINEST, len(own))), links.experience[link, level]
        )
        tables.append(mine_sequences(own, scores, atlas.rules.min_travellers))
    mined = [join_sequences(list(each)) for each in zip(*tables, strict=True)]
    pairs, triples = (each.only(np.ptp(region[each.places], axis=1) > 0) for each in mined)
    # A leg within a region has more travellers than those on journeys, and its region has counted them.
    legs = [
        experience_on_scale(part.legs.renumbered(row), places.level, scale)
        for part, row, scale in zip(parts, rows, scales, strict=True)
    ]
    totals = known + turnover(pairs, len(places))
    scored, triples = with_classical(
        join_sequences([pairs, *legs, mined[0]]), triples, atlas.scores.interest, totals
    )
    pairs = scored.only(slice(len(pairs.origins)))

    is_wanted = is_city.copy()
    is_wanted[pairs.places] = is_wanted[triples.places] = True
    kept, (row,) = excerpt([(atlas, is_wanted)])
    return replace(kept, pairs=pairs.renumbered(row), triples=triples.renumbered(row))


def _visits(parts: Sequence[Contribution], rows: list[Ints], users: list[Ints]) -> Visits:
    stays = join_records(part.journeys.stays for part in parts)
    user = np.concatenate([own[part.journeys.user] for part, own in zip(parts, users, strict=True)])
    place = np.concatenate([row[part.journeys.place] for part, row in zip(parts, rows, strict=True)])
    order = np.lexsort((stays["left"], stays["arrived"], user))
    stays, user, began = (
        stays.take(order),
        user[order],
        np.concatenate([part.journeys.began for part in parts])[order],
    )
    table = StayTable(
        stays, user, np.ones(len(user), dtype=bool), stays["left"], run_starts(user, began).cumsum()
    )
    return table.visits(place[order])


def _with_own_root(atlas: Atlas, links: Links) -> Atlas:
    """The last row is the first region's so far."""
    places = atlas.places
    if len(cities := np.flatnonzero(places.level == CITY)):
        centre: Floats = (places.visitors[cities] + 1e-9) @ places.vectors[cities]
        places.vectors[-1] = centre = centre / np.linalg.norm(centre)
        ((places.lat[-1], places.lon[-1]),) = published_positions(centre[None])
        reach_m = arc_m(np.linalg.norm(places.vectors[cities] - centre, axis=1)) + places.radius_m[cities]
        places.radius_m[-1] = np.ceil(reach_m.max() / RADIUS_STEP_M) * RADIUS_STEP_M
        visitors = Visitors(links.city, links.user, links.dwell_s, links.hours).at(0 * links.city)
        places.visitors[-1] = atlas.scores.count[-1] = len(visitors.user)
        places.dwell_s[-1:] = typical_dwell_s(visitors, 1, atlas.rules.min_visitors)
        places.busy_hours[-1:] = busy_hours(visitors, 1, atlas.rules.min_visitors)
    return replace(atlas, indexes=Indexes.of(places, (), atlas.former))
