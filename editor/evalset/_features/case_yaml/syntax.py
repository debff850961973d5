"""Reading and writing YAML. The reader does not guess types: the place of a value decides."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

import yaml

from evalset._base.encoding import decode_text
from evalset._base.errors import EvalSetError, error_at
from evalset._base.text import quoted
from evalset._json.limits import MAX_DEPTH
from evalset._json.parse import parse
from evalset._json.values import Json, Number

MAX_YAML_BYTES = 20 << 20
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")  # as in JSON
_KEYWORDS: dict[str, Json] = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
    ".nan": Number("NaN"),
    ".inf": Number("Infinity"),
    "-.inf": Number("-Infinity"),
}
_NEVER_WRAP = 1 << 30  # a width that no line reaches
_USE_QUOTES = "put the text in quotes"
_CUT_OFF_WORD = re.compile(r" *#[^\s#]")
_OPENING_FENCE = re.compile(r"\s*```\w* *\n")
_NO_BREAK_INDENT = re.compile("^[ -]*(?:[\\w-]+:)?\xa0", re.MULTILINE)
_NEEDS_ESCAPES = re.compile("[\x85\u2028\u2029]")  # YAML takes these for line ends


@dataclass
class YamlValue:
    """A text, list or mapping with its place in the file.

    The argument `what` of its methods names the value in an error message.
    """

    source: str  # the whole file
    offset: int
    content: str | list[YamlValue] | dict[str, YamlValue]
    is_plain: bool = False  # a text without quotes, which may also be a number or a keyword
    key_offset: int = 0  # where its key is, if it is in a mapping

    def error(self, message: str) -> EvalSetError:
        return error_at(self.source, self.offset, message)

    @contextmanager
    def as_place_of_errors(self) -> Iterator[None]:
        """Give this value's line to errors that have none."""
        try:
            yield
        except EvalSetError as error:
            if error.line is None:
                raise self.error(error.message) from None
            raise

    @property
    def is_empty(self) -> bool:
        return self.is_plain and self.content in ("", "null", "~")

    def text(self, what: str) -> str:
        if not isinstance(self.content, str):
            raise self.error(f"{what} must be text, not {self._kind()}; {_USE_QUOTES}")
        return self.content

    def items(self, what: str) -> list[YamlValue]:
        if self.is_empty:
            return []
        if not isinstance(self.content, list):
            advice = 'start each item with "- " on its own line'
            raise self.error(f"{what} must be a list, not {self._kind()}; {advice}")
        return self.content

    def members(self, what: str, known: Collection[str] | None = None) -> dict[str, YamlValue]:
        """Read a mapping. With `known`, any other key is an error."""
        if self.is_empty:
            return {}
        if not isinstance(self.content, dict):
            raise self.error(f'{what} must have "key: value" pairs, not {self._kind()}')
        for key, member in self.content.items():
            if known is not None and key not in known:
                raise error_at(self.source, member.key_offset, _unknown_key(key, what, known))
        return self.content

    def flag(self, what: str) -> bool:
        value = self.as_json()
        if not isinstance(value, bool):
            raise self.error(f"{what} must be true or false")
        return value

    def as_json(self) -> Json:
        """Convert to JSON. Only numbers and `_KEYWORDS` get a type: `no` and `007` stay text."""
        if isinstance(self.content, list):
            return [item.as_json() for item in self.content]
        if isinstance(self.content, dict):
            return {key: member.as_json() for key, member in self.content.items()}
        if self.is_plain and self.content in _KEYWORDS:
            return _KEYWORDS[self.content]
        if self.is_plain and _NUMBER.fullmatch(self.content):
            try:
                return parse(self.content)
            except EvalSetError as error:
                raise self.error(error.message) from None
        return self.content

    def as_object(self, what: str) -> dict[str, Json]:
        return {key: member.as_json() for key, member in self.members(what).items()}

    def _kind(self) -> str:
        if isinstance(self.content, str):
            return "text"
        return "a list" if isinstance(self.content, list) else '"key: value" pairs'


def _unknown_key(key: str, what: str, known: Collection[str]) -> str:
    meant = get_close_matches(key.lower(), known, n=1, cutoff=0.7)
    advice = f"its keys are {', '.join(known)}" if known else "it takes none"
    if meant:
        advice = f'did you mean "{meant[0]}"?'
    return f"{what} has no key {quoted(key)}; {advice}"


# Reading


def decode_yaml(data: bytes) -> str:
    if len(data) > MAX_YAML_BYTES:
        limit = f"{MAX_YAML_BYTES >> 20} MB"
        raise EvalSetError(f"it is larger than the limit of {limit}; split it into several files")
    return decode_text(data, "strict")


def read_yaml(text: str) -> YamlValue:
    """Parse one document. Raises `EvalSetError` with the line."""
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))
    text = _without_fence(text)
    documents: list[YamlValue] = []
    try:
        events = yaml.parse(text, Loader=yaml.SafeLoader)
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent) and documents:
                message = 'a second document starts here; put all cases in one list, "cases"'
                raise error_at(text, _offset(event.start_mark), message)
            if isinstance(event, yaml.NodeEvent):
                documents.append(_read_value(text, event, events, depth=1))
    except yaml.reader.ReaderError as error:
        escape = f"\\u{error.character:04X}"
        message = f"YAML does not allow this character; write it as {escape} in double quotes"
        raise error_at(text, error.position, message) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, error) from None
    except (ValueError, OverflowError):
        raise EvalSetError("a \\U escape is not a character; write \\\\ for a backslash") from None
    if not documents:
        raise EvalSetError('it is empty; it must start with "cases:"', line=1)
    return documents[0]


