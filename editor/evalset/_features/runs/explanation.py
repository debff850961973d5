"""Why a case failed, as text that the terminal, the reports and the editor each draw."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeAlias, TypeVar

from evalset._base.diff import word_diff
from evalset._base.text import one_line, shorten, shorten_middle
from evalset._document.value_edits import side_value
from evalset._features.runs.answer import Answer, read_answer
from evalset._features.runs.pairing import pair_calls, pair_messages
from evalset._features.runs.results import CaseResult, Outcome, Score, Status, score_text
from evalset._json.style import INLINE
from evalset._json.values import Json, get_at, is_blank
from evalset._json.write import text_or_json, write
from evalset._model.answer_reader import UNSEEN_ARGUMENTS, UNSEEN_CALLS
from evalset._model.call_text import call_text
from evalset._model.case_view import CaseView, read_case
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import ARGUMENTS, COUNT, ORDER
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import OUTPUT, RESPONSE_KEY
from evalset._model.messages import Call, ChatMessage, UnreadableError
from evalset._model.stamps import fresh_stamps
from evalset._model.tool_criteria import COMPARISONS
from evalset._model.tool_names import tool_key
from evalset._model.v1_messages import V1_MESSAGES

Item = TypeVar("Item")

_LONGEST_TEXT = 2_000
_CONTEXT = 120  # characters kept between two changes
_MAX_DIFFERENCES = 20


class TextRun(NamedTuple):
    text: str  # the user's, as it is
    is_changed: bool = False


MarkedText: TypeAlias = tuple[TextRun, ...]


class PartKind(Enum):
    TEXT = auto()
    CALL = auto()
    JSON = auto()  # a whole message, whose text and calls are the same
    OUTPUT = auto()  # a field beside the messages


_LABEL_SUFFIXES = {PartKind.TEXT: "", PartKind.CALL: " call"}


class PartPair(NamedTuple):
    """One part of the expected answer, and its counterpart. A side that lacks it is None."""

    kind: PartKind
    label: str  # the speaker, "Tool", "JSON", or a key of the output
    expected: MarkedText | None
    actual: MarkedText | None
    differs: bool


class LineKind(Enum):
    EXPECTED = auto()
    ACTUAL = auto()
    SCORE = auto()
    ERROR = auto()
    NOTE = auto()


class ReportLine(NamedTuple):
    kind: LineKind
    label: str
    content: MarkedText

    @classmethod
    def plain(cls, kind: LineKind, label: str, text: str) -> "ReportLine":
        return cls(kind, label, (TextRun(text),))

    @property
    def text(self) -> str:
        """The line as safe text, with changed words marked as `evalset diff` marks them."""
        opening, closing = ("[-", "-]") if self.kind is LineKind.EXPECTED else ("{+", "+}")
        has_changes = any(run.is_changed for run in self.content)
        longest_unchanged = _CONTEXT if has_changes else _LONGEST_TEXT
        body = ""
        for text, is_changed in self.content:
            if is_changed:
                body += opening + shorten(text, _LONGEST_TEXT) + closing
            else:
                body += shorten_middle(text, longest_unchanged)
        return one_line(f"{self.label}: {shorten(body, 2 * _LONGEST_TEXT)}")


class LowScore(NamedTuple):
    """An evaluator that did not give 100, with its reason and the differences that it read."""

    score: Score
    reason: str
    differences: list[PartPair]
    shows_calls: bool = False  # the differences are from its own criteria, not from the answer
    restates_differences: bool = False  # the reason adds nothing to them

    @property
    def line(self) -> ReportLine:
        label = f"{self.score.name} {score_text(self.score.value)}"
        return ReportLine.plain(LineKind.SCORE, label, self.reason)


def explain(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> list[ReportLine]:
    """Say what failed and why, and then show the differences that those evaluators read."""
    outcome = result.outcome
    if not outcome.status.has_score:
        return [ReportLine.plain(LineKind.NOTE, result.grade, outcome.cause)]
    lines = []
    if outcome.error:
        lines.append(ReportLine.plain(LineKind.ERROR, outcome.status.word, outcome.cause))
    differences: list[PartPair] = []
    for low in low_scores(result, evaluators):
        lines.append(low.line)
        differences += [pair for pair in low.differences if pair not in differences]
    return lines + difference_lines(differences)


def low_scores(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> list[LowScore]:
    """Explain each score under 100, the lowest first."""
    outcome = result.outcome
    if outcome.status is Status.CRASHED:
        return []
    scores = [score for score in outcome.scores if score.value is not None and score.value < 100]
    scores.sort(key=lambda score: score.value or 0)
    return [_explain_score(score, evaluators.get(score.evaluator), result) for score in scores]


def difference_lines(parts: Iterable[PartPair]) -> list[ReportLine]:
    """Make an expected and an actual line for each part that differs."""
    pairs = [pair for pair in parts if pair.differs]
    absent = (TextRun("(none)"),)
    lines = []
    for pair in pairs[:_MAX_DIFFERENCES]:
        suffix = _LABEL_SUFFIXES.get(pair.kind, f" {pair.label}")
        lines.append(ReportLine(LineKind.EXPECTED, f"expected{suffix}", pair.expected or absent))
        lines.append(ReportLine(LineKind.ACTUAL, f"  actual{suffix}", pair.actual or absent))
    if len(pairs) > _MAX_DIFFERENCES:
        more = f"{len(pairs) - _MAX_DIFFERENCES:,}"
        lines.append(ReportLine.plain(LineKind.NOTE, "more differences", more))
    return lines


# What one evaluator read


def _explain_score(score: Score, evaluator: Evaluator | None, result: CaseResult) -> LowScore:
    differences = []
    if result.outcome.output is not None:
        with suppress(UnreadableError):
            view = read_case(result.case.node.peek(), result.format, score.evaluator)
            differences = _differences_read_by(evaluator, view, result.outcome)
    reason = " ".join(score.reason.replace("\n", " · ").split())
    low = LowScore(score, reason or "it gave no reason", differences)
    if not differences or evaluator is None:
        return low
    # These evaluators give both whole values as their reason, in Python's notation, or no reason.
    if evaluator.reads_calls:
        return low._replace(reason="the tool calls do not meet its criteria", shows_calls=True)
    if evaluator.compares_json or evaluator.is_same_answer:
        added_reason = _added_reason(score, evaluator)
        if added_reason:
            return low._replace(reason=added_reason)
        reason = "the answer differs from the expected one"
        return low._replace(reason=reason, restates_differences=True)
    return low


def _added_reason(score: Score, evaluator: Evaluator) -> str:
    """Keep a reason that says more than the differences do."""
    if not evaluator.traits.gives_reasons:
        return score.reason  # UiPath gave none, so this one is from evalset
    if evaluator.is_same_answer:
        advice = [text for text in (UNSEEN_CALLS, UNSEEN_ARGUMENTS) if text in score.reason]
        return " ".join(advice)
    return ""


def _differences_read_by(
    evaluator: Evaluator | None, view: CaseView, outcome: Outcome
) -> list[PartPair]:
    if evaluator and evaluator.criterion_key and evaluator.reads_calls:
        criterion = view.criteria.expectation(evaluator, evaluator.criterion_key).value
        return _tool_differences(evaluator.criterion_key, criterion, outcome.calls)
    if evaluator and evaluator.reads_facts:  # its reason names the calls, but not the words
        texts = [pair for pair in compare_answer(view, outcome) if pair.kind is PartKind.TEXT]
        differing = [pair for pair in texts if pair.differs and pair.actual]
        return differing[-1:]  # only the agent's last text that differs
    reads_expected_output = evaluator is None or evaluator.criterion_key in (OUTPUT, None)
    expects_output = view.expected or not is_blank(side_value(view, "output"))
    if not (reads_expected_output and expects_output):
        return []
    pairs = [pair for pair in compare_answer(view, outcome) if pair.differs]
    if evaluator is None:
        return pairs
    return [pair for pair in pairs if _is_read_by(evaluator, pair, view)]


def _is_read_by(evaluator: Evaluator, pair: PartPair, view: CaseView) -> bool:
    if evaluator.targets:
        key = pair.label if pair.kind is PartKind.OUTPUT else RESPONSE_KEY
        paths = [target_path(target) for target in evaluator.targets]
        return any(path and path[0] == key for path in paths)
    if not evaluator.is_same_answer:
        return True
    if pair.kind is PartKind.JSON:
        return False
    if evaluator.is_on("wholeAnswer"):
        return True
    if pair.kind is PartKind.CALL:
        return any(turn.message.calls for turn in view.expected)
    return pair.expected is not None


def _tool_differences(key: str, criterion: Json, calls: Sequence[Call]) -> list[PartPair]:
    """Compare the criteria of one of UiPath's tool-call evaluators with the traced calls."""
    names = [call.name for call in calls]
    if key == ORDER and isinstance(criterion, list):
        wanted = [tool_key(text_or_json(name)) for name in criterion]
        return _differing("order", ", ".join(wanted), ", ".join(map(tool_key, names)))
    if key == COUNT and isinstance(criterion, dict):
        return _count_differences(criterion, Counter(names))
    if not isinstance(criterion, list):
        return []
    wanted_key = "args" if key == ARGUMENTS else "output"
    expected = [
        Call(str(get_at(each, ("name",))), get_at(each, (wanted_key,))) for each in criterion
    ]
    if key != ARGUMENTS:  # show each call with its result in place of its arguments
        calls = [Call(call.name, call.result and call.result.value) for call in calls]
    return _unmet_calls(expected, calls)


