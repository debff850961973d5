"""Wrong answers for a case. Each changes something that one of its evaluators reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from typing import NamedTuple

from evalset._features.audit import value_changes
from evalset._features.audit.answer import (
    AnswerCall,
    MadeUpAnswer,
    content_of,
    has_reply,
    is_within,
    reply_output,
)
from evalset._features.audit.audited_case import AuditedCase
from evalset._features.audit.checks import Check
from evalset._features.audit.mutation import Mutation, MutationKind
from evalset._features.audit.wrong_calls import wrong_calls
from evalset._json.values import ABSENT, Json, JsonPath, get_at, remove_at, set_at
from evalset._model.equivalence import fingerprint
from evalset._model.key_facts import is_said
from evalset._model.keys import RESPONSE_KEY
from evalset._model.tool_names import tool_key

_REFUSAL = "Sorry, I have no idea."
_VALUE_CHANGES = {
    MutationKind.NUMBER: value_changes.other_numbers,
    MutationKind.TIME: value_changes.other_times,
    MutationKind.DATE: value_changes.other_dates,
    MutationKind.ID: value_changes.other_ids,
}
# An agent may give these a new value in each run, so another value need not be wrong.
_GENERATED = re.compile(r"(?i:^(id|uuid|guid|timestamp)$)|[a-z]At$|_at$")
_COMPARED_LENGTH = 300
_CLEARLY_DIFFERENT = 0.5  # the most that two texts may have in common
_MOST_CANDIDATES = 50


def wrong_answers(
    audited: AuditedCase, right: MadeUpAnswer, others: Iterable[MadeUpAnswer]
) -> list[Mutation]:
    """Make distinct wrong answers from `right`. `others` are the right answers of other cases."""
    checks = audited.checks
    groups = _group_values_by_reader(right.output, checks)
    mutations = [*_whole_changes(right, groups, checks), *_refusal(audited, right)]
    if not audited.has_only_required_words:
        for group in groups:
            mutations += _changes_of_one_value(audited, right, group)
    mutations += wrong_calls(right, checks)
    if groups and not audited.has_only_required_words:
        mutations += _clearly_different(right, others, checks)

    # Of two equal answers, keep the one that is surely wrong.
    mutations.sort(key=lambda mutation: mutation.kind is MutationKind.NEAR_MISS)
    distinct: dict[str, Mutation] = {}
    for mutation in mutations:
        distinct.setdefault(fingerprint(list(mutation.answer)), mutation)
    distinct.pop(fingerprint(list(right)), None)
    return list(distinct.values())


# What the evaluators read


class _ValueGroup(NamedTuple):
    """Values of the output that the same evaluators read."""

    checks: list[Check]
    paths: list[JsonPath]


def _group_values_by_reader(output: Json, checks: Sequence[Check]) -> list[_ValueGroup]:
    content = content_of(output)
    groups: dict[tuple[str, ...], _ValueGroup] = {}
    for path in content.paths:
        # Key facts reads the reply's texts, or the fields if there are no texts.
        is_read_by_facts = path in content.texts or not content.texts
        readers = [check for check in checks if _reads(check, output, path, is_read_by_facts)]
        if readers:
            ids = tuple(check.evaluator.id for check in readers)
            groups.setdefault(ids, _ValueGroup(readers, paths=[])).paths.append(path)
    # An evaluator with a wrong target key reads nothing. Change all values, to show that they pass.
    with_unknown_target = [check for check in checks if has_unknown_target(check)]
    if with_unknown_target and not groups:
        return [_ValueGroup(with_unknown_target, content.paths)]
    return list(groups.values())


def _reads(check: Check, output: Json, path: JsonPath, is_read_by_facts: bool) -> bool:
    if check.is_negated or not any(is_within(path, parent) for parent in check.paths):
        return False
    if check.reads_facts:
        return is_read_by_facts and bool(check.required_words)
    if check.evaluator.searches_text:  # It checks only the value that has its search text.
        return check.finds_words_in([str(get_at(output, path))])
    # It does not compare a value that its expected output lacks.
    return check.expected_output is None or get_at(check.expected_output, path) is not None


def has_unread_text(right: MadeUpAnswer, checks: Sequence[Check]) -> bool:
    """Tell whether the case expects a reply whose text no evaluator reads."""
    texts = set(content_of(right.output).texts)
    groups = _group_values_by_reader(right.output, checks)
    return bool(texts) and all(texts.isdisjoint(group.paths) for group in groups)


def has_unknown_target(check: Check) -> bool:
    """Tell whether the evaluator's target key is missing from its expected output."""
    expected = check.expected_output
    if not expected:
        return False
    return any(get_at(expected, path, ABSENT) is ABSENT for path in check.paths)


