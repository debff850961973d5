"""The right pane of the Evaluators tab: what the selected evaluator does for this case."""

from collections.abc import Iterator, Sequence

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._features.evaluators.settings import settings_of
from evalset._json.values import ABSENT, Json, JsonPath, get_at
from evalset._json.write import text_or_json
from evalset._model.call_text import call_text_with_symbol
from evalset._model.case_facts import distinct_facts, given_facts, readable_facts
from evalset._model.case_view import CaseView, Turn
from evalset._model.evaluator_kinds import CRITERIA, TOOL_KEYS
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.header import evaluator_ids
from evalset._model.key_facts import NotCall, fact_text
from evalset._model.keys import BEHAVIOR, OUTPUT
from evalset_tui.features.evaluators.set_edits import criteria_row_path, evaluator_row_path
from evalset_tui.shell.session import Explanation, Session
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph
from evalset_tui.ui.json_text import unpacked

# A value is cut short so that the next sections stay visible. The first tab shows all of it.
_LONGEST_VALUE = 200
_LONGEST_TEXT = 20_000
_BUTTON_PATHS = (("+create",), ("+starter",), ("+derive",))
_NOTHING_TO_COMPARE = signed_paragraph("This case gives it nothing to compare with.", "warning")
_INTRODUCTION = [
    Paragraph("An evaluator compares the agent's answer with what a case expects, and scores it."),
    Paragraph(),
    Paragraph("Select one to see what it compares, its prompt and its last reason.", "muted"),
]


def explain_selected(session: Session) -> Explanation:
    evaluator_id = _selected_id(session)
    if evaluator_id is None:
        return Explanation("About evaluators", _INTRODUCTION)
    evaluator = session.document.evaluators.get(evaluator_id)
    if evaluator is None:
        text = "No evaluator file has this id, so it cannot run. Add its file, or detach it."
        paragraphs = [signed_paragraph(text, "error")]
        paragraphs += _section("Last reason", _last_reason(session, evaluator_id))
        return Explanation(evaluator_id, paragraphs)
    paragraphs = _about(evaluator)
    paragraphs += _section("What it compares for this case", _comparison(session, evaluator))
    paragraphs += _section("Last reason", _last_reason(session, evaluator_id))
    paragraphs += _section("Prompt", _prompt(evaluator))  # last, since it can be very long
    return Explanation(evaluator.name, paragraphs)


def _selected_id(session: Session) -> str | None:
    """Find the evaluator whose row, or whose criteria, are selected."""
    if session.cursor is None or session.rows[session.cursor].path in _BUTTON_PATHS:
        return None
    document = session.document
    by_path: dict[JsonPath | None, str] = {}
    for evaluator_id in [*evaluator_ids(document.state.header), *document.evaluators]:
        by_path[evaluator_row_path(evaluator_id)] = evaluator_id
        by_path[criteria_row_path(evaluator_id)] = evaluator_id
    # A row belongs to the nearest evaluator's row above it.
    for row in reversed(session.rows[: session.cursor + 1]):
        if row.path in by_path:
            return by_path[row.path]
    return None


def _section(title: str, paragraphs: list[Paragraph]) -> list[Paragraph]:
    if not paragraphs:
        return []
    return [Paragraph(), Paragraph(title.upper(), "heading"), *paragraphs]


def _about(evaluator: Evaluator) -> list[Paragraph]:
    kind = evaluator.kind
    if kind is None:
        text = "Your own code." if evaluator.is_custom else "UiPath has no evaluator of this type."
    elif kind.about:
        text = f"{kind.title}: {kind.about}."
    else:
        text = f"{kind.title}."
    return [Paragraph(text), Paragraph(f"File: {evaluator.path.name}", "muted")]


def _comparison(session: Session, evaluator: Evaluator) -> list[Paragraph]:
    view = session.view
    reason = evaluator.why_unusable(session.document.format)
    if reason:
        return [signed_paragraph(f"Nothing: {reason}.", "warning")]
    if evaluator.id not in evaluator_ids(session.document.state.header):
        return [Paragraph("Nothing: it is not attached to this set.")]
    if view is None:
        return [Paragraph("No readable case is selected.", "muted")]
    if not view.criteria.running_evaluators([evaluator.id]):
        return [Paragraph("Nothing: this case skips it.")]
    if evaluator.reads_facts:
        return _facts(view, evaluator)
    if evaluator.criterion_key is None:
        criteria = view.criteria.entries.get(evaluator.id) or evaluator.default_criteria
        return [Paragraph("Its code decides. It gets these criteria:"), _value_paragraph(criteria)]
    return _expectation(view, evaluator, evaluator.criterion_key)


