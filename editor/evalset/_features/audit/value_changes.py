"""Changes that make one value wrong. Each gives None where it cannot be sure of that."""

import csv
import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress

from evalset._json.values import Json

NONSENSE = "zzz"

# Not a part of an id, a date, a time or an address, and not the number of a list item.
NUMBER = re.compile(r"(?<![\w/:.,#=-])(?!^\d+[.)] )\d+(?:[.,]\d+)?(?![\w/:-]|[.,]\d)", re.A | re.M)
_SENTENCE = re.compile(r"[^.!?。！？\n]+.?")
_ENGLISH = re.compile(r"\b(?:[Tt]he|[Yy]our?|[Ii]t|I|[Tt]his|[Tt]hat|been|[a-z]{3,}ed)\b")
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
# Removing a negation is safe in more languages than adding one.
_REMOVALS = {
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
_ADDITION = re.compile(
    r"\b(?:is|are|was|were|can|will|ha(?:s|ve)(?= been| \w+ed\b))(?= (?!not|no|only|also|just)\w)"
)


def with_other_number(value: Json) -> Json:
    if isinstance(value, str):
        if not (found := NUMBER.search(value)):
            return None
        other = f"{int(found[0][0]) % 9 + 1}{found[0][1:]}"
        return NUMBER.sub(lambda each: other if each[0] == found[0] else each[0], value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    # Doubled, since JSON similarity is meant to tolerate a number that is near.
    return None if isinstance(value, float) and not math.isfinite(value * 2) else value * 2 or 1


def negated(value: Json) -> Json:
    if isinstance(value, bool):
        return not value
    if not isinstance(value, str):
        return None
    if value.lower() in _OPPOSITES:
        return _OPPOSITES[value.lower()]
    # A negated question can still be the same question.
    statements = [each for each in _SENTENCE.finditer(value) if not each[0].endswith(("?", "？"))]
    changes = [(re.compile(pattern), new) for pattern, new in _REMOVALS.items()]
    if _ENGLISH.search(value):
        changes.append((_ADDITION, r"\g<0> not"))
    for pattern, new in changes:
        for statement in statements:
            for found in pattern.finditer(value, *statement.span()):
                if not _OPEN_CONDITION.search(value, statement.start(), found.start()):
                    return value[: found.start()] + found.expand(new) + value[found.end() :]
    return None


def as_near_miss(value: Json) -> Json:
    """A number a tenth higher, or text with one more word. Unlike the others, it may be right."""
    if isinstance(value, str):
        return f"{value} {NONSENSE}"
    if with_other_number(value) is None:
        return None
    return value + ((value // 10 if isinstance(value, int) else value / 10) or 1)


def as_nonsense(value: Json) -> Json:
    is_text = isinstance(value, str) and value.strip().lower() not in ("", NONSENSE)
    return NONSENSE if is_text else None


def as_other_value(value: Json) -> Json:
    for change in (as_nonsense, with_other_number, negated):
        if (other := change(value)) is not None:
            return other
    return None


def with_other_cell(value: Json, columns: Sequence[str]) -> Json:
    """CSV text with nonsense in these columns of its first row."""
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
