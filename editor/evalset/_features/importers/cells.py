"""A cell as the value of an agent's input or output."""

import ast
import json
import re
from contextlib import suppress
from datetime import date, time, timedelta

from evalset._base.errors import EvalSetError
from evalset._document.form_fields import FormField, Kind
from evalset._document.form_values import kind_text, value_of
from evalset._features.importers.table import cell_text
from evalset._json.parse import parse, parse_if_json
from evalset._json.values import Json

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?")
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
    """Read a list or an object, written as JSON or as pandas does. Other text stays."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    parsed = parse_if_json(value)
    if isinstance(parsed, str):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse_if_json(json.dumps(ast.literal_eval(value)))
    return parsed


def inferred_kind(texts: list[str]) -> Kind:
    """Without a schema, a column is text unless all its cells agree. "007" is text."""
    if all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return "number"
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    is_json = all(isinstance(parse_if_json(text), dict | list) for text in texts)
    return "json" if is_json else "string"


def typed_value(cell: Json, field: FormField, *, has_decimal_point: bool) -> Json:
    """Raises `EvalSetError`. Unless `has_decimal_point`, "1.234" may be a whole number."""
    text = cell_text(cell)
    if field.is_list or field.kind == "json":
        value = parse_if_json(text) if isinstance(cell, str | date | time | timedelta) else cell
        if isinstance(value, list) or not field.is_list:
            return parse(text) if value == text and text.startswith("{") else value
        return value_of(field, text)
    if field.kind == "string":
        return text
    if field.nullable and text == "null":
        return None
    if field.kind in ("integer", "number"):
        return _number(text, field, has_decimal_point or not isinstance(cell, str))
    choices = {cell_text(choice): choice for choice in field.choices}
    named = {key.casefold(): choice for key, choice in choices.items()} | choices or _BOOLEANS
    if (key := text if text in named else text.casefold()) not in named:
        raise EvalSetError(f"it must be {kind_text(field)}")
    return named[key]


def _number(text: str, field: FormField, has_decimal_point: bool) -> Json:
    if (unclear := _AMBIGUOUS.fullmatch(text)) and not (unclear[1] == "." and has_decimal_point):
        whole = text.replace(unclear[1], "")
        raise EvalSetError(f'the "{unclear[1]}" may mark thousands; write {whole} or {text}0')
    found = _NUMBER.fullmatch(text)
    fraction = (found["fraction"] or "") if found else ""
    if not found or (field.kind == "integer" and (fraction.strip("0") or found["power"])):
        raise EvalSetError(f"it must be {kind_text(field)}")
    whole = found["sign"].strip("+") + (re.sub(r"\D", "", found["whole"]).lstrip("0") or "0")
    decimals = f".{fraction}" if fraction and field.kind == "number" else ""
    return parse(whole + decimals + (found["power"] or ""))
