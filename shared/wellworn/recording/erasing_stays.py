"""Applies an erasure to a stored history."""

import asyncio
import time
from functools import partial

import numpy as np
from msgspec.structs import replace

from wellworn.core.arrays import Mask
from wellworn.core.times import DAY_S
from wellworn.geo import Circle
from wellworn.recording.commits import Commits
from wellworn.recording.events import Erasure, OneStay
from wellworn.recording.journal import Erased, Journal
from wellworn.recording.store import Deletion, Store, Track, TrackDeletion, UserState
from wellworn.recording.tombstones import (
    Span,
    Tombstone,
    covered_fixes,
    covered_stays,
    is_detected,
    latest_by_any_clock,
    merged,
    with_tombstones,
    within,
)
from wellworn.tracking.breaks import is_break, with_breaks
from wellworn.tracking.fix_origins import without_erased
from wellworn.tracking.fixes import Fixes
from wellworn.tracking.listing import Listing, Removal, identities
from wellworn.tracking.packed_stays import split_records
from wellworn.tracking.redetection import extent_of, rewrite_days, spans_of_day, without_minutes
from wellworn.tracking.stays import (
    CHECK_IN,
    OPEN,
    READY_MADE,
    STAY,
    StayRules,
    Stays,
    has_flag,
    with_local_time,
)

_NEIGHBOUR_IN_RADII = 3  # a stay this near may have fixes within the other's circle
_MOST_OVERHANGING = 8  # so that made-up stays cannot make the work quadratic


def erasure_of(listing: Listing, id: str, rules: StayRules, user: str, at: float) -> Erasure | None:
    """Of the stay with this id, if there is one. It says when and where, for fixes still on their way."""
    if not (named := listing.named(id)).any():
        return None
    arrived, left, lat, lon, flags = listing.stays[named][["arrived", "left", "lat", "lon", "flags"]].item(0)
    if flags & CHECK_IN:
        return Erasure(user=user, at=at, since=arrived, until=left, stay=OneStay(id))
    records = listing.records
    near = Circle(lat, lon, _NEIGHBOUR_IN_RADII * rules.radius_m).contains(records["lat"], records["lon"])
    near &= (records["left"] >= arrived) & (records["arrived"] <= left) & ~has_flag(records, CHECK_IN)
    spared = set(records["track"][near & listing.records_of(~named)].tolist())
    latest = dict(records[is_detected(records)][["track", "arrived"]].tolist())
    unended = records[listing.records_of(named) & has_flag(records, OPEN)][["track", "arrived"]].tolist()
    growing = {track for track, began in unended if began == latest[track]}
    stay = OneStay(id, spared=tuple(spared), growing=tuple(growing))
    circle = Circle(lat, lon, rules.radius_m)
    return Erasure(user=user, at=at, since=arrived, until=left, circle=circle, stay=stay)


