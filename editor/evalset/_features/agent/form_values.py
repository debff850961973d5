"""Between what is typed into a form and the object that it stands for."""

import re
from collections.abc import Iterator

from evalset._base.errors import EvalSetError
from evalset._document.fields import read_json
from evalset._features.agent.form_fields import FormField
from evalset._formats.schema_check import TYPE_WORDS
from evalset._json.parse import parse
from evalset._json.style import INLINE
from evalset._json.values import ABSENT, Json, JsonObject, get_at, set_or_remove
from evalset._json.write import text_or_json, write

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ITEM = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"[ \t]*|(?!")([^,\n]*))(?:[,\n]|\Z)')
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class FormValues:
    """A form being filled in. Only a slot whose text was changed is written anew."""

    def __init__(self, slots: list[FormField], original: JsonObject) -> None:
        self.slots = slots
        self.original = original
        self.first_texts = [text_of(slot, get_at(original, slot.path, ABSENT)) for slot in slots]
        self.texts = self.first_texts.copy()
        self.problems: dict[int, str] = {}
        self._values: dict[int, Json] = {}

    def type(self, index: int, text: str) -> None:
        self.texts[index] = text
        self.problems.pop(index, None)
        self._values.pop(index, None)
        if text != self.first_texts[index]:
            try:
                self._values[index] = value_of(self.slots[index], text)
            except EvalSetError as error:
                self.problems[index] = error.message.removeprefix("invalid JSON: ")

    @property
    def value(self) -> JsonObject:
        """A slot with a problem keeps the value that it had."""
        value = self.original
        for index, new in sorted(self._values.items()):
            value = set_or_remove(value, self.slots[index].path, new)
        return value


def text_of(slot: FormField, value: Json) -> str:
    if value is ABSENT:
        return ""
    if slot.kind == "json":
        return text if len(text := write(value, INLINE)) <= 70 else write(value)
    if slot.is_list and isinstance(value, list):
        return ", ".join(_quoted(text_or_json(item)) for item in value)
    return "" if value is None and slot.kind == "string" else text_or_json(value)


def value_of(slot: FormField, text: str) -> Json:
    """`ABSENT` for an empty text that need not be there. Raises `EvalSetError`."""
    if not (text if slot.kind == "string" and not slot.is_list else text.strip()):
        if slot.required and (slot.is_list or slot.kind == "string"):
            return [] if slot.is_list else ""
        return ABSENT
    if slot.kind == "json":
        return read_json(text, None)
    if not slot.is_list:
        return _scalar(slot, text)
    return [_scalar(slot, item) for item in _items(text)]


def words_for(slot: FormField) -> list[str]:
    """What completion offers."""
    if slot.kind == "boolean":
        return ["true", "false"]
    return [*map(text_or_json, slot.choices), *slot.examples]


def kind_text(slot: FormField) -> str:
    if slot.kind == "choice":
        words = " | ".join(map(text_or_json, slot.choices))
    else:
        words = "JSON" if slot.kind == "json" else TYPE_WORDS[slot.kind]
    return f"a list with commas, each {words}" if slot.is_list else words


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


def _scalar(slot: FormField, text: str) -> Json:
    if slot.kind == "string":
        return text
    text = text.strip()
    if slot.nullable and text == "null":
        return None
    if slot.kind in ("integer", "number"):
        found = _NUMBER.fullmatch(text)
        if found and (slot.kind == "number" or not (found[2] or found[3])):
            return parse(text)
        raise EvalSetError(f"it must be {TYPE_WORDS[slot.kind]}")
    named = (
        _TRUTH if slot.kind == "boolean" else {text_or_json(each): each for each in slot.choices}
    )
    folded = text.casefold()
    for words in (
        [word for word in named if word == text],
        [word for word in named if word.casefold() == folded],
        [word for word in named if word.casefold().startswith(folded)],
    ):
        if len(words) == 1:
            return named[words[0]]
    wanted = kind_text(slot._replace(is_list=False))
    raise EvalSetError(f"it must be one of {wanted}" if slot.choices else f"it must be {wanted}")


def _quoted(word: str) -> str:
    is_plain = word == word.strip() and not set(word) & set(',"\r\n') and word
    return word if is_plain else '"' + word.replace('"', '""') + '"'
