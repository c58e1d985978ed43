"""All four services in one process. Entries and changes are handed on by plain calls."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import FastAPI

import wellworn_ingest.examples
import wellworn_ingest.routes
import wellworn_query.examples
import wellworn_query.service
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.free_space import FreeSpace
from wellworn.adapters.redis.reports import EMBEDDED
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.adapters.telemetry.reporter import Reporter
from wellworn.adapters.web.app import create_app
from wellworn.adapters.web.auth import Authenticator
from wellworn.recording.direct_writer import DirectWriter
from wellworn.recording.events import Entry
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn_ingest.intake import Intake
from wellworn_model.builder import Builder
from wellworn_query.context import Context


@dataclass(frozen=True)
class Embedded:
    app: FastAPI
    _work: list[asyncio.Task[None]]

    async def watch(self) -> None:
        """Raises if the background work does."""
        done, _ = await asyncio.wait(self._work, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()


@asynccontextmanager
async def open_embedded(settings: Settings) -> AsyncIterator[Embedded]:
    async with open_database(settings.redis_url.get_secret_value()) as database:
        builder = Builder(database, settings)

        async def send_changes(changes: Sequence[tuple[str, bytes]]) -> None:
            for _, event in changes:
                builder.summaries.apply(event)

        # No reader here needs an import's stays as JSON, which costs more than storing them does.
        recorder = Recorder(RedisStore(database), send_changes, settings, most_listed=20)
        recorder.warm_up()
        writer = DirectWriter(recorder)

        async def submit(entry: Entry) -> None:
            await writer.record([entry])

        async def caught_up() -> None:
            """Nothing is acknowledged here before it is recorded."""

        free_space = FreeSpace(database, settings)
        routers = [*wellworn_ingest.routes.ROUTERS, *wellworn_query.service.ROUTERS]
        app = create_app(
            "Wellworn",
            routers,
            ready=[free_space.check],
            private_metrics=settings.private_metrics,
            origins=settings.cors_origins,
            examples=wellworn_ingest.examples.EXAMPLES | wellworn_query.examples.EXAMPLES,
        )
        app.state.authenticator = Authenticator(database, settings, writer.record)
        app.state.intake = Intake(database, writer.record, caught_up, settings)
        app.state.context = context = Context(database, submit, settings)
        await context.load()
        jobs = (builder.run(), context.follow(), Reporter(database, EMBEDDED).run(), free_space.watch())
        work = [asyncio.create_task(job) for job in jobs]
        try:
            yield Embedded(app, work)
        finally:
            for task in work:
                task.cancel()
            await asyncio.gather(*work, return_exceptions=True)
