"""The summary: formatted on screen, and as Markdown for the clipboard or a file."""

from collections.abc import Iterator, Sequence

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.working_folder import short_path
from evalset._features.diff.summary_blocks import Block, Bullet, Folded, Heading, Text
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.paths import ask_output_file
from evalset_tui.ui.side_by_side import Pair, heading

_DIFF_STYLES = {"@": "key", "-": "error", "+": "good"}


def summary_pairs(blocks: Sequence[Block]) -> Iterator[Pair]:
    """Yield the summary's blocks as rows that span both sides."""
    for block in blocks:
        match block:
            case Heading(level, text):
                if block is not blocks[0]:
                    yield Pair(across=True)
                yield heading(text, "strong" if level == 2 else "user")
            case Text(pieces):
                yield heading("".join(pieces), "plain")
            case Bullet(pieces, depth=0):
                yield Pair(
                    Paragraph("".join(pieces), "plain", label="• ", label_style="muted"),
                    across=True,
                )
            case Bullet(pieces):
                yield Pair(
                    Paragraph("".join(pieces), "muted", label="    ", label_style="muted"),
                    across=True,
                )
            case Folded(_, language, lines):
                for line in lines:
                    style = _DIFF_STYLES.get(line[:1], "muted") if language == "diff" else "plain"
                    # The indent becomes the label, so that a line keeps it when it wraps.
                    text = line.lstrip(" ")
                    indent = " " * (6 + len(line) - len(text))
                    yield Pair(
                        Paragraph(text, style, label=indent, label_style="muted"), across=True
                    )


def copy_summary(session: Session, markdown: str) -> None:
    if session.app.copy(markdown):
        session.say("Copied the summary as Markdown.", "good")
    else:
        advice = f"If it did not, {session.key('review_write', 'review')} writes it to a file."
        session.say(f"Asked the terminal to copy the summary. {advice}", "warning")


async def write_summary(session: Session, markdown: str) -> None:
    if session.app.read_only:
        key = session.key("review_copy", "review")
        raise EvalSetError(f"Nothing is written under --read-only. {key} copies the summary.")
    path = await ask_output_file(session.app, "Write the summary", "review.md")
    if path:
        write_atomically(path, [markdown.encode("utf-8")])
        session.say(f"Wrote the summary to {short_path(path)}.", "good")