def _count_differences(conditions: Mapping[str, Json], counts: Counter[str]) -> list[PartPair]:
    pairs = []
    for name, condition in conditions.items():
        # A condition is an operator and a number, such as [">=", 2].
        comparison = COMPARISONS.get(str(get_at(condition, (0,))))
        wanted = get_at(condition, (1,))
        count = counts[tool_key(name)]
        if comparison and isinstance(wanted, int) and not comparison(count, wanted):
            pairs += _differing("count", f"{name} {condition[0]} {wanted}", f"{name} = {count}")
    return pairs


def _unmet_calls(expected: Sequence[Call], actual: Sequence[Call]) -> list[PartPair]:
    """Pair each expected call that has no equal with an unused call of its tool, in any order."""
    unused = list(actual)
    unmet = []
    for wanted in expected:
        same = [call for call in unused if _is_same_call(wanted, call, any_spelling=True)]
        if same:
            unused.remove(same[0])
        else:
            unmet.append(wanted)
    pairs = []
    for wanted in unmet:
        made = next((call for call in unused if tool_key(call.name) == tool_key(wanted.name)), None)
        if made is not None:
            unused.remove(made)
        pairs.append(
            _pair(PartKind.CALL, "Tool", _call_text(wanted), _call_text(made), differs=True)
        )
    return pairs


