"""The fixes topic changes behind the services' backs."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, RecordsToDelete

from tests.integration.phone import Phone
from wellworn.adapters import kafka
from wellworn.adapters.kafka.event_producer import open_producer
from wellworn.adapters.kafka.log_position import open_position
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.telemetry import troubles
from wellworn.settings import Settings
from wellworn_trips.catching_up import catch_up


class Topic:
    def __init__(self, settings, database, cluster):
        self.settings, self.database, self.cluster = settings, database, cluster
        self.name = settings.fixes_topic
        self.first = TopicPartition(self.name, 0)

    async def register(self, count):
        """New users' ids, each sent in a record of its own."""
        phones = [Phone(self.database) for _ in range(count)]
        async with open_producer(self.settings, self.database) as producer:
            for phone in phones:
                await producer.send_entries([phone.registration])
        return {phone.id for phone in phones}

    async def registered(self):
        return {account.id for account in await Accounts(self.database).all()}

    @asynccontextmanager
    async def admin(self):
        admin = AIOKafkaAdminClient(**kafka.connection_options(self.settings))
        try:
            await admin.start()
            yield admin
        finally:
            await admin.close()

    async def make_anew(self):
        async with self.admin() as admin:
            await admin.delete_topics([self.name])
            while self.name in await admin.list_topics():
                await asyncio.sleep(0.05)
        await kafka.ensure_topics(self.settings)

    async def store_as_format_1(self, offset):
        await self.database.call("HSET", keys.offsets(self.cluster, self.name), 0, offset)
        options = kafka.connection_options(self.settings) | {"enable_auto_commit": False}
        async with AIOKafkaConsumer(group_id=kafka.workers_group(self.settings), **options) as consumer:
            consumer.assign([self.first])
            await consumer.commit({self.first: offset})

    def position(self):
        return open_position(self.settings, self.database, self.cluster)

    async def troubles(self):
        async with self.position() as position:
            await position.watch()
        return {trouble.kind for trouble in troubles.current()}


@pytest.fixture
async def topic(database, redis_settings, kafka_settings):
    own = {"kafka_prefix": f"{secrets.token_hex(4)}-", "kafka_partitions": 1}
    settings = Settings(**redis_settings | kafka_settings | own)
    yield Topic(settings, database, await kafka.ensure_topics(settings))
    for trouble in troubles.current():
        troubles.end(trouble.kind)


@pytest.mark.parametrize("grown_to", [1, 3, 5])
async def test_nothing_is_skipped_on_a_topic_made_anew(topic, grown_to):
    earlier = await topic.register(3)
    assert (await catch_up(topic.settings), await catch_up(topic.settings)) == (3, 0)
    assert await topic.troubles() == set()
    await topic.make_anew()
    later = await topic.register(grown_to)
    assert await topic.troubles() == {"log_replaced"}
    assert (await catch_up(topic.settings), await catch_up(topic.settings)) == (grown_to, 0)
    assert await topic.registered() == earlier | later
    assert await topic.troubles() == {"log_replaced"}


async def test_a_worker_that_read_on_into_a_new_topic_is_found_out(topic):
    await topic.register(2)
    await catch_up(topic.settings)
    async with topic.position() as position:
        await position.offsets.confirm({0: (await position.offsets.bookmarks())[0].latest})
        await topic.make_anew()
        later = await topic.register(3)
        async for (record,) in position.fixes.read({0: range(2, 3)}):
            assert await position.offsets.advance([(0, range(2, 3))], {0: record.stamp})
    assert await catch_up(topic.settings) == 3
    assert await topic.registered() >= later


async def test_offsets_of_format_1_count_until_their_topic_is_gone(topic):
    await topic.register(3)
    await topic.store_as_format_1(2)
    assert await catch_up(topic.settings) == 1
    assert await topic.troubles() == set()

    await topic.database.call("DEL", keys.offsets(topic.cluster, topic.name))
    await topic.store_as_format_1(2)
    await topic.make_anew()
    later = await topic.register(4)
    assert await catch_up(topic.settings) == 4
    assert await topic.registered() >= later


@pytest.mark.parametrize(
    ("dropped", "taken", "named"),
    [(1, 3, set()), (2, 3, set()), (3, 2, {"records_lost"}), (5, 0, {"records_lost"})],
)
async def test_only_records_dropped_unread_are_named_as_lost(topic, dropped, taken, named):
    await topic.register(2)
    await catch_up(topic.settings)
    await topic.register(3)
    async with topic.admin() as admin:
        await admin.delete_records({topic.first: RecordsToDelete(dropped)})
    assert await topic.troubles() == named, "with no worker running"
    assert await catch_up(topic.settings) == taken
    assert await topic.troubles() == named
    await topic.database.call("DEL", keys.notice("records_lost"))
    assert await topic.troubles() == set()


async def test_added_partitions_are_named_and_move_no_user(topic):
    assert await topic.troubles() == set()
    async with topic.admin() as admin, topic.position() as position:
        await admin.create_partitions({topic.name: NewPartitions(12)})
        while position.fixes.partition_count < 12:
            await position.fixes.find_partitions()
        await topic.register(20)
        assert {n: len(span) for n, span in (await position.fixes.bounds()).items() if span} == {0: 20}
    assert await topic.troubles() == {"partitions_changed"}
    assert await catch_up(topic.settings) == 20


async def test_a_replay_that_two_workers_begin_in_turn_names_no_loss(topic):
    settings = topic.settings.model_copy(
        update={"kafka_prefix": f"{secrets.token_hex(4)}-", "kafka_partitions": 2}
    )
    topic = Topic(settings, topic.database, await kafka.ensure_topics(settings))
    await topic.register(30)
    async with topic.admin() as admin:
        await admin.delete_records({TopicPartition(topic.name, n): RecordsToDelete(1) for n in (0, 1)})
    async with topic.position() as position:
        assert [(await position.resume([n]))[n].start for n in (0, 1)] == [1, 1]
    assert await topic.troubles() == set()
