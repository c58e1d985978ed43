"""One user's history and choices, as the model builder sees them."""

from dataclasses import dataclass

from wellworn.geo import Circle
from wellworn.tracking.stays import Stays


@dataclass(frozen=True)
class Traveller:
    id: str
    name: str
    stays: Stays  # as stored: every device's stays and the check-ins, which may overlap
    listed: bool = False  # agreed to appear among the experts
    private_zones: tuple[Circle, ...] = ()  # stays here never reach the shared model
