"""Reading keys and flags the way the SDK's models do."""

import re
from functools import cache

from evalset._json.values import Json, JsonObject, JsonPath, is_blank
from evalset._json.write import SURROGATE
from evalset._model.equivalence import equal

RESPONSE_KEY = "uipath__agent_response_messages"
HISTORY_KEY = "conversationHistory"
CRITERIA_KEY = "evaluationCriterias"
OUTPUT, BEHAVIOR = LEGACY_CRITERIA = ("expectedOutput", "expectedAgentBehavior")
GENERATED_BY = "generatedBy"  # our own key: the model that wrote a case. The SDK ignores it.
CREATED, UPDATED = "createdAt", "updatedAt"
CASE_STAMPS = ("id", "evalSetId", CREATED, UPDATED)
ERROR_FLAG = "isError"  # of a tool's result
EPOCH = "1970-01-01T00:00:00.000Z"

_TRUE_WORDS = {"1", "on", "t", "true", "y", "yes"}


@cache
def snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)


def both_spellings(*keys: str) -> frozenset[str]:
    return frozenset((*keys, *map(snake_case, keys)))


def actual_key(holder: JsonObject, key: str) -> str:
    """The spelling of a camel-case key that the SDK reads in `holder`. Camel case wins."""
    return snake_case(key) if key not in holder and snake_case(key) in holder else key


def get_field(holder: JsonObject, key: str, default: Json = None) -> Json:
    """The value of a key that the SDK also takes in snake case."""
    return holder[key] if key in holder else holder.get(snake_case(key), default)


def is_overridden(holder: JsonObject, key: str) -> bool:
    """Is this a snake-case key whose camel-case spelling has a different value, and wins?"""
    if "_" not in key or is_blank(value := holder[key]):
        return False
    return any(snake_case(other) == key and not equal(holder[other], value) for other in holder)


def surrogate_keys(holder: Json) -> list[str]:
    """Keys with a lone surrogate. An SDK model that keeps unknown keys refuses them."""
    if not isinstance(holder, dict) or "".join(holder).isascii():
        return []
    return list(filter(SURROGATE.search, holder))


def as_bool(value: Json) -> bool | None:
    """A boolean as pydantic coerces it."""
    if value is None:
        return None
    return value.lower() in _TRUE_WORDS if isinstance(value, str) else bool(value)


def is_response_list(path: JsonPath) -> bool:
    """Is this the path of the list of expected messages, in either format?"""
    return path[-1:] in (("agentResponse",), (RESPONSE_KEY,))


def evaluator_at(path: JsonPath) -> str | None:
    """The id of the evaluator whose criteria contain this path of a case."""
    is_criteria = len(path) > 1 and path[0] in both_spellings(CRITERIA_KEY)
    return str(path[1]) if is_criteria else None
