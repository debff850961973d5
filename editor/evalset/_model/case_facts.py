"""Reads and edits the key facts of a v1 case."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, set_at
from evalset._model.answer_reader import AgentCall, AgentMessage, Reply
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluator_kinds import KEY_FACTS_ID
from evalset._model.evaluators import Evaluator
from evalset._model.fact_derivation import derive_facts
from evalset._model.key_facts import (
    FACT_KEYS,
    Fact,
    FactResult,
    MakeCall,
    MalformedFactsError,
    NotCall,
    NotSay,
    Say,
    check_facts,
    has_listed_values,
    is_said,
    own_words,
    read_facts,
)
from evalset._model.keys import RESPONSE_KEY
from evalset._model.messages import Call, Format, UnreadableError
from evalset._model.tool_names import tool_key


def facts_of(case: Json, evaluator_id: str = KEY_FACTS_ID) -> list[Fact]:
    """Read a case's facts. Raise `MalformedFactsError` if they are malformed."""
    return read_facts(CaseCriteria(case).entries.get(evaluator_id))


def given_facts(criteria: CaseCriteria, evaluator: Evaluator) -> Json:
    """Return the criteria that the evaluator gets for a case: its own, or else the default."""
    return criteria.entries.get(evaluator.id) or evaluator.default_criteria


def readable_facts(entry: Json) -> list[Fact] | None:
    """Read the facts in an evaluator's criteria. Return None if they are malformed."""
    try:
        return read_facts(entry)
    except MalformedFactsError:
        return None


def with_facts(
    case: JsonObject, facts: Sequence[Fact], evaluator_id: str = KEY_FACTS_ID
) -> JsonObject:
    """Replace a case's facts."""
    criteria = CaseCriteria(case)
    entry = write_facts(facts, criteria.entries.get(evaluator_id))
    changed: JsonObject = set_at(case, criteria.path(evaluator_id), entry)
    return changed


def write_facts(facts: Sequence[Fact], old_entry: Json = None) -> JsonObject:
    """Write facts as criteria. A list that means the same as in `old_entry` stays as it was."""
    old: JsonObject = old_entry if isinstance(old_entry, dict) else {}
    entry = {}
    for key in FACT_KEYS:
        listed = [fact for fact in facts if fact.key == key]
        if key in old and readable_facts({key: old[key]}) == listed:
            entry[key] = old[key]
        elif listed:
            entry[key] = [fact_json(fact) for fact in listed]
    if entry.keys() == old.keys():
        return {key: entry[key] for key in old}  # Keep the order that the file has.
    return entry


def fact_json(fact: Fact) -> Json:
    if isinstance(fact, Say | NotSay):
        return fact.phrases[0] if len(fact.phrases) == 1 else list(fact.phrases)
    if isinstance(fact, NotCall):
        return fact.name
    if fact.arguments:
        return {"name": fact.name, "arguments": fact.arguments}
    return {"name": fact.name}


def fact_paths(facts: Sequence[Fact]) -> list[JsonPath]:
    """Return where each fact is, within its evaluator's criteria."""
    counts = dict.fromkeys(FACT_KEYS, 0)
    paths: list[JsonPath] = []
    for fact in facts:
        paths.append((fact.key, counts[fact.key]))
        counts[fact.key] += 1
    return paths


def with_derived_facts(view: CaseView, evaluator_id: str, calls: Sequence[Call] = ()) -> JsonObject:
    """Derive facts from the expected answer, if the case has no facts yet."""
    facts = readable_facts(view.criteria.entries.get(evaluator_id))
    if facts or facts is None:  # Malformed facts are the user's too, and are not overwritten.
        return view.raw
    return with_facts(view.raw, derive_facts(view, calls), evaluator_id)


class FactGap(Enum):
    """Why a case's facts need the user's attention."""

    NO_FACTS = auto()
    NO_WORDS = auto()  # The expected answer has words, but any words would pass.


def fact_gap(case: Json, format: Format, evaluator_id: str) -> FactGap | None:
    """Say what the case's facts lack. Return None if they lack nothing or are malformed."""
    facts = readable_facts(CaseCriteria(case).entries.get(evaluator_id))
    if facts is None or any(isinstance(fact, Say) for fact in facts):
        return None
    if not facts:
        return FactGap.NO_FACTS
    view = try_read_case(case, format)
    has_words = view is not None and any(turn.message.text.strip() for turn in view.expected)
    return FactGap.NO_WORDS if has_words else None


