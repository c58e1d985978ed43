"""The two topics, and durable publishing to them."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import structlog
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import BrokerNotAvailableError, KafkaError, TopicAlreadyExistsError, for_code
from aiokafka.helpers import create_ssl_context

from wellworn.errors import Unavailable
from wellworn.settings import Settings
from wellworn.times import DAY_S

SEND_DEADLINE_S = 10
_RETRY_AFTER_S = 0.5
_QUIET_FOR_S = 8
_RECORDS_PER_READ = 256
_DEFAULT_CONFIG = 5  # the protocol's name for the source of a setting that nobody chose

log = structlog.get_logger(__name__)


class Outgoing(NamedTuple):
    partition: int
    key: bytes | None
    value: bytes


class Incoming(NamedTuple):
    partition: int
    offset: int
    value: bytes


def connection_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for any aiokafka client."""
    protocol = "SSL" if settings.kafka_tls else "PLAINTEXT"
    options: dict[str, Any] = {"bootstrap_servers": settings.kafka_servers, "security_protocol": protocol}
    if settings.kafka_tls:
        options["ssl_context"] = create_ssl_context(cafile=settings.kafka_ca_file)
    if settings.kafka_username:
        options |= {
            "security_protocol": f"SASL_{protocol}",
            "sasl_mechanism": settings.kafka_sasl_mechanism,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password.get_secret_value()
            if settings.kafka_password
            else "",
        }
    return options


@asynccontextmanager
async def _as_unavailable() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(SEND_DEADLINE_S):
            yield
    except (KafkaError, OSError) as error:
        raise Unavailable(f"Kafka cannot be used now ({type(error).__name__})") from error


class _Waiting:
    """Says nothing of a broker that merely starts a little later than its clients."""

    def __init__(self, settings: Settings) -> None:
        self._servers, self._quiet_until = settings.kafka_servers, time.monotonic() + _QUIET_FOR_S

    async def pause(self, cause: Exception) -> None:
        if time.monotonic() > self._quiet_until:
            log.warning("waiting for Kafka", servers=self._servers, cause=str(cause))
            self._quiet_until = time.monotonic() + _QUIET_FOR_S
        await asyncio.sleep(_RETRY_AFTER_S)


@asynccontextmanager
async def _open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection_options(settings))
    try:
        async with _as_unavailable():
            await admin.start()
            yield admin
    finally:
        await admin.close()


async def ensure_topics(settings: Settings) -> str:
    """Waits for Kafka and creates missing topics, so services start in any order. Gives the cluster's id."""
    waiting = _Waiting(settings)
    while True:
        try:
            async with _open_admin(settings) as admin:
                return await _create_missing_topics(admin, settings)
        except Unavailable as error:
            await waiting.pause(error)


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
    return min(3, max(len(brokers), int(overrides.get("offsets.topic.replication.factor", 1))))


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


class Publisher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._producer: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()

    async def partition_count(self, topic: str) -> int:
        async with self._connected() as producer:
            return len(await producer.partitions_for(topic))

    async def publish(self, topic: str, records: Iterable[Outgoing]) -> None:
        """Returns once the broker has every record. After `Unavailable` some may still arrive."""
        async with self._connected() as producer:
            await asyncio.gather(
                *[
                    await producer.send_batch(batch, topic, partition=partition)
                    for partition, batch in _batches(producer, records)
                ]
            )

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[AIOKafkaProducer]:
        producer = self._producer
        try:
            async with _as_unavailable():
                yield (producer := producer or await self._connect())
        except Unavailable:
            # An idempotent producer retries for ever, and never recovers from a gap in its sequence numbers.
            if producer is self._producer:
                await self.close()
            raise

    async def _connect(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._producer is None:
                options = connection_options(self._settings)
                producer = AIOKafkaProducer(**options, enable_idempotence=True, max_batch_size=256 * 1024)
                try:
                    await producer.start()
                except BaseException:
                    await _abandon(producer)
                    raise
                self._producer = producer
            return self._producer

    async def close(self) -> None:
        if producer := self._producer:
            self._producer = None
            await _abandon(producer)


def _batches(producer: AIOKafkaProducer, records: Iterable[Outgoing]) -> Iterator[tuple[int, Any]]:
    """(partition, batch), in order within a partition. Sent singly, each record would cost a future."""
    filling: dict[int, Any] = {}
    for partition, key, value in records:
        while partition not in filling or not filling[partition].append(timestamp=None, key=key, value=value):
            if partition in filling:
                yield partition, filling[partition]
            filling[partition] = producer.create_batch()
    yield from filling.items()


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Stops a producer without waiting for a broker that may be gone."""
    try:
        await asyncio.wait_for(producer.stop(), 1)
    except (TimeoutError, KafkaError):
        # Left running, its sender would retry for ever, and deliver long after the caller was told it failed.
        if sending := producer._sender.sender_task:
            sending.cancel()
        await producer.client.close()


class Log:
    """All of a topic's partitions, seen from outside any consumer group."""

    def __init__(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        self._consumer, self._partitions = consumer, partitions

    async def bounds(self) -> dict[int, range]:
        """By partition, the offsets that the broker holds now."""
        async with _as_unavailable():
            first = await self._consumer.beginning_offsets(self._partitions)
            end = await self._consumer.end_offsets(self._partitions)
        return {each.partition: range(first[each], end[each]) for each in self._partitions}

    async def read(self, wanted: Mapping[int, range]) -> AsyncIterator[list[Incoming]]:
        """At least the offsets `wanted` of each partition."""
        unread = [each for each in self._partitions if wanted.get(each.partition)]
        self._consumer.assign(unread)
        for each in unread:
            self._consumer.seek(each, wanted[each.partition].start)
        while unread:
            async with _as_unavailable():
                while not (
                    found := await self._consumer.getmany(
                        *unread, timeout_ms=1000, max_records=_RECORDS_PER_READ
                    )
                ):
                    pass
            yield [
                Incoming(one.partition, one.offset, one.value or b"") for own in found.values() for one in own
            ]
            for each, own in found.items():
                if own[-1].offset + 1 >= wanted[each.partition].stop:
                    unread.remove(each)

    async def follow(self) -> AsyncIterator[bytes]:
        """Every value published from now on."""
        self._consumer.assign(self._partitions)
        async for record in self._consumer:
            yield record.value or b""


@asynccontextmanager
async def open_log(settings: Settings, topic: str) -> AsyncIterator[Log]:
    consumer = AIOKafkaConsumer(**connection_options(settings), auto_offset_reset="latest")
    try:
        async with _as_unavailable():
            await consumer.start()
            # A topic that was just created takes a moment to appear.
            while not (numbers := (await consumer._client.fetch_all_metadata()).partitions_for_topic(topic)):
                await asyncio.sleep(0.1)
        yield Log(consumer, [TopicPartition(topic, number) for number in sorted(numbers)])
    finally:
        await consumer.stop()


async def follow(settings: Settings, topic: str) -> AsyncIterator[bytes]:
    """Values as they are published, for a reader that can do without those that an outage makes it miss."""
    waiting = _Waiting(settings)
    while True:
        try:
            async with open_log(settings, topic) as opened:
                async for value in opened.follow():
                    yield value
        except (Unavailable, KafkaError) as error:
            await waiting.pause(error)


def lag(held: dict[int, range], processed: dict[int, int]) -> dict[int, int]:
    """By partition, how many of the records `held` are still to be processed."""
    return {
        number: len(range(max(span.start, processed.get(number, 0)), span.stop))
        for number, span in held.items()
    }
