"""The operator's hiding and renaming, for the mapped places that are in no atlas."""

from collections.abc import Sequence

import numpy as np

from wellworn.core.catalog import PlaceEdit
from wellworn.finding.finder import MapSources
from wellworn.finding.source import Source
from wellworn.maps.city_map import CityMap, MappedPlaces, Thing
from wellworn.mining.atlas import Atlas
from wellworn.mining.places.edits import edited
from wellworn.mining.places.hiding import ground_of, hidden_in


def with_edits(
    city_map: CityMap, source: Source, edits: Sequence[PlaceEdit], atlases: Sequence[Atlas]
) -> MapSources:
    """`source` is the map's own. The atlases are those of the regions on the map."""
    places = city_map.places
    grounds = {edit.id: ground_of(edit, None) for edit in edits if edit.hidden}
    for atlas in atlases:
        grounds |= {id: ground for id, ground in atlas.grounds.items() if id in grounds}
    hidden_ids = [site.id for atlas in atlases for site in atlas.hidden]
    is_withheld = ~places.current
    is_withheld[hidden_in(places, grounds.values(), hidden_ids)] = True
    renamed = {}
    for edit in edits:
        ids = edit.id, *(atlas.successor(edit.id) for atlas in atlases)
        if edit.describes and (row := max(map(places.row_of, ids))) >= 0 and not is_withheld[row]:
            renamed[row] = edit
    is_withheld[list(renamed)] = True
    withheld = np.flatnonzero(is_withheld)
    if not renamed:
        return MapSources(city_map, (source,), withheld)
    things = [_renamed(places, row, renamed[row]) for row in sorted(renamed)]
    return MapSources(city_map, (source, Source.of_map(MappedPlaces.of(things))), withheld)


def _renamed(places: MappedPlaces, row: int, edit: PlaceEdit) -> Thing:
    description = edited(places.details[row], edit)
    position = places.lat.item(row), places.lon.item(row)
    return Thing(places.ids[row], *position, description, area_m2=places.area_m2.item(row))
