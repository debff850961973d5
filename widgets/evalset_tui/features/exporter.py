"""The action that writes the open set as a document to read, or as OpenAI chat messages."""

from evalset._base.atomic_write import write_atomically
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._base.working_folder import short_path
from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Read

_EXPORT_FORMATS = [
    Option("Markdown", ".md", key="m", detail="a document to read"),
    Option("OpenAI chat messages", ".jsonl", key="o", detail="one line for each case"),
]


async def _export(session: Session) -> None:
    from evalset._features.exporters.export import Export
    from evalset._features.exporters.markdown import to_markdown
    from evalset._features.exporters.openai import to_openai
    from evalset_tui.ui.dialogs.paths import ask_output_file

    document = session.document
    document.require_writable()
    suffix = await session.ask(Choose("Export as", _EXPORT_FORMATS))
    if suffix is None:
        return
    stem = document.path.stem if document.path else "evaluation-set"
    path = await ask_output_file(session.app, "Export to", stem + suffix)
    if path is None:
        return
    export = Export(document)
    to_text = to_markdown if suffix == ".md" else to_openai

    def encode() -> list[bytes]:
        return [text.encode("utf-8", "backslashreplace") for text in to_text(export)]

    chunks = await session.run_job("Exporting", encode)
    write_atomically(path, chunks)

    exported = pluralize(len(document.cases) - export.skipped, "case")
    done = f"Exported {exported} to {short_path(path)}."
    notes = [
        Paragraph(f"Line {note.line}: {note}", label="! ", label_style="warning")
        for note in export.notes
    ]
    if notes:
        await session.ask(Read("Exported, but not everything", [Paragraph(done), *notes]))
    session.say(done, "warning" if notes else "good")


EXPORT: Action[Session] = Action(
    "export",
    "",
    "Export as Markdown or as OpenAI messages…",
    _export,
    words="jsonl, transcript, share, print, download, fine-tuning",
    is_edit=True,
)
FEATURE = Feature("Files", [EXPORT])
