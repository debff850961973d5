"""Changes that make one value wrong. If a change might still be right, it returns None or []."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from evalset._json.values import Json
from evalset._model.fact_derivation import MONTHS

NONSENSE = "zzz"
_MOST_VALUES = 20  # of one kind in one text

# This skips the numbers of list items, and numbers within an id, a date, a time or an address.
_NUMBER = re.compile(
    r"(?<![\w/:.,#=-])(?!^\d+[.)] )\d+(?:[.,]\d+)?(?![\w/:-]|[.,]\d)", re.ASCII | re.MULTILINE
)
# A time with seconds is probably a time stamp, which is new in each run.
_TIME = re.compile(
    r"""(?<![\w:.,/])
    (?: (?P<hour12> 1[0-2]|0?[1-9] ) (?:[:.][0-5]\d)? \ ?[ap]\.?m\b
      | (?P<hour24> 2[0-3]|[01]?\d ) :[0-5]\d (?![\d:]) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_MONTH = "|".join([*MONTHS, *(name[:3] for name in MONTHS)])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
# The named group is the part to change. In 01/02/2026 it is the year, as the day is ambiguous.
_DATE = re.compile(
    rf"""(?<![\w:.,/-])
    (?: \d{{4}}-\d\d-(?P<iso_day> \d\d ) (?![\w-]|\ \d\d:\d\d:)
      | (?:{_MONTH})\.?\ (?P<day_after> {_DAY} ) (?!\w|[:.,]\d)
      | (?P<day_before> {_DAY} ) \ (?:of\ )?(?:{_MONTH})\b
      | \d\d?[./]\d\d?[./](?P<year> (?:19|20)\d\d ) \b )""",
    re.ASCII | re.VERBOSE,
)
# This matches ids such as R-1042, AB1234C and #1042. It skips UUIDs, which may be new in each run.
_ID = re.compile(
    r"(?<![\w/=.@-])(?:[A-Z]+(?:-[A-Z]+)*[-_]?|#)(?P<digits>\d{3,})[A-Z\d]*(?![\w@-])", re.ASCII
)
_SENTENCE = re.compile(r"[^.!?。！？\n]+.?")
_ENGLISH = re.compile(r"\b(?:[Tt]he|[Yy]our?|[Ii]t|I|[Tt]his|[Tt]hat|been|[a-z]{3,}ed)\b")
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
# Removing a negation is safe in more languages than adding one.
_NEGATION_REMOVALS = {
    r"\b([Cc])an(?:['’]t|not)\b": r"\1an",
    r"\b([Ww])on['’]t\b": r"\1ill",
    r"\b(is|are|was|were|has|have|do|does|did|could|should)n['’]t\b": r"\1",
    r"\b(is|are|was|were|has|have|do|does|did|can|will) not\b(?! only| just| yet)": r"\1",
    r" nicht\b(?! nur| wahr)": "",
    r"\b[Нн]е (?=мож)": "",
    r"\bne (p[eo]u\w+) pas\b(?! ne| seulement)": r"\1",
    r"\b[Nn]o (?=pued|podemos)": "",
    "できません": "できます",
    "(?<!能)不能(?!不)": "能",
}
# "Ask if there is anything else" means much the same with a "not".
_OPEN_CONDITION = re.compile(r"\b(?:if|whether)\b[^,;]*$", re.I)
_VERB_TO_NEGATE = re.compile(
    r"\b(?:is|are|was|were|can|will|ha(?:s|ve)(?= been| \w+ed\b))(?= (?!not|no|only|also|just)\w)"
)


class ChangedValue(NamedTuple):
    old_part: str  # the number, time, date or id as it was written
    value: Json  # the whole text or number, after the change


def other_numbers(value: Json) -> list[ChangedValue]:
    """Change each number in a text, one at a time, or else the value itself if it is a number."""
    if isinstance(value, str):
        # Spaces hide the numbers in times and dates, and keep the positions of the rest.
        rest = value
        for pattern in (_TIME, _DATE):
            rest = pattern.sub(lambda match: " " * len(match[0]), rest)
        return _each_changed(value, _NUMBER.finditer(rest), _next_first_digit)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return []
    if isinstance(value, float) and not math.isfinite(value * 2):
        return []
    # Double it, because JSON similarity is meant to tolerate a small difference. 0 becomes 1.
    return [ChangedValue(str(value), value * 2 or 1)]


def other_times(value: Json) -> list[ChangedValue]:
    if not isinstance(value, str):
        return []
    return _each_changed(value, _TIME.finditer(value), _other_hour)


def other_dates(value: Json) -> list[ChangedValue]:
    if not isinstance(value, str):
        return []
    return _each_changed(value, _DATE.finditer(value), _other_day)


def other_ids(value: Json) -> list[ChangedValue]:
    if not isinstance(value, str):
        return []
    return _each_changed(value, _ID.finditer(value), _next_first_digit)


def _each_changed(
    text: str, matches: Iterable[re.Match[str]], change: Callable[[str], str]
) -> list[ChangedValue]:
    """Make one text for each value. A value that occurs twice is changed in both places."""
    places: dict[str, list[re.Match[str]]] = {}
    for match in matches:
        places.setdefault(match[0], []).append(match)
    changed = []
    for old_part, same_value in islice(places.items(), _MOST_VALUES):
        new_text = text
        for match in reversed(same_value):
            # Change only the named group that matched, or the whole match if there is none.
            start, end = match.span(match.lastgroup or 0)
            new_text = new_text[:start] + change(text[start:end]) + new_text[end:]
        changed.append(ChangedValue(old_part, new_text))
    return changed


def _next_first_digit(digits: str) -> str:
    """Add 1 to the first digit. 9 becomes 1."""
    return f"{int(digits[0]) % 9 + 1}{digits[1:]}"


def _other_hour(written: str) -> str:
    """Move an hour by two, in a way that suits both the 12-hour and the 24-hour clock."""
    hour = int(written)
    other = hour + 2 if hour < 3 else hour - 2
    return f"{other:02}" if written.startswith("0") else str(other)


def _other_day(written: str) -> str:
    """Move a day or a year by three, and keep the way in which it is written."""
    digits = written.rstrip("stndrh")  # the letters of "st", "nd", "rd" and "th"
    number = int(digits)
    other = number + 3 if number < 4 else number - 3
    if digits == written:
        return str(other).zfill(len(digits))
    suffixes = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd"}
    return f"{other}{suffixes.get(other, 'th')}"


def negated(value: Json) -> Json:
    """Return the opposite of a flag, of "yes" or "no", or of one statement in a text."""
    if isinstance(value, bool):
        return not value
    if not isinstance(value, str):
        return None
    if value.lower() in _OPPOSITES:
        return _OPPOSITES[value.lower()]
    # A negated question can still be the same question.
    statements = [each for each in _SENTENCE.finditer(value) if not each[0].endswith(("?", "？"))]
    changes = [(re.compile(pattern), new) for pattern, new in _NEGATION_REMOVALS.items()]
    if _ENGLISH.search(value):
        changes.append((_VERB_TO_NEGATE, r"\g<0> not"))
    for pattern, new in changes:
        for statement in statements:
            for found in pattern.finditer(value, *statement.span()):
                if not _OPEN_CONDITION.search(value, statement.start(), found.start()):
                    return value[: found.start()] + found.expand(new) + value[found.end() :]
    return None


def as_near_miss(value: Json) -> Json:
    """Add a tenth to a number, or a word to a text. The result may still be a right answer."""
    if isinstance(value, str):
        return f"{value} {NONSENSE}"
    is_number = bool(other_numbers(value))
    if not is_number:
        return None
    tenth = value // 10 if isinstance(value, int) else value / 10
    return value + (tenth or 1)


def as_nonsense(value: Json) -> Json:
    is_text = isinstance(value, str) and value.strip().lower() not in ("", NONSENSE)
    return NONSENSE if is_text else None


def as_other_value(value: Json) -> Json:
    """Change a text, a number or a flag."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return as_nonsense(value)
    numbers = other_numbers(value)
    return numbers[0].value if numbers else None


def with_other_cell(value: Json, columns: Sequence[str]) -> Json:
    """Write nonsense into these columns of a CSV text's first row."""
    with suppress(csv.Error, ValueError):
        header, first, *rest = csv.reader(io.StringIO(str(value)))
        named = {name.lower() for name in columns}
        cells = zip(header, first, strict=True)
        changed = [NONSENSE if name.lower() in named else cell for name, cell in cells]
        if changed != first:
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows([header, changed, *rest])
            return text.getvalue().removesuffix("\n")
    return None
