"""What an erasure covers, and the mark that it leaves so that a replay does not undo it."""

from collections.abc import Sequence

import msgspec
import numpy as np

from wellworn.arrays import Floats, Ints, Mask
from wellworn.events import Batch, Erasure
from wellworn.storage.database import Command
from wellworn.storage.tracks import RedisTrack
from wellworn.times import DAY_S
from wellworn.tracking.breaks import is_break, with_breaks
from wellworn.tracking.fixes import E7, Fixes
from wellworn.tracking.ledger import rewrite_days
from wellworn.tracking.stays import CHECK_IN, READY_MADE, StayRules, Stays, has_flag, name_key

Span = tuple[int, int]


class Mark(msgspec.Struct, frozen=True):
    """Kept for as long as the log may still hold what was erased."""

    erasure: Erasure
    spans: dict[int, list[Span]]  # by track, when the erased stays and fixes were
    settled: bool  # applied at its own position in the log, after every batch that came before it


def covered_stays(erasure: Erasure, stays: Stays) -> Mask:
    """A stay that only partly lies in the span goes whole."""
    return _covers(erasure, stays["arrived"], stays["left"], stays["lat"], stays["lon"])


def without_erased(batch: Batch, marks: Sequence[Mark]) -> Batch:
    """Of a later batch, only what was erased: phones resend old fixes by themselves.

    An import is deliberate, and brings them back.
    """
    fixes, stays, track = batch.fixes, batch.stays, name_key(batch.device)
    earliest = fixes["time"].min().item() if len(fixes) else None
    for mark in marks:
        came_before, spans = batch.at <= mark.erasure.at, mark.spans.get(track, [])
        if came_before:
            fixes = fixes[~_covered_fixes(mark.erasure, fixes, spans)]
            stays = stays[~covered_stays(mark.erasure, stays)]
        elif batch.receipt is None and spans and earliest is not None and earliest <= spans[-1][1]:
            fixes = fixes[~_within(fixes["time"], spans)]
    return msgspec.structs.replace(batch, packed_fixes=fixes.tobytes(), packed_stays=stays.tobytes())


async def erase_from_track(
    track: RedisTrack, mark: Mark, doomed: Stays, rules: StayRules
) -> tuple[list[Command], list[Span]]:
    """The writes that remove the raw fixes in the erasure and behind the `doomed` stays, and their spans."""
    erasure, own = (
        mark.erasure,
        doomed[(doomed["track"] == track.key) & ~has_flag(doomed, CHECK_IN | READY_MADE)],
    )
    of_stays: list[Span] = own[["arrived", "left"]].tolist()
    first = int(own["arrived"].min(initial=erasure.since)) // DAY_S
    last = int(own["left"].max(initial=erasure.until)) // DAY_S
    rewritten, spans = {}, [*mark.spans.get(track.key, []), *of_stays]
    for number in track.days:
        if first <= number <= last:
            fixes = await track.fixes(number)
            erased = _covered_fixes(erasure, fixes, of_stays) & ~is_break(fixes)
            if erased.any():
                rewritten[number] = with_breaks(fixes, erased)
                starts, stops = np.flatnonzero(np.diff(erased, prepend=False, append=False)).reshape(-1, 2).T
                spans += zip(fixes["time"][starts].tolist(), fixes["time"][stops - 1].tolist(), strict=True)
    writes = list(track.writes(await rewrite_days(track, rewritten, rules), expires_at=None))
    whole_range = [] if erasure.box or erasure.circle else [(erasure.since, erasure.until)]
    writes += await track.forgetting_writes([*spans, *whole_range])
    return writes, sorted(set(spans), key=lambda span: span[1])


def _covered_fixes(erasure: Erasure, fixes: Fixes, spans: Sequence[Span]) -> Mask:
    time = fixes["time"]
    return _covers(erasure, time, time, fixes["lat_e7"] / E7, fixes["lon_e7"] / E7) | _within(time, spans)


def _within(times: Ints, spans: Sequence[Span]) -> Mask:
    """Both ends count, and the spans may overlap."""
    starts, ends = np.sort(np.array(spans, dtype=np.int64).reshape(-1, 2), axis=0).T
    return np.asarray(
        np.searchsorted(starts, times, side="right") > np.searchsorted(ends, times, side="left")
    )


def _covers(erasure: Erasure, starts: Ints, ends: Ints, lat: Floats, lon: Floats) -> Mask:
    covered = (ends >= erasure.since) & (starts <= erasure.until)
    area = erasure.box or erasure.circle
    return covered & area.contains(lat, lon) if area else covered
