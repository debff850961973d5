"""The right pane of the Evaluators tab: what the selected evaluator does for this case."""

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._features.evaluators.settings import settings_of
from evalset._json.values import ABSENT, Json, JsonPath, get_at
from evalset._json.write import text_or_json
from evalset._model.call_text import signed_call_text
from evalset._model.case_facts import distinct_facts, given_facts, readable_facts
from evalset._model.case_view import CaseView
from evalset._model.evaluator_kinds import CRITERIA, TOOL_KEYS
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.header import evaluator_ids
from evalset._model.key_facts import NotCall, fact_text
from evalset._model.keys import BEHAVIOR, OUTPUT
from evalset_tui.features.evaluators.set_edits import row_path
from evalset_tui.shell.session import Explanation, Session
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph
from evalset_tui.ui.json_text import unpacked

_LONGEST_VALUE = 200  # the first tab has all of it, and the rest must stay in sight
_LONGEST_TEXT = 20_000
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
    if session.cursor is None:
        return None
    document = session.document
    ids = [*evaluator_ids(document.state.header), *document.evaluators]
    by_path: dict[JsonPath | None, str] = {}
    for each in ids:
        by_path[row_path(each)] = by_path["+criteria", each] = each
    if session.rows[session.cursor].path in (("+create",), ("+starter",), ("+derive",)):
        return None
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
    if reason := evaluator.why_unusable(session.document.format):
        return [signed_paragraph(f"Nothing: {reason}.", "warning")]
    if evaluator.id not in evaluator_ids(session.document.state.header):
        return [Paragraph("Nothing: it is not attached to this set.")]
    if view is None:
        return [Paragraph("No readable case is selected.", "muted")]
    if not view.criteria.running([evaluator.id]):
        return [Paragraph("Nothing: this case skips it.")]
    if evaluator.reads_facts:
        return _facts(view, evaluator)
    if evaluator.reads is None:
        criteria = view.criteria.entries.get(evaluator.id) or evaluator.default_criteria
        return [Paragraph("Its code decides. It gets these criteria:"), _value(criteria)]
    return _expectation(view, evaluator, evaluator.reads)


def _facts(view: CaseView, evaluator: Evaluator) -> list[Paragraph]:
    facts = readable_facts(given_facts(view.criteria, evaluator))
    if facts is None:
        return [signed_paragraph("This case's facts cannot be read.", "error")]
    if not facts:
        return [signed_paragraph("This case gives it nothing to compare with.", "warning")]
    facts += [NotCall(name) for name in evaluator.never_called]
    lead = Paragraph("The agent's words and tool calls, with these facts:")
    lines = [f"Must {fact.label} {fact_text(fact)}" for fact in distinct_facts(facts)]
    return [lead, *map(_value, lines)]


def _expectation(view: CaseView, evaluator: Evaluator, key: str) -> list[Paragraph]:
    expectation = view.criteria.expectation(evaluator, key)
    turns = view._replace(owner=evaluator.id).reread(view.raw).expected if key == OUTPUT else []
    is_response = bool(turns) and not evaluator.targets and expectation.source != "default"
    if expectation.value is None and not is_response:
        return [signed_paragraph("This case gives it nothing to compare with.", "warning")]

    expected = "this expected response" if is_response else CRITERIA[key].phrase
    if expectation.source == "default":
        expected += ", its default"
    paragraphs = [Paragraph(f"{_actual(evaluator, key)}, with {expected}:")]
    if is_response:
        for turn in turns:
            if turn.message.text:
                paragraphs.append(_value(turn.message.text))
            for call in turn.message.calls:
                paragraphs.append(_value(signed_call_text(call, separator=" ")))
    elif key == OUTPUT and evaluator.targets and isinstance(expectation.value, dict):
        for target in evaluator.targets:
            value = get_at(expectation.value, target_path(target), ABSENT)
            if value is ABSENT:
                text = f'The expected output has no field "{target}".'
                paragraphs.append(signed_paragraph(text, "warning"))
            else:
                paragraphs.append(_value(value))
    else:
        paragraphs.append(_value(expectation.value))
    return paragraphs


def _actual(evaluator: Evaluator, key: str) -> str:
    """Name the part of a run that the evaluator looks at."""
    if key == BEHAVIOR:
        return "The steps that the agent took"
    if key in TOOL_KEYS:
        return "The agent's tool calls"
    if evaluator.targets:
        return f"The agent's output at {', '.join(evaluator.targets)}"
    return "The agent's answer"


def _value(value: Json) -> Paragraph:
    text = shorten(text_or_json(unpacked(value)), _LONGEST_VALUE)
    return Paragraph(text or "(empty)", "key", "  ")


def _last_reason(session: Session, evaluator_id: str) -> list[Paragraph]:
    if session.case is None:
        return []
    last = session.last_score(evaluator_id)
    if last is None:
        run = session.key("run_cases", "outline")
        return [Paragraph(f"It has not scored this case. {run} runs the case.", "muted")]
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
