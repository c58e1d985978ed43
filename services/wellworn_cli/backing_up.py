"""Finds the Redis to back up or restore: a data folder's, or a deployment's."""

import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import typer

from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.backup.backups import Summary
from wellworn.adapters.redis.database import Database, open_database
from wellworn.adapters.redis.reports import Reports
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.core.times import iso
from wellworn.errors import Conflict, InvalidInput, Unavailable
from wellworn.recording.journal import Journal, Note
from wellworn.recording.restoring import reapply_journal
from wellworn.settings import Settings, load_settings
from wellworn_cli.client import connect
from wellworn_cli.local import programs
from wellworn_cli.local.data_folder import DataFolder
from wellworn_cli.local.instance import redis_on, with_private_redis
from wellworn_cli.local.servers import holds_log
from wellworn_cli.local.stopped_kafka_log import StoppedKafkaLog
from wellworn_cli.options import DEFAULT_DATA
from wellworn_trips.catching_up import catch_up


async def back_up(file: Path, data: Path | None) -> Summary:
    settings = load_settings()
    folder = _folder(data, settings)
    async with _source(folder, settings) as url, open_database(url) as database:
        journal = Journal(folder.journal if folder else settings.journal_file)
        return await backups.back_up(database, file, journal.begun_at)


async def restore(file: Path, data: Path | None, *, replace: bool) -> tuple[Summary, int | None]:
    """Also gives the number of records taken from Kafka, if there is one to take them from."""
    settings, summary = load_settings(), backups.verify(file)
    if folder := _folder(data, settings):
        with folder.locked(to_restore=True):
            journal = Journal(folder.journal)
            restoring = _Restoring(file, summary.made_at, journal.read(), replace)
            records = await restoring.into_folder(folder, settings)
    else:
        journal = Journal(settings.journal_file)
        records = await _Restoring(file, summary.made_at, journal.read(), replace).into_deployment(settings)
    has_log = records is not None and time.time() - summary.made_at <= settings.log_retention_s
    if records is not None and not has_log:
        _say("The backup is older than Kafka's oldest records: fixes and new users in between are lost.")
    if journal.begun_at and journal.begun_at == summary.journal:
        _say("Deletions, replaced tokens, privacy choices and hidden places since the backup still hold.")
    else:
        is_later = journal.begun_at and journal.begun_at > summary.made_at
        _say_what_came_back(summary.made_at, journal.begun_at if is_later else None, has_log=has_log)
    return summary, records


def _say_what_came_back(since: float, until: float | None, *, has_log: bool) -> None:
    undone = "places that were hidden then are public again"
    if not has_log:
        undone = (
            "accounts and stays that were deleted then are back, tokens that were replaced work again, "
            f"opt-outs, private zones and listings are as in the backup, and {undone}"
        )
    span = f"from {iso(int(since))} to {iso(int(until or time.time()))}"
    _say(f"No journal here covers the time {span}. Unless you repeat those changes, {undone}.")


def _folder(data: Path | None, settings: Settings) -> DataFolder | None:
    """None for a deployment."""
    if data is None and "redis_url" in settings.model_fields_set:
        return None
    if data is None and settings.url:
        raise InvalidInput(
            "backups go straight to Redis, not by WELLWORN_URL: set WELLWORN_REDIS_URL, or give --data"
        )
    return DataFolder(data or DEFAULT_DATA)


@asynccontextmanager
async def _source(folder: DataFolder | None, settings: Settings) -> AsyncIterator[str]:
    """The address of a Redis that has all that was acknowledged so far, as far as that can be arranged."""
    if folder is None:
        if settings.url and settings.token:
            connect(None).flush_if_possible()
        yield settings.redis_url.get_secret_value()
    elif folder.is_running():
        connect(folder.path).flush_if_possible()
        yield folder.servers()["redis_url"]
    elif folder.store() or folder.restoring.exists():
        async with with_private_redis(folder, settings.model_copy(update={"store": None})) as settings:
            await StoppedKafkaLog(folder).catch_up(settings)
            yield settings.redis_url.get_secret_value()
    else:
        raise InvalidInput(
            f"{folder.path} holds no instance; name one with --data, or set WELLWORN_REDIS_URL"
        )


@dataclass(frozen=True)
class _Restoring:
    file: Path
    made_at: float
    notes: list[Note]
    replace: bool

    async def into_folder(self, folder: DataFolder, settings: Settings) -> int | None:
        log = StoppedKafkaLog(folder)
        log.forget_position()
        if self.replace and (old := folder.store()):
            settings = settings.model_copy(update={"store": settings.store or old})
            fetch = programs.kvrocks if settings.store == "kvrocks" else programs.redis_server
            fetch(settings.cache_dir)  # a failed download must cost no data
            folder.restoring.touch()
            shutil.rmtree(folder.path / old)  # it may be too damaged to start
        async with redis_on(folder, settings) as settings:
            await self._load(settings)
            folder.restoring.unlink(missing_ok=True)
            if holds_log(folder.path / "kafka"):
                return await self._catch_up(log.catch_up, settings)
        _say("This folder has no Kafka log: fixes and new users since the backup are lost.")
        return None

    async def into_deployment(self, settings: Settings) -> int | None:
        async with _unchecked_database(settings) as database:
            if running := sorted({each.service for each in await Reports(database).processes(time.time())}):
                raise Conflict(
                    f"stop the services first; in the last 15 s these were running: {', '.join(running)}"
                )
        await self._load(settings)
        if "kafka_servers" in settings.model_fields_set:
            try:
                return await self._catch_up(catch_up, settings)
            except Unavailable as error:
                raise Unavailable(
                    f"restored, but not caught up, which the trips service will do: {error}"
                ) from None
        _say("WELLWORN_KAFKA_SERVERS is not set. Start the trips service first, and let it catch up.")
        return None

    async def _load(self, settings: Settings) -> None:
        async with _unchecked_database(settings) as database:
            await database.refuse_old_server()
            if not self.replace and await backups.holds_data(database):
                raise Conflict("there is data here already, so nothing was changed; --replace discards it")
            await backups.restore(database, self.file, partial(self._reapply_journal, database, settings))

    async def _catch_up(self, with_log: Callable[[Settings], Awaitable[int]], settings: Settings) -> int:
        """The log may bring users and stays whose deletion came after the folder last ran with Kafka."""
        records = await with_log(settings)
        async with _unchecked_database(settings) as database:
            await self._reapply_journal(database, settings)
        return records

    async def _reapply_journal(self, database: Database, settings: Settings) -> None:
        await reapply_journal(RedisStore(database), self.notes, settings, made_at=self.made_at)


def _unchecked_database(settings: Settings) -> AbstractAsyncContextManager[Database]:
    """What is about to be replaced may be half restored, or of a later release."""
    return aclosing(Database(settings.redis_url.get_secret_value()))


def _say(message: str) -> None:
    typer.echo(message, err=True)
