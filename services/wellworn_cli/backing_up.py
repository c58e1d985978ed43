"""Finds the Redis to back up or restore: a data folder's, or a deployment's."""

import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import typer

from wellworn.errors import Conflict, InvalidInput, Unavailable
from wellworn.settings import Settings, load_settings
from wellworn.storage import backups
from wellworn.storage.backups import Summary
from wellworn.storage.database import Database, open_database
from wellworn.storage.reports import Reports
from wellworn_cli.client import connect
from wellworn_cli.local.dormant_log import DormantLog
from wellworn_cli.local.folder import DataFolder
from wellworn_cli.local.instance import redis_on, with_private_redis
from wellworn_cli.local.servers import holds_log
from wellworn_cli.options import DEFAULT_DATA
from wellworn_trips.catching_up import catch_up


async def back_up(file: Path, data: Path | None) -> Summary:
    async with _source(data) as url, open_database(url) as database:
        return await backups.back_up(database, file)


async def restore(file: Path, data: Path | None, *, replace: bool) -> tuple[Summary, int | None]:
    """Also gives the number of records taken from Kafka, if there is one to take them from."""
    settings, summary = load_settings(), backups.verify(file)
    if folder := _folder(data, settings):
        records = await _restore_folder(file, folder, settings, replace=replace)
    else:
        records = await _restore_deployment(file, settings, replace=replace)
    if records is not None and time.time() - summary.made_at > settings.log_retention_s:
        _say("The backup is older than Kafka's oldest records: fixes and deletions in between are lost.")
    return summary, records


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
async def _source(data: Path | None) -> AsyncIterator[str]:
    """The address of a Redis that has all that was acknowledged so far, as far as that can be arranged."""
    settings = load_settings()
    folder = _folder(data, settings)
    if folder is None:
        if settings.url and settings.token:
            _flush(None)
        yield settings.redis_url.get_secret_value()
    elif folder.is_running():
        _flush(folder.path)
        yield folder.servers()["redis_url"]
    elif (folder.path / "redis").exists():
        async with with_private_redis(folder, settings) as settings:
            await DormantLog(folder).catch_up(settings)
            yield settings.redis_url.get_secret_value()
    else:
        raise InvalidInput(
            f"{folder.path} holds no instance; name one with --data, or set WELLWORN_REDIS_URL"
        )


def _flush(data: Path | None) -> None:
    try:
        connect(data).flush(patient=False)
    except (InvalidInput, Unavailable) as error:
        _say(f"Not waiting for fixes that are still on their way: {error}")


async def _restore_folder(file: Path, folder: DataFolder, settings: Settings, *, replace: bool) -> int | None:
    with folder.locked():
        log = DormantLog(folder)
        log.forget_position()
        if replace and (folder.path / "redis").exists():
            shutil.rmtree(folder.path / "redis")  # it may be too damaged to start
        async with redis_on(folder, settings) as settings:
            await _load(file, settings, replace=replace)
            if holds_log(folder.path / "kafka"):
                return await log.catch_up(settings)
    _say("This folder has no Kafka log: fixes and deletions since the backup are lost.")
    return None


async def _restore_deployment(file: Path, settings: Settings, *, replace: bool) -> int | None:
    async with _unchecked_database(settings) as database:
        if running := sorted({each.service for each in await Reports(database).processes(time.time())}):
            raise Conflict(
                f"stop the services first; in the last 15 s these were running: {', '.join(running)}"
            )
    await _load(file, settings, replace=replace)
    if "kafka_servers" in settings.model_fields_set:
        try:
            return await catch_up(settings)
        except Unavailable as error:
            raise Unavailable(
                f"restored, but not caught up, which the trips service will do: {error}"
            ) from None
    _say("WELLWORN_KAFKA_SERVERS is not set. Start the trips service first, and let it catch up.")
    return None


async def _load(file: Path, settings: Settings, *, replace: bool) -> None:
    async with _unchecked_database(settings) as database:
        if not replace and await backups.holds_data(database):
            raise Conflict("there is data here already, so nothing was changed; --replace discards it")
        await backups.restore(database, file)


@asynccontextmanager
async def _unchecked_database(settings: Settings) -> AsyncIterator[Database]:
    """What is about to be replaced may be half restored, or of a later release."""
    database = Database(settings.redis_url.get_secret_value())
    try:
        yield database
    finally:
        await database.close()


def _say(message: str) -> None:
    typer.echo(message, err=True)
