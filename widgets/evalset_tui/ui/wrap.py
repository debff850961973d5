"""Breaks text into screen lines, and cuts text to fit one line."""

from functools import lru_cache
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from evalset._base.text import one_line, visible

_LEAST_WIDTH = 4
# To fit a huge text quickly, only this many of its characters are read for each cell.
_MOST_CHARACTERS_PER_CELL = 4
_JOINER = "\u200d"  # it joins two emoji into one
# No line starts with Chinese or Japanese closing punctuation, or in the middle of an emoji.
_NO_BREAK_BEFORE = frozenset(
    "\u3001\u3002\u300b\u300d\u300f\u3011\u30fc\uff01\uff09\uff0c\uff1a\uff1b\uff1f"
    "\u200d\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
)


def line_breaks(text: str, width: int, later_width: int | None = None) -> list[tuple[int, int]]:
    """Return the start and end of each screen line of one line of text.

    It is cut at spaces where possible. The lines after the first can have a `later_width`.
    """
    width = max(width, _LEAST_WIDTH)
    later_width = max(later_width or width, _LEAST_WIDTH)
    is_ascii = text.isascii()
    lines = []
    start = 0
    while True:
        end = start + width if is_ascii else _end_of_cells(text, start, width)
        if end >= len(text):
            lines.append((start, len(text)))
            return lines
        space = text.rfind(" ", start, end)
        if not is_ascii:
            end = _cut_before(text, start, end)
            if space >= end or any(map(_is_chinese_or_japanese, text[end - 1 : end + 1])):
                space = -1
        if space >= 0 and _should_break_at(space, text, start, end, later_width):
            end = space + 1
        end = max(end, start + 1)
        lines.append((start, end))
        start, width = end, later_width


def _end_of_cells(text: str, start: int, width: int) -> int:
    """Return where the text that fits in `width` cells ends. A character can take two cells."""
    end = start + width
    while (excess := cell_len(text[start:end]) - width) > 0:
        end = min(end, len(text)) - (excess + 1) // 2
    return end


def _should_break_at(space: int, text: str, start: int, end: int, next_width: int) -> bool:
    """Tell whether the line from `start` to `end` should end at its last space."""
    if space >= (start + end) // 2:
        return True
    if not text[start:space].strip():
        return False
    # A word that is longer than a line is cut here, and not moved to the next line first.
    next_word = text[space + 1 : space + next_width + 2].partition(" ")[0]
    return cell_len(next_word) <= next_width


def _is_chinese_or_japanese(character: str) -> bool:
    """Tell whether a character is of a script in which a line can break without a space."""
    # A regular expression for such wide ranges is slow to compile.
    return "\u3000" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def _cut_before(text: str, start: int, end: int) -> int:
    """Return the last place up to `end` that is not inside an emoji or before punctuation."""
    for place in range(end, max(start, end - 12), -1):
        if text[place] not in _NO_BREAK_BEFORE and text[place - 1] != _JOINER:
            return place
    return end


def wrap(text: str, width: int) -> list[str]:
    """Return a user's text as screen lines that are safe to show."""
    screen_lines = []
    for line in visible(text.replace("\r\n", "\n")).expandtabs(4).split("\n"):
        for start, end in line_breaks(line, width):
            screen_lines.append(line[start:end])
    return screen_lines


def fit(text: str, width: int) -> str:
    """Return a user's text as one safe line of exactly `width` cells."""
    text = one_line(text[: _MOST_CHARACTERS_PER_CELL * max(width, 0) + 1])
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def cut_to(text: str, width: int) -> str:
    """Like `fit`, but do not pad a text that is shorter than `width`."""
    return fit(text, min(cell_len(text), width))


@lru_cache(maxsize=256)
def fit_name(text: str, width: int) -> str:
    """Like `fit`, but cut in the middle, because names that start alike differ at their ends."""
    if cell_len(one_line(text[: _MOST_CHARACTERS_PER_CELL * width + 1])) <= width or width < 12:
        return fit(text, width)
    end = fit_end(text[-_MOST_CHARACTERS_PER_CELL * width :], width // 2)
    return set_cell_size(one_line(text[:width]), width - cell_len(end)) + end


@lru_cache(maxsize=256)
def fit_among(text: str, width: int, others: tuple[str, ...]) -> str:
    """Like `fit_name`, but keep the word where the text differs from the closest of `others`."""
    shared = 0  # the length of the longest start that the text shares with another
    for other in others:
        if other != text:
            prefix = commonprefix([text[:1000], other])  # noqa: RUF071 (these are not paths)
            shared = max(shared, len(prefix))

    usual = fit_name(text, width)
    head, _, tail = usual.partition("…")
    is_cut_in_middle = bool(tail) and not usual.startswith(text)
    hides_difference = is_cut_in_middle and len(head) <= shared < len(text) - len(tail)
    if not hides_difference:
        return usual

    word_start = max(text.rfind(" ", 0, shared) + 1, shared - width // 4)
    head_width = max(width // 4, width - cell_len(text[word_start : word_start + width]))
    return fit(text, head_width) + fit(text[word_start:], width - head_width)


def fit_end(text: str, width: int) -> str:
    """Return at most `width` cells from the end of a text, such as a path."""
    text = one_line(text)
    if cell_len(text) <= width:
        return text
    text = text[-max(width, 1) :]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text
