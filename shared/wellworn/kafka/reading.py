"""A topic seen from outside any consumer group."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from wellworn.errors import Unavailable
from wellworn.kafka.connecting import Waiting, as_unavailable, connection_options
from wellworn.settings import Settings

_RECORDS_PER_READ = 256


class Incoming(NamedTuple):
    partition: int
    offset: int
    value: bytes


class Log:
    """All of a topic's partitions, seen from outside any consumer group."""

    def __init__(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        self._consumer, self._partitions = consumer, partitions

    async def bounds(self) -> dict[int, range]:
        """By partition, the offsets that the broker holds now."""
        async with as_unavailable():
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
            async with as_unavailable():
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
        async with as_unavailable():
            await consumer.start()
            # A topic that was just created takes a moment to appear.
            while not (numbers := (await consumer._client.fetch_all_metadata()).partitions_for_topic(topic)):
                await asyncio.sleep(0.1)
        yield Log(consumer, [TopicPartition(topic, number) for number in sorted(numbers)])
    finally:
        await consumer.stop()


async def follow(settings: Settings, topic: str) -> AsyncIterator[bytes]:
    """Values as they are published, for a reader that can do without those that an outage makes it miss."""
    waiting = Waiting(settings)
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