def texts_in(output: Json) -> list[str]:
    """List what the output says, as texts."""
    return [str(get_at(output, path)) for path in content_of(output).paths]


# Changes of the whole answer


def _whole_changes(
    right: MadeUpAnswer, groups: Sequence[_ValueGroup], checks: Sequence[Check]
) -> Iterator[Mutation]:
    if groups:
        empty: Json = {RESPONSE_KEY: []} if has_reply(right.output) else {}
        yield Mutation(MutationKind.EMPTY, MadeUpAnswer(empty))

    output = right.output
    for group in groups:
        for path in group.paths:
            nonsense = value_changes.as_nonsense(get_at(output, path))
            if nonsense:
                output = set_at(output, path, nonsense)
    yield Mutation(MutationKind.NONSENSE, right._replace(output=output))

    target_paths = [check.paths[0] for check in checks if check.passes_without_target]
    for path in target_paths:
        is_field = isinstance(path[-1], str) and path[0] != RESPONSE_KEY
        if is_field and get_at(right.output, path) is not None:
            output = remove_at(right.output, path)
            yield Mutation(MutationKind.MISSING_FIELD, right._replace(output=output))
            break


def _refusal(audited: AuditedCase, right: MadeUpAnswer) -> Iterator[Mutation]:
    """Make the usual calls and then refuse, to see whether a search text is found elsewhere."""
    calls = right.calls
    if not calls and not any(check.reads_calls for check in audited.checks):
        last_calls = audited.output_context.last_calls
        calls = tuple(AnswerCall(call.name, call.arguments or {}) for call in last_calls)
    tools = {tool_key(call.name).lower() for call in calls}
    for check in audited.checks:
        names_a_tool = check.search_text.lower() in tools  # Then it is meant to match the call.
        if not check.search_text or names_a_tool or check.finds_words_in([_REFUSAL]):
            continue
        if has_reply(right.output) and check.paths in ([()], [(RESPONSE_KEY,)]):
            output = right.output | reply_output(_REFUSAL, calls)
            yield Mutation(MutationKind.REFUSAL, MadeUpAnswer(output, calls))
            return


def _clearly_different(
    right: MadeUpAnswer, others: Iterable[MadeUpAnswer], checks: Sequence[Check]
) -> Iterator[Mutation]:
    """Yield the first of the other answers that is too different to be a rewording of `right`."""
    readers = [check for check in checks if not (check.is_negated or check.evaluator.csv_columns)]
    parents: list[JsonPath] = []
    for check in readers:
        parents += check.paths
    searching = [check for check in readers if check.search_text or check.required_words]

    def compared_text(output: Json) -> str:
        paths = content_of(output).paths
        read = [path for path in paths if any(is_within(path, parent) for parent in parents)]
        return " ".join(str(get_at(output, path)) for path in read).lower()

    right_text = compared_text(right.output)
    for other in others:
        other_text = compared_text(other.output)
        if other_text in right_text or right_text in other_text:  # This covers an empty text too.
            continue
        if any(check.finds_words_in([other_text]) for check in searching):
            continue
        matcher = SequenceMatcher(
            a=right_text[:_COMPARED_LENGTH], b=other_text[:_COMPARED_LENGTH], autojunk=False
        )
        if matcher.ratio() < _CLEARLY_DIFFERENT:
            yield Mutation(MutationKind.OTHER_CASE, other)
            return


