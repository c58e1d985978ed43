"""Looks into an instance's Redis and Kafka, which are the test's own."""

import asyncio
import json

import numpy as np
import redis
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient

from wellworn.adapters import kafka
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.users.histories import Histories
from wellworn.settings import Settings
from wellworn.tracking.fixes import no_fixes


def servers_of(instance):
    """The settings that reach them."""
    return json.loads((instance.data / "servers.json").read_text())


def redis_of(instance):
    return redis.Redis.from_url(servers_of(instance)["redis_url"], socket_timeout=30)


def stored(instance, users):
    """For each user id, the packed stays and the packed raw fixes."""

    async def of_user(histories, user):
        days = [day async for day in histories.retained_fixes(user, "")]
        return set((await histories.snapshot(user))[1]), np.concatenate([no_fixes(), *days]).tobytes()

    async def read():
        async with open_database(servers_of(instance)["redis_url"]) as database:
            return await asyncio.gather(*(of_user(Histories(database), user) for user in users))

    return asyncio.run(read())


def bounds(instance, topic):
    async def read():
        async with kafka.open_log(Settings(**servers_of(instance)), topic) as log:
            return await log.bounds()

    return asyncio.run(read())


def published_since(instance, topic, earlier_bounds):
    async def read():
        async with kafka.open_log(Settings(**servers_of(instance)), topic) as log:
            now = await log.bounds()
            wanted = {number: range(span.stop, now[number].stop) for number, span in earlier_bounds.items()}
            return [record.value async for records in log.read(wanted) for record in records]

    return asyncio.run(read())


def ask_admin(instance, question):
    async def ask():
        admin = AIOKafkaAdminClient(**kafka.connection_options(Settings(**servers_of(instance))))
        try:
            await admin.start()
            return await question(admin)
        finally:
            await admin.close()

    return asyncio.run(ask())


def publish(instance, topic, values, partition=0):
    async def send():
        options = kafka.connection_options(Settings(**servers_of(instance)))
        async with AIOKafkaProducer(**options, acks="all") as producer:
            for value in values:
                await producer.send_and_wait(topic, value, b"foreign", partition)

    asyncio.run(send())