def _differing(label: str, expected: str, actual: str) -> list[PartPair]:
    if expected == actual:
        return []
    return [_pair(PartKind.OUTPUT, label, expected or None, actual or None, differs=True)]


# Two answers, part by part


def compare_answer(view: CaseView, outcome: Outcome) -> list[PartPair]:
    """List every part of the expected answer and of the actual one, in order."""
    stamps = fresh_stamps()
    raws = []
    for turn in view.expected:
        if turn.dialect is V1_MESSAGES:
            raws.append(turn.raw)
        else:
            raws.append(V1_MESSAGES.build(turn.message, "expected", stamps))
    messages = [turn.message for turn in view.expected]
    expected = Answer(raws, messages, side_value(view, "output"))
    return compare_answers(expected, read_answer(outcome.output, outcome.calls, view))


def compare_answers(expected: Answer, actual: Answer) -> list[PartPair]:
    return _message_pairs(expected, actual) + _output_pairs(
        expected.other_output, actual.other_output
    )


def _message_pairs(expected: Answer, actual: Answer) -> list[PartPair]:
    all_pairs = []
    for expected_index, actual_index in pair_messages(expected.messages, actual.messages):
        old, new = (
            _item_at(expected.messages, expected_index),
            _item_at(actual.messages, actual_index),
        )
        pairs = [_text_pair(old, new), *_call_pairs(old, new)]
        # Differences outside the text, such as citations, fail an exact match too.
        old_raw, new_raw = (
            _item_at(expected.raw_messages or [], expected_index),
            _item_at(actual.raw_messages or [], actual_index),
        )
        if not any(pair.differs for pair in pairs) and not equal(old_raw, new_raw):
            texts = write(old_raw, INLINE), write(new_raw, INLINE)
            pairs.append(_pair(PartKind.JSON, "JSON", *texts, differs=True))
        all_pairs += pairs
    return all_pairs


