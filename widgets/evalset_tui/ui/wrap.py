"""Breaking text into screen lines."""

from functools import lru_cache
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from evalset._base.text import one_line, visible

# Chinese and Japanese closing punctuation, and the joiner, selector and skin tones in an emoji.
_NO_BREAK_BEFORE = frozenset(
    "\u3001\u3002\u300b\u300d\u300f\u3011\u30fc\uff01\uff09\uff0c\uff1a\uff1b\uff1f"
    "\u200d\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
)


def line_breaks(text: str, width: int, later_width: int | None = None) -> list[tuple[int, int]]:
    """Start and end of each screen line of one line of text, cut at spaces where possible."""
    spans, start, narrow = [], 0, text.isascii()
    width, later_width = max(width, 4), max(later_width or width, 4)
    while True:
        end = start + width
        if not narrow:
            while (excess := cell_len(text[start:end]) - width) > 0:
                end = min(end, len(text)) - (excess + 1) // 2
        if end >= len(text):
            spans.append((start, len(text)))
            return spans
        # A word that is longer than a line is cut here, not moved to the next line first.
        space = text.rfind(" ", start, end)
        if not narrow:
            end = _cut_before(text, start, end)
            if space >= end or any(map(_needs_no_spaces, text[end - 1 : end + 1])):
                space = -1
        if space >= (start + end) // 2 or (
            text[start:space].strip() and space >= 0 and _word_fits(text, space + 1, later_width)
        ):
            end = space + 1
        end = max(end, start + 1)
        spans.append((start, end))
        start, width = end, later_width


def _needs_no_spaces(character: str) -> bool:
    """Is it Chinese or Japanese? A pattern for ranges this wide is slow to compile."""
    return "\u3000" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def _cut_before(text: str, start: int, end: int) -> int:
    """The last place, up to `end`, that does not split an emoji or come before punctuation."""
    places = range(end, max(start, end - 12), -1)
    return next(
        (at for at in places if text[at] not in _NO_BREAK_BEFORE and text[at - 1] != "\u200d"), end
    )


def _word_fits(text: str, start: int, width: int) -> bool:
    return cell_len(text[start : start + width + 1].partition(" ")[0]) <= width


def wrap(text: str, width: int) -> list[str]:
    """Users' text as screen lines."""
    lines = visible(text.replace("\r\n", "\n")).expandtabs(4).split("\n")
    return [line[start:end] for line in lines for start, end in line_breaks(line, width)]


def fit(text: str, width: int) -> str:
    """Users' text as one line of exactly `width` cells."""
    text = one_line(text[: 4 * max(width, 0) + 1])
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


@lru_cache(maxsize=256)
def fit_name(text: str, width: int) -> str:
    """Like `fit`, but cut in the middle: names that start alike differ at their ends."""
    if cell_len(one_line(text[: 4 * width + 1])) <= width or width < 12:
        return fit(text, width)
    end = fit_end(text[-4 * width :], width // 2)
    return set_cell_size(one_line(text[:width]), width - cell_len(end)) + end


@lru_cache(maxsize=256)
def fit_among(text: str, width: int, others: tuple[str, ...]) -> str:
    """Like `fit_name`, but keeps the word where it differs from the closest of `others`."""
    usual = fit_name(text, width)
    different = (other for other in others if other != text)
    starts = (commonprefix([text[:1000], other]) for other in different)  # noqa: RUF071 (no paths)
    shared = max(map(len, starts), default=0)
    head, _, end = usual.partition("…")
    if usual.startswith(text) or not end or not len(head) <= shared < len(text) - len(end):
        return usual
    start = max(text.rfind(" ", 0, shared) + 1, shared - width // 4)
    lead = max(width // 4, width - cell_len(text[start : start + width]))
    return fit(text, lead) + fit(text[start:], width - lead)


def fit_end(text: str, width: int) -> str:
    """At most `width` cells of the end of a text, for showing a path."""
    text = one_line(text)
    if cell_len(text) <= width:
        return text
    text = text[-max(width, 1) :]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text
