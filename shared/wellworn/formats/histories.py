"""Each user's stays from batches that come in any order, holding only one track in memory at a time."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Self

import numpy as np

from wellworn.formats.records import Records
from wellworn.tracking.detector import detect_plain_stays, detect_stays
from wellworn.tracking.fixes import FIX, Fixes, screen_fixes
from wellworn.tracking.screening import screen_stays
from wellworn.tracking.stays import Stays, name_key, no_stays
from wellworn.tracking.timeline import reconcile


class Histories:
    """`plain` is the paper's definition: all of a user's fixes are one track, and only fixes count."""

    def __init__(self, *, plain: bool, now: float) -> None:
        self._plain = plain
        self._now = now
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._extents: defaultdict[str, dict[str, list[tuple[int, int]]]] = defaultdict(dict)
        self._ready_made: defaultdict[str, list[Stays]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def add(self, user: str, records: Records) -> Counter[str]:
        """Returns what was set aside, by reason."""
        if self._plain:
            fixes, device, skipped = records.fixes, "", Counter(ready_made_stay=len(records.stays))
        else:
            device = records.device
            fixes, skipped = screen_fixes(records.fixes, now=self._now)
            if len(records.stays):
                stays, set_aside = screen_stays(records.stays, now=self._now)
                self._ready_made[user].append(stays)
                skipped += set_aside
        start = self._spool.seek(0, os.SEEK_END)
        self._extents[user].setdefault(device, []).append((start, self._spool.write(fixes.tobytes())))
        return skipped + Counter(check_in_without_catalog=len(records.check_ins))

    def stays(self) -> Iterator[tuple[str, Stays]]:
        """By user name, then by arrival. The stays of a device that was left behind are among them."""
        for user, devices in sorted(self._extents.items()):
            if self._plain:
                yield user, detect_plain_stays(self._track(devices[""]))
                continue
            stored = [no_stays(), *self._ready_made[user]]
            for device, extents in devices.items():
                stored.append(detect_stays(self._track(extents)))
                stored[-1]["track"] = name_key(device)
            found = np.concatenate(reconcile(np.concatenate(stored)))
            yield user, found[np.argsort(found["arrived"], kind="stable")]

    def _track(self, extents: list[tuple[int, int]]) -> Fixes:
        packed = bytearray()
        for start, size in extents:
            self._spool.seek(start)
            packed += self._spool.read(size)
        return np.frombuffer(packed, FIX)
