"""Everything that the routes work with, wired once."""

from collections import OrderedDict
from weakref import ref

from wellworn.mining.visits import Visits
from wellworn.model import Model
from wellworn.settings import Settings
from wellworn.storage.accounts import Account, Accounts
from wellworn.storage.catalogs import Catalogs
from wellworn.storage.database import Database
from wellworn.storage.devices import Devices
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.web.threads import sized_for
from wellworn_query.archive import open_archive
from wellworn_query.desk import Desk, Submit
from wellworn_query.shelf import Shelf

_HISTORIES_KEPT = 10_000


class Context:
    def __init__(self, database: Database, submit: Submit, settings: Settings) -> None:
        if settings.pmtiles_file:
            open_archive(settings.pmtiles_file)  # a bad file stops the start, not the first map
        self.settings, self.database = settings, database
        self.accounts, self.histories, self.devices = (
            Accounts(database),
            Histories(database),
            Devices(database),
        )
        self.catalogs, self.models = Catalogs(database), Models(database)
        self.desk = Desk(database, submit)
        self.shelf = Shelf(self.models)
        self.demo_token: str | None = None  # of a simulated traveller whom any visitor may try
        self._visits: OrderedDict[str, tuple[int, ref[Model], Visits]] = OrderedDict()

    async def visits_of(self, account: Account, model: Model) -> Visits:
        """The user's history as it is now, so that a stay counts before the next rebuild."""
        known = self._visits.pop(account.id, None)
        if known is None or known[0] != account.revision or known[1]() is not model:
            traveller = account.as_traveller(await self.histories.stays(account.id))
            visits = await sized_for(len(traveller.stays), model.atlas.visits_of, traveller)
            known = account.revision, ref(model), visits
        self._visits[account.id] = known
        if len(self._visits) > _HISTORIES_KEPT:
            self._visits.popitem(last=False)
        return known[2]
