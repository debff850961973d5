"""A set as a Markdown document to read. Users' text is escaped, so it shows as it was typed."""

from collections.abc import Iterator

from evalset._base.markdown import block_quote, code_block, escape_markdown
from evalset._base.text import pluralize, visible
from evalset._features.exporters.export import Export, note_extras
from evalset._json.values import Json, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView, Turn


def to_markdown(export: Export) -> Iterator[str]:
    document = export.document
    header = document.state.header
    yield f"# {escape_markdown(str(header.get('name', '')))}\n"
    description = header.get("description")
    if isinstance(description, str) and description.strip():
        yield f"\n{block_quote(description)}\n"
    yield f"\n{pluralize(len(document.cases), 'case')}.\n"
    for case, view, note in export:
        note((), "a case's id, dates and evaluators are left out")
        note_extras(view, note)
        yield f"\n## {escape_markdown(case.label)}\n"
        for block in _case_blocks(view):
            yield f"\n{block}\n"


def _case_blocks(view: CaseView) -> Iterator[str]:
    for title, turns in (
        ("History", view.history),
        ("Prompt", view.turns("prompt")),
        ("Expected response", view.expected),
    ):
        if turns:
            yield f"### {title}"
        for turn in turns:
            yield from _turn_blocks(turn)
    for title, value in (
        ("Inputs", view.inputs),
        ("Expected output", view.output.value),
        ("Expected behaviour", view.behavior.value),
    ):
        if not is_blank(value):
            yield f"### {title}"
            yield block_quote(value) if isinstance(value, str) else _fenced(value)


def _turn_blocks(turn: Turn) -> Iterator[str]:
    message = turn.message
    yield f"**{escape_markdown(message.speaker)}**"
    if message.text.strip():
        yield block_quote(message.text)
    for file in message.attachments:
        description = f"{file.name} ({file.mime_type}, {file.id})"
        yield f"Attaches {escape_markdown(description)}"
    for call in message.calls:
        yield f"Calls {escape_markdown(call.name)} with"
        yield _fenced(call.arguments)
        if call.result is not None:
            yield "which fails with" if call.result.is_error else "which returns"
            yield _fenced(call.result.value)


def _fenced(value: Json) -> str:
    if isinstance(value, str):
        return code_block(visible(value), "text")
    return code_block(visible(write(value)), "json")
