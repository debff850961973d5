"""Checks of the file, of the header, and across cases."""

import codecs
import re
from collections.abc import Iterator, Sequence

from evalset._base.encoding import UTF8, Encoding
from evalset._document.case_names import distinct_name
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._features.check.context import CheckContext, apparent_format
from evalset._features.check.problem import (
    Fix,
    FixEdit,
    Problem,
    Problems,
    declare_rules,
    did_you_mean,
    put,
    quoted,
)
from evalset._features.check.rules.schema_errors import schema_errors
from evalset._features.check.typos import closest_matches
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import SET_SHAPE
from evalset._json.values import JsonObject, JsonPath, get_at
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import loaded_id, ref_of
from evalset._model.keys import LEGACY_CRITERIA, RESPONSE_KEY, actual_key, get_field
from evalset._model.stamps import new_id
from evalset._project.agent_files import is_in_flow_project

_MERGE_SUFFIX = " (theirs)"
_VERSION_ONE = re.compile(r"\s*v?1(\.0+)*\s*", re.IGNORECASE)
_PAUSE_EVERY = 1000


def file_encoding(encoding: Encoding) -> Problems:
    if encoding != UTF8:
        has_bom = encoding.mark == codecs.BOM_UTF8
        what = "starts with a byte order mark (BOM)" if has_bom else f"is {encoding.codec.upper()}"
        fix = Fix("save it as plain UTF-8", (FixEdit("recode"),))
        yield Problem("encoding", (), f"the file {what}, so UiPath refuses it", fix)


def header(state: State, context: CheckContext) -> Problems:
    value = state.header
    shape = SET_SHAPE[context.format]
    yield from unknown_keys(shape, value)
    if context.traits.has_version and value.get("version") != "1.0":
        yield _wrong_version(state)
    yield from schema_errors(shape, value, context)
    yield from _unused_references(value, context)
    yield from _reference_problems(value, context)


def _wrong_version(state: State) -> Problem:
    path = ("version",)
    version = state.header.get("version")
    if not SET_TRAITS[state.format].has_version:
        message = 'without "version": "1.0", UiPath reads these v1 cases as legacy and refuses them'
        is_certain = version is None
    else:
        message = f'UiPath refuses version {quoted(version)}: v1 is the text "1.0"'
        means_one = bool(_VERSION_ONE.fullmatch(str(version)))
        is_certain = means_one and apparent_format(state) != "legacy"
    return Problem("version", path, message, put(path, "1.0", is_certain=is_certain), explains=path)


def _reference_paths(header: JsonObject, list_name: str) -> dict[str, JsonPath]:
    """Map each evaluator id in one of the header's lists to its path."""
    key = actual_key(header, list_name)
    items = header.get(key)
    if not isinstance(items, list):
        return {}
    paths: dict[str, JsonPath] = {}
    for index, item in enumerate(items):
        ref = ref_of(item)
        if isinstance(ref, str):
            paths[ref] = (key, index)
    return paths


def _attached_paths(header: JsonObject, context: CheckContext) -> dict[str, JsonPath]:
    """Map each evaluator id to the place in the header where UiPath reads it."""
    paths = _reference_paths(header, "evaluatorRefs")
    if context.traits.has_evaluator_configs:
        paths |= _reference_paths(header, "evaluatorConfigs")
    return paths


def _unused_references(header: JsonObject, context: CheckContext) -> Problems:
    ignores_configs = not context.traits.has_evaluator_configs
    unused_key = "evaluatorConfigs" if ignores_configs else "evaluatorRefs"
    for ref, path in _reference_paths(header, unused_key).items():
        if ref in context.evaluator_ids:
            continue
        if ignores_configs:
            message = f'a legacy set ignores "{path[0]}", so {quoted(ref)} does not run'
            yield Problem("wrong-format", path, f'{message}; list it in "evaluatorRefs"')
        elif get_field(header, "evaluatorConfigs"):
            message = f'"evaluatorConfigs" replaces "{path[0]}", so {quoted(ref)} does not run'
            yield Problem("unused-key", path, message)


def _reference_problems(header: JsonObject, context: CheckContext) -> Problems:
    if not context.workspace.can_look_up_evaluators(context.project):
        return
    paths = _attached_paths(header, context)
    for ref in context.evaluator_ids:
        if ref in context.known_evaluators:
            evaluator = context.known_evaluators[ref]
            if not context.traits.has_criteria:
                yield _unusable_in_legacy(evaluator, paths[ref])
            if evaluator.traits.has_config:
                yield from _empty_settings(evaluator, paths[ref])
            yield from _unknown_targets(evaluator, paths[ref], context)
        elif ref not in context.evaluators:
            yield _missing_evaluator(ref, paths[ref], header, context)


