"""Brings Redis level with the fixes topic once, without joining the workers' group."""

import asyncio

from wellworn.adapters import kafka
from wellworn.adapters.kafka.event_producer import open_producer
from wellworn.adapters.kafka.log_position import open_position
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.errors import Unavailable
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn_trips.topic_recorder import TopicRecorder

_KAFKA_WITHIN_S = 60


async def catch_up(settings: Settings) -> int:
    """Returns how many records it took. After `Unavailable`, the next call or a worker goes on from there."""
    try:
        cluster = await asyncio.wait_for(kafka.ensure_topics(settings), _KAFKA_WITHIN_S)
    except TimeoutError:
        raise Unavailable(f"Kafka at {settings.kafka_servers} did not answer") from None
    async with (
        open_database(settings.redis_url.get_secret_value()) as database,
        open_producer(settings, database) as producer,
        open_position(settings, database, cluster) as position,
    ):
        recorder = TopicRecorder(
            Recorder(RedisStore(database), producer.send_changes, settings), position.offsets
        )
        wanted = await position.resume()
        async for records in position.fixes.read(wanted):
            await recorder.take(records)
        return sum(map(len, wanted.values()))
