"""Creates the two topics, and keeps their retention as the settings say."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import BrokerNotAvailableError, TopicAlreadyExistsError, for_code

from wellworn.adapters.kafka.connecting import Waiting, as_unavailable, connection_options
from wellworn.core.times import DAY_S
from wellworn.errors import Unavailable
from wellworn.settings import Settings

_DEFAULT_CONFIG = 5  # the protocol's name for the source of a setting that nobody chose


@asynccontextmanager
async def _open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection_options(settings))
    try:
        async with as_unavailable():
            await admin.start()
            yield admin
    finally:
        await admin.close()


async def ensure_topics(settings: Settings) -> str:
    """Waits for Kafka and creates missing topics, so services start in any order. Gives the cluster's id."""
    waiting = Waiting(settings)
    while True:
        try:
            async with _open_admin(settings) as admin:
                return await _create_missing_topics(admin, settings)
        except Unavailable as error:
            await waiting.pause(error)


async def survey_topics(settings: Settings) -> tuple[str, dict[str, int]]:
    """Creates missing topics. Gives the cluster's id, and each topic's number of partitions."""
    async with _open_admin(settings) as admin:
        cluster = await _create_missing_topics(admin, settings)
        return cluster, await _partition_counts(admin, [settings.fixes_topic, settings.trips_topic])


async def count_partitions(settings: Settings, topic: str) -> int:
    async with _open_admin(settings) as admin:
        return (await _partition_counts(admin, [topic]))[topic]


async def _partition_counts(admin: AIOKafkaAdminClient, topics: list[str]) -> dict[str, int]:
    while True:
        counts = {each["topic"]: len(each["partitions"]) for each in await admin.describe_topics(topics)}
        if all(counts.values()):
            return counts
        await asyncio.sleep(0.1)  # a topic that was just created takes a moment to appear


async def _create_missing_topics(admin: AIOKafkaAdminClient, settings: Settings) -> str:
    cluster, existing = await admin.describe_cluster(), await admin.list_topics()
    for name in (settings.fixes_topic, settings.trips_topic):
        if name not in existing:
            replicas = await _replica_count(admin, [broker["node_id"] for broker in cluster["brokers"]])
            config = _topic_config(settings, replicas, syncs=replicas == 1 and name == settings.fixes_topic)
            topic = NewTopic(name, settings.kafka_partitions, replicas, topic_configs=config)
            _, code, *_ = (await admin.create_topics([topic])).topic_errors[0]
            if code not in (0, TopicAlreadyExistsError.errno):
                raise for_code(code)()
    return str(cluster["cluster_id"])


async def _replica_count(admin: AIOKafkaAdminClient, brokers: list[int]) -> int:
    """Brokers that are still starting are not listed, so the cluster's choice for its offsets counts too."""
    if not brokers:
        raise BrokerNotAvailableError
    overrides = await _overrides(admin, ConfigResource(ConfigResourceType.BROKER, str(brokers[0])))
    chosen = overrides.get("offsets.topic.replication.factor", 3) if overrides else 1  # 3 is Kafka's default
    return min(3, max(len(brokers), int(chosen)))


async def apply_retention(settings: Settings) -> None:
    """For topics made under another setting: deleted data must leave them before its mark leaves Redis."""
    retention = _retention_config(settings)
    async with _open_admin(settings) as admin:
        for name in (settings.fixes_topic, settings.trips_topic):
            overrides = await _overrides(admin, ConfigResource(ConfigResourceType.TOPIC, name))
            if overrides and not retention.items() <= overrides.items():
                changed = ConfigResource(ConfigResourceType.TOPIC, name, overrides | retention)
                (answer,) = await admin.alter_configs([changed])
                if code := answer.resources[0][0]:
                    raise for_code(code)()


async def _overrides(admin: AIOKafkaAdminClient, resource: ConfigResource) -> dict[str, str]:
    """The settings that are not Kafka's defaults. Empty if the cluster does not let us read them."""
    (answer,) = await admin.describe_configs([resource])
    *_, entries = answer.resources[0]
    return {name: value for name, value, _, source, *_ in entries if source != _DEFAULT_CONFIG}


def _retention_config(settings: Settings) -> dict[str, str]:
    return {
        "cleanup.policy": "delete",
        "retention.ms": str(settings.log_retention_s * 1000),
        "segment.ms": str(DAY_S * 1000),  # a segment expires whole, by its newest record
    }


def _topic_config(settings: Settings, replicas: int, *, syncs: bool) -> dict[str, str]:
    config = _retention_config(settings) | {
        "message.timestamp.type": "LogAppendTime",
        "min.insync.replicas": str(replicas // 2 + 1),
    }
    # A lone broker has no replica to outlive a power cut, so it syncs before it acknowledges.
    return config | {"flush.messages": "1"} if syncs else config