def expected_reply(view: CaseView) -> Reply | None:
    """Return the case's expected answer as if the agent had given it, or None if it has none."""
    messages = []
    for turn in view.expected:
        calls = [AgentCall(call.name, call.arguments or {}) for call in turn.message.calls]
        messages.append(AgentMessage(turn.message.text, calls))
    if any(message.text.strip() or message.calls for message in messages):
        return Reply(messages, fields={}, key=RESPONSE_KEY)
    output = view.output.value
    if view.is_conversation or not output:
        return None
    fields = output if isinstance(output, dict) else {"output": output}
    return Reply(messages=[], fields=fields, shows_calls=False)


def contradictions(
    facts: Sequence[Fact], view: CaseView, never_called: Iterable[str] = ()
) -> list[FactResult]:
    """Find the facts that the expected answer does not meet.

    Facts about words are skipped if the answer has no words, and facts about calls if it has no
    calls.
    """
    reply = expected_reply(view)
    if reply is None:
        return []
    missed = []
    for result in check_facts(facts, reply, never_called):
        is_about_words = isinstance(result.fact, Say | NotSay)
        checked_content = own_words(reply) if is_about_words else reply.calls
        if checked_content and not result.is_met:
            missed.append(result)
    return missed


# Updating the facts when the expected answer changes