def _text_pair(old: ChatMessage | None, new: ChatMessage | None) -> PartPair:
    message = new or old
    assert message is not None
    is_same = old is not None and new is not None and (old.role, old.text) == (new.role, new.text)
    return _pair(
        PartKind.TEXT, message.speaker, _message_text(old), _message_text(new), differs=not is_same
    )


def _call_pairs(old: ChatMessage | None, new: ChatMessage | None) -> list[PartPair]:
    old_calls = old.calls if old else ()
    new_calls = new.calls if new else ()
    pairs = []
    for expected_index, actual_index in pair_calls(old_calls, new_calls):
        wanted, made = _item_at(old_calls, expected_index), _item_at(new_calls, actual_index)
        differs = wanted is None or made is None or not _is_same_call(wanted, made)
        pairs.append(_pair(PartKind.CALL, "Tool", _call_text(wanted), _call_text(made), differs))
    return pairs


def _output_pairs(expected: Json, actual: Json) -> list[PartPair]:
    if is_blank(expected) and is_blank(actual):
        return []
    if not (isinstance(expected, dict) and isinstance(actual, dict)):
        expected, actual = {"output": expected}, {"output": actual}
    pairs = []
    for key in expected | actual:
        values = [side[key] for side in (expected, actual) if key in side]
        # Quotes are left out only between texts, or "1" would look the same as 1.
        are_texts = all(value and isinstance(value, str) for value in values)
        old, new = _field_text(expected, key, are_texts), _field_text(actual, key, are_texts)
        differs = len(values) < 2 or not equal(*values)
        pairs.append(_pair(PartKind.OUTPUT, key, old, new, differs))
    return pairs


def _pair(kind: PartKind, label: str, old: str | None, new: str | None, differs: bool) -> PartPair:
    edits = word_diff(old or "", new or "") if differs else []
    expected = _marked(old, [edit.before for edit in edits])
    actual = _marked(new, [edit.after for edit in edits])
    return PartPair(kind, label, expected, actual, differs)


def _marked(text: str | None, changes: Iterable[range]) -> MarkedText | None:
    if text is None:
        return None
    runs = []
    position = 0
    for change in filter(None, changes):
        runs.append(TextRun(text[position : change.start]))
        runs.append(TextRun(text[change.start : change.stop], is_changed=True))
        position = change.stop
    runs.append(TextRun(text[position:]))
    return tuple(run for run in runs if run.text)


def _is_same_call(wanted: Call, made: Call, *, any_spelling: bool = False) -> bool:
    if any_spelling:
        is_same_tool = tool_key(wanted.name) == tool_key(made.name)
    else:
        is_same_tool = wanted.name == made.name
    return is_same_tool and equal(wanted.arguments, made.arguments)


def _item_at(items: Sequence[Item], position: int | None) -> Item | None:
    return None if position is None else items[position]


def _message_text(message: ChatMessage | None) -> str | None:
    if message is None:
        return None
    return message.text or "(no text)"


def _call_text(call: Call | None) -> str | None:
    return None if call is None else call_text(call)


def _field_text(fields: Mapping[str, Json], key: str, as_text: bool) -> str | None:
    if key not in fields:
        return None
    return fields[key] if as_text else write(fields[key], INLINE)
