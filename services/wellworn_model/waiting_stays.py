"""While the model shows nothing, looks for the stays that might change that."""

import time

from wellworn.adapters.redis.model.models import Models, ModelState
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn_model.share_summaries import ShareSummaries, accounts_with_stays

_LOOK_EVERY_S = 0.5
_REST_FACTOR = 20  # a look reads every account
_QUIET_S, _MOST_S = 2, 30  # a first model waits for a pause in the changes, but phones may never leave one


class WaitingStays:
    def __init__(
        self, accounts: Accounts, models: Models, summaries: ShareSummaries, min_visitors: int
    ) -> None:
        self._accounts, self._models, self._summaries = accounts, models, summaries
        self._min_visitors = min_visitors
        self._waiting: dict[str, int] = {}  # revisions, by user
        self._look_at = self._waiting_since = self._changed_at = 0.0

    async def call_for_first_model(self, state: ModelState) -> bool:
        """Never once a model has shown something: a user could empty it, to have new stays taken in."""
        now = time.monotonic()
        if state.last_shown == state.version or now < self._look_at:
            return False
        accounts = await accounts_with_stays(self._accounts)
        self._look_at = now + max(_LOOK_EVERY_S, _REST_FACTOR * (time.monotonic() - now))
        enough = len(accounts) >= self._min_visitors
        waiting = {a.id: a.revision for a in accounts if enough and not self._summaries.has_admitted(a)}
        if bool(waiting) != state.waiting:
            self._waiting_since = now
            await self._models.note_waiting(bool(waiting))
        if waiting != self._waiting:
            self._waiting, self._changed_at = waiting, now
        is_time = now >= min(self._changed_at + _QUIET_S, self._waiting_since + _MOST_S)
        return bool(waiting) and is_time and not state.last_shown
