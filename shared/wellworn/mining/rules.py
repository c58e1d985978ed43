"""The choices that shape the shared model, and every privacy threshold. The defaults are the private ones."""

from dataclasses import dataclass
from typing import Literal

from wellworn.core.times import DAY_S, HOUR_S, MINUTE_S
from wellworn.mining import crowd_sizes
from wellworn.tracking.stays import StayRules

PLACE_RADIUS_M = 150.0

# One person's routine. Each threshold counts all their stays within a spot.
SPOT_RADIUS_M = 200.0  # a stay's own radius: nearer spots cannot be told apart
LONG_STAY_S = 8 * HOUR_S  # a longer stay is a rest or a shift, like one through the night
LODGING_DAYS = 2  # either side of a rest, stays at its spot are at one's lodging, even if a night was missed
MANY_DAYS = 20  # nobody sees a sight so often
SOME_DAYS, SHARE_OF_DAYS = 5, 0.15  # the same for a short history: more often than weekly

# Work and school differ from a long visit in being repeated, and from an evening out in their hours.
WORKING_HOURS = 7, 18
HALF_DAY_S, HALF_DAYS = 4 * HOUR_S, 3  # within working hours, however far apart the days
SHIFT_S, SHIFTS = 6 * HOUR_S, 3  # at any hour, however far apart
SHIFTS_APART_DAYS = 7  # two this close are enough, so that a new job or school is never shown

# Homes. A night is defined with trips, which it also ends.
HOME_RESTS = 3  # nights, or days on which the spot had one's longest rest
REST_S = 4 * HOUR_S  # the least that stands in for a night's sleep
SHARE_OF_RESTS = 1 / 3  # of the days meanwhile: shifts rotate, but a weekly outing is no rest
NEARLY_LONGEST, NEARLY_LONGEST_RESTS = 0.7, 5  # a shift may outlast the sleep after it, so both are guarded
FIRST_NIGHT_S = 6 * HOUR_S  # one such night marks a newcomer's home; a night out is shorter
INN_LODGERS = 10  # with so many newcomers in it, a house is a hotel
SETTLED_RESTS, SETTLED_WEEKS = 15, 5  # either is more than a holiday, and guards the whole spot
DOORSTEP_M = 80.0  # what any other home guards: where its guests' stays fall, but not the sight next door
MOVED_ON_DAYS = 365  # an unsettled home was only a lodging, if its owner's history goes on so long without it
MOST_HOMES = 20  # squares of a spot's width that one person guards, so that forged nights cannot empty a city

# A jam gathers people once. A discovered place has visits on two days, and not just where these meet.
DAY_STARTS_S = 5 * HOUR_S
VISITS_APART_S = 8 * HOUR_S

# Two files of one recording agree on both ends of a stay, and on its position better than two phones can.
COPY_DEGREES = 1.5e-7  # under 2 cm
COPY_TWICE_DEGREES = 2e-6  # for two stays in a row: about 20 cm, which covers fixes that were rounded
COPY_DECIMALS = 6, 5  # a position written with so few is a copy of any that rounds to it

# An account that anybody can make counts as opted out for so long, by the server's clock and not by the dates
# of its stays. That gives an operator time to notice a wave of them, and a crowd time to move on.
NEWCOMER_S = 7 * DAY_S

# To be named an expert of a region must not say which of its places somebody has been to.
EXPERT_REGION_MIN_PLACES, EXPERT_MIN_PLACES = 3, 2  # that the region holds, and that they visited there
EXPERT_MIN_VIEW_M = 1_000.0  # or moving a small view about could trace where one of them went

# Published figures are coarse, so that two models cannot be subtracted to find one person.
PUBLISHED_DECIMALS = 4  # of a position: about 11 m
RADIUS_STEP_M = 50.0
DWELL_STEP_S = 5 * MINUTE_S
EXPERT_SCORE_STEPS = 10


@dataclass(frozen=True)
class MiningRules:
    min_visitors: int = crowd_sizes.MIN_VISITORS
    min_visitors_near_homes: int = crowd_sizes.MIN_VISITORS_NEAR_HOMES
    min_travellers: int = crowd_sizes.MIN_TRAVELLERS
    drop_routine: bool = True  # False publishes homes, workplaces, copies and jams: for research data only
    discover_places: bool = True  # False keeps to the catalog
    clustering: Literal["peaks", "optics"] = "peaks"  # see `places.clustering` and `places.optics`
    place_radius_m: float = PLACE_RADIUS_M  # a stay within it is a visit
    stays: StayRules = StayRules()  # that the histories were detected by