class StayEraser:
    def __init__(
        self, store: Store, commits: Commits, journal: Journal, rules: StayRules, tombstones_last_s: int
    ) -> None:
        self._store, self._commits, self._journal = store, commits, journal
        self._rules, self._tombstones_last_s = rules, tombstones_last_s

    async def erase(self, erasure: Erasure, *, settles: bool) -> None:
        """Removes the covered stays with all their records. Their neighbours remain as they were found."""
        user, at, lasts_s = erasure.user, erasure.at, self._tombstones_last_s
        while state := await self._store.state(user):
            own = (each for each in state.tombstones if each.erasure == erasure)
            if (earlier := next(own, Tombstone(erasure, {}, False))).settled:
                await self._commits.empty_outbox(state)
                return
            listing = await self._listing(user)
            removal = listing.removal(covered := covered_stays(erasure, listing))
            lead_in = _lead_in(erasure, listing.records, self._rules)
            tracks, spans = await self._from_tracks(earlier, removal.erased, lead_in)
            overhanging = (*earlier.overhanging, *_overhanging(erasure, listing, covered, self._rules))
            tombstone, given = Tombstone(erasure, spans, settles, overhanging), _given(removal)
            recent = time.time() - lasts_s
            others = [each for each in state.tombstones if each is not earlier and each.erasure.at > recent]
            noted = {track: own for track, own in spans.items() if own}
            kept = removal.remaining[~is_detected(removal.remaining)][["arrived", "left"]].tolist()
            await self._journal.note(Erased(user=user, at=at, spans=noted, given=given, kept=kept))
            erased = with_tombstones(state.erased, [tombstone])
            if await self._commit(
                state, removal, Deletion(at, tracks, given, erased, [*others, tombstone], lasts_s)
            ):
                return

    async def erase_again(self, note: Erased) -> None:
        """From restored data, unless that has seen it. It leaves no tombstone, so a log can replay it."""
        # This covers nothing by itself: the note says what went.
        nothing = Erasure(user=note.user, at=note.at, since=0, until=0, stay=OneStay(""))
        while state := await self._store.state(note.user):
            if any(each.settled and each.erasure.at == note.at for each in state.tombstones):
                return
            listing = await self._listing(note.user)
            if len((cut := _cut_again(note, listing.records)).records):
                await self._commit(state, cut, Deletion(note.at, [], [], state.erased))
                continue
            removal = listing.removal(_noted_stays(note, listing))
            doomed = np.concatenate([removal.erased, _as_records(note.spans)])
            tracks, _ = await self._from_tracks(Tombstone(nothing, {}, True), doomed)
            erased = with_tombstones(state.erased, [Tombstone(nothing, note.spans, True)])
            if await self._commit(
                state, removal, Deletion(note.at, tracks, _given(removal) + note.given, erased)
            ):
                return

    async def _listing(self, user: str) -> Listing:
        return await asyncio.to_thread(Listing, await self._store.stays(user), self._rules)

    async def _from_tracks(
        self, tombstone: Tombstone, doomed: Stays, lead_in: Erasure | None = None
    ) -> tuple[list[TrackDeletion], dict[int, list[Span]]]:
        deletions, spans = [], {}
        for track in await self._store.tracks(tombstone.erasure.user):
            deletion, spans[track.key] = await _from_track(track, tombstone, doomed, lead_in, self._rules)
            deletions.append(deletion)
        return deletions, spans

    async def _commit(self, state: UserState, removal: Removal, deletion: Deletion) -> bool:
        removed, added = split_records(removal.records.tobytes()), split_records(removal.remaining.tobytes())
        (is_stored,) = await self._commits.commit(
            [await self._commits.draft(state, deletion, removed, added)]
        )
        return is_stored


async def _from_track(
    track: Track, tombstone: Tombstone, doomed: Stays, lead_in: Erasure | None, rules: StayRules
) -> tuple[TrackDeletion, list[Span]]:
    """What removes the raw fixes in the erasure and behind the `doomed` stays, and their spans."""
    erasure, own = tombstone.erasure, doomed[(doomed["track"] == track.key) & is_detected(doomed)]
    of_stays = merged(own[["arrived", "left"]].tolist())
    until = (
        latest_by_any_clock(erasure) if erasure.stay and track.key in erasure.stay.growing else erasure.until
    )
    first = int(own["arrived"].min(initial=(lead_in or erasure).since)) // DAY_S
    last = int(own["left"].max(initial=until)) // DAY_S
    rewritten, spans = {}, [*tombstone.spans.get(track.key, []), *of_stays]
    givers = {}

    def is_erased(number: int, fixes: Fixes) -> Mask:
        erased = covered_fixes(erasure, fixes, track.key, until)
        erased |= within(fixes["time"], spans_of_day(of_stays, number))
        if lead_in:
            erased |= covered_fixes(lead_in, fixes, track.key, lead_in.until)
        return erased & ~is_break(fixes)

    for number in track.days:
        if first <= number <= last:
            fixes = await track.fixes(number)
            if (erased := is_erased(number, fixes)).any():
                rewritten[number] = with_breaks(fixes, erased)
                starts, stops = np.flatnonzero(np.diff(erased, prepend=False, append=False)).reshape(-1, 2).T
                spans += zip(fixes["time"][starts].tolist(), fixes["time"][stops - 1].tolist(), strict=True)
            if len(fixes) and (day := await track.day(number)) and day.givers:
                after = rewritten.get(number, fixes)
                givers[number] = day, without_erased(day.givers, fixes, after, partial(is_erased, number))
    change, by_day = await rewrite_days(track, rewritten, rules), await track.minutes_by_day()
    for number, (day, packed) in givers.items():
        change.records[number] = change.records.get(number, day)._replace(givers=packed)
    whole_range = []
    if not (erasure.box or erasure.circle or erasure.stay):
        whole_range.append((erasure.since, erasure.until))
        extents = (extent_of(minutes, number) for number, minutes in by_day.items() if any(minutes))
        clipped = ((max(start, erasure.since), min(end, until, int(erasure.at))) for start, end in extents)
        spans += [(start, end) for start, end in clipped if start <= end]
    forgotten = merged([*spans, *whole_range])
    kept = {number: without_minutes(minutes, number, forgotten) for number, minutes in by_day.items()}
    return TrackDeletion(track, change, dict(kept.items() - by_day.items())), merged(spans)


