"""Conversion between the texts of a form and the JSON object."""

import re
from collections.abc import Iterator

from evalset._base.errors import EvalSetError
from evalset._document.fields import read_json
from evalset._document.form_fields import FormField
from evalset._formats.schema_check import TYPE_WORDS
from evalset._json.held import held_json, with_held_json
from evalset._json.parse import parse
from evalset._json.style import INLINE
from evalset._json.values import ABSENT, Json, JsonObject, get_at, set_or_remove
from evalset._json.write import text_or_json, write

_INTEGER = re.compile(r"-?(0|[1-9][0-9]*)")
_NUMBER = re.compile(_INTEGER.pattern + r"(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# An item of a list ends at a comma or a line break. As in CSV, "" in a quoted item is one quote.
_ITEM = re.compile(r'\s*+(?:"(?P<quoted>(?:[^"]|"")*+)"[ \t]*|(?!")(?P<bare>[^,\n]*))(?:[,\n]|\Z)')
_LONGEST_INLINE_JSON = 70
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class FormValues:
    """A form being filled in. Only the fields whose text changed are rewritten."""

    def __init__(self, fields: list[FormField], original: JsonObject) -> None:
        self.fields = fields
        self.original = original
        self.initial_texts = [text_of(each, get_at(original, each.path, ABSENT)) for each in fields]
        self.texts = self.initial_texts.copy()
        self.problems: dict[int, str] = {}
        self._values: dict[int, Json] = {}

    def set_text(self, index: int, text: str) -> None:
        self.texts[index] = text
        self.problems.pop(index, None)
        self._values.pop(index, None)
        if text != self.initial_texts[index]:
            try:
                self._values[index] = value_of(self.fields[index], text)
            except EvalSetError as error:
                self.problems[index] = error.message.removeprefix("invalid JSON: ")

    @property
    def value(self) -> JsonObject:
        """The object that the form describes. A field with invalid text keeps its old value."""
        value = self.original
        for index, new in sorted(self._values.items()):
            value = set_or_remove(value, self.fields[index].path, new)
        return value


def text_of(field: FormField, value: Json) -> str:
    if value is ABSENT:
        return ""
    if field.holder:
        return write(held_json(value))
    if field.kind == "json":
        inline = write(value, INLINE)
        return inline if len(inline) <= _LONGEST_INLINE_JSON else write(value)
    if field.is_list and isinstance(value, list):
        return ", ".join(_quoted(text_or_json(item)) for item in value)
    if value is None and field.kind == "string":
        return ""
    return text_or_json(value)


def value_of(field: FormField, text: str) -> Json:
    """Read a field's text. An empty optional field gives `ABSENT`. Raises `EvalSetError`."""
    keeps_spaces = field.kind == "string" and not field.is_list
    is_empty = not text if keeps_spaces else not text.strip()
    if is_empty:
        return _empty_value(field)
    if field.holder:
        return with_held_json(field.holder, read_json(text, held_json(field.holder)))
    if field.kind == "json":
        return read_json(text, old=None)
    if not field.is_list:
        return _scalar(field, text)
    return [_scalar(field, item) for item in _items(text)]


def completions_for(field: FormField) -> list[str]:
    """List the completions for a field."""
    if field.kind == "boolean":
        return ["true", "false"]
    return [*map(text_or_json, field.choices), *field.examples]


def kind_text(field: FormField) -> str:
    if field.holder:
        return "JSON in a string"
    if field.kind == "choice":
        words = " | ".join(map(text_or_json, field.choices))
    else:
        words = "JSON" if field.kind == "json" else TYPE_WORDS[field.kind]
    return f"a list with commas, each {words}" if field.is_list else words


def _empty_value(field: FormField) -> Json:
    if not field.required:
        return ABSENT
    if field.is_list:
        return []
    if field.kind == "string" or field.holder:
        return ""
    return ABSENT


def _items(text: str) -> Iterator[str]:
    offset = 0
    while offset < len(text):
        item = _ITEM.match(text, offset)
        if item is None:
            raise EvalSetError("an item that starts with a quote must end with one")
        if item["quoted"] is not None:
            yield item["quoted"].replace('""', '"')
        elif item["bare"].strip():
            yield item["bare"].strip()
        offset = item.end()


def _scalar(field: FormField, text: str) -> Json:
    if field.kind == "string":
        return text
    text = text.strip()
    if field.nullable and text == "null":
        return None
    if field.kind in ("integer", "number"):
        pattern = _INTEGER if field.kind == "integer" else _NUMBER
        if not pattern.fullmatch(text):
            raise EvalSetError(f"it must be {TYPE_WORDS[field.kind]}")
        return parse(text)
    return _choice(field, text)


def _choice(field: FormField, text: str) -> Json:
    """Find the only matching choice. Try the exact text, then any letter case, then a prefix."""
    if field.kind == "boolean":
        choices: JsonObject = _BOOLEANS
    else:
        choices = {text_or_json(choice): choice for choice in field.choices}
    if text in choices:
        return choices[text]
    folded = text.casefold()
    words = [word for word in choices if word.casefold() == folded]
    if not words:
        words = [word for word in choices if word.casefold().startswith(folded)]
    if len(words) == 1:
        return choices[words[0]]
    wanted = kind_text(field._replace(is_list=False))
    raise EvalSetError(f"it must be one of {wanted}" if field.choices else f"it must be {wanted}")


def _quoted(word: str) -> str:
    """Quote a list's item if it could not be read back otherwise."""
    has_special_character = any(character in word for character in ',"\r\n')
    if word and word == word.strip() and not has_special_character:
        return word
    return '"' + word.replace('"', '""') + '"'
