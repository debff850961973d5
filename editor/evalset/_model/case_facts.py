"""The key facts of a v1 case: where they are stored, and the edits on them."""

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
    """Read a case's facts. Raises `MalformedFactsError`."""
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
        of_key = [fact for fact in facts if fact.key == key]
        if key in old and readable_facts({key: old[key]}) == of_key:
            entry[key] = old[key]
        elif of_key:
            entry[key] = list(map(fact_json, of_key))
    has_same_keys = entry.keys() == old.keys()
    return {key: entry[key] for key in old} if has_same_keys else entry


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
    """Give a case that has no facts yet those of its expected answer."""
    if readable_facts(view.criteria.entries.get(evaluator_id)) != []:
        return view.raw
    return with_facts(view.raw, derive_facts(view, calls), evaluator_id)


class FactGap(Enum):
    """Why a case's facts need the user's attention."""

    NO_FACTS = auto()
    NO_WORDS = auto()  # the expected answer has words, and any words would pass


def fact_gap(case: Json, format: Format, evaluator_id: str) -> FactGap | None:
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
        return Reply(messages, {}, RESPONSE_KEY)
    output = view.output.value
    if view.is_conversation or not output:
        return None
    return Reply([], output if isinstance(output, dict) else {"output": output}, shows_calls=False)


def contradictions(
    facts: Sequence[Fact], view: CaseView, never_called: Iterable[str] = ()
) -> list[FactResult]:
    """Find the facts that the expected answer misses. It may leave out its words or its calls."""
    reply = expected_reply(view)
    if reply is None:
        return []
    missed = []
    for result in check_facts(facts, reply, never_called):
        is_about_words = isinstance(result.fact, Say | NotSay)
        is_shown = own_words(reply) if is_about_words else reply.calls
        if is_shown and not result.is_met:
            missed.append(result)
    return missed


# Following the expected answer


