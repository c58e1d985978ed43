"""Builds data that spans several regions as an instance does: a model for each, which knows no other."""

from collections.abc import Sequence

from wellworn.core.catalog import Catalog
from wellworn.core.traveller import Traveller
from wellworn.mining.rules import MiningRules
from wellworn.regions.building.plan import plan_regions
from wellworn.regions.building.region_step import build_region
from wellworn.regions.building.root_step import build_root, directory_of_root
from wellworn.regions.building.shares import CatalogPositions, make_shares
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import Manifest, RegionEntry
from wellworn.regions.region import Region
from wellworn.regions.world import World


def world_of(travellers: Sequence[Traveller], catalog: Catalog, rules: MiningRules) -> World | None:
    """None unless there are several regions."""
    shares, footprints = {}, {}
    made = make_shares(travellers, CatalogPositions.of(catalog.places), rules)
    for traveller, (share, footprint) in zip(travellers, made, strict=True):
        shares[traveller.id], footprints[traveller.id] = share, footprint
    if len(plans := plan_regions(footprints, catalog, {}, rules)) < 2:
        return None
    built = [
        build_region(plan, ((user, shares[user]) for user in plan.users), (), (), rules, 0) for plan in plans
    ]
    parts = [part for _, part in built]
    root, totals, _ = build_root(parts, 0)
    regions = [Region(root), *(Region(model) for model, _ in built)]
    listings = tuple(RegionEntry(str(number), bounds=part.bounds) for number, part in enumerate(parts, 1))
    directory = Directory.joined([directory_of_root(root.atlas), *(part.directory for part in parts)])

    async def open(listing: RegionEntry) -> Region:
        return regions[int(listing.name)]

    return World(Manifest(RegionEntry("0"), listings, totals), directory, open)
