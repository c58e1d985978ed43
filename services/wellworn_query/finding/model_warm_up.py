"""Puts the latest questions to a new model before it is served, in short steps between requests.

A caller's first answer from a model costs several times the later ones, as their history is matched to its
places. Met all at once after a swap, those costs would queue up in front of every request.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import structlog

from wellworn.adapters.redis.users.accounts import Account
from wellworn.errors import InvalidInput
from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn_query.finding.place_features import features_of
from wellworn_query.history.timelines import Timelines

_KEPT_CALLERS, _KEPT_LISTS = 500, 500
_A_QUESTION_EVERY_S, _A_LIST_EVERY_S = 2, 0.02
_RECENT_S = 20
_LONGEST_S = 6  # a deletion waits for the swap
_PLACES_A_STEP = 4
# A request takes several turns of the loop, and may meet a step in each.
_LEAST_PAUSE_S, _PAUSE_FACTOR = 0.001, 3

log = structlog.get_logger(__name__)


class Question(NamedTuple):
    """A personal one."""

    timelines: Timelines
    account: Account
    asker_in: Callable[[Finder], Awaitable[Asker]]
    find: Callable[[Finder, Asker], Awaitable[object]]


class ModelWarmUp:
    def __init__(self) -> None:
        self._questions = OrderedDict[str, tuple[float, Question]]()  # each user's last
        self._lists = deque[tuple[float, list[str]]](maxlen=_KEPT_LISTS)

    def note(self, question: Question) -> None:
        user, now = question.account.id, time.monotonic()
        if (last := self._questions.get(user)) and now - last[0] < _A_QUESTION_EVERY_S:
            return
        self._questions[user] = now, question
        self._questions.move_to_end(user)
        if len(self._questions) > _KEPT_CALLERS:
            self._questions.popitem(last=False)

    def note_shown(self, found: Sequence[Found]) -> None:
        now = time.monotonic()
        if not self._lists or now - self._lists[-1][0] > _A_LIST_EVERY_S:
            self._lists.append((now, [each.id for each in found if each.atlas]))

    def forget_old(self) -> None:
        since = time.monotonic() - _RECENT_S
        while self._questions and next(iter(self._questions.values()))[0] < since:
            self._questions.popitem(last=False)
        while self._lists and self._lists[0][0] < since:
            self._lists.popleft()

    async def run(self, finder: Finder) -> None:
        ends_at, cpu_s = time.monotonic() + _LONGEST_S, time.thread_time()
        try:
            async for _ in self._steps(finder):
                if time.monotonic() > ends_at:
                    break
                await asyncio.sleep(max(_LEAST_PAUSE_S, _PAUSE_FACTOR * (time.thread_time() - cpu_s)))
                cpu_s = time.thread_time()
        except Exception:
            log.warning("a question could not be put to the new model ahead of time", exc_info=True)

    async def _steps(self, finder: Finder) -> AsyncIterator[None]:
        ids = list(dict.fromkeys(id for _, shown in reversed(self._lists) for id in shown))
        for _, (timelines, account, asker_in, find) in list(reversed(self._questions.values())):
            with suppress(InvalidInput):
                await timelines.trail_in(account, finder.world)
                yield
                asker = await asker_in(finder)
                yield
                if asker.region:
                    asker.tastes.within(source_of(asker.region))
                    yield
                await find(finder, asker)
                yield
        for start in range(0, len(ids), _PLACES_A_STEP):
            found = await finder.find_all(ids[start : start + _PLACES_A_STEP])
            features_of(found, (), int(time.time()))
            yield
