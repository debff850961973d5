"""Users' text in Markdown, where it must show as it was typed."""

import re

from evalset._base.text import one_line

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<&|~#$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"(\d*)([-+=>]|(?<=\d)[.)])")


def escape_markdown(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text))


def block_quote(text: str) -> str:
    lines = text.replace("\r\n", "\n").strip("\n").expandtabs(4).split("\n")
    return "\n".join(f"> {_line(line)}  " if line.strip() else ">" for line in lines).rstrip(" ")


def _line(line: str) -> str:
    text = escape_markdown(line.strip(" "))
    if start := _BLOCK_MARKUP.match(text):
        text = f"{start[1]}\\{text[start.start(2) :]}"
    return "&nbsp;" * (len(line) - len(line.lstrip(" "))) + text


def code_span(text: str) -> str:
    text = one_line(text).strip() or " "
    ticks = _more_ticks_than(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str) -> str:
    fence = _more_ticks_than(text).ljust(3, "`")
    return f"{fence}{language}\n{text}\n{fence}"


def _more_ticks_than(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
