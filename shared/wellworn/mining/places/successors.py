"""Ids that were replaced, each with the id that it leads to today."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from wellworn.geo import unit_vectors
from wellworn.mining.places.clustering import nearest
from wellworn.mining.places.sites import Former, Site, is_mapped_id, site_vectors, spots_of
from wellworn.mining.rules import PLACE_RADIUS_M


@dataclass(frozen=True)
class PublishedPlaces:
    """The finest level of one build."""

    shown: Sequence[Site] = ()
    hidden: Sequence[Site] = ()
    former: Sequence[Former] = ()

    def spots(self) -> list[tuple[Site, str]]:
        return spots_of([*self.shown, *self.hidden], self.former)

    def whereabouts(self) -> list[Site]:
        """Every id but a catalog's, at a spot of the place that it stands for or leads to."""
        spots = self.spots()
        spot_of = {place: spot for spot, place in reversed(spots)}
        leads_to = {site.id: site.id for site in (*self.shown, *self.hidden) if site.is_mapped}
        leads_to |= {one.id: one.successor for one in self.former if not one.is_spot}
        moved = [Site(id, at.lat, at.lon) for id, end in leads_to.items() if (at := spot_of.get(end))]
        return [spot for spot, _ in spots if not spot.is_catalog] + moved

    def ids_in(self, before: "PublishedPlaces") -> dict[str, str]:
        """The id that each place's spot counted for then."""
        then = {spot.id: place for spot, place in before.spots()}
        return {place: then[spot.id] for spot, place in self.spots() if spot.id in then}


def follow_ids(
    before: PublishedPlaces,
    now: PublishedPlaces,
    merged_regions: Sequence[Former],
    other_ids: Collection[str],
    is_on_map: Callable[[str], bool],
) -> tuple[Former, ...]:
    """All that lead somewhere, with every chain cut short.

    `now.former` has only the spots that have joined a place. `other_ids` are in use too, as by regions.
    """
    hidden = {site.id for site in now.hidden}
    standing = {*other_ids, *hidden, *(site.id for site in now.shown)}

    def stands(id: str) -> bool:
        return id in standing or (is_mapped_id(id) and is_on_map(id))

    former = {one.id: replace(one, is_spot=False) for one in before.former if not stands(one.id)}
    former |= {one.id: one for one in (*merged_regions, *now.former)}
    gone = [site for site in (*before.shown, *before.hidden) if site.id not in former and not stands(site.id)]
    gone += [Site(one.successor, one.lat, one.lon) for one in before.former if is_mapped_id(one.successor)]
    was_hidden = {site.id for site in before.hidden}
    for site, heir in _heirs([site for site in gone if not stands(site.id)], before, now):
        if site.id not in was_hidden or heir in hidden:  # or the id would say where the hidden place was
            former.setdefault(site.id, Former(site.id, site.lat, site.lon, heir))

    # A mapped id that leads nowhere is waited for, as its map may come back.
    ends = ((one, _end_of(one.id, former)) for _, one in sorted(former.items()))
    return tuple(
        replace(one, successor=end)
        for one, end in ends
        if end != one.id and (end in standing or is_mapped_id(end))
    )


def _heirs(gone: list[Site], before: PublishedPlaces, now: PublishedPlaces) -> list[tuple[Site, str]]:
    """The place that one of its own spots now counts for, or else the one that stays there now count for."""
    if not gone:
        return []
    spots = now.spots()
    place_of = {spot.id: place for spot, place in spots}
    by_spot = {one.successor: place_of[one.id] for one in before.former if one.id in place_of}
    points = unit_vectors([site.lat for site in gone], [site.lon for site in gone])
    places = [*(place for _, place in spots), None]
    there = nearest(site_vectors([spot for spot, _ in spots]), points, PLACE_RADIUS_M)
    heirs = (by_spot.get(site.id) or places[index] for site, index in zip(gone, there.tolist(), strict=True))
    return [(site, heir) for site, heir in zip(gone, heirs, strict=True) if heir]


def _end_of(id: str, former: Mapping[str, Former]) -> str:
    passed = set()
    while id in former and id not in passed:
        passed.add(id)
        id = former[id].successor
    return id