def _facts(view: CaseView, evaluator: Evaluator) -> list[Paragraph]:
    facts = readable_facts(given_facts(view.criteria, evaluator))
    if facts is None:
        return [signed_paragraph("This case's facts cannot be read.", "error")]
    if not facts:
        return [_NOTHING_TO_COMPARE]
    facts += [NotCall(name) for name in evaluator.never_called]
    introduction = Paragraph("The agent's words and tool calls, with these facts:")
    lines = [f"Must {fact.label} {fact_text(fact)}" for fact in distinct_facts(facts)]
    return [introduction, *map(_value_paragraph, lines)]


def _expectation(view: CaseView, evaluator: Evaluator, key: str) -> list[Paragraph]:
    expectation = view.criteria.expectation(evaluator, key)
    is_default = expectation.source == "default"
    actual = _judged_part(evaluator, key)

    if key == OUTPUT:
        evaluator_view = view._replace(owner=evaluator.id).reread(view.raw)
        turns = evaluator_view.expected
        if turns and not evaluator.targets and not is_default:
            return [Paragraph(f"{actual}, with this expected response:"), *_response(turns)]
    if expectation.value is None:
        return [_NOTHING_TO_COMPARE]

    expected = CRITERIA[key].phrase
    if is_default:
        expected += ", its default"
    introduction = Paragraph(f"{actual}, with {expected}:")
    if key == OUTPUT and evaluator.targets and isinstance(expectation.value, dict):
        return [
            introduction,
            *(_target_value(expectation.value, target) for target in evaluator.targets),
        ]
    return [introduction, _value_paragraph(expectation.value)]


def _response(turns: Sequence[Turn]) -> Iterator[Paragraph]:
    for turn in turns:
        if turn.message.text:
            yield _value_paragraph(turn.message.text)
        for call in turn.message.calls:
            yield _value_paragraph(call_text_with_symbol(call, separator=" "))


def _target_value(output: Json, target: str) -> Paragraph:
    value = get_at(output, target_path(target), ABSENT)
    if value is ABSENT:
        return signed_paragraph(f'The expected output has no field "{target}".', "warning")
    return _value_paragraph(value)


def _judged_part(evaluator: Evaluator, key: str) -> str:
    """Name the part of a run that the evaluator looks at."""
    if key == BEHAVIOR:
        return "The steps that the agent took"
    if key in TOOL_KEYS:
        return "The agent's tool calls"
    if evaluator.targets:
        return f"The agent's output at {', '.join(evaluator.targets)}"
    return "The agent's answer"


def _value_paragraph(value: Json) -> Paragraph:
    text = shorten(text_or_json(unpacked(value)), _LONGEST_VALUE)
    return Paragraph(text or "(empty)", "key", label="  ")


def _last_reason(session: Session, evaluator_id: str) -> list[Paragraph]:
    if session.case is None:
        return []
    last = session.last_score(evaluator_id)
    if last is None:
        key = session.key("run_cases", "outline")
        return [Paragraph(f"It has not scored this case. {key} runs the case.", "muted")]
    paragraphs = [Paragraph(f"Score: {last.score}", "strong")]
    if last.stale_reason:
        paragraphs.append(signed_paragraph(f"Stale, since {last.stale_reason}.", "warning"))
    return [*paragraphs, Paragraph(shorten(last.reason, _LONGEST_TEXT) or "It gave no reason.")]


def _prompt(evaluator: Evaluator) -> list[Paragraph]:
    if evaluator.kind is None:
        return []
    if not evaluator.is_judge:
        return [Paragraph("None: it does not ask a model.", "muted")]
    settings = settings_of(evaluator, evaluator.kind)
    model = Paragraph(f"Model: {settings.get('model') or 'not set'}", "muted")
    prompt = str(settings.get("prompt") or "Its file has no prompt, so UiPath uses its own.")
    return [model, Paragraph(shorten(prompt, _LONGEST_TEXT))]
