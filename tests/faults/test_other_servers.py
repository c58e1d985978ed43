"""A Redis that is not the one that `up` would start."""

import asyncio

import pytest

from tests.instances import run_wellworn
from tests.integration.conftest import started
from wellworn.adapters.redis.backup import backup_files
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.models import Models
from wellworn.settings import Settings
from wellworn_cli.local import programs
from wellworn_cli.local.servers import private_redis
from wellworn_model.file_rewriter import FileRewriter


def test_redis_6_is_refused_by_name(tmp_path, monkeypatch):
    cache = Settings().cache_dir
    old = programs.from_conda_forge(cache / "redis-6", "redis-server 6.*") / "bin" / "redis-server"
    monkeypatch.setattr(programs, "redis_server", lambda _: old)
    with backup_files.writing(tmp_path / "backup", made_at=0):
        pass

    with started(private_redis(tmp_path, cache)) as settings:
        up = ("up", "--port", 0, "--data", tmp_path / "data", "--redis", settings["redis_url"])
        for command in (up, ("restore", tmp_path / "backup")):
            refused = run_wellworn(*command, check=False, **settings)
            assert refused.returncode == 1
            assert "needs 7 or later" in refused.stderr
            assert "is up" not in refused.stderr


@pytest.mark.parametrize("told", [(), ("aof_enabled", "aof_rewrite_in_progress")])
async def test_the_log_is_rewritten_whatever_info_leaves_out(redis_url, told):
    async with open_database(redis_url) as database:
        ask = database.call_everywhere

        async def leaving_out(*command):
            replies = await ask(*command)
            return [{name: each[name] for name in told} for each in replies] if "INFO" in command else replies

        database.call_everywhere = leaving_out
        scrubbing = asyncio.create_task(FileRewriter(database).run())
        async with asyncio.timeout(30):
            while not (scrubbing.done() or (await Models(database).state()).scrubbed_at):
                await asyncio.sleep(0.1)
        assert scrubbing.cancel(), scrubbing.exception()
        assert (await database.call("INFO", "persistence"))["aof_rewrites"] == 1
