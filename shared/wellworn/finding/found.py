"""One place in a list."""

import msgspec

from wellworn.finding.cards import Card
from wellworn.finding.filters import NO_LIMIT_S
from wellworn.finding.source import Source
from wellworn.maps.details import Description
from wellworn.maps.hours import Locality
from wellworn.maps.kinds import Kind
from wellworn.mining.atlas import Atlas
from wellworn.model import Model


class Found(msgspec.Struct, gc=False):
    source: Source
    row: int
    score: float = 0.0
    longest_way_s: int = NO_LIMIT_S  # after which it would be closed, or about to close
    closeness: float = 0.0  # what the straight line from the position has left of its score
    own_reason: str | None = None
    walk_s: int | None = None
    walk_estimated: bool | None = None

    @property
    def reason(self) -> str:
        return self.own_reason or self.card.standing

    @property
    def card(self) -> Card:
        return self.source.cards[self.row]

    @property
    def id(self) -> str:
        return self.card.id

    @property
    def lat(self) -> float:
        return self.source.lat.item(self.row)

    @property
    def lon(self) -> float:
        return self.source.lon.item(self.row)

    @property
    def description(self) -> Description:
        return self.card

    @property
    def opening_hours(self) -> str | None:
        return self.card.opening_hours

    @property
    def locality(self) -> Locality:
        return self.source.cards.hours[self.card.hours].locality

    @property
    def kind(self) -> Kind:
        return self.source.details.kind(self.row)

    @property
    def visitors(self) -> int:
        return self.card.visitors

    @property
    def is_mapped(self) -> bool:
        return self.source.atlas is None or self.card.is_mapped

    @property
    def worth(self) -> float:
        """Up to 1 by the map, and more for a large crowd."""
        return float(self.source.records["worth"][self.row])

    @property
    def model(self) -> Model | None:
        return self.source.model

    @property
    def atlas(self) -> Atlas | None:
        return self.source.atlas

    @property
    def dwell_s(self) -> int:
        """0 if it is unknown."""
        return self.atlas.places.dwell_s.item(self.row) if self.atlas else 0

    @property
    def busy_hours(self) -> list[int] | None:
        hours: list[int] = self.atlas.places.busy_hours[self.row].tolist() if self.atlas else []
        return hours if any(hours) else None
