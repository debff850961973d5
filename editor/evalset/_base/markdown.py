"""Put users' text in Markdown so that it shows as it was typed."""

import re

from evalset._base.text import one_line

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<&|~#$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"(\d*)([-+=>]|(?<=\d)[.)])")


def escape_markdown(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text))


def block_quote(text: str) -> str:
    lines = text.replace("\r\n", "\n").strip("\n").expandtabs(4).split("\n")
    quoted_lines = [f"> {_escape_line(line)}  " if line.strip() else ">" for line in lines]
    return "\n".join(quoted_lines).rstrip(" ")


def _escape_line(line: str) -> str:
    """Escape a line, so that it keeps its indent and starts no list, heading or quote."""
    text = escape_markdown(line.strip(" "))
    markup = _BLOCK_MARKUP.match(text)
    if markup:
        symbol_start = markup.start(2)
        text = text[:symbol_start] + "\\" + text[symbol_start:]
    indent = len(line) - len(line.lstrip(" "))
    return "&nbsp;" * indent + text


def code_span(text: str) -> str:
    text = one_line(text).strip() or " "
    ticks = _more_ticks_than(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str) -> str:
    fence = _more_ticks_than(text).ljust(3, "`")
    return f"{fence}{language}\n{text}\n{fence}"


def _more_ticks_than(text: str) -> str:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * (longest_run + 1)
