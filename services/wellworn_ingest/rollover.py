"""A GPS receiver counts weeks in ten bits, so one that has missed a rollover is exactly 1,024 weeks early.

Only what is sent live is corrected: in a file, such a date is as likely to be true.
"""

from msgspec.structs import replace

from wellworn.core.arrays import Ints, Mask
from wellworn.core.times import DAY_S
from wellworn.tracking.fixes import CLOCK_SLACK_S, EARLIEST_TIME, Fixes
from wellworn_ingest.intake import Report

ROLLOVER_S = 1024 * 7 * DAY_S
_BACKLOG_S = 30 * DAY_S  # of a phone that was offline


def redated(report: Report, now: float) -> Report:
    """For tracker apps, which never send history."""
    if not (len(report.stays) or _may_be_early(report.fixes, now)):
        return report
    fixes, stays = report.fixes.copy(), report.stays.copy()
    fixes["time"][_is_early(fixes["time"], now)] += ROLLOVER_S
    for end in ("arrived", "left"):
        stays[end][_is_early(report.stays["left"], now)] += ROLLOVER_S
    return replace(report, fixes=fixes, stays=stays)


def redated_if_live(report: Report, now: float) -> Report:
    """For senders of history too. Live is a batch that, corrected, is all recent and reaches the last day."""
    if not _may_be_early(report.fixes, now):
        return report
    corrected = redated(report, now)
    times = corrected.fixes["time"]
    is_history = ((times >= EARLIEST_TIME) & (times < now - _BACKLOG_S)).any()
    return report if is_history or times.max() < now - DAY_S else corrected


def _may_be_early(fixes: Fixes, now: float) -> bool:
    times: list[int] = fixes["time"].tolist()  # for one fix, quicker than NumPy
    return bool(times) and min(times) <= now - ROLLOVER_S + CLOCK_SLACK_S


def _is_early(time: Ints, now: float) -> Mask:
    return (time >= now - ROLLOVER_S - _BACKLOG_S) & (time <= now - ROLLOVER_S + CLOCK_SLACK_S)
