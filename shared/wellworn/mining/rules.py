"""The choices that shape the shared model. The defaults are the private ones."""

from dataclasses import dataclass

from wellworn.mining.sites import PLACE_RADIUS_M
from wellworn.tracking.stays import StayRules


@dataclass(frozen=True)
class MiningRules:
    min_visitors: int = 5  # distinct people behind a place, its visit length and each of its busy hours
    min_visitors_near_homes: int = 20  # behind a discovered place where somebody habitually sleeps
    min_travellers: int = 3  # behind a sequence or a correlated pair
    drop_routine: bool = True  # False publishes homes and workplaces: for research data only
    discover_places: bool = True  # False keeps to the catalog
    place_radius_m: float = PLACE_RADIUS_M  # a stay within it is a visit
    stays: StayRules = StayRules()  # that the histories were detected by