def _lead_in(erasure: Erasure, records: Stays, rules: StayRules) -> Erasure | None:
    """Fixes that were still in the log may begin a named stay earlier, by too little to be a stay alone."""
    if not (erasure.stay and erasure.circle):
        return None
    earlier = records["left"][records["left"] < erasure.since]
    since = int(earlier.max(initial=erasure.since - rules.min_stay_s)) + 1
    middle = Circle(erasure.circle.lat, erasure.circle.lon, rules.radius_m / 2)
    return replace(erasure, since=since, until=erasure.since - 1, circle=middle)


def _overhanging(erasure: Erasure, listing: Listing, covered: Mask, rules: StayRules) -> list[Erasure]:
    """A stay that only partly lies in the span goes whole, and so must another device's late record of it."""
    stays = listing.stays
    beyond = (stays["arrived"] < erasure.since) | (stays["left"] > erasure.until)
    ids = [] if erasure.stay else listing.ids(np.flatnonzero(covered & beyond)[:_MOST_OVERHANGING])
    return [each for id in ids if (each := erasure_of(listing, id, rules, erasure.user, erasure.at))]


def _given(removal: Removal) -> list[str]:
    return identities(removal.records[~is_detected(removal.records)])


def _cut_again(note: Erased, records: Stays) -> Removal:
    """The ready-made stays that lost only a part, and what remains of each."""
    given = records[has_flag(records, READY_MADE)] if note.kept else records[:0]
    noted, kept = given[np.isin(identities(given), note.given)], np.array(note.kept, np.int64).reshape(-1, 2)
    arrived, left = noted["arrived"][:, None], noted["left"][:, None]
    is_inside = (kept[:, 0] >= arrived) & (kept[:, 1] <= left) & (kept[:, 1] - kept[:, 0] < left - arrived)
    row, span = np.nonzero(is_inside)
    pieces = noted[row]
    pieces["arrived"], pieces["left"] = kept[span].T
    return Removal(noted[np.unique(row)], noted[:0], with_local_time(pieces))


def _noted_stays(note: Erased, listing: Listing) -> Mask:
    """A neighbour may have lost some fixes and remained, so most of a record must lie in one span."""
    record, stay = listing.parts
    records, stays = listing.records[record], listing.stays[stay]
    is_given = has_flag(records, CHECK_IN | READY_MADE)
    noted = np.zeros(len(records), dtype=bool)
    noted[is_given] = np.isin(identities(records[is_given]), note.given)
    arrived = np.maximum(records["arrived"], stays["arrived"])
    left = np.minimum(records["left"], stays["left"])
    for track, spans in note.spans.items():
        starts, ends = np.array(spans).T
        around = np.maximum(np.searchsorted(starts, (arrived + left) // 2, side="right") - 1, 0)
        shared = np.minimum(left, ends[around]) - np.maximum(arrived, starts[around])
        noted |= (records["track"] == track) & ~is_given & (2 * shared >= np.maximum(left - arrived, 0))
    return np.isin(np.arange(len(listing.stays)), stay[noted])


def _as_records(spans: dict[int, list[Span]]) -> Stays:
    rows = [(*span, track) for track, own in spans.items() for span in own]
    records = np.zeros(len(rows), STAY)
    if rows:
        records[["arrived", "left", "track"]] = rows
    return records
