"""The parts of a review's summary, and their Markdown.

Users' text appears only in code spans and blocks, where it cannot be markup, a link or a mention.
"""

from collections.abc import Iterable, Sequence
from textwrap import indent
from typing import NamedTuple, TypeAlias

from evalset._base.markdown import code_block, code_span


class Code(str):
    """Users' text within a line."""


class Strong(str):
    """Our own words, in bold."""


class Heading(NamedTuple):
    level: int
    text: str


class Text(NamedTuple):
    pieces: Sequence[str]


class Bullet(NamedTuple):
    pieces: Sequence[str]
    depth: int = 0


class Folded(NamedTuple):
    """Lines that open with a click. They belong to the last bullet of depth 0."""

    title: str  # never users' text
    language: str
    lines: Sequence[str]


Block: TypeAlias = Heading | Text | Bullet | Folded


def to_markdown(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    last: Block | None = None
    for block in blocks:
        continues = isinstance(block, Text | Bullet) and type(block) is type(last)
        if last is not None and not continues:
            lines.append("")
        lines.append(_markdown(block))
        last = block
    return "\n".join(lines) + "\n"


def markdown_size(blocks: Iterable[Block]) -> int:
    """Return the most characters that the blocks add to a text, even with CRLF line endings."""
    # Each line break may gain a CR, and up to two CRLFs separate a block from the next.
    return sum(len(text) + text.count("\n") + 4 for text in map(_markdown, blocks))


def _markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_inline([text])}"
        case Text(pieces):
            return _inline(pieces)
        case Bullet(pieces, depth):
            return f"{'  ' * depth}- {_inline(pieces)}"
        case Folded(title, language, lines):
            code = code_block("\n".join(lines), language)
            html = f"<details><summary>{title}</summary>\n\n{code}\n\n</details>"
            return indent(html, "  ", lambda line: line != "\n")


def _inline(pieces: Iterable[str]) -> str:
    return "".join(map(_piece_markdown, pieces))


def _piece_markdown(piece: str) -> str:
    if isinstance(piece, Code):
        return code_span(piece)
    if isinstance(piece, Strong):
        return f"**{piece}**"
    return piece
