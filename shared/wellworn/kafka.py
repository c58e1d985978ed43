"""The two topics, and durable publishing to them."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from aiokafka.helpers import create_ssl_context

from wellworn.errors import Unavailable
from wellworn.settings import Settings
from wellworn.times import DAY_S

SEND_DEADLINE_S = 10


class Outgoing(NamedTuple):
    partition: int
    key: bytes | None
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


async def ensure_topics(settings: Settings) -> str:
    """Creates missing topics, so that services may start in any order. Returns the cluster's id."""
    admin = AIOKafkaAdminClient(**connection_options(settings))
    try:
        async with _as_unavailable():
            await admin.start()
            cluster = await admin.describe_cluster()
            existing = await admin.list_topics()
            replicas = min(3, len(cluster["brokers"]))
            for name in (settings.fixes_topic, settings.trips_topic):
                if name not in existing:
                    config = _topic_config(
                        settings, replicas, syncs=replicas == 1 and name == settings.fixes_topic
                    )
                    topic = NewTopic(name, settings.kafka_partitions, replicas, topic_configs=config)
                    _, code, *_ = (await admin.create_topics([topic])).topic_errors[0]
                    if code not in (0, TopicAlreadyExistsError.errno):
                        raise for_code(code)()
    finally:
        await admin.close()
    return str(cluster["cluster_id"])


def _topic_config(settings: Settings, replicas: int, *, syncs: bool) -> dict[str, str]:
    config = {
        "cleanup.policy": "delete",
        "message.timestamp.type": "LogAppendTime",
        "retention.ms": str(settings.log_retention_s * 1000),
        "segment.ms": str(DAY_S * 1000),  # only closed segments expire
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
                *[await producer.send(topic, value, key, number) for number, key, value in records]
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


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Stops a producer without waiting for a broker that may be gone."""
    try:
        await asyncio.wait_for(producer.stop(), 1)
    except (TimeoutError, KafkaError):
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


def lag(held: dict[int, range], processed: dict[int, int]) -> dict[int, int]:
    """By partition, how many of the records `held` are still to be processed."""
    return {
        number: len(range(max(span.start, processed.get(number, 0)), span.stop))
        for number, span in held.items()
    }
