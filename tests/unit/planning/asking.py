"""Asks for plans as the route does, of a model and a map in memory."""

import asyncio
import json
from urllib.parse import urlencode

import numpy as np
from msgspec.json import encode

from wellworn.adapters.web.requests.parameters import ParameterReader, split_query
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder, MapSources
from wellworn.finding.source import Source
from wellworn.finding.tastes import Tastes
from wellworn.model import build_model
from wellworn.regions.world import World
from wellworn_query.plans.asking import Asked
from wellworn_query.plans.making import prepare

_READER = ParameterReader(Asked)


class Planner:
    def __init__(self, model=None, city_map=None):
        maps = [MapSources(city_map, (Source.of_map(city_map.places),))] if city_map else []
        self.finder = Finder(World.of(model or build_model([])), maps)

    def ask(self, start=None, *, saved=(), dismissed=(), been=(), **parameters):
        """A parameter of None is left out."""
        given = {name: value for name, value in {"from": start, **parameters}.items() if value is not None}
        query = urlencode(given, doseq=True).encode()
        return asyncio.run(self._answer(_READER.read(split_query(query), query), been, saved, dismissed))

    async def _answer(self, asked, *lists):
        async def asker_in(area):
            been, saved, dismissed = [await self.finder.find_all(ids) for ids in lists]
            region = await self.finder.world.at(area.lat, area.lon)
            trail = region.guide.trail_through(np.array([each.row for each in been if each.atlas], int))
            return Asker(Tastes(been, saved, dismissed), region, trail)

        return json.loads(encode((await prepare(self.finder, asked, (), asker_in))()))


def stops_of(plan):
    return [{"id": feature["id"], **feature["properties"]} for feature in plan["features"]]