def with_facts_in_step(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """Let the derived facts follow an edit of the expected answer. What the user chose stays.

    So do all facts if the response was only deleted, because facts need no response.
    """
    old_criteria, new_entries = CaseCriteria(old), CaseCriteria(new).entries
    for evaluator_id in old_criteria.fact_ids():
        entry = old_criteria.entries[evaluator_id]
        if entry is None or new_entries.get(evaluator_id) is not entry:
            continue  # the edit was to the facts themselves
        try:
            before, after = read(old), read(new)
        except UnreadableError:
            return new
        was_deleted = before.expected and not after.expected
        if after.format != "v1" or (was_deleted and len(after.history) <= len(before.history)):
            return new
        was_derived, now_derived = derive_facts(before), derive_facts(after)
        facts = None if was_derived == now_derived else readable_facts(entry)
        if facts is not None:
            new = with_facts(new, _followed(facts, was_derived, now_derived), evaluator_id)
    return new


def with_facts_after_replacing(old: Json, new: Json) -> Json:
    """Correct the facts after a text was replaced all over a case.

    Replacing 30 by 60 would turn the fact "30 or thirty" into "60 or thirty".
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
        outdated = without_each(was_derived, now_derived)
        if was_derived != now_derived:
            pairs = zip(old_facts, new_facts, strict=True)
            facts = [was if was in outdated else now for was, now in pairs]
            new = with_facts(new, _followed(facts, was_derived, now_derived), evaluator_id)
    return new


def _derived_phrases(view: CaseView) -> list[Fact]:
    return [fact for fact in derive_facts(view) if isinstance(fact, Say | NotSay)]


def _followed(facts: list[Fact], old: list[Fact], new: list[Fact]) -> list[Fact]:
    """Apply the difference between two lists of derived facts to the stored ones."""
    gone, added = without_each(old, new), without_each(new, old)
    updated = list(facts)
    for old_fact in gone:
        successor = next((fact for fact in added if _is_successor(fact, old_fact)), None)
        if successor is not None:
            added.remove(successor)
        if old_fact in updated:
            at = updated.index(old_fact)
            updated[at : at + 1] = [] if successor is None else [successor]
        elif isinstance(old_fact, MakeCall) and isinstance(successor, MakeCall):
            updated = _with_loose_call_updated(updated, old_fact, successor)
        elif successor is not None:
            added.append(successor)
    return distinct_facts(updated + added)


def distinct_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Drop repeated facts, except calls: each of those needs a call of its own."""
    kept: list[Fact] = []
    for fact in facts:
        if isinstance(fact, MakeCall) or fact not in kept:
            kept.append(fact)
    return kept


def without_each(facts: Iterable[Fact], others: Iterable[Fact]) -> list[Fact]:
    """Remove each of `others` once, since a call can be required twice."""
    remaining = list(facts)
    for other in others:
        if other in remaining:
            remaining.remove(other)
    return remaining


def _is_successor(new: Fact, old: Fact) -> bool:
    if isinstance(new, MakeCall) and isinstance(old, MakeCall):
        return new.name == old.name
    return new.key == old.key


def _with_loose_call_updated(facts: list[Fact], old: MakeCall, new: MakeCall) -> list[Fact]:
    """Give the new values to a call of which the user ignores some arguments."""
    for at, fact in enumerate(facts):
        if not isinstance(fact, MakeCall) or tool_key(fact.name) != old.name:
            continue
        if has_listed_values(fact.arguments, old.arguments):
            arguments = _listed_part(new.arguments, fact.arguments)
            return [*facts[:at], MakeCall(fact.name, arguments), *facts[at + 1 :]]
    return facts


def _listed_part(value: Json, listed: Json) -> Json:
    if isinstance(value, dict) and isinstance(listed, dict):
        return {key: _listed_part(value[key], listed[key]) for key in listed if key in value}
    if isinstance(value, list) and isinstance(listed, list) and len(value) == len(listed):
        return list(map(_listed_part, value, listed))
    return value


# Accepting another answer


class Relaxation(NamedTuple):
    """The smallest change to a missed fact that lets an answer pass."""

    old: Fact
    new: Fact | None  # None: the fact is removed


def relaxations(results: Iterable[FactResult], texts: Sequence[str]) -> list[Relaxation]:
    """Relax each missed fact. `texts` are the words of the answer that the results are about."""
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
            new = _loosened_call(fact, result.other_calls, used_calls)
        changes.append(Relaxation(fact, new))
    return changes


def with_relaxations(facts: Sequence[Fact], changes: Iterable[Relaxation]) -> list[Fact]:
    relaxed = list(facts)
    for old, new in changes:
        if old in relaxed:
            at = relaxed.index(old)
            relaxed[at : at + 1] = [] if new is None else [new]
    return relaxed


def _loosened_call(
    fact: MakeCall, calls: Sequence[AgentCall], used: list[AgentCall]
) -> MakeCall | None:
    """Keep the arguments in which the most similar unused call agrees."""
    unused = [call for call in calls if not any(call is each for each in used)]
    if not unused:
        return None
    closest = max(unused, key=lambda call: len(_agreeing_arguments(fact.arguments, call.arguments)))
    used.append(closest)
    return MakeCall(fact.name, _agreeing_arguments(fact.arguments, closest.arguments))


def _agreeing_arguments(listed: Json, actual: Json) -> JsonObject:
    if not isinstance(listed, dict) or not isinstance(actual, dict):
        return {}
    kept = {}
    for key, value in listed.items():
        made = actual.get(key, ABSENT)
        if has_listed_values(value, made):
            kept[key] = value
        elif isinstance(value, list) and isinstance(made, list) and len(value) == len(made):
            items = list(map(_agreeing_arguments, value, made))
            if any(items) and has_listed_values(items, made):
                kept[key] = items
        elif _agreeing_arguments(value, made):
            kept[key] = _agreeing_arguments(value, made)
    return kept
