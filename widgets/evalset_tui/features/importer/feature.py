"""Importing chats into the open set, after a preview."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, shorten
from evalset._json.values import Json, JsonObject
from evalset._json.write import text_or_json
from evalset._model.case_view import Turn, read_case
from evalset._model.messages import USER, UnreadableError
from evalset_tui.shell.actions import Action
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph

if TYPE_CHECKING:
    from evalset._features.importers.batches import Batch
    from evalset._features.importers.chat import Source

_CASES_SHOWN = 50
_HISTORY_SHOWN = 6


async def _import(session: Session) -> None:
    from evalset._features.importers.sources import read_file, read_source
    from evalset_tui.features.importer.source_dialog import AskSource

    session.document.require_writable()
    dialog = AskSource()
    while (answer := await session.ask(dialog)) is not None:
        if isinstance(answer, Path):
            read, typed = partial(read_file, answer), str(answer)
        else:
            read, typed = partial(read_source, answer, "pasted text"), ""
        try:
            return await _preview(session, await session.app.jobs.run("Reading", read))
        except JobCancelledError:
            raise
        except EvalSetError as error:
            dialog = AskSource(typed, str(error))
    return None


async def _preview(session: Session, source: Source) -> None:
    from evalset._features.importers.batches import TooManyTurnsError, append, prepare

    each_turn, choice, refusal = False, None, []
    while choice != "add":
        work = partial(prepare, [source], session.document, each_turn=each_turn)
        try:
            [batch] = await session.run_job("Making cases", work)
        except TooManyTurnsError as error:  # show the previous batch again, so a paste is kept
            each_turn, refusal = False, [Paragraph(str(error), "error", "✗ ", "error")]
        other = "One case for each chat" if each_turn else "A case for every user turn"
        options = [
            Option(f"Add {pluralize(len(batch.cases), 'case')}", "add", "a"),
            Option(other, "switch", "e", "with a preview"),
        ]
        title = f"Import from {Path(source.name).name}"
        body = [*refusal, *_batch_paragraphs(session, batch)]
        if (choice := await session.ask(Choose(title, options, body))) is None:
            return
        each_turn = not each_turn
    with session.document.edit("Import") as transaction:
        append(transaction, [batch])
    session.cases.clear_filter()
    added = pluralize(len(batch.cases), "case")
    session.say(f"Added {added} at the end. {session.key('undo')} undoes this.", "good")


def _batch_paragraphs(session: Session, batch: Batch) -> Iterator[Paragraph]:
    """The cases are read back from what would be saved."""
    yield Paragraph(f"{pluralize(len(batch.cases), 'case')} from {batch.source.kind}", "strong")
    for note in batch.notes:
        yield Paragraph(f"line {note.line}: {note}", "warning", "! ", "warning")
    for case in batch.cases[:_CASES_SHOWN]:
        yield from (Paragraph(), Paragraph(_brief(case["name"]), "heading"))
        yield from _case_paragraphs(session, case)
    if (more := len(batch.cases) - _CASES_SHOWN) > 0:
        yield from (Paragraph(), Paragraph(f"… and {more:,} more", "muted"))


def _case_paragraphs(session: Session, case: JsonObject) -> Iterator[Paragraph]:
    try:
        view = read_case(case, session.document.format)
    except UnreadableError as error:
        yield Paragraph(f"It cannot be shown: {error}", "warning")
        return
    if (earlier := len(view.history) - _HISTORY_SHOWN) > 0:
        yield Paragraph(f"… {pluralize(earlier, 'earlier message')}", "muted", _label(""))
    for turn in (*view.history[-_HISTORY_SHOWN:], *view.turns("prompt"), *view.expected):
        yield from _turn_paragraphs(turn)
    for label, value in (("Inputs", view.inputs), ("Output", view.output.value)):
        if value:
            yield Paragraph(_brief(value), "plain", _label(label), "key")


def _turn_paragraphs(turn: Turn) -> Iterator[Paragraph]:
    message = turn.message
    style = "user" if message.role == USER else "agent"
    label = {"prompt": "Prompt", "expected": "Expects"}.get(turn.section, style.title())
    lines = [(_brief(message.text), "plain")] if message.text else []
    lines += [(f"▤ {_brief(file.name)}", "tool") for file in message.attachments]
    for name, arguments, result in message.calls:
        outcome = f" {'✗' if result.is_error else '→'} {_brief(result.value)}" if result else ""
        lines.append((f"⚙ {_brief(name)} {_brief(arguments)}{outcome}", "tool"))
    for text, text_style in lines or [("(no text)", "muted")]:
        yield Paragraph(text, text_style, _label(label), style)
        label = ""


def _label(text: str) -> str:
    return f"  {text:<8}"


def _brief(value: Json) -> str:
    return one_line(shorten(text_or_json(value), 160))


_IMPORT = Action(
    "import",
    "",
    "Import chats from a file or a paste…",
    _import,
    hint="Import",
    useful=lambda session: not session.document.cases,
    words="csv, excel, spreadsheet, transcript, load",
    is_edit=True,
)
FEATURE = Feature("Files", [_IMPORT])
