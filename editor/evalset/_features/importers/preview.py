"""Imported cases in a few lines each, read back from what would be saved."""

from collections.abc import Iterator

from evalset._base.styled import Paragraph
from evalset._base.text import one_line, pluralize, shorten
from evalset._json.values import Json, JsonObject
from evalset._json.write import text_or_json
from evalset._model.call_text import ATTACHMENT_SIGN, CALL_SIGN, result_sign
from evalset._model.case_facts import readable_facts
from evalset._model.case_view import Turn, read_case
from evalset._model.criteria import holds_facts
from evalset._model.key_facts import fact_text
from evalset._model.messages import USER, Format, UnreadableError

_HISTORY_SHOWN = 6


def preview_lines(case: JsonObject, format: Format) -> Iterator[Paragraph]:
    yield Paragraph(_brief(case["name"]), "heading")
    try:
        view = read_case(case, format)
    except UnreadableError as error:
        yield Paragraph(f"It cannot be shown: {error}", "warning")
        return
    earlier = len(view.history) - _HISTORY_SHOWN
    if earlier > 0:
        text = f"… {pluralize(earlier, 'earlier message')}"
        yield Paragraph(text, style="muted", label=_label(""), label_style="key")
    for turn in (*view.history[-_HISTORY_SHOWN:], *view.turns("prompt"), *view.expected):
        yield from _turn_lines(turn)
    values = {"Inputs": view.inputs, "Output": view.output.value, "Behaves": view.behavior.value}
    for label, value in values.items():
        if value:
            yield Paragraph(_brief(value), label=_label(label), label_style="key")
    for evaluator_id, entry in view.criteria.entries.items():
        if not holds_facts(evaluator_id, entry):
            continue
        for fact in readable_facts(entry) or ():
            text = _brief(f"{fact.label} {fact_text(fact)}")
            yield Paragraph(text, label=_label("Must"), label_style="key")


def _turn_lines(turn: Turn) -> Iterator[Paragraph]:
    message = turn.message
    style = "user" if message.role == USER else "agent"
    label = {"prompt": "Prompt", "expected": "Expects"}.get(turn.section, style.title())
    lines = [(_brief(message.text), "plain")] if message.text else []
    lines += [(ATTACHMENT_SIGN + _brief(file.name), "tool") for file in message.attachments]
    for name, arguments, result in message.calls:
        outcome = f" {result_sign(result)}{_brief(result.value)}" if result else ""
        lines.append((f"{CALL_SIGN}{_brief(name)} {_brief(arguments)}{outcome}", "tool"))
    for text, text_style in lines or [("(no text)", "muted")]:
        yield Paragraph(text, text_style, label=_label(label), label_style=style)
        label = ""  # only the first line has one


def _label(text: str) -> str:
    """Pad a label, so that the texts beside the labels line up."""
    return f"  {text:<7} "


def _brief(value: Json) -> str:
    return one_line(shorten(text_or_json(value), 160))
