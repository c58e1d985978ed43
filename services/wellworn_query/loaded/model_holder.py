"""Holds the model being served, and swaps it for each newly published one."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import structlog

from wellworn.adapters.redis.model.models import Models, ModelState
from wellworn.adapters.telemetry import metrics, troubles
from wellworn.core.packing import unpack_as
from wellworn.errors import Unavailable
from wellworn.mining.places.tree import FINEST
from wellworn.model import Model, build_model, unpack_model
from wellworn.regions.manifest import WITHHELD, Manifest
from wellworn.regions.world import World
from wellworn.settings import Settings
from wellworn_query.loaded.refreshing import keep_refreshing
from wellworn_query.loaded.regions import LoadedRegions

_BUILDER_START_S = 10
_CATCH_UP_S = 0.03  # for the requests that waited while a model was opened, before the old one is freed

Prepare = Callable[[World], Awaitable[None]]

log = structlog.get_logger(__name__)


class ModelHolder:
    """A request takes `world` once and keeps it, so a swap never shows halfway.

    The last model outlasts any failure, unless a deletion has waited for longer than the limit.
    """

    _tried: tuple[int, str]  # the last published version that was served or found unreadable, and its inputs

    def __init__(self, models: Models, settings: Settings, prepare: Prepare | None = None) -> None:
        """`prepare` is awaited with each new world before that is served."""
        self._prepare = prepare
        self._models, self._limit_s = models, settings.deletion_limit_s
        self._budget_bytes = int(settings.model_memory_mb * 2**20)
        self._serve_nothing()
        self._is_warm = False
        self._loading = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._loading:
            try:
                await self._follow(await self._models.state())
            finally:
                if self.version and self._is_overdue(self._owed_since):
                    self._withhold()

    async def _follow(self, state: ModelState) -> None:
        published = state.version, state.inputs  # since a Redis that lost its data counts versions anew
        if state.version not in (0, state.withheld) and published != self._tried:
            if self._is_overdue(state.owed_since):
                self._withhold()
                return
            self._note_owed(state)
            await self._swap(state.version)
            self._tried = published
        if published == self._tried and self.version == state.version:
            self._nudges, self._owed_since = state.nudges, state.owed_since
        else:
            self._note_owed(state)

    def _note_owed(self, state: ModelState) -> None:
        """While another version is served than the published one, no nudge is settled here."""
        if state.nudges != self._nudges:
            self._owed_since = self._owed_since or time.time()

    def _is_overdue(self, owed_since: float) -> bool:
        return 0 < owed_since < time.time() - self._limit_s

    async def _swap(self, version: int) -> None:
        try:
            loaded, world = await self._open(version)
        except Unavailable:
            raise
        except Exception:
            log.exception("cannot read the published model; the last one stays in service", version=version)
            return
        await asyncio.sleep(_CATCH_UP_S)
        if self._prepare:
            await self._prepare(world)
        self._loaded, self.world, self.version = loaded, world, version
        troubles.end("model_withheld")
        self._report()

    def _serve_nothing(self, cause: str | None = None) -> None:
        model = build_model([], now=int(time.time()))
        self.world = World.of(
            replace(model, atlas=replace(model.atlas, missing=cause or model.atlas.missing))
        )
        self._loaded, self.version = LoadedRegions(self._models, self._budget_bytes), 0
        self._tried, self._nudges, self._owed_since = (0, ""), 0, 0.0

    def _withhold(self) -> None:
        if self.version or self.world.totals.missing != WITHHELD:
            self._serve_nothing(WITHHELD)
            self._report()
        troubles.begin(
            "model_withheld",
            f"No model that applies a deletion or a changed choice has come in {self._limit_s:,.0f} s, "
            "so none is served.",
            "It returns with the next build. Check that the model service runs, and read its log.",
        )

    async def _open(self, version: int) -> tuple[LoadedRegions, World]:
        name, packed = await self._models.directory_of(version), await self._models.fetch(version)
        if name is None:
            await self._warm_up(model := unpack_model(packed))
            return self._loaded, World.of(model)
        manifest = unpack_as(Manifest, packed, "the published model")
        directory = await self._models.directory(name) if len(manifest.regions) > 1 else None
        loaded = await self._loaded.successor(manifest)
        world = World(manifest, directory, loaded.open, room_bytes=self._budget_bytes)
        if not self._is_warm and (shown := [each for each in manifest.regions if each.bounds]):
            await self._warm_up((await world.open(max(shown, key=lambda each: each.size_bytes))).model)
        return loaded, world

    async def _warm_up(self, model: Model) -> None:
        """Until a ranking has run, its compiled code is not loaded."""
        if not self._is_warm:
            await asyncio.to_thread(model.guide.warm_up)
            self._is_warm = bool(model.visits)

    async def follow(self) -> None:
        await keep_refreshing(self.refresh)

    async def rebuild(self) -> None:
        """Returns once a model that covers everything stored before the call is being served here."""
        ticket = await self._models.request_build()
        expected_by = time.monotonic() + _BUILDER_START_S
        while (state := await self._models.state()).answered < ticket:
            if time.monotonic() > expected_by and not await self._models.builder_is_alive():
                raise Unavailable("the model service is not answering")
            await asyncio.sleep(0.05)
        if state.error:
            raise Unavailable(f"the build failed ({state.error}); model {self.version} stays in service")
        await self.refresh()
        if self.version != self._tried[0]:
            raise Unavailable(
                f"this service cannot read the new model; model {self.version} stays in service"
            )

    def size(self) -> dict[str, int]:
        totals = self.world.totals
        return {
            "travellers": totals.travellers,
            "visits": totals.visits,
            "places": totals.places_by_level[FINEST],
            "sequences": totals.sequences,
        }

    def _report(self) -> None:
        metrics.MODEL_VERSION.set(self.version)
        metrics.MODEL_BUILT_AT.set(self.world.totals.built_at)
        for kind, count in self.size().items():
            metrics.MODEL_SIZE.labels(kind).set(count)
        metrics.MODEL_REGIONS.set(len(self.world.manifest.regions))
        metrics.MODEL_SCORE.clear()
        metrics.MODEL_DEFAULT.clear()
        validation = self.world.totals.validation
        for task, result in (("recommendations", validation.recommendations), ("next", validation.next)):
            metrics.MODEL_DEFAULT.labels(task, result.serving).set(1)
            for method, score in result.ndcg_at_10.items():
                metrics.MODEL_SCORE.labels(task, method).set(score)
