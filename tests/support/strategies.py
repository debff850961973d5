"""Generated JSON and legacy sets."""

from hypothesis import settings
from hypothesis import strategies as st

from support.files import DATE, legacy_set


def examples(count):
    """Try that many examples, or ten times as many with `--hypothesis-profile=long`."""
    return settings(max_examples=count * settings.default.max_examples // 100)


texts = st.one_of(
    st.text(max_size=12),
    st.sampled_from(["", " ", "two\nlines", "[/]", '"\\', "日本語 🙂", "\x1b[31m", "a\u2028b"]),
)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
json_objects = st.dictionaries(texts, json_values, max_size=2)

_attachments = st.fixed_dictionaries({"ID": texts, "FullName": texts, "MimeType": texts})
_results = st.fixed_dictionaries({"value": json_values}, optional={"isError": st.booleans()})
_users = st.fixed_dictionaries(
    {"role": st.just("user"), "text": texts},
    optional={"attachments": st.lists(_attachments, max_size=2)},
)


def _agents(**call_keys):
    calls = st.fixed_dictionaries({"name": texts, "arguments": json_objects, **call_keys})
    return st.fixed_dictionaries(
        {"role": st.just("agent"), "text": texts},
        optional={"toolCalls": st.lists(calls, max_size=2)},
    )


_exchanges = st.builds(
    lambda first, rest: [first, *rest], _users, st.lists(_agents(result=_results), max_size=2)
)
legacy_cases = st.fixed_dictionaries(
    {
        "id": st.uuids().map(str) | st.uuids().map(lambda id: str(id).upper()) | texts,
        "name": texts,
        "inputs": json_objects,
        "expectedOutput": json_objects,
        "evalSetId": st.just("set"),
        "createdAt": st.just(DATE),
        "updatedAt": st.just(DATE),
        "conversationalInputs": st.fixed_dictionaries(
            {"conversationHistory": st.lists(_exchanges, max_size=3), "currentUserPrompt": _users}
        ),
    },
    optional={
        "conversationalExpectedOutput": st.fixed_dictionaries(
            {"agentResponse": st.lists(_agents(), max_size=2)}
        ),
        "expectedAgentBehavior": texts,
        "simulateTools": st.booleans(),
        "simulationInstructions": texts,
        "toolsToSimulate": st.lists(st.fixed_dictionaries({"name": texts}), max_size=2),
        "simulateInput": st.booleans(),
        "inputGenerationInstructions": texts,
        "source": texts,
    },
)
legacy_sets = st.builds(
    lambda cases, keys: legacy_set(*cases, **keys),
    st.lists(legacy_cases, min_size=1, max_size=2),
    st.fixed_dictionaries(
        {},
        optional={
            "batchSize": st.integers(1, 20),
            "modelSettings": st.just([{"id": "m", "modelName": "gpt", "temperature": 0.5}]),
            "agentMemoryEnabled": st.booleans(),
            "agentMemorySettings": st.just([{"id": "m", "resultCount": "3"}]),
        },
    ),
)