def _without_fence(text: str) -> str:
    """Remove the code fence that an assistant puts around YAML. Lines keep their numbers."""
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return text
    body = text[opening.end() :].rstrip()
    if not body.endswith("\n```"):
        return text
    return "\n" * opening[0].count("\n") + body.removesuffix("```")


def _read_value(
    text: str, event: yaml.Event, events: Iterator[yaml.Event], depth: int
) -> YamlValue:
    offset = _offset(event.start_mark)
    if depth > MAX_DEPTH + 1:
        raise error_at(text, offset, f"it is nested deeper than the limit of {MAX_DEPTH}")
    if getattr(event, "anchor", None) or getattr(event, "tag", None):
        message = "anchors (&), aliases (*) and tags (!) are not read; write the value out"
        raise error_at(text, offset, f"{message}, or {_USE_QUOTES}")
    if isinstance(event, yaml.ScalarEvent):
        return _read_scalar(text, event)

    children = []
    for inner in events:
        if isinstance(inner, yaml.CollectionEndEvent):
            break
        children.append(_read_value(text, inner, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return YamlValue(text, offset, children)

    members: dict[str, YamlValue] = {}
    for key, member in zip(children[::2], children[1::2], strict=True):
        name = key.text("a key")
        if name in members:
            raise key.error(f"the key {quoted(name)} is there twice")
        member.key_offset = key.offset
        members[name] = member
    return YamlValue(text, offset, members)


def _read_scalar(text: str, event: yaml.ScalarEvent) -> YamlValue:
    is_plain, end = event.style is None, _offset(event.end_mark)
    if is_plain and _CUT_OFF_WORD.match(text, end):  # as in "Where is order #1042?"
        advice = f"{_USE_QUOTES}, or put a space after the # if it is a comment"
        raise error_at(text, end, f'YAML would drop the rest of the line from "#"; {advice}')
    content = event.value
    if event.style == '"':  # JSON writes an emoji as two escapes; join them into one character
        content = content.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return YamlValue(text, _offset(event.start_mark), content, is_plain)


def _offset(mark: object) -> int:
    return getattr(mark, "index", 0)


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> EvalSetError:
    offset = _offset(error.problem_mark)
    found = text[offset : offset + 1]
    if found == "\t":
        return error_at(
            text, offset, "a tab; indent with spaces, and put a text with tabs in quotes"
        )
    no_break = _NO_BREAK_INDENT.search(text)
    if no_break and no_break.start() <= offset:  # as in text that is copied from a web page
        return error_at(text, no_break.end() - 1, "a no-break space; type an ordinary space here")
    if found == ":":
        advice = f'if a text has ": " in it, {_USE_QUOTES}; otherwise check the indentation'
        return error_at(text, offset, f"YAML does not expect a colon here; {advice}")
    cause = ", ".join(filter(None, [error.context, error.problem]))
    if not found and error.context_mark:  # something was never closed
        offset = _offset(error.context_mark)
    return error_at(text, offset, f"invalid YAML: {cause}; check the indentation and the quotes")


# Writing


class OneLine(dict[str, Json]):
    """A mapping that is written in braces."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # indent a list below its key

    def write_indent(self) -> None:
        self.open_ended = False  # or a text that ends in empty lines would be followed by "..."
        super().write_indent()


def write_yaml(value: Json) -> str:
    text = yaml.serialize(_node(value), Dumper=_Dumper, allow_unicode=True, width=_NEVER_WRAP)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _node(value: Json) -> yaml.Node:
    if isinstance(value, dict):
        pairs = [(_node(key), _node(member)) for key, member in value.items()]
        is_flow = isinstance(value, OneLine) and _is_short(value)
        return yaml.MappingNode(_tag("map"), pairs, flow_style=is_flow)
    if isinstance(value, list):
        is_flow = not any(isinstance(item, dict) for item in value) and _is_short(value)
        return yaml.SequenceNode(_tag("seq"), list(map(_node, value)), flow_style=is_flow)
    if isinstance(value, str):
        return yaml.ScalarNode(_tag("str"), value, style=_text_style(value))
    # With the tag that PyYAML would guess, it writes the literal as it is.
    literal = _literal(value)
    resolver = yaml.resolver.Resolver()
    unquoted = (True, False)  # PyYAML's pair of flags: is plain, is quoted
    tag = resolver.resolve(yaml.ScalarNode, literal, unquoted)  # type: ignore[no-untyped-call]
    return yaml.ScalarNode(tag, literal)


def _tag(name: str) -> str:
    return f"tag:yaml.org,2002:{name}"


def _is_short(value: Json) -> bool:
    text = json.dumps(value, ensure_ascii=False)
    return len(text) <= 120 and "\\n" not in text


def _text_style(text: str) -> str | None:
    """Choose a style where PyYAML's own choice would be misread, or hard to edit."""
    has_trailing_space = " \n" in text or text.endswith(" ")
    if has_trailing_space or _NEEDS_ESCAPES.search(text) or not text.strip("\n"):
        return '"'  # editors trim spaces at the end of a line
    if "\n" in text:
        return "|"
    return "'" if _NUMBER.fullmatch(text) else None


def _literal(value: Json) -> str:
    if isinstance(value, float) and not _NUMBER.fullmatch(repr(value)):
        if math.isnan(value):
            return ".nan"
        return ".inf" if value > 0 else "-.inf"
    return repr(value) if isinstance(value, float) else json.dumps(value)
