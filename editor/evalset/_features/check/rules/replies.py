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
    """Equal copies are reported once, and fixed together."""
    case = checked.case
    key = actual_key(case, "conversationalExpectedOutput")
    is_replaced = checked.traits.has_conversation_keys and case.get(key) is not None
    groups: list[tuple[Json, list[JsonPath]]] = []
    for copy in stored_copies(case, checked.format, OUTPUT):
        if group := next((group for group in groups if group[0] == copy.value), None):
            group[1].append(copy.path)
        elif copy.value:
            groups.append((copy.value, [copy.path]))
    for output, paths in groups:
        first, messages = paths[0], get_at(output, (RESPONSE_KEY,))
        for other in _other_keys(output, paths, checked, is_replaced=is_replaced):
            yield _for_all_copies(other, paths)
        if is_replaced:
            if not is_blank(messages):
                message = f'"{RESPONSE_KEY}" is ignored: "{key}" replaces it'
                yield Problem("ignored-key", (*first, RESPONSE_KEY), message)
            continue
        found = _replies(messages, paths, checked)
        for problem in chain(misspelt_list(output, first, RESPONSE_KEY), found):
            yield problem and _for_all_copies(problem, paths)


def _other_keys(
    output: Json, outputs: list[JsonPath], checked: CheckedCase, *, is_replaced: bool
) -> Iterator[Problem]:
    """Keys beside the reply, or in its place, that the agent is known not to write."""
    declared = checked.context.output.fields
    if not isinstance(output, dict) or not checked.context.replies_as_uipath:
        return
    has_reply = is_replaced or RESPONSE_KEY in output
    for key, value in output.items():
        at = (*outputs[0], key)
        if key == RESPONSE_KEY or key in declared or not _lowers_a_score(at, outputs, checked):
            continue
        if has_reply:
            cause = f"the agent's output has no {quoted(key)}"
            yield _mismatch(at, cause, remove(at, is_certain=is_blank(value)))
        elif are_messages(value) and not closest_matches(key, (RESPONSE_KEY,)):  # else misspelt
            cause = f'the agent replies under "{RESPONSE_KEY}", not {quoted(key)}'
            yield _mismatch(at, cause, rename(at, RESPONSE_KEY, is_certain=False))


def _for_all_copies(problem: Problem, paths: list[JsonPath]) -> Problem:
    if (fix := problem.fix) is None:
        return problem
    depth = len(paths[0])
    edits = (edit._replace(path=(*at, *edit.path[depth:])) for at in paths for edit in fix.edits)
    return problem._replace(fix=fix._replace(edits=tuple(edits)))


def _replies(messages: Json, outputs: list[JsonPath], checked: CheckedCase) -> Problems:
    base = (*outputs[0], RESPONSE_KEY)
    if not isinstance(messages, list | None):
        yield Problem("bad-message", base, "the expected response must be a list of messages")
        return
    for index, raw in enumerate(messages or ()):
        path = (*base, index)
        errors = validate("ReplyMessage", raw)
        found = list(unknown_keys("ReplyMessage", raw, path)) if isinstance(raw, dict) else []
        if isinstance(raw, dict) and raw.get("role") != "assistant":
            found.append(wrong_role(raw, path, ("assistant",), checked))
        for error in errors:
            where = (*path, *error.path)
            if error.is_missing:  # JSON similarity compares only what is there
                message = f"{error.message}, so no reply matches exactly"
                found.append(Problem("expected-shape", where, message))
            else:
                message = f"{error.message}, so no reply can match it"
                found.append(Problem("bad-message", where, message, type_fix(error, raw, path)))
        reported = {each.path for each in found if each.severity == "error"}
        for problem in _differences(raw, RESPONSE_KEY, path):
            if problem.path not in reported and _lowers_a_score(problem.path, outputs, checked):
                # An evaluator does not ignore this key, so "unused-key" would be wrong.
                found = [*(each for each in found if each.path != problem.path), problem]
        yield from found
        yield None


def _differences(value: Json, parent_key: str, path: JsonPath) -> Iterator[Problem]:
    """Where an object under `parent_key` is not as an agent would write it."""
    if not isinstance(value, dict):
        return
    written = {actual_key(value, key): key for key in _WRITTEN_KEYS[parent_key]}
    for key, item in value.items():
        at, known = (*path, key), written.get(key)
        if known is None or (item is None and known not in _ALWAYS_WRITTEN):
            fix = remove(at, is_certain=is_blank(item) or key in GENERATED_KEYS)
            yield _mismatch(at, f"agents reply without {quoted(key)}", fix)
        elif key != known:
            yield _mismatch(at, f'agents reply with "{known}", not "{key}"', rename(at, known))
        if known in _WRITTEN_KEYS:
            yield from _differences(item, known, at)
            for index, child in objects_in(item):
                yield from _differences(child, known, (*at, index))
    for key in written.keys() & _ALWAYS_WRITTEN.keys():
        if value.get(key) is None:
            fix = put((*path, key), _ALWAYS_WRITTEN[key], is_certain=key != "input")
            yield _mismatch((*path, key), f'agents always reply with "{key}"', fix)
    if parent_key == RESPONSE_KEY:
        yield from _text_parts(value, path)


def _text_parts(message: JsonObject, path: JsonPath) -> Iterator[Problem]:
    key, has_text = actual_key(message, "contentParts"), False
    for index, part in objects_in(message.get(key)):
        at, text = (*path, key, index), get_at(part, ("data", "inline"), ABSENT)
        mime_type = part.get(type_key := actual_key(part, "mimeType"))
        if text is ABSENT:
            continue
        if text == "":
            fix = remove(at, is_certain=len(message[key]) == 1)._replace(title="remove the part")
            yield _mismatch(at, "agents write no part for empty text", fix)
        elif not isinstance(text, str):
            yield _mismatch((*at, "data", "inline"), f"agents reply with text, not {quoted(text)}")
        elif has_text:
            yield _mismatch(at, "agents join the text of a message into one part")
        if isinstance(mime_type, str) and mime_type != _TEXT_TYPE:
            fix = put((*at, type_key), _TEXT_TYPE, is_certain=mime_type == "text/plain")
            cause = f'agents reply in "{_TEXT_TYPE}", not {quoted(mime_type)}'
            yield _mismatch((*at, type_key), cause, fix)
        has_text = has_text or bool(text)


def _mismatch(path: JsonPath, cause: str, fix: Fix | None = None) -> Problem:
    return Problem("expected-shape", path, f"{cause}, so no reply matches exactly", fix)


def _lowers_a_score(path: JsonPath, outputs: list[JsonPath], checked: CheckedCase) -> bool:
    """Does an evaluator compare this place in one of these outputs? An unknown one might."""
    inner, context = path[len(outputs[0]) :], checked.context
    # JSON similarity scores only the values that the expected output has.
    has_value = get_at(checked.case, path, []) not in ([], {})

    def compares(scorer: Evaluator) -> bool:
        targets = [target_path(each) for each in scorer.targets] or [()]
        by_value = scorer.compares_json or (scorer.reads_any_reply and inner[0] != RESPONSE_KEY)
        return (
            (scorer.is_exact or (has_value and by_value))
            and checked.criteria.expectation(scorer, OUTPUT).path in outputs
            and any(inner[: len(target)] == target[: len(inner)] for target in targets)
        )

    running = checked.criteria.running(context.evaluator_ids)
    return any(each not in context.evaluators for each in running) or any(
        compares(context.scorers[each]) for each in running if each in context.scorers
    )


declare_rules(warnings="expected-shape")
CHECKS = (expected_messages,)
