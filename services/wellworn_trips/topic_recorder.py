"""Records a run of the fixes topic, and only then moves the offsets in Redis past it."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import structlog

from wellworn.adapters.kafka import Incoming
from wellworn.adapters.redis.topics.offsets import Offsets
from wellworn.adapters.telemetry import metrics
from wellworn.errors import Unavailable
from wellworn.recording.events import decode_entries
from wellworn.recording.recorder import BAD_VALUES, Recorder

_STEP_BYTES = 2_000_000  # about a second of work, so that a backlog of imports never looks like a stall
_RETRY_AFTER_S = 0.25

log = structlog.get_logger(__name__)


class OutOfStep(Unavailable):
    """Redis and the reader disagree on the position. Only reading again from Redis's offsets helps."""


class TopicRecorder:
    def __init__(self, recorder: Recorder, offsets: Offsets) -> None:
        self._recorder, self._offsets = recorder, offsets

    async def take(self, records: Sequence[Incoming]) -> None:
        """Safe to repeat after any failure."""
        runs = _consecutive_runs(records)
        await self._record(records)
        stamps = dict(sorted((record.partition, record.stamp) for record in records))  # the highest of each
        if not await self._offsets.advance(runs, stamps):
            raise OutOfStep(f"Redis has not seen all that precedes these partitions' offsets: {runs}")

    async def take_patiently(
        self, records: Sequence[Incoming], on_step: Callable[[Sequence[Incoming]], None]
    ) -> None:
        """Waits for as long as Redis or Kafka is away."""
        for step in _bounded(records):
            waiting = False
            while True:
                try:
                    await self.take(step)
                    break
                except OutOfStep:
                    raise
                except Unavailable as error:
                    if not waiting:
                        log.warning("waiting to record", cause=str(error))
                    waiting = True
                    await asyncio.sleep(_RETRY_AFTER_S)
            on_step(step)

    async def _record(self, records: Sequence[Incoming]) -> None:
        """One user's entry must not stop everybody. It stays in the log, where a replay finds it."""
        with suppress(*BAD_VALUES):
            await self._recorder.record_all(decode_entries(*(record.value for record in records)))
            return
        if half := len(records) // 2:
            await self._record(records[:half])
            await self._record(records[half:])
            return
        with _skipping(records[0], "malformed"):
            for entry in decode_entries(records[0].value):
                with _skipping(records[0], "unrecordable"):
                    await self._recorder.record_all([entry])


@contextmanager
def _skipping(record: Incoming, reason: str) -> Iterator[None]:
    try:
        yield
    except BAD_VALUES:
        metrics.RECORDS_SKIPPED.labels("fixes", reason).inc()
        log.exception("skipped an entry", reason=reason, partition=record.partition, offset=record.offset)


def _bounded(records: Sequence[Incoming]) -> Iterator[Sequence[Incoming]]:
    start = filled = 0
    for stop, record in enumerate(records, start=1):
        filled += len(record.value)
        if filled >= _STEP_BYTES or stop == len(records):
            yield records[start:stop]
            start, filled = stop, 0


def _consecutive_runs(records: Sequence[Incoming]) -> list[tuple[int, range]]:
    """(partition, offsets). A rebalance can put two runs of one partition into a step."""
    runs: dict[int, list[range]] = {}
    for partition, offset, *_ in records:
        own = runs.setdefault(partition, [])
        start = own.pop().start if own and own[-1].stop == offset else offset
        own.append(range(start, offset + 1))
    return [(partition, run) for partition, own in runs.items() for run in own]
