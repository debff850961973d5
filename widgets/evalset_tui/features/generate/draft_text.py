"""A draft as paragraphs to read."""

from evalset._base.styled import Paragraph
from evalset._features.generate.cases import CaseBuilder, GeneratedCase
from evalset._json.style import INLINE
from evalset._json.values import Json
from evalset._json.write import write
from evalset._model.messages import USER
from evalset_tui.editing.message_paragraphs import message_paragraphs
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph


def draft_paragraphs(draft: GeneratedCase, builder: CaseBuilder) -> list[Paragraph]:
    reply = draft.reply
    messages = builder.messages(reply)
    prompt = max(at for at, message in enumerate(messages) if message.role == USER)
    sections = {
        "HISTORY": list(message_paragraphs(messages[:prompt])),
        "PROMPT": list(message_paragraphs(messages[prompt : prompt + 1])),
        "INPUTS": _value(reply.inputs),
        "EXPECTED RESPONSE" if reply.response else "EXPECTED CALLS": list(
            message_paragraphs(messages[prompt + 1 :])
        ),
        "EXPECTED OUTPUT": _value(reply.output),
        "CRITERIA": _value(reply.criteria),
        "EXPECTED BEHAVIOUR": _value(reply.behavior),
        "SIMULATION": _value(reply.simulation if reply.calls else ""),
    }
    paragraphs = [Paragraph(draft.name, "strong"), Paragraph(draft.goal.label, "muted")]
    paragraphs += [signed_paragraph(each.message, "warning") for each in draft.warnings]
    for title, body in sections.items():
        paragraphs += [Paragraph(), Paragraph(title, "heading"), *body] if body else []
    return paragraphs


def _value(value: Json) -> list[Paragraph]:
    if isinstance(value, dict):
        return [Paragraph(f"{key}: {write(item, INLINE)}") for key, item in value.items()]
    return [Paragraph(value)] if value else []
