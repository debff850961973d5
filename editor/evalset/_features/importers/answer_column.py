"""Choosing the column with the wanted answer, and not one with what the agent said."""

import re
from collections.abc import Callable

from evalset._base.text import quoted, quoted_list
from evalset._features.importers.column_picker import ColumnPicker
from evalset._features.importers.headings import (
    AnswerRank,
    answer_rank,
    is_actual,
    is_correction,
    is_grade,
    is_unknown,
    names_of,
    normalize,
)
from evalset._model.messages import AGENT, USER

_CITATION = re.compile(r"(https?://|www\.)\S+|\S+\.(pdf|docx?|md|html?|txt)\b.*", re.IGNORECASE)
_YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "0", "1"}
_FAILED = re.compile(r"fail(ed)?|incorrect|wrong|thumbs.?down|👎", re.IGNORECASE)
# These mean a failure only under a heading such as "Grade".
_LOW_GRADE = re.compile(r"false|no?|bad|poor|down|0([.,]0+)?|-1|falsch|nein", re.IGNORECASE)


def rank_answer(picker: ColumnPicker, heading: str) -> int | None:
    """As `answer_rank`, but also going by the column's cells."""
    rank, roles = answer_rank(heading), picker.chat_columns.get(heading, ())
    if rank is None and roles and USER not in roles and not is_actual(heading):
        return AnswerRank.PLAIN if AGENT in roles else None
    if rank == AnswerRank.PERHAPS_REFERENCE and _is_no_answer(picker, heading):
        return None
    return rank


def pick_answer(picker: ColumnPicker, field: str, rank: Callable[[str], int | None]) -> None:
    if field in picker.columns:
        return
    picker.take_best(field, rank)
    if not (taken := picker.get(field)) or (best := rank(taken) or 0) <= AnswerRank.REFERENCE:
        return
    if best == AnswerRank.PERHAPS_REFERENCE:
        rivals = [it for it in picker.free() if names_of(it)[-1:] == ["answer"]]
    else:
        rivals = [it for it in picker.free() if is_correction(it) and any(picker.texts(it))]
    if rivals:
        del picker.columns[field]
        picker.take(field, [it for it in picker.table.headings if it in (taken, *rivals)])
    elif best > AnswerRank.PERHAPS_REFERENCE and (grades := _failing_column(picker)):
        del picker.columns[field]
        reason = f"{quoted(taken)} may be what the agent said: {quoted(grades)} has failures"
        way_out = f"--map {field}={picker.table.noun.upper()} chooses what to expect"
        picker.refuse(field, reason, f"{way_out}, and --map {field}= expects nothing")
    elif best > AnswerRank.PERHAPS_REFERENCE:
        picker.unsure_field = field
        if best == AnswerRank.AGENTS_OWN:
            picker.remarks.append(f"{quoted(taken)} may be what the agent said, and is expected")


def pick_reference(picker: ColumnPicker) -> None:
    """For chats that end with their own answer, which only a clearly named reference replaces."""
    ranks = {it: rank for it in picker.free() if (rank := answer_rank(it)) is not None}
    clear = {heading: rank for heading, rank in ranks.items() if rank <= AnswerRank.REFERENCE}
    picker.take_best("response", clear.get)
    if "response" in picker.columns:
        return
    picker.unsure_field = "response"
    for heading in ranks:
        if ranks[heading] == AnswerRank.PERHAPS_REFERENCE:
            way_out = f"--map response={heading} expects that {picker.table.noun} instead"
            picker.remarks.append(f"each chat's own last answer is expected; {way_out}")


def note_other_answers(picker: ColumnPicker) -> None:
    """The wanted answer may be under an unknown heading. Call once every field has its column."""
    if not (field := picker.unsure_field) or _has_agents_column(picker):
        return
    if others := [it for it in picker.free() if is_unknown(it) and _has_text(picker, it)]:
        taken = quoted(picker.get(field)) if picker.get(field) else "each chat's own last answer"
        names = quoted(others[0]) if len(others) == 1 else f"one of {quoted_list(others)}"
        picker.remarks.append(
            f"{taken} is taken as the right answer; if it is only what the agent said, and "
            f"{names} has the right one, use --map {field}={picker.table.noun.upper()}"
        )


def _has_text(picker: ColumnPicker, heading: str) -> bool:
    """Of a table's cells, any may be an answer. JSON tells text from numbers and lists."""
    cells = picker.table.column(heading)
    return any(picker.table.sheet or isinstance(cell.value, str) for cell in cells)


def _has_agents_column(picker: ColumnPicker) -> bool:
    return any(is_actual(it) or answer_rank(it) == AnswerRank.AGENTS_OWN for it in picker.free())


def _is_no_answer(picker: ColumnPicker, heading: str) -> bool:
    """Beside an answer, "reference" may cite a source and "correct" may be a verdict."""
    has_rival = any(answer_rank(each) == AnswerRank.PLAIN for each in picker.free())
    texts = list(picker.texts(heading))
    is_verdict = normalize(heading) == "correct" and {it.lower() for it in texts} <= _YES_OR_NO
    return has_rival and (is_verdict or all(map(_CITATION.fullmatch, texts)))


def _failing_column(picker: ColumnPicker) -> str:
    """A column that marks some answers as wrong, unless the agent's have a column of their own."""
    if _has_agents_column(picker):
        return ""
    for heading in picker.free():
        signs = (_FAILED, _LOW_GRADE) if is_grade(heading) else (_FAILED,)
        if any(sign.fullmatch(text) for text in picker.texts(heading) for sign in signs):
            return heading
    return ""
