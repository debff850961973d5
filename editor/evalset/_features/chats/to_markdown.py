"""A set as a Markdown document to read. Users' text is escaped, so it shows as it was typed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evalset._base.text import counted, one_line, visible
from evalset._features.chats.exporting import Export, note_extras
from evalset._formats.case_view import CaseView, Turn
from evalset._formats.model import AGENT, USER
from evalset._json.values import Json, is_blank
from evalset._json.write import write

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<&|~#$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"(\d*)([-+=>]|(?<=\d)[.)])")


def to_markdown(export: Export) -> Iterator[str]:
    document = export.document
    header = document.state.header
    yield f"# {_inline(str(header.get('name', '')))}\n"
    if isinstance(description := header.get("description"), str) and description.strip():
        yield f"\n{_quoted(description)}\n"
    yield f"\n{counted(len(document.cases), 'case')}.\n"
    for case, view, note in export:
        note((), "a case's id, dates and evaluators are left out")
        note_extras(view, note)
        yield f"\n## {_inline(case.label)}\n"
        yield from (f"\n{block}\n" for block in _case_blocks(view))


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
            yield _quoted(value) if isinstance(value, str) else _fenced(value)


def _turn_blocks(turn: Turn) -> Iterator[str]:
    message = turn.message
    speaker = {USER: "User", AGENT: "Agent"}.get(message.role)
    yield f"**{speaker or _inline(message.role)}**"
    if message.text.strip():
        yield _quoted(message.text)
    for file in message.attachments:
        yield f"Attaches {_inline(f'{file.name} ({file.mime_type}, {file.id})')}"
    for call in message.calls:
        yield f"Calls {_inline(call.name)} with"
        yield _fenced(call.arguments)
        if call.result is not None:
            yield "which fails with" if call.result.is_error else "which returns"
            yield _fenced(call.result.value)


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text))


def _quoted(text: str) -> str:
    lines = text.replace("\r\n", "\n").strip("\n").expandtabs(4).split("\n")
    return "\n".join(f"> {_line(line)}  " if line.strip() else ">" for line in lines).rstrip(" ")


def _line(line: str) -> str:
    text = _inline(line.strip(" "))
    if start := _BLOCK_MARKUP.match(text):
        text = f"{start[1]}\\{text[start.start(2) :]}"
    return "&nbsp;" * (len(line) - len(line.lstrip(" "))) + text


def _fenced(value: Json) -> str:
    language, text = ("text", value) if isinstance(value, str) else ("json", write(value))
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}{language}\n{visible(text)}\n{fence}"
