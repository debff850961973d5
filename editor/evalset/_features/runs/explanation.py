"""Why a case failed, as spans that the terminal, the reports and the editor each draw."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from evalset._base.diff import word_diff
from evalset._base.text import one_line, shorten, shorten_middle
from evalset._document.value_edits import side_value
from evalset._features.runs.answer import Answer, read_answer
from evalset._features.runs.outcome import Score, score_text
from evalset._features.runs.pairing import pair_calls, pair_messages
from evalset._features.runs.results import CaseResult
from evalset._json.style import INLINE
from evalset._json.values import Json, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView, read_case
from evalset._model.equivalence import equal
from evalset._model.messages import Call, Message, UnreadableError
from evalset._model.stamps import fresh_stamps
from evalset._model.v1_messages import V1_MESSAGES

Item = TypeVar("Item")

_LONGEST_TEXT = 2_000
_CONTEXT = 120  # characters kept between two changes
_MAX_DIFFERENCES = 20


class Span(NamedTuple):
    text: str  # the user's, as it is
    is_changed: bool = False


Spans: TypeAlias = tuple[Span, ...]
PartKind: TypeAlias = Literal["text", "call", "json", "output"]


class PartPair(NamedTuple):
    """One part of the expected answer, and its counterpart. A side that lacks it is None."""

    kind: PartKind  # "json": a whole message, whose text and calls are the same
    label: str  # the speaker, "Tool", "JSON", or a key of the output
    expected: Spans | None
    actual: Spans | None
    differs: bool


class Line(NamedTuple):
    kind: Literal["expected", "actual", "score", "error", "note"]
    label: str
    spans: Spans

    @property
    def text(self) -> str:
        """On one safe line, with changed words marked as `evalset diff` marks them."""
        mark = "[-{}-]" if self.kind == "expected" else "{{+{}+}}"
        has_changes = any(span.is_changed for span in self.spans)
        parts = (
            mark.format(shorten(text, _LONGEST_TEXT))
            if is_changed
            else shorten_middle(text, _CONTEXT if has_changes else _LONGEST_TEXT)
            for text, is_changed in self.spans
        )
        return one_line(f"{self.label}: {shorten(''.join(parts), 2 * _LONGEST_TEXT)}")


def explain(result: CaseResult) -> list[Line]:
    """The error, or else the parts that differ and each low score with its reason."""
    outcome = result.outcome
    if outcome.status == "unscored":
        return [Line("note", result.grade, (Span(outcome.cause),))]
    lines = [Line("error", outcome.status, (Span(outcome.cause),))] if outcome.error else []
    low = [each for each in outcome.scores if each.value is not None and each.value < 100]
    if outcome.status == "crashed" or not low:
        return lines
    pairs: list[PartPair] = []
    if outcome.output is not None:
        with suppress(UnreadableError):
            owner = min(low, key=lambda score: score.value or 0).evaluator
            view = read_case(result.case.node.peek(), result.format, owner)
            if view.expected or not is_blank(side_value(view, "output")):
                pairs = compare_answer(view, outcome.output)
    differences = difference_lines(pairs)
    scores = (_score_line(score, has_differences=bool(differences)) for score in low)
    return [*lines, *differences, *scores]


def difference_lines(parts: Iterable[PartPair]) -> list[Line]:
    """An expected and an actual line for each part that differs."""
    pairs, lines = [pair for pair in parts if pair.differs], []
    for pair in pairs[:_MAX_DIFFERENCES]:
        what = {"text": "", "call": " call"}.get(pair.kind, f" {pair.label}")
        lines.append(Line("expected", f"expected{what}", pair.expected or (Span("(none)"),)))
        lines.append(Line("actual", f"  actual{what}", pair.actual or (Span("(none)"),)))
    if (more := len(pairs) - _MAX_DIFFERENCES) > 0:
        lines.append(Line("note", "more differences", (Span(f"{more:,}"),)))
    return lines


def _score_line(score: Score, *, has_differences: bool) -> Line:
    # v1's output evaluators give both whole values as their reason, in Python's notation.
    is_repeat = has_differences and score.reason.startswith(("expected: {", "expected: ["))
    reason = "" if is_repeat else " ".join(score.reason.replace("\n", " · ").split())
    if not reason:
        return Line("score", score.name, (Span(score_text(score.value)),))
    return Line("score", f"{score.name} {score_text(score.value)}", (Span(reason),))


def compare_answer(view: CaseView, output: Json) -> list[PartPair]:
    """Every part of the expected answer and of the actual one, in order."""
    stamps, messages = fresh_stamps(), [turn.message for turn in view.expected]
    raws = [
        t.raw if t.dialect is V1_MESSAGES else V1_MESSAGES.build(t.message, "expected", stamps)
        for t in view.expected
    ]
    return _compare(Answer(raws, messages, side_value(view, "output")), read_answer(output))


def compare_answers(earlier: Json, later: Json) -> list[PartPair]:
    """The same for the outputs of two runs. The earlier one is the expected side."""
    return _compare(read_answer(earlier), read_answer(later))


def _compare(expected: Answer, actual: Answer) -> list[PartPair]:
    return [*_message_pairs(expected, actual), *_output_pairs(expected.rest, actual.rest)]


def _pair(kind: PartKind, label: str, old: str | None, new: str | None, differs: bool) -> PartPair:
    edits = word_diff(old or "", new or "") if differs else []
    expected = None if old is None else _spans(old, (edit.before for edit in edits))
    actual = None if new is None else _spans(new, (edit.after for edit in edits))
    return PartPair(kind, label, expected, actual, differs)


def _spans(text: str, changes: Iterable[range]) -> Spans:
    spans, at = [], 0
    for change in filter(None, changes):
        spans += [Span(text[at : change.start]), Span(text[change.start : change.stop], True)]
        at = change.stop
    return tuple(span for span in (*spans, Span(text[at:])) if span.text)


def _at(items: Sequence[Item], position: int | None) -> Item | None:
    return None if position is None else items[position]


def _message_pairs(expected: Answer, actual: Answer) -> Iterator[PartPair]:
    for left, right in pair_messages(expected.messages, actual.messages):
        old, new = _at(expected.messages, left), _at(actual.messages, right)
        pairs = [_text_pair(old, new)]
        old_calls, new_calls = old.calls if old else (), new.calls if new else ()
        for first, second in pair_calls(old_calls, new_calls):
            wanted, made = _at(old_calls, first), _at(new_calls, second)
            is_same = wanted and made and equal(list(wanted[:2]), list(made[:2]))
            pairs.append(_pair("call", "Tool", _call_text(wanted), _call_text(made), not is_same))
        yield from pairs
        # Differences outside the text, such as citations, fail an exact match too.
        raws = _at(expected.raws or [], left), _at(actual.raws or [], right)
        if not any(pair.differs for pair in pairs) and not equal(*raws):
            yield _pair("json", "JSON", write(raws[0], INLINE), write(raws[1], INLINE), True)


def _text_pair(old: Message | None, new: Message | None) -> PartPair:
    speaker = next(each.speaker for each in (new, old) if each)
    differs = not (old and new and (old.role, old.text) == (new.role, new.text))
    wanted, given = (each and (each.text or "(no text)") for each in (old, new))
    return _pair("text", speaker, wanted, given, differs)


def _call_text(call: Call | None) -> str | None:
    return call and f"{call.name}  {write(call.arguments, INLINE)}"


def _output_pairs(expected: Json, actual: Json) -> Iterator[PartPair]:
    if is_blank(expected) and is_blank(actual):
        return
    if not (isinstance(expected, dict) and isinstance(actual, dict)):
        expected, actual = {"output": expected}, {"output": actual}
    for key in {**expected, **actual}:
        values = [side[key] for side in (expected, actual) if key in side]
        as_text = all(value and isinstance(value, str) for value in values)  # "1" is not 1
        old, new = (
            (side[key] if as_text else write(side[key], INLINE)) if key in side else None
            for side in (expected, actual)
        )
        yield _pair("output", key, old, new, len(values) < 2 or not equal(*values))
