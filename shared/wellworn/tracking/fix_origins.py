"""Which import gave which of a day's raw fixes, so that one import's can be taken out again.

A day holds one fix for each second, whoever else gave that second too. So each import has a layer with all
that it gave, and one more layer has what other senders gave for the same seconds. The layers lie in the day's
record and expire with it. One that equals the day's fixes, as it usually does, is stored without a copy.
"""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from msgspec import msgpack

from wellworn.core.arrays import Ints, Mask
from wellworn.tracking.fixes import FIX, Fixes, in_order, no_fixes
from wellworn.tracking.redetection import StoredTrack, TrackChange, split_by_day

MAX_IMPORTS_OF_A_DAY = 50
_MAX_COPIES, _SPARE_FIXES = 4, 5_000  # past either limit, the day's oldest import becomes permanent
_OTHERS = ""
_LAYERS = msgpack.Decoder(dict[str, bytes | None])

_Layers = dict[str, Fixes]  # by receipt, oldest first


async def note_giver(track: StoredTrack, change: TrackChange, fixes: Fixes, receipt: str | None) -> None:
    """Adds to the `change` that `fixes` made. Without a receipt, they are no import's."""
    alone = msgpack.encode({receipt: None})
    for number, given in split_by_day(in_order(fixes)).items():
        old = await track.day(number)
        if not (day := change.records.get(number, old)) or not (receipt or day.givers) or day.givers == alone:
            continue
        givers = alone
        if old:
            before = await track.fixes(number)
            layers = _with_given(_unpacked(old.givers, before), before, given, receipt)
            after = before
            if raw := change.raw.get(number):
                after = np.concatenate([before, raw.fixes]) if raw.appends else raw.fixes
            givers = _packed(layers, after)
        change.records[number] = day._replace(givers=givers)


def gave(givers: bytes, receipt: str) -> bool:
    return bool(givers) and receipt in _LAYERS.decode(givers)


def gave_all(givers: bytes, receipt: str) -> bool:
    return givers == msgpack.encode({receipt: None})


def without_import(givers: bytes, stored: Fixes, receipt: str) -> tuple[bytes, Fixes]:
    """The day's givers and fixes, had that import never been."""
    layers = _unpacked(givers, stored)
    untouched = stored[~np.isin(stored["time"], layers.pop(receipt)["time"])]
    fixes = _joined([untouched, *layers.values()])
    return _packed(layers, fixes), fixes


def without_erased(givers: bytes, before: Fixes, after: Fixes, is_erased: Callable[[Fixes], Mask]) -> bytes:
    """A fix that lost its second to another goes too, if either of the two is erased."""
    seconds = before["time"][~is_erased(before)]
    layers = _unpacked(givers, before)
    kept = {name: own[np.isin(own["time"], seconds) & ~is_erased(own)] for name, own in layers.items()}
    return _packed(kept, after)


def _with_given(layers: _Layers, before: Fixes, given: Fixes, receipt: str | None) -> _Layers:
    others = given
    if receipt:
        others = before[~np.isin(before["time"], _imported_seconds(layers))]
        layers[receipt] = _joined([layers.get(receipt, no_fixes()), given])
    layers[_OTHERS] = _joined([layers.get(_OTHERS, no_fixes()), others])
    return layers


def _imported_seconds(layers: Mapping[str, Fixes]) -> Ints:
    return np.concatenate([no_fixes(), *(own for name, own in layers.items() if name)])["time"]


def _joined(parts: Iterable[Fixes]) -> Fixes:
    return in_order(np.concatenate(list(parts)))


def _unpacked(givers: bytes, stored: Fixes) -> _Layers:
    layers = _LAYERS.decode(givers) if givers else {}
    return {name: stored if own is None else np.frombuffer(own, FIX) for name, own in layers.items()}


def _packed(layers: _Layers, stored: Fixes) -> bytes:
    others, whole = layers.pop(_OTHERS, no_fixes()), stored.tobytes()
    while (
        len(layers) > MAX_IMPORTS_OF_A_DAY
        or sum(len(own) for own in layers.values() if own.tobytes() != whole)
        > _MAX_COPIES * len(stored) + _SPARE_FIXES
    ):
        others = _joined([others, layers.pop(next(iter(layers)))])
    layers[_OTHERS] = others[np.isin(others["time"], _imported_seconds(layers))]
    packed = {name: own.tobytes() for name, own in layers.items() if len(own)}
    return (
        msgpack.encode({name: None if own == whole else own for name, own in packed.items()})
        if packed
        else b""
    )
