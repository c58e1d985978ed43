"""Everything that the routes work with, wired once."""

import asyncio

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.maps import Maps
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.devices import Devices
from wellworn.adapters.redis.users.histories import Histories
from wellworn.finding.place_filter import warm_up
from wellworn.recording.journal import Journal
from wellworn.regions.world import World
from wellworn.settings import Settings
from wellworn_query.finding.finders import Finders
from wellworn_query.history.forgetting import Forgetting
from wellworn_query.history.opinions import KnownOpinions
from wellworn_query.history.timelines import Timelines
from wellworn_query.loaded.map_holder import MapHolder
from wellworn_query.loaded.model_holder import ModelHolder
from wellworn_query.monitoring.follow_ups import FollowUps
from wellworn_query.monitoring.progress import ProgressCounter
from wellworn_query.plans.queue import PlanQueue
from wellworn_query.tiles.pmtiles_archive import open_archive
from wellworn_query.tiles.street_tiles import StreetTiles
from wellworn_query.tokens import Submit, Tokens


class Context:
    def __init__(self, database: Database, submit: Submit, settings: Settings) -> None:
        if settings.pmtiles_file:
            open_archive(settings.pmtiles_file)  # a bad file stops the start, not the first map
        self.settings, self.database = settings, database
        self.accounts, self.devices = Accounts(database), Devices(database)
        self.histories = Histories(database)
        self.catalogs, self.models = Catalogs(database, Journal(settings.journal_file)), Models(database)
        self.submit = submit  # a change joins the log, then takes effect at once
        self.tokens = Tokens(database, submit)
        self.model_holder = ModelHolder(self.models, settings, self._prepare)
        self.map_holder = MapHolder(Maps(database), int(settings.maps_max_mib * 2**20))
        self.finders = Finders(self.model_holder, self.map_holder, self.catalogs)
        self.street_tiles = StreetTiles()
        self.timelines = Timelines(self.histories, settings.stay_rules)
        self.opinions, self.follow_ups = KnownOpinions(self.accounts), FollowUps(database)
        self.plan_queue = PlanQueue()
        self.progress = ProgressCounter(database)
        self.demo_token: str | None = None  # of a simulated traveller whom any visitor may try

    async def load(self) -> None:
        """All that a first request would else wait for: compiled code, the model, and maps with indexes."""
        await asyncio.to_thread(warm_up)
        await self.plan_queue.run(lambda: None)  # its thread begins by loading the solver
        await self.model_holder.refresh()
        await self.map_holder.refresh()
        await self.finders.current()

    async def follow(self) -> None:
        """Keeps all of that in step with Redis."""
        forgetting = Forgetting(self.accounts, self.models, self.timelines, self.opinions)
        followers = self.model_holder, self.map_holder, self.finders, forgetting
        await asyncio.gather(*(each.follow() for each in followers))

    async def _prepare(self, world: World) -> None:
        await self.finders.prepare(world)
