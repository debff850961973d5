"""Finding the JSON in a model's reply, which may also hold its thoughts and a few words."""

import json
import re

_END_OF_THOUGHTS = re.compile(r"</(?:think|thinking|reasoning)>")
_START_OF_THOUGHTS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_START_OF_OBJECT = re.compile(r'\{\s*["}]')


def json_texts(reply: str) -> list[str]:
    """Return the reply without its thoughts if that is JSON, or else each JSON object in it."""
    if _is_json(reply):
        return [reply]
    answer = _END_OF_THOUGHTS.split(reply, maxsplit=1)[-1]
    if _START_OF_THOUGHTS.match(answer):
        return []  # the model never finished thinking, so any JSON is only a draft
    if _is_json(answer):
        return [answer]
    objects = []
    position = 0
    while start := _START_OF_OBJECT.search(answer, position):
        try:
            _, position = json.JSONDecoder().raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            return []  # a part of a broken object must not pass for the whole
        objects.append(answer[start.start() : position])
    return objects


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
