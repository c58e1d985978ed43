"""Deleted data leaves the files of Redis and Kafka too."""

import asyncio
import secrets
from contextlib import suppress

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from tests.faults import stores
from tests.instances import iso, wait_for
from tests.tracks import DAY, NOON, tour
from wellworn.adapters import kafka
from wellworn.adapters.redis.users.accounts import user_of_token
from wellworn.settings import Settings


def in_files(instance, traces):
    found = set()
    for path in (instance.data / "redis").rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            content = path.read_bytes()
            found |= {trace for trace in traces if trace in content}
    return found


def traces_of(instance, user):
    """The user's one stay as it is stored, and the position of its raw fixes."""
    (((stay,), fixes),) = stores.stored(instance, [user_of_token(user.token)])
    return {stay, fixes[8:16]}


@pytest.mark.parametrize("mode", ["embedded", pytest.param("kafka", marks=pytest.mark.chaos)])
def test_deleted_data_leaves_the_files_of_redis(instance_on, mode):
    instance = instance_on(mode)
    with stores.redis_of(instance) as redis:
        redis.config_set("rdbcompression", "no")  # or the search would miss what is there
    leaver, eraser, keeper = (instance.add_user(secrets.token_hex(8)) for _ in range(3))
    for user, lat in ((leaver, 11.123451), (eraser, 12.234561), (keeper, 13.345671)):
        user.send(tour(NOON, [(lat, 1.456789)]))
    leaver.query.patch("/v1/me", json={"listed": True}).raise_for_status()
    instance.rebuild()
    doomed = {leaver.name.encode(), *traces_of(instance, leaver), *traces_of(instance, eraser)}
    assert in_files(instance, doomed) == doomed

    leaver.query.delete("/v1/me").raise_for_status()
    eraser.query.delete("/v1/me/stays", params={"until": iso(NOON + DAY)}).raise_for_status()

    wait_for(lambda: not in_files(instance, doomed), 120, "the deleted bytes leaving")
    kept = {keeper.name.encode(), *traces_of(instance, keeper)}
    wait_for(lambda: in_files(instance, kept) == kept, what="the other bytes staying")


def test_the_topics_keep_records_for_as_long_as_raw_fixes_are_kept(instance_on):
    instance = instance_on("kafka")
    chosen = stores.servers_of(instance) | {"kafka_prefix": "retention-", "kafka_partitions": 1}

    def holds_for(days):
        topic = ConfigResource(ConfigResourceType.TOPIC, "retention-fixes")
        (answer,) = stores.ask_admin(instance, lambda admin: admin.describe_configs([topic]))
        config = {name: value for name, value, *_ in answer.resources[0][-1]}
        found = [int(config.get(name, 0)) for name in ("retention.ms", "segment.ms", "flush.messages")]
        return found == [days * DAY * 1000, DAY * 1000, 1]

    asyncio.run(kafka.ensure_topics(Settings(**chosen)))
    wait_for(lambda: holds_for(7), what="new topics having the retention")
    asyncio.run(kafka.apply_retention(Settings(**chosen, raw_retention_days=2)))
    wait_for(lambda: holds_for(2), what="the topics following a changed setting")
