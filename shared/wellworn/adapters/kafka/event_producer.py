"""The two hand-overs between services, as they are done over Kafka."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from itertools import chain

from wellworn.adapters import kafka
from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.topics.partitions import partitions_used
from wellworn.core.concurrency.batching import Batcher
from wellworn.recording.events import Batch, Entry, encode_entries
from wellworn.settings import Settings

_RECORD_BYTES = 200_000  # a worker buffers some hundreds of records
_ENTRY_OVERHEAD_BYTES = 300
_GATHER_S = 0.025  # while senders overlap. Ingest, Kafka and Faust each pay more for a record than for a fix.


class EventProducer:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._used: dict[tuple[str, int], int] = {}  # partitions, by topic and how many it has
        self._settings, self._publisher = settings, kafka.Publisher(settings)
        self._entries = Batcher(self._publish_entries, _GATHER_S)
        self._changes = Batcher(self._publish_changes)

    async def send_entries(self, entries: Sequence[Entry]) -> None:
        """Concurrent senders' entries share records, since Faust's cost is per record."""
        await self._entries.submit(entries)

    async def send_changes(self, changes: Sequence[tuple[str, bytes]]) -> None:
        await self._changes.submit(changes)

    async def aclose(self) -> None:
        await self._publisher.close()

    async def _partitions_used(self, topic: str) -> int:
        seen = topic, await self._publisher.partition_count(topic)
        if seen not in self._used:
            cluster, counts = await kafka.survey_topics(self._settings)
            self._used[seen] = await partitions_used(self._database, cluster, topic, counts[topic])
        return self._used[seen]

    async def _publish_entries(self, sent: list[Sequence[Entry]]) -> list[None]:
        topic = self._settings.fixes_topic
        count = await self._partitions_used(topic)
        await self._publisher.publish(topic, _packed(chain.from_iterable(sent), count))
        return [None] * len(sent)

    async def _publish_changes(self, sent: list[Sequence[tuple[str, bytes]]]) -> list[None]:
        topic = self._settings.trips_topic
        count = await self._partitions_used(topic)
        changes = chain.from_iterable(sent)
        records = (kafka.Outgoing(_partition(user, count), user.encode(), event) for user, event in changes)
        await self._publisher.publish(topic, records)
        return [None] * len(sent)


def open_producer(settings: Settings, database: Database) -> AbstractAsyncContextManager[EventProducer]:
    """Connects when first used."""
    return aclosing(EventProducer(settings, database))


def _partition(user: str, count: int) -> int:
    """User ids are random, so they spread evenly as they are."""
    return int(user, 16) % count


def _packed(entries: Iterable[Entry], partitions: int) -> Iterator[kafka.Outgoing]:
    """As few records as will hold them, in order within each partition."""
    filling: defaultdict[int, list[Entry]] = defaultdict(list)
    filled = [0] * partitions
    for entry in entries:
        partition, size = _partition(entry.user, partitions), _ENTRY_OVERHEAD_BYTES
        if isinstance(entry, Batch):
            size += len(entry.packed_fixes) + len(entry.packed_stays)
        if filled[partition] and filled[partition] + size > _RECORD_BYTES:
            yield kafka.Outgoing(partition, None, encode_entries(filling.pop(partition)))
            filled[partition] = 0
        filling[partition].append(entry)
        filled[partition] += size
    for partition, group in filling.items():
        yield kafka.Outgoing(partition, None, encode_entries(group))
