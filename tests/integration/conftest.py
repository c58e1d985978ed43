import asyncio
import subprocess
from contextlib import contextmanager

import pytest

from tests.instances import wait_for
from wellworn.adapters.redis.database import open_database
from wellworn.settings import Settings
from wellworn_cli.local.servers import private_kafka, private_redis


@contextmanager
def started(server):
    child = server.child
    with child.log_file.open("ab") as log:
        process = subprocess.Popen(child.command, cwd=child.cwd, stdout=log, stderr=log)

    def is_ready():
        assert process.poll() is None, child.log_file.read_text()
        return asyncio.run(child.is_ready())

    try:
        wait_for(is_ready, 120, f"{child.name} starting")
        yield server.settings
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def redis_settings(tmp_path_factory):
    with started(private_redis(tmp_path_factory.mktemp("redis"), Settings().cache_dir)) as settings:
        yield settings


@pytest.fixture(scope="package")
def kafka_settings(tmp_path_factory):
    with started(private_kafka(tmp_path_factory.mktemp("kafka"), Settings().cache_dir)) as settings:
        yield settings


@pytest.fixture
async def database(redis_settings):
    """A real Redis, which each test leaves empty."""
    async with open_database(redis_settings["redis_url"]) as opened:
        yield opened
        await opened.call("FLUSHALL")