# Changes of one value


def _changes_of_one_value(
    audited: AuditedCase, right: MadeUpAnswer, group: _ValueGroup
) -> Iterator[Mutation]:
    """Make at most one answer of each kind, since each takes time to score."""
    output, checks = right.output, group.checks
    all_texts = content_of(output).texts
    # A reply's last text is its answer. Earlier ones only announce calls.
    texts = [path for path in group.paths if path in all_texts][-1:]
    fields = [path for path in group.paths if path not in all_texts and not _is_generated(path)]

    candidates: list[tuple[MutationKind, Iterator[Json]]] = []
    if all(check.evaluator.csv_columns for check in checks):
        for check in checks:
            change = partial(value_changes.with_other_cell, columns=check.evaluator.csv_columns)
            candidates.append((MutationKind.WRONG_FIELD, _changed(output, fields, change)))
    else:
        for kind, find_changes in _VALUE_CHANGES.items():
            outputs = _with_other_values(audited, output, texts + fields, find_changes, checks)
            candidates.append((kind, outputs))
        candidates += [
            (MutationKind.NEGATION, _changed(output, texts + fields, value_changes.negated)),
            (MutationKind.WRONG_FIELD, _changed(output, fields, value_changes.as_nonsense)),
        ]
        if not any(check.reads_facts for check in checks):  # Key facts allows more words by design.
            untested = _paths_that_cannot_be_negated(output, texts + fields)
            near_misses = _changed(output, untested, value_changes.as_near_miss)
            candidates.append((MutationKind.NEAR_MISS, near_misses))

    for kind, outputs in candidates:
        chosen = _likeliest_to_pass(outputs, checks)
        if chosen is not None:
            yield Mutation(kind, right._replace(output=chosen))


def _is_generated(path: JsonPath) -> bool:
    return bool(path) and _GENERATED.search(str(path[-1])) is not None


def _changed(
    output: Json, paths: Sequence[JsonPath], change: Callable[[Json], Json]
) -> Iterator[Json]:
    """For each value that `change` can change, yield the output with only that value changed."""
    for path in paths:
        value = change(get_at(output, path))
        if value is not None:
            yield set_at(output, path, value)


def _with_other_values(
    audited: AuditedCase,
    output: Json,
    paths: Sequence[JsonPath],
    find_changes: Callable[[Json], list[value_changes.ChangedValue]],
    checks: Sequence[Check],
) -> Iterator[Json]:
    """Change the values that the agent found out, and then those that the user gave.

    Key facts does not require the user's values, because a right answer need not repeat them.
    """
    user_texts = audited.user_texts
    repeated = []
    for path in paths:
        for old_part, value in find_changes(get_at(output, path)):
            if is_said(old_part, user_texts):
                repeated.append(set_at(output, path, value))
            else:
                yield set_at(output, path, value)
    if not all(check.reads_facts for check in checks):
        yield from repeated


def _likeliest_to_pass(outputs: Iterator[Json], checks: Sequence[Check]) -> Json:
    """Prefer an output that still has every required word, and else take the first."""
    first = None
    for output in islice(outputs, _MOST_CANDIDATES):
        texts = texts_in(output)
        if all(check.finds_words_in(texts) for check in checks):
            return output
        first = first or output
    return first


def _paths_that_cannot_be_negated(output: Json, paths: Sequence[JsonPath]) -> list[JsonPath]:
    """Find the values that get a near miss in place of a negation, the longest first."""
    found = [path for path in paths if value_changes.negated(get_at(output, path)) is None]
    return sorted(found, key=lambda path: -len(str(get_at(output, path))))
