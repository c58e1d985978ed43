"""Histories put straight into a real Redis, and built there by the real jobs, on threads."""

from concurrent.futures import ThreadPoolExecutor

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.account_deletion import delete_account
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.mining.rules import MiningRules
from wellworn.recording.events import Amendment, Registration
from wellworn.regions.queries import everything
from wellworn.settings import Settings
from wellworn.tracking.packed_stays import split_records
from wellworn_model.rebuild import Rebuild
from wellworn_query.loaded.model_holder import ModelHolder


class Site(ThreadPoolExecutor):
    def __init__(self, database, url):
        super().__init__(2)
        self.database, self.url, self.models = database, url, Models(database)
        self.holder, self.orders, self.fails = ModelHolder(self.models, Settings()), [], lambda order: False
        self.people, self._clock = {}, 0
        self.restart()

    def restart(self, patience_s=600):
        self.rebuild = Rebuild(self.database, self.url, MiningRules(), self, at_once=2, patience_s=patience_s)

    def submit(self, job, order):
        self.orders.append(order)
        return super().submit(_fail if self.fails(order) else job, order)

    async def put(self, *travellers):
        for each in travellers:
            self.people[each.id], self._clock = each, self._clock + 1
            accounts = Accounts(self.database)
            await accounts.restore(Registration(user=each.id, at=0, name=each.name, token_hash=b""))
            await accounts.amend(
                Amendment(user=each.id, at=self._clock, listed=each.listed, private_zones=each.private_zones)
            )
            records = zip(each.stays["arrived"].tolist(), split_records(each.stays.tobytes()), strict=True)
            await self.database.call_all(
                [
                    ("DEL", keys.stays(each.id)),
                    *(("ZADD", keys.stays(each.id), *record) for record in records),
                    ("HINCRBY", keys.account(each.id), "revision", 1),
                ]
            )

    async def remove(self, id):
        del self.people[id]
        await delete_account(self.database, id, remember_for_s=1)

    async def build(self, *, admits=True):
        self.orders.clear()
        outcome = await self.rebuild.run(await self.models.state(), admits=admits)
        await self.holder.refresh()
        return outcome

    @property
    def world(self):
        return self.holder.world

    async def published(self):
        parts = [(region.atlas, rows, cities) async for region, rows, cities in everything(self.world)]
        return counts_of(*parts)


def counts_of(*parts):
    """Places below the root and sequences, by position, with the people behind each."""
    places, sequences = {}, {}
    for atlas, rows, has_city_sequences in parts:
        own = atlas.places
        spots = list(zip(own.level.tolist(), own.lat.tolist(), own.lon.tolist(), strict=True))
        for row in rows:
            if own.level[row]:
                assert spots[row] not in places
                places[spots[row]] = own.visitors[row], own.dwell_s[row], own.radius_m[row]
        for table in (atlas.pairs, atlas.triples):
            for stops, people in zip(table.places.tolist(), table.travellers.tolist(), strict=True):
                if has_city_sequences or own.level[stops[0]] > 1:
                    key = tuple(spots[stop] for stop in stops)
                    assert key not in sequences
                    sequences[key] = people
    return places, sequences


def counts_in(atlas):
    return counts_of((atlas, range(len(atlas.places)), True))


def _fail(_):
    raise MemoryError
