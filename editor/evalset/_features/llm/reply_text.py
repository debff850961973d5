"""Finds the JSON in a model's reply, which may also hold its thoughts and a few words."""

import json
import re

_END_OF_THOUGHTS = re.compile(r"</(?:think|thinking|reasoning)>")
_START_OF_THOUGHTS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
# A match ends where a value starts. Outside a JSON code block, only an object or a list of objects
# can be told apart from ordinary words.
_BEFORE_VALUE = re.compile(
    r"""
      ```json \s* (?= ["\[\d-] | true | false | null )
    | (?= (?: \[\s* ){0,3} \{\s*["}] )
    """,
    re.VERBOSE,
)


def json_texts(reply: str) -> list[str]:
    """Return the reply without its thoughts if that is JSON, or else each JSON value in it."""
    if _is_json(reply):
        return [reply]
    answer = _END_OF_THOUGHTS.split(reply, maxsplit=1)[-1]
    if _START_OF_THOUGHTS.match(answer):
        return []  # The model never finished thinking, so any JSON is only a draft.
    if _is_json(answer):
        return [answer]
    values = []
    position = 0
    while before := _BEFORE_VALUE.search(answer, position):
        try:
            _, position = json.JSONDecoder().raw_decode(answer, before.end())
        except (ValueError, RecursionError):
            return []  # A part of a broken object must not be read as the answer.
        values.append(answer[before.end() : position])
    return values


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
