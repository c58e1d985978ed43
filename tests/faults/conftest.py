from collections import defaultdict
from contextlib import ExitStack
from functools import cache
from statistics import median

import pytest

from tests.faults.trial import Trials
from tests.instances import running_instance
from tests.integration.conftest import started
from wellworn.settings import Settings
from wellworn_cli.local.servers import private_redis


@pytest.fixture(scope="package")
def instance_on(tmp_path_factory):
    """By mode. Each is started when first asked for, and then bears one fault after another."""
    with ExitStack() as stack:
        yield cache(
            lambda mode: stack.enter_context(running_instance(tmp_path_factory.mktemp(mode) / "data", mode))
        )


@pytest.fixture(scope="package")
def trials_on(instance_on):
    return cache(lambda mode: Trials(instance_on(mode)))


@pytest.fixture
def redis_url(tmp_path_factory):
    """Of an empty Redis with no service on it."""
    with started(private_redis(tmp_path_factory.mktemp("redis"), Settings().cache_dir)) as settings:
        yield settings["redis_url"]


def pytest_terminal_summary(terminalreporter):
    """The figures of docs/guarantees.md."""
    times = defaultdict(list)
    for report in terminalreporter.stats.get("passed", []):
        if recovery := dict(report.user_properties).get("recovery"):
            fault, seconds = recovery
            times[fault].append(seconds)
    if times:
        terminalreporter.section(f"{sum(map(len, times.values()))} faults survived; seconds to recover")
        for fault, own in times.items():
            terminalreporter.line(
                f"{fault:48} {len(own):3} runs, median {median(own):5.1f}, worst {max(own):5.1f}"
            )
