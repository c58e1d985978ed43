"""Faust's Kafka consumer, less two habits that suit many topics and cost a single one dearly."""

import asyncio
from typing import Any

from faust.transport.drivers.aiokafka import Consumer
from faust.types import TP
from mode.services import WaitResults

_LOOK_FOR_ROOM_EVERY_S = 0.005


class OneTopicConsumer(Consumer):
    inbox: "asyncio.Queue[Any] | None" = None  # the agent's

    def on_buffer_full(self, tp: TP) -> None:
        """Faust would pause the partition, and then idle for a second. Waiting for room is enough."""

    async def wait_first(self, *waits: Any, timeout: Any = None) -> WaitResults:  # noqa: ASYNC109
        """Faust races each record's delivery against a rebalance, with four tasks.

        That is most of what a record costs. Once there is room, and no rebalance, a delivery cannot wait.
        """
        if len(waits) == 2 and self.inbox is not None:
            delivery, rebalance = waits
            while self.flow_active and self.app.flow_control.is_active():
                if not self.inbox.full():
                    rebalance.close()
                    return WaitResults([delivery], [await delivery], False)
                await asyncio.sleep(_LOOK_FOR_ROOM_EVERY_S)
        return await super().wait_first(*waits, timeout=timeout)
