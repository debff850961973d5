"""A cell as the value of an agent's input or output."""

import ast
import json
import re
from contextlib import suppress
from datetime import date, time, timedelta

from evalset._base.errors import EvalSetError
from evalset._document.form_fields import FormField, FormFieldKind
from evalset._document.form_values import kind_text, value_of
from evalset._features.importers.table import cell_text
from evalset._json.parse import parse, parse_if_json
from evalset._json.values import Json

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?")
# Groups of thousands all have the same mark, and the decimal mark is a different one.
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<group>[.,'’\s])[0-9]{3}"
    r"(?:(?P=group)[0-9]{3})*)(?:(?!(?P=group))[.,](?P<fraction>[0-9]+))?(?P<power>[eE][-+]?[0-9]+)?"
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "wahr", "ja", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "nein", "faux", "falso"), False),
}


def parsed_cell(value: Json) -> Json:
    """Read a list or an object, written as JSON or as Python. Other text is unchanged."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    parsed = parse_if_json(value)
    if isinstance(parsed, str):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse_if_json(json.dumps(ast.literal_eval(value)))
    return parsed


def inferred_kind(texts: list[str]) -> FormFieldKind:
    """Return the type that all cells of a column have, or else "string". "007" is a string."""
    if all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return "number"
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    is_json = all(isinstance(parse_if_json(text), dict | list) for text in texts)
    return "json" if is_json else "string"


def converted_cell(cell: Json, field: FormField, *, has_decimal_point: bool) -> Json:
    """Convert a cell to the field's type, or raise `EvalSetError`.

    `has_decimal_point` means that the point in "1.234" cannot be a mark for thousands.
    """
    text = cell_text(cell)
    if field.is_list or field.kind == "json":
        return _json_value(cell, text, field)
    if field.kind == "string":
        return text
    if field.nullable and text == "null":
        return None
    if field.kind in ("integer", "number"):
        if isinstance(cell, str):
            _refuse_ambiguous_number(text, has_decimal_point)
        return _number(text, field)
    return _choice(text, field)


def _json_value(cell: Json, text: str, field: FormField) -> Json:
    value = parse_if_json(text) if isinstance(cell, str | date | time | timedelta) else cell
    if field.is_list and not isinstance(value, list):
        return value_of(field, text)
    if value == text and text.startswith("{"):
        return parse(text)  # this is a broken object, so report its syntax error
    return value


def _choice(text: str, field: FormField) -> Json:
    """Find one of the field's choices, or else a boolean. An exact match wins."""
    choices: dict[str, Json] = {cell_text(choice): choice for choice in field.choices} or _BOOLEANS
    if text in choices:
        return choices[text]
    ignoring_case = {name.casefold(): choice for name, choice in choices.items()} | choices
    if text.casefold() in ignoring_case:
        return ignoring_case[text.casefold()]
    raise EvalSetError(f"it must be {kind_text(field)}")


def _refuse_ambiguous_number(text: str, has_decimal_point: bool) -> None:
    match = _AMBIGUOUS.fullmatch(text)
    if match is None:
        return
    mark = match[1]
    if mark == "," or not has_decimal_point:
        whole = text.replace(mark, "")
        # With a fourth digit after the mark, as in "1,2340", it can only be a decimal mark.
        raise EvalSetError(f'the "{mark}" may mark thousands; write {whole} or {text}0')


def _number(text: str, field: FormField) -> Json:
    """Read a number as people write it, such as "1 250,5" or "+7"."""
    match = _NUMBER.fullmatch(text)
    if match is None:
        raise EvalSetError(f"it must be {kind_text(field)}")
    sign = match["sign"].strip("+")
    whole = re.sub(r"\D", "", match["whole"]).lstrip("0") or "0"
    fraction = match["fraction"] or ""
    power = match["power"] or ""
    if field.kind == "integer" and (fraction.strip("0") or power):
        raise EvalSetError(f"it must be {kind_text(field)}")
    decimals = f".{fraction}" if fraction and field.kind == "number" else ""
    return parse(sign + whole + decimals + power)
