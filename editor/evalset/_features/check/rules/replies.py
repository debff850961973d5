"""Expected v1 messages, which evaluators compare as JSON with what the agent writes."""

from collections.abc import Iterator
from itertools import chain

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import (
    Fix,
    Problem,
    Problems,
    declare_rules,
    put,
    quoted,
    remove,
    rename,
)
from evalset._features.check.rules.messages import misspelt_list, objects_in, wrong_role
from evalset._features.check.rules.schema_errors import type_fix
from evalset._features.check.typos import closest_matches
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import validate
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import GENERATED_KEYS
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.expectations import stored_copies
from evalset._model.keys import OUTPUT, RESPONSE_KEY, actual_key
from evalset._model.v1_messages import are_messages

# The keys that agents write, by the key above them. They never write a null.
_WRITTEN_KEYS = {
    RESPONSE_KEY: ("role", "contentParts", "toolCalls"),
    "contentParts": ("mimeType", "data", "citations"),
    "data": ("inline", "uri", "byteCount"),
    "citations": ("offset", "length", "sources"),
    "sources": ("title", "number", "url", "mimeType", "downloadUrl", "pageNumber"),
    "toolCalls": ("name", "input"),
}
# Keys that UiPath's models make optional, but that agents write even when they are empty.
_ALWAYS_WRITTEN: JsonObject = {"toolCalls": [], "citations": [], "input": {}}
_TEXT_TYPE = "text/markdown"


def expected_messages(checked: CheckedCase) -> Problems:
    """Check each expected output. Equal copies are reported once, and fixed together."""
    legacy_key = actual_key(checked.case, "conversationalExpectedOutput")
    is_replaced = checked.traits.has_conversation_keys and checked.case.get(legacy_key) is not None
    for output, copy_paths in _distinct_outputs(checked):
        for other in _other_keys(output, copy_paths, checked, is_replaced=is_replaced):
            yield _for_all_copies(other, copy_paths)
        messages = get_at(output, (RESPONSE_KEY,))
        if is_replaced:
            if not is_blank(messages):
                message = f'"{RESPONSE_KEY}" is ignored: "{legacy_key}" replaces it'
                yield Problem("ignored-key", (*copy_paths[0], RESPONSE_KEY), message)
            continue
        problems = chain(
            misspelt_list(output, copy_paths[0], RESPONSE_KEY),
            _reply_problems(messages, copy_paths, checked),
        )
        for problem in problems:
            yield None if problem is None else _for_all_copies(problem, copy_paths)


def _distinct_outputs(checked: CheckedCase) -> list[tuple[Json, list[JsonPath]]]:
    """List each different expected output that is not empty, with the paths of its copies."""
    outputs: list[tuple[Json, list[JsonPath]]] = []
    for copy in stored_copies(checked.case, checked.format, OUTPUT):
        if not copy.value:
            continue
        for output, paths in outputs:
            if output == copy.value:
                paths.append(copy.path)
                break
        else:
            outputs.append((copy.value, [copy.path]))
    return outputs


def _other_keys(
    output: Json, copy_paths: list[JsonPath], checked: CheckedCase, *, is_replaced: bool
) -> Iterator[Problem]:
    """Report keys beside the reply, or in its place, that the agent is known not to write."""
    declared = checked.context.output.fields
    if not isinstance(output, dict) or not checked.context.replies_as_uipath:
        return
    has_reply = is_replaced or RESPONSE_KEY in output
    for key, value in output.items():
        path = (*copy_paths[0], key)
        if key == RESPONSE_KEY or key in declared or not _lowers_a_score(path, copy_paths, checked):
            continue
        if has_reply:
            cause = f"the agent's output has no {quoted(key)}"
            yield _mismatch(path, cause, remove(path, is_certain=is_blank(value)))
        elif are_messages(value) and not closest_matches(key, (RESPONSE_KEY,)):
            # A key that is only misspelt is left to `misspelt_list`.
            cause = f'the agent replies under "{RESPONSE_KEY}", not {quoted(key)}'
            yield _mismatch(path, cause, rename(path, RESPONSE_KEY, is_certain=False))


def _for_all_copies(problem: Problem, copy_paths: list[JsonPath]) -> Problem:
    """Extend a fix of the first copy, so that it makes the same edits in every copy."""
    if problem.fix is None:
        return problem
    depth = len(copy_paths[0])
    edits = []
    for copy_path in copy_paths:
        for edit in problem.fix.edits:
            edits.append(edit._replace(path=(*copy_path, *edit.path[depth:])))
    return problem._replace(fix=problem.fix._replace(edits=tuple(edits)))


def _reply_problems(messages: Json, copy_paths: list[JsonPath], checked: CheckedCase) -> Problems:
    if messages is None:
        return
    base = (*copy_paths[0], RESPONSE_KEY)
    if not isinstance(messages, list):
        yield Problem("bad-message", base, "the expected response must be a list of messages")
        return
    for index, raw in enumerate(messages):
        path = (*base, index)
        problems = list(_message_problems(raw, path, checked))
        error_paths = {problem.path for problem in problems if problem.severity == "error"}
        for difference in _differences(raw, RESPONSE_KEY, path):
            if difference.path in error_paths:
                continue
            if _lowers_a_score(difference.path, copy_paths, checked):
                # An evaluator does not ignore this key, so "unused-key" would be wrong.
                problems = [problem for problem in problems if problem.path != difference.path]
                problems.append(difference)
        yield from problems
        yield None


