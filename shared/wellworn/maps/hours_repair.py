"""Rewrites opening hours as people type them into what they mean in OpenStreetMap's syntax.

Read to the letter, "Tu, Fr 10:00-18:00" is two rules, and the first opens a museum all Tuesday night.
"""

import re
from itertools import takewhile

_DAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_DAY = "(?:Mo|Tu|We|Th|Fr|Sa|Su)"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DAY_OR_MONTH = rf"\b(?:{_DAY}|[PS]H|{_MONTH})"
_TIME = r"\d\d?:\d\d"

_SLIPS = [
    (re.compile(pattern, re.IGNORECASE), meant)
    for pattern, meant in (
        (r"(?<=\w)\s*[-\u2013\u2014]\s*(?!\d+ days?)", "-"),
        (r"\b(\d\d?)[.h](\d\d)\b", r"\1:\2"),
        (rf"\b({_DAY})(?=\d)", r"\1 "),
        # Not "9-5" or "11-10", which would be read as most of the night.
        (rf"\b({_DAY} \d\d?)(:\d\d)?-(0\d|1[3-9]|2[0-4])(?=\s*(?:[;,]|$))", r"\1\2-\3:00"),
        (rf"\b({_DAY} \d\d?)(?=-{_TIME})", r"\1:00"),
        (rf"(-{_TIME}) (?={_DAY}\b)", r"\1; "),
        # Hours after midnight add to a day, and do not replace it.
        (rf"(?<=24:00);(?= ?{_DAY}(?:[-,]{_DAY})* 00:00-0[1-6]:\d\d\s*(?:;|$))", ","),
        (r"[;,\s]+$|;\s*(?=;)", ""),
        (r'^(24/7) "[^"]*"$', r"\1"),
        (rf"({_DAY_OR_MONTH}\]?|\d\]|{_MONTH} \d\d?)\s*,\s*(?={_DAY_OR_MONTH})", r"\1,"),
        (rf"({_DAY_OR_MONTH})\s*[:;,]\s*(?={_TIME})", r"\1 "),
        (rf"({_TIME})\s*;\s*(?={_TIME})", r"\1,"),  # or the afternoon would replace the whole week
    )
]
_BETWEEN_RULES = re.compile(r"(\s*(?:;|\|\|)\s*)")
_OPENING_TIMES = re.compile(rf"{_TIME}|24/7|sunrise|sunset|dawn|dusk", re.IGNORECASE)
_STATED = re.compile(r'off|closed|unknown|"', re.IGNORECASE)
_OPEN = re.compile(" *open$", re.IGNORECASE)
_DAY_SPAN, _TIME_SPAN = f"{_DAY}(?:-{_DAY})?", f"{_TIME}-{_TIME}"
_WEEKLY_RULE = re.compile(
    rf"{_DAY_SPAN}(?:,{_DAY_SPAN})* (?:off|closed|{_TIME_SPAN}(?:, ?{_TIME_SPAN})*)", re.IGNORECASE
)


def as_meant(hours: str) -> str | None:
    """None if they name no time at which the place is open or closed."""
    for slip, meant in _SLIPS:
        hours = slip.sub(meant, hours)
    parts = _BETWEEN_RULES.split(hours.strip())
    week = list(takewhile(_WEEKLY_RULE.fullmatch, parts[::2]))  # any holidays come after it
    if "||" not in hours and _each_day_once(week) and (opening := list(filter(_OPENING_TIMES.search, week))):
        # After a semicolon, Sunday's rule would cut off Saturday's night.
        parts[: 2 * len(week) - 1] = [", ".join(opening)]
    # Days without times are not open around the clock.
    parts[::2] = [
        rule if _OPENING_TIMES.search(rule) or _STATED.search(rule) else f"{_OPEN.sub('', rule)} unknown"
        for rule in parts[::2]
    ]
    if _OPENING_TIMES.search(hours) or hours.lower() in ("off", "closed"):
        return "".join(parts)
    # "Su off" says nothing of the other days.
    return "".join(["unknown;", *parts]) if _STATED.search(hours) else None


def _each_day_once(rules: list[str]) -> bool:
    days = []
    for rule in rules:
        for span in rule.split()[0].lower().split(","):
            first, last = _DAYS.index(span[:2]), _DAYS.index(span[-2:])
            days += [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]
    return len(days) == len(set(days))
