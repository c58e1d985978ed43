import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from wellworn.core.concurrency.background_thread import in_background


async def test_threads_switch_often_until_cancelled_work_has_really_ended():
    usual_s, began, may_end = sys.getswitchinterval(), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        task = asyncio.create_task(in_background(lambda: (began.set(), may_end.wait(10)), thread))
        await asyncio.to_thread(began.wait)
        task.cancel()
        await asyncio.wait([task])
        meanwhile_s = sys.getswitchinterval()
        may_end.set()
    assert meanwhile_s < 0.001 < usual_s == sys.getswitchinterval()
