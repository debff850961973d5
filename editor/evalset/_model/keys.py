"""Names the keys of a case, and reads keys and flags in the way that the SDK's models do."""

import re
from functools import cache

from evalset._json.values import Json, JsonObject, JsonPath, is_blank
from evalset._json.write import SURROGATE
from evalset._model.equivalence import equal

RESPONSE_KEY = "uipath__agent_response_messages"
HISTORY_KEY = "conversationHistory"
CRITERIA_KEY = "evaluationCriterias"
OUTPUT = "expectedOutput"
BEHAVIOR = "expectedAgentBehavior"
LEGACY_CRITERIA = (OUTPUT, BEHAVIOR)
GENERATED_BY = "generatedBy"  # evalset stores here which model wrote a case. The SDK ignores it.
CREATED = "createdAt"
UPDATED = "updatedAt"
CASE_STAMPS = ("id", "evalSetId", CREATED, UPDATED)
ERROR_FLAG = "isError"  # the key in a tool's result that says that the tool failed
EPOCH = "1970-01-01T00:00:00.000Z"

_TRUE_WORDS = {"1", "on", "t", "true", "y", "yes"}


@cache
def snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)


def both_spellings(*keys: str) -> frozenset[str]:
    """Return these camel-case keys together with their snake-case spellings."""
    return frozenset((*keys, *map(snake_case, keys)))


def actual_key(holder: JsonObject, key: str) -> str:
    """Return the spelling of a camel-case key that the SDK reads in `holder`. Camel case wins."""
    return snake_case(key) if key not in holder and snake_case(key) in holder else key


def get_field(holder: JsonObject, key: str, default: Json = None) -> Json:
    """Return the value of a key that the SDK also accepts in snake case."""
    return holder[key] if key in holder else holder.get(snake_case(key), default)


def is_overridden(holder: JsonObject, key: str) -> bool:
    """Whether this snake-case key is ignored because its camel-case key has another value."""
    if "_" not in key or is_blank(holder[key]):
        return False
    for other_key, other_value in holder.items():
        if snake_case(other_key) == key and not equal(other_value, holder[key]):
            return True
    return False


def surrogate_keys(holder: Json) -> list[str]:
    """List the keys with a lone surrogate. An SDK model that keeps unknown keys refuses them."""
    if not isinstance(holder, dict) or "".join(holder).isascii():
        return []
    return list(filter(SURROGATE.search, holder))


def as_bool(value: Json) -> bool | None:
    """Convert a value to a boolean as pydantic does. Null stays None."""
    if value is None:
        return None
    return value.lower() in _TRUE_WORDS if isinstance(value, str) else bool(value)


def is_response_list(path: JsonPath) -> bool:
    """Whether this is the path of the list of expected messages, in either format."""
    return path[-1:] in (("agentResponse",), (RESPONSE_KEY,))


def evaluator_at(path: JsonPath) -> str | None:
    """Return the id of the evaluator whose criteria contain this path of a case."""
    is_criteria = len(path) > 1 and path[0] in both_spellings(CRITERIA_KEY)
    return str(path[1]) if is_criteria else None
