"""What an erasure covers, and the mark that it leaves so that a replay does not undo it."""

from collections.abc import Sequence

import msgspec
import numpy as np

from wellworn.arrays import Floats, Ints, Mask
from wellworn.events import Batch, Erasure
from wellworn.tracking.fixes import E7
from wellworn.tracking.stays import Stays

Span = tuple[int, int]


class Mark(msgspec.Struct, frozen=True):
    """Kept for as long as the log may still hold what was erased."""

    erasure: Erasure
    spans: list[Span]  # of the stays that it removed, whose fixes can lie outside it
    reaches: int  # the last time that either covers, so that live fixes pass at a glance
    settled: bool  # applied at its own position in the log, after every batch that came before it


def covered_stays(erasure: Erasure, stays: Stays) -> Mask:
    """A stay that only partly lies in the span goes whole."""
    return _covers(erasure, stays["arrived"], stays["left"], stays["lat"], stays["lon"])


def without_erased(batch: Batch, marks: Sequence[Mark]) -> Batch:
    """Phones resend old fixes by themselves. Only a later import, which is deliberate, brings them back."""
    fixes, stays = batch.fixes, batch.stays
    earliest = np.concatenate([fixes["time"], stays["arrived"]]).min(initial=np.iinfo(np.int64).max).item()
    for mark in marks:
        if earliest <= mark.reaches and (batch.receipt is None or batch.at <= mark.erasure.at):
            time = fixes["time"]
            erased = _covers(mark.erasure, time, time, fixes["lat_e7"] / E7, fixes["lon_e7"] / E7)
            fixes = fixes[~(erased | within_spans(time, mark.spans))]
            stays = stays[~covered_stays(mark.erasure, stays)]
    return msgspec.structs.replace(batch, packed_fixes=fixes.tobytes(), packed_stays=stays.tobytes())


def within_spans(times: Ints, spans: Sequence[Span]) -> Mask:
    """Both ends count, and the spans may overlap."""
    starts, ends = np.sort(np.array(spans, dtype=np.int64).reshape(-1, 2), axis=0).T
    return np.asarray(
        np.searchsorted(starts, times, side="right") > np.searchsorted(ends, times, side="left")
    )


def _covers(erasure: Erasure, starts: Ints, ends: Ints, lat: Floats, lon: Floats) -> Mask:
    covered = (ends >= erasure.since) & (starts <= erasure.until)
    area = erasure.box or erasure.circle
    return covered & area.contains(lat, lon) if area else covered