def with_synced_facts(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """Update the derived facts after an edit of the expected answer.

    Facts that the user chose stay. If the edit only deleted the response, all facts stay, because
    facts need no response.
    """
    old_criteria, new_entries = CaseCriteria(old), CaseCriteria(new).entries
    for evaluator_id in old_criteria.fact_ids():
        entry = old_criteria.entries[evaluator_id]
        if entry is None or new_entries.get(evaluator_id) is not entry:
            continue  # The case uses the default, or the edit was to the facts themselves.
        try:
            before, after = read(old), read(new)
        except UnreadableError:
            return new
        lost_response = bool(before.expected) and not after.expected
        moved_to_history = len(after.history) > len(before.history)
        if not after.traits.has_criteria or (lost_response and not moved_to_history):
            return new
        was_derived, now_derived = derive_facts(before), derive_facts(after)
        if was_derived == now_derived:
            continue
        facts = readable_facts(entry)
        if facts is not None:
            new = with_facts(new, _apply_difference(facts, was_derived, now_derived), evaluator_id)
    return new


def with_facts_after_replacing(old: Json, new: Json) -> Json:
    """Correct the facts after a text was replaced everywhere in a case.

    Without this, replacing 30 by 60 would turn the fact "30 or thirty" into "60 or thirty".
    """
    for evaluator_id in CaseCriteria(old).fact_ids():
        before, after = try_read_case(old, "v1"), try_read_case(new, "v1")
        if before is None or after is None:
            break
        old_facts = readable_facts(before.criteria.entries[evaluator_id])
        new_facts = readable_facts(after.criteria.entries[evaluator_id])
        if old_facts is None or new_facts is None:
            continue
        was_derived, now_derived = _derived_phrases(before), _derived_phrases(after)
        if was_derived == now_derived:
            continue
        # Undo the replacement in the derived facts, so that they can be replaced as a whole.
        outdated = without_each(was_derived, now_derived)
        facts = []
        for old_fact, new_fact in zip(old_facts, new_facts, strict=True):
            facts.append(old_fact if old_fact in outdated else new_fact)
        new = with_facts(new, _apply_difference(facts, was_derived, now_derived), evaluator_id)
    return new


def _derived_phrases(view: CaseView) -> list[Fact]:
    return [fact for fact in derive_facts(view) if isinstance(fact, Say | NotSay)]


def _apply_difference(facts: list[Fact], old: list[Fact], new: list[Fact]) -> list[Fact]:
    """Apply the difference between two lists of derived facts to the stored ones."""
    removed, added = without_each(old, new), without_each(new, old)
    updated = list(facts)
    for old_fact in removed:
        successor = next((fact for fact in added if _is_successor(fact, old_fact)), None)
        if successor is not None:
            added.remove(successor)
        if old_fact in updated:
            _replace_or_remove(updated, old_fact, successor)
        elif isinstance(old_fact, MakeCall) and isinstance(successor, MakeCall):
            updated = _with_partial_call_updated(updated, old_fact, successor)
        elif successor is not None:
            added.append(successor)  # It has no stored fact to replace, so add it after all.
    return distinct_facts(updated + added)


def _replace_or_remove(facts: list[Fact], old: Fact, new: Fact | None) -> None:
    if new is None:
        facts.remove(old)
    else:
        facts[facts.index(old)] = new


def distinct_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Drop repeated facts. A repeated call stays, because it requires the call twice."""
    kept: list[Fact] = []
    for fact in facts:
        if isinstance(fact, MakeCall) or fact not in kept:
            kept.append(fact)
    return kept


def without_each(facts: Iterable[Fact], others: Iterable[Fact]) -> list[Fact]:
    """Return `facts` without `others`. Each removes only one, since a call can be listed twice."""
    remaining = list(facts)
    for other in others:
        if other in remaining:
            remaining.remove(other)
    return remaining


def _is_successor(new: Fact, old: Fact) -> bool:
    """Whether `new` can take the place of `old`: it has the same kind, and the same tool."""
    if isinstance(new, MakeCall) and isinstance(old, MakeCall):
        return new.name == old.name
    return new.key == old.key


def _with_partial_call_updated(facts: list[Fact], old: MakeCall, new: MakeCall) -> list[Fact]:
    """Update the values of a required call from which the user removed some arguments."""
    for index, fact in enumerate(facts):
        if not isinstance(fact, MakeCall) or tool_key(fact.name) != old.name:
            continue
        if has_listed_values(fact.arguments, old.arguments):
            arguments = _listed_part(new.arguments, fact.arguments)
            return [*facts[:index], MakeCall(fact.name, arguments), *facts[index + 1 :]]
    return facts


def _listed_part(value: Json, listed: Json) -> Json:
    """Return `value` with only the keys that `listed` has, at every depth."""
    if isinstance(value, dict) and isinstance(listed, dict):
        return {key: _listed_part(value[key], listed[key]) for key in listed if key in value}
    if _are_lists_of_same_length(value, listed):
        return list(map(_listed_part, value, listed))
    return value


def _are_lists_of_same_length(left: Json, right: Json) -> bool:
    return isinstance(left, list) and isinstance(right, list) and len(left) == len(right)


# Accepting another answer


class Relaxation(NamedTuple):
    """The smallest change to a missed fact that lets an answer pass."""

    old: Fact
    new: Fact | None  # None if the fact is removed


def relaxations(results: Iterable[FactResult], texts: Sequence[str]) -> list[Relaxation]:
    """Relax each missed fact. `texts` are the texts of the answer that was checked."""
    changes = []
    used_calls: list[AgentCall] = []
    for result in results:
        fact = result.fact
        if result.is_met:
            continue
        new: Fact | None = None
        if isinstance(fact, NotSay):
            unsaid = tuple(phrase for phrase in fact.phrases if not is_said(phrase, texts))
            new = NotSay(unsaid) if unsaid else None
        elif isinstance(fact, MakeCall):
            new = _relaxed_call(fact, result.other_calls, used_calls)
        changes.append(Relaxation(fact, new))
    return changes


def with_relaxations(facts: Sequence[Fact], changes: Iterable[Relaxation]) -> list[Fact]:
    relaxed = list(facts)
    for old, new in changes:
        if old in relaxed:
            _replace_or_remove(relaxed, old, new)
    return relaxed


def _relaxed_call(
    fact: MakeCall, calls: Sequence[AgentCall], used: list[AgentCall]
) -> MakeCall | None:
    """Keep only the arguments that the most similar unused call has. Add that call to `used`."""
    used_ids = {id(call) for call in used}  # Two equal calls are still two calls.
    unused = [call for call in calls if id(call) not in used_ids]
    if not unused:
        return None
    closest = max(unused, key=lambda call: len(_agreeing_arguments(fact.arguments, call.arguments)))
    used.append(closest)
    return MakeCall(fact.name, _agreeing_arguments(fact.arguments, closest.arguments))


def _agreeing_arguments(listed: Json, actual: Json) -> JsonObject:
    """Return the parts of the listed arguments that the actual ones agree with."""
    if not isinstance(listed, dict) or not isinstance(actual, dict):
        return {}
    kept = {}
    for key, value in listed.items():
        actual_value: Json = actual.get(key, ABSENT)
        if has_listed_values(value, actual_value):
            kept[key] = value
        elif _are_lists_of_same_length(value, actual_value):
            items = list(map(_agreeing_arguments, value, actual_value))
            if any(items) and has_listed_values(items, actual_value):
                kept[key] = items
        elif agreeing := _agreeing_arguments(value, actual_value):
            kept[key] = agreeing
    return kept