def _message_problems(raw: Json, path: JsonPath, checked: CheckedCase) -> Iterator[Problem]:
    if isinstance(raw, dict):
        yield from unknown_keys("ReplyMessage", raw, path)
        if raw.get("role") != "assistant":
            yield wrong_role(raw, path, ("assistant",), checked)
    for error in validate("ReplyMessage", raw):
        error_path = (*path, *error.path)
        if error.is_missing:  # JSON similarity compares only what is there.
            yield _mismatch(error_path, error.message)
        else:
            message = f"{error.message}, so no reply can match it"
            yield Problem("bad-message", error_path, message, type_fix(error, raw, path))


def _differences(value: Json, parent_key: str, path: JsonPath) -> Iterator[Problem]:
    """Find where an object under `parent_key` is not as an agent would write it."""
    if not isinstance(value, dict):
        return
    # This maps the case's spelling of each key to the agent's spelling.
    agent_keys = {actual_key(value, key): key for key in _WRITTEN_KEYS[parent_key]}
    for key, item in value.items():
        key_path = (*path, key)
        agent_key = agent_keys.get(key)
        if agent_key is None or (item is None and agent_key not in _ALWAYS_WRITTEN):
            fix = remove(key_path, is_certain=is_blank(item) or key in GENERATED_KEYS)
            yield _mismatch(key_path, f"agents reply without {quoted(key)}", fix)
        elif key != agent_key:
            cause = f'agents reply with "{agent_key}", not "{key}"'
            yield _mismatch(key_path, cause, rename(key_path, agent_key))
        if agent_key in _WRITTEN_KEYS:
            # The item is one object, or a list of objects.
            yield from _differences(item, agent_key, key_path)
            for index, child in objects_in(item):
                yield from _differences(child, agent_key, (*key_path, index))
    for key in agent_keys.keys() & _ALWAYS_WRITTEN.keys():
        if value.get(key) is None:
            fix = put((*path, key), _ALWAYS_WRITTEN[key], is_certain=key != "input")
            yield _mismatch((*path, key), f'agents always reply with "{key}"', fix)
    if parent_key == RESPONSE_KEY:
        yield from _text_differences(value, path)


def _text_differences(message: JsonObject, path: JsonPath) -> Iterator[Problem]:
    parts_key = actual_key(message, "contentParts")
    has_earlier_text = False
    for index, part in objects_in(message.get(parts_key)):
        text = get_at(part, ("data", "inline"), ABSENT)
        if text is ABSENT:
            continue
        part_path = (*path, parts_key, index)
        if text == "":
            is_only_part = len(message[parts_key]) == 1
            fix = remove(part_path, is_certain=is_only_part)._replace(title="remove the part")
            yield _mismatch(part_path, "agents write no part for empty text", fix)
        elif not isinstance(text, str):
            cause = f"agents reply with text, not {quoted(text)}"
            yield _mismatch((*part_path, "data", "inline"), cause)
        elif has_earlier_text:
            yield _mismatch(part_path, "agents join the text of a message into one part")
        if text:
            has_earlier_text = True

        type_key = actual_key(part, "mimeType")
        mime_type = part.get(type_key)
        if isinstance(mime_type, str) and mime_type != _TEXT_TYPE:
            type_path = (*part_path, type_key)
            fix = put(type_path, _TEXT_TYPE, is_certain=mime_type == "text/plain")
            cause = f'agents reply in "{_TEXT_TYPE}", not {quoted(mime_type)}'
            yield _mismatch(type_path, cause, fix)


def _mismatch(path: JsonPath, cause: str, fix: Fix | None = None) -> Problem:
    return Problem("expected-shape", path, f"{cause}, so no reply matches exactly", fix)


def _lowers_a_score(path: JsonPath, copy_paths: list[JsonPath], checked: CheckedCase) -> bool:
    """Tell whether an evaluator may compare this place in one of these copies."""
    if any(id not in checked.context.evaluators for id in checked.running_ids()):
        return True  # An evaluator whose file is missing might compare anything.
    path_in_output = path[len(copy_paths[0]) :]
    is_outside_reply = path_in_output[0] != RESPONSE_KEY
    # JSON similarity scores only the values that the expected output has.
    value = get_at(checked.case, path, ABSENT)
    has_value = value is not ABSENT and value not in ([], {})
    for evaluator in checked.known_case_evaluators():
        compares_values = evaluator.compares_json or (evaluator.is_same_answer and is_outside_reply)
        sees_difference = evaluator.is_exact or (has_value and compares_values)
        if not sees_difference:
            continue
        reads_copy = checked.criteria.expectation(evaluator, OUTPUT).path in copy_paths
        if reads_copy and _overlaps_target(path_in_output, evaluator):
            return True
    return False


def _overlaps_target(path: JsonPath, evaluator: Evaluator) -> bool:
    """Tell whether a path in the output is inside what the evaluator compares, or contains it."""
    if not evaluator.targets:
        return True
    targets = map(target_path, evaluator.targets)
    return any(path[: len(target)] == target[: len(path)] for target in targets)


declare_rules(warnings="expected-shape")
CHECKS = (expected_messages,)