def _unusable_in_legacy(evaluator: Evaluator, path: JsonPath) -> Problem | None:
    if evaluator.reads_facts:
        message = (
            f"a legacy case has no place for key facts, so {quoted(evaluator.name)} fails on "
            f"every case; convert the set to v1, then run evalset attach --evaluator {evaluator.id}"
        )
        return Problem("bad-criteria", path, message)
    if evaluator.criterion_key not in LEGACY_CRITERIA:
        message = (
            f'{quoted(evaluator.name)} needs "{evaluator.criterion_key}", which a legacy case'
            " cannot give, so every case fails; convert the set to v1"
        )
        return Problem("bad-criteria", path, message)
    return None


def _empty_settings(evaluator: Evaluator, path: JsonPath) -> Problems:
    if evaluator.is_judge and not evaluator.config.get("model"):
        yield Problem("no-model", path, f'the judge {quoted(evaluator.name)} has no "model"')
    if get_field(evaluator.config, "targetOutputKey") == "":
        message = f'{quoted(evaluator.name)} has an empty "targetOutputKey", so it scores 0'
        yield Problem("target-key", path, f'{message}; "*" means the whole output')


def _missing_evaluator(
    ref: str, path: JsonPath, header: JsonObject, context: CheckContext
) -> Problem | None:
    by_file = context.evaluator_by_file(ref)
    fix = None
    if by_file is None:
        meant = closest_matches(ref, context.evaluators)[:1]
    elif by_file.path.name == ref and is_in_flow_project(context.workspace.set_path):
        return None  # Maestro Flow names an evaluator by its file.
    else:
        meant = [by_file.id]
        if by_file.id not in context.evaluator_ids:
            fix = _replace_reference(header, ref, by_file.id)
    message = f"no file in the evaluators folder has the id {quoted(ref)}"
    return Problem("missing-evaluator", path, message + did_you_mean(meant), fix)


def unused_evaluators(state: State, used: set[str], context: CheckContext) -> Iterator[Problem]:
    """Report attached evaluators that never run. `used` has those for which a case has criteria."""
    if not context.traits.has_criteria or used.isdisjoint(context.evaluator_ids):
        return  # A legacy set runs them all, and "no-evaluator" reports a case that runs none.
    knows_files = context.workspace.can_look_up_evaluators(context.project)
    paths = _attached_paths(state.header, context)
    for ref in context.evaluator_ids:
        is_missing = knows_files and ref not in context.evaluators  # This is reported as an error.
        if ref not in used and not is_missing:
            message = f"no case has criteria for {quoted(ref)}, so it never runs"
            advice = "switch it on for a case, or detach it"
            yield Problem("unused-evaluator", paths[ref], f"{message}; {advice}")


def _unknown_targets(evaluator: Evaluator, path: JsonPath, context: CheckContext) -> Problems:
    """Check the targets of Contains and of classifiers against the agent's output schema.

    The targets of other evaluators are checked against each case's expected output.
    """
    fields = context.output.fields
    if not fields or not (evaluator.searches_text or evaluator.is_classifier):
        return
    for target in evaluator.targets:
        steps = target_path(target)
        if not steps or steps[0] not in (RESPONSE_KEY, *fields):
            message = (
                f"{quoted(evaluator.name)} reads {quoted(target)} (its targetOutputKey),"
                " which is not in the agent's output schema, so every case fails"
            )
            yield Problem("target-key", path, message)


def _replace_reference(header: JsonObject, old: str, new: str) -> Fix:
    edits = []
    for list_name in ("evaluatorRefs", "evaluatorConfigs"):
        path = _reference_paths(header, list_name).get(old)
        if path is None:
            continue
        if get_at(header, path) != old:  # The item is an object that holds the id.
            path = (*path, "ref")
        edits.append(FixEdit("put", path, new))
    return Fix(f"use its id, {quoted(new)}", tuple(edits))


def across_cases(cases: Sequence[DocumentCase]) -> Iterator[tuple[CaseKey, Problem] | None]:
    """Find repeated ids and names. This runs after every edit, so it reads only cached fields."""
    first_by_id: dict[str, DocumentCase] = {}
    names: set[str] = set()
    for index, case in enumerate(cases):
        if index % _PAUSE_EVERY == 0:
            yield None
        case_id = loaded_id(case.id)
        first = first_by_id.setdefault(case_id, case)
        if case_id and first is not case:
            message = f"case {quoted(first.label)} has the same id, {quoted(case.id)}"
            fix = put(("id",), new_id(), "give it a new id", is_certain=False)
            yield case.key, Problem("duplicate-id", ("id",), message, fix)
        if case.name.endswith(_MERGE_SUFFIX):
            message = "a merge kept both versions of this case; delete one, and fix the name"
            yield case.key, Problem("merge-copy", ("name",), message)
        elif case.name in names:
            message = "an earlier case has this name, and UiPath averages the two as one"
            fix = put(("name",), distinct_name(case.name, names), is_certain=False)
            yield case.key, Problem("duplicate-name", ("name",), message, fix)
        names.add(case.name)


declare_rules(
    errors="unreadable encoding version duplicate-id merge-copy missing-evaluator",
    warnings="duplicate-name no-model unused-evaluator",
)
