import asyncio

from wellworn.core.concurrency.batching import Batcher


def gathering(groups, gather_s):
    async def run(items):
        groups.append(items)
        return items

    return Batcher(run, gather_s)


async def test_a_lone_task_never_waits_for_company():
    batcher = gathering(groups := [], gather_s=3600)
    async with asyncio.timeout(60):
        for item in range(3):
            await batcher.submit(item)
    assert groups == [[0], [1], [2]]


async def test_after_a_group_of_several_the_next_gathers():
    batcher = gathering(groups := [], gather_s=0.5)
    await asyncio.gather(batcher.submit(0), batcher.submit(1))
    replies = []
    for item in (2, 3, 4):
        replies.append(batcher.submit(item))
        await asyncio.sleep(0)
    assert (await asyncio.gather(*replies), groups) == ([2, 3, 4], [[0, 1], [2, 3, 4]])
    await batcher.idle()


async def test_gathering_outlasts_a_pause_and_ends_once_every_sender_is_back():
    batcher = gathering(groups := [], gather_s=3600)

    async def send_twice(item, pause_s):
        await batcher.submit(item)
        await asyncio.sleep(pause_s)
        await batcher.submit(item)

    async with asyncio.timeout(60):
        await asyncio.gather(send_twice(0, 0), send_twice(1, 0.02))
    assert groups == [[0, 1], [0, 1]]
