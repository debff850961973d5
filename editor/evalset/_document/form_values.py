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

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ITEM = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"[ \t]*|(?!")([^,\n]*))(?:[,\n]|\Z)')
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class FormValues:
    """A form being filled in. Only the fields whose text changed are rewritten."""

    def __init__(self, fields: list[FormField], original: JsonObject) -> None:
        self.fields = fields
        self.original = original
        self.first_texts = [text_of(each, get_at(original, each.path, ABSENT)) for each in fields]
        self.texts = self.first_texts.copy()
        self.problems: dict[int, str] = {}
        self._values: dict[int, Json] = {}

    def type(self, index: int, text: str) -> None:
        self.texts[index] = text
        self.problems.pop(index, None)
        self._values.pop(index, None)
        if text != self.first_texts[index]:
            try:
                self._values[index] = value_of(self.fields[index], text)
            except EvalSetError as error:
                self.problems[index] = error.message.removeprefix("invalid JSON: ")

    @property
    def value(self) -> JsonObject:
        """A field with invalid text keeps its original value."""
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
        return text if len(text := write(value, INLINE)) <= 70 else write(value)
    if field.is_list and isinstance(value, list):
        return ", ".join(_quoted(text_or_json(item)) for item in value)
    return "" if value is None and field.kind == "string" else text_or_json(value)


def value_of(field: FormField, text: str) -> Json:
    """`ABSENT` for an empty optional field. Raises `EvalSetError`."""
    if not (text if field.kind == "string" and not field.is_list else text.strip()):
        if field.required and (field.is_list or field.kind == "string" or field.holder):
            return [] if field.is_list else ""
        return ABSENT
    if field.holder:
        return with_held_json(field.holder, read_json(text, held_json(field.holder)))
    if field.kind == "json":
        return read_json(text, None)
    if not field.is_list:
        return _scalar(field, text)
    return [_scalar(field, item) for item in _items(text)]


def words_for(field: FormField) -> list[str]:
    """The completions for a field."""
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


def _items(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        if (found := _ITEM.match(text, at)) is None:
            raise EvalSetError("an item that starts with a quote must end with one")
        if found[1] is not None:
            yield found[1].replace('""', '"')
        elif found[2].strip():
            yield found[2].strip()
        at = found.end()


def _scalar(field: FormField, text: str) -> Json:
    if field.kind == "string":
        return text
    text = text.strip()
    if field.nullable and text == "null":
        return None
    if field.kind in ("integer", "number"):
        found = _NUMBER.fullmatch(text)
        if found and (field.kind == "number" or not (found[2] or found[3])):
            return parse(text)
        raise EvalSetError(f"it must be {TYPE_WORDS[field.kind]}")
    named = _BOOLEANS if field.kind == "boolean" else {text_or_json(c): c for c in field.choices}
    folded = text.casefold()
    for words in (
        [word for word in named if word == text],
        [word for word in named if word.casefold() == folded],
        [word for word in named if word.casefold().startswith(folded)],
    ):
        if len(words) == 1:
            return named[words[0]]
    wanted = kind_text(field._replace(is_list=False))
    raise EvalSetError(f"it must be one of {wanted}" if field.choices else f"it must be {wanted}")


def _quoted(word: str) -> str:
    is_plain = word == word.strip() and not set(word) & set(',"\r\n') and word
    return word if is_plain else '"' + word.replace('"', '""') + '"'
