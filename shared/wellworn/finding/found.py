"""One place in a list."""

import msgspec

from wellworn.finding.filters import NO_LIMIT_S
from wellworn.finding.source import Row, Source
from wellworn.maps.details import Description, Mark
from wellworn.maps.kinds import Kind
from wellworn.mining.atlas import Atlas
from wellworn.mining.queries import by_visitors
from wellworn.model import Model

_BY_MARK = {
    Mark.RANKED: "Listed in this guide's catalog",
    Mark.WORLD_HERITAGE: "On the World Heritage List",
    Mark.ATTRACTION | Mark.WIKIPEDIA: "An attraction with its own Wikipedia article",
    Mark.HERITAGE | Mark.WIKIPEDIA: "A heritage site with its own Wikipedia article",
    Mark.WIKIPEDIA: "Has its own Wikipedia article",
    Mark.HERITAGE: "A listed heritage site",
    Mark.ATTRACTION: "Marked on the map as an attraction",
}
_BY_MARKS = [
    next((text for wanted, text in _BY_MARK.items() if marks & wanted.value == wanted.value), None)
    for marks in range(256)
]


class Found(msgspec.Struct, gc=False):
    source: Source
    row: int
    score: float = 0.0
    longest_way_s: int = NO_LIMIT_S  # after which it would be closed, or about to close
    gap_m: float = 0.0  # from the position to its edge, as its score has it
    own_reason: str | None = None
    walk_s: int | None = None
    walk_estimated: bool | None = None

    @property
    def reason(self) -> str:
        return self.own_reason or standing_of(self.source, self.row)

    @property
    def facts(self) -> Row:
        return self.source.row(self.row)

    @property
    def id(self) -> str:
        return self.facts.id

    @property
    def lat(self) -> float:
        return self.facts.lat

    @property
    def lon(self) -> float:
        return self.facts.lon

    @property
    def description(self) -> Description:
        return self.facts.description

    @property
    def opening_hours(self) -> str | None:
        return self.facts.description.opening_hours

    @property
    def kind(self) -> Kind:
        return self.source.details.kind(self.row)

    @property
    def visitors(self) -> int:
        return self.facts.visitors

    @property
    def is_mapped(self) -> bool:
        return self.facts.is_mapped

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


def standing_of(source: Source, row: int) -> str:
    """The reason that holds for anybody. Without visitors, it never speaks of a crowd."""
    facts = source.row(row)
    by_marks = _BY_MARKS[facts.description.marks]
    if source.atlas and (facts.visitors or not by_marks):
        return by_visitors(source.atlas.places, row)
    return by_marks or "Found on the map"
