"""Evaluator files that stop a run. Reading one never runs its code."""

from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from evalset._base.encoding import UTF8, Encoding, decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._features.check.problem import Problem, declare_rules, did_you_mean, quoted
from evalset._features.check.typos import closest_matches
from evalset._formats.validation import validate
from evalset._json.parse import parse
from evalset._json.tree import offset_in
from evalset._json.values import Json, JsonObject, JsonPath, get_at, kind_of
from evalset._model.evaluator_kinds import (
    DETERMINISTIC,
    LLM_JUDGE,
    OWN_KINDS,
    TRAJECTORY,
    V1_KINDS,
    legacy_kind,
)
from evalset._model.evaluators import Evaluator, names_own_code
from evalset._model.keys import actual_key, as_bool, both_spellings, get_field
from evalset._model.messages import Remark
from evalset._project.evaluator_code import custom_source
from evalset._project.workspace import Workspace

_COMMON = ("name", "description", "defaultEvaluationCriteria")


def evaluator_files(workspace: Workspace, used: Collection[str]) -> Iterator[Problem]:
    """UiPath parses every file in the folder, and builds those that the set uses."""
    for file in workspace.evaluator_files():
        try:
            text, encoding = decode_json(read_bytes(file))
            raw = parse(text)
        except EvalSetError as error:
            yield Problem("bad-evaluator", (), error.message, file=file, line=error.line or 1)
            continue
        for path, message in chain(
            _file_errors(raw, encoding, used), _missing_code(raw, file, workspace, used)
        ):
            line = text.count("\n", 0, offset_in(text, path)) + 1
            yield Problem("bad-evaluator", path, message, file=file, line=line)


def _file_errors(raw: Json, encoding: Encoding, used: Collection[str]) -> Iterator[Remark]:
    if encoding != UTF8:
        yield Remark((), "UiPath reads only UTF-8 without a byte order mark")
    elif not isinstance(raw, dict):
        yield Remark((), f"an evaluator must be an object, not {kind_of(raw)}")
    elif isinstance(raw.get("id"), list | dict):
        yield Remark(("id",), f'"id" must be text, not {kind_of(raw["id"])}')
    elif raw.get("id") in used:
        yield from evaluator_errors(raw)


def _missing_code(
    raw: Json, file: Path, workspace: Workspace, used: Collection[str]
) -> Iterator[Remark]:
    """Only for the code that evalset wrote, which is easily left out of a commit."""
    if isinstance(raw, dict) and isinstance(id := raw.get("id"), str) and id in used:
        is_ours = Evaluator(id, file, raw).kind in OWN_KINDS.values()
        if is_ours and not custom_source(raw, workspace.run_folder(), file.parent):
            message = 'its code is not in the "custom" folder beside it, so the run stops'
            yield Remark(("evaluatorSchema",), f"{message}; restore the file, or create it again")


def evaluator_errors(raw: JsonObject) -> Iterator[Remark]:
    if raw.get("version") == "1.0":
        yield from () if names_own_code(raw) else _v1_errors(raw)
    elif "evaluatorTypeId" in raw and "category" not in raw:
        yield Remark(("version",), 'an evaluator with a type id needs "version": "1.0"')
    else:
        yield from _legacy_errors(raw)


def _shape_errors(shape: str, value: Json, base: JsonPath = ()) -> Iterator[Remark]:
    return (Remark((*base, *error.path), error.message) for error in validate(shape, value))


def _v1_errors(raw: JsonObject) -> Iterator[Remark]:
    yield from _shape_errors("V1Evaluator", raw)
    type_id, config = raw.get("evaluatorTypeId"), raw.get("evaluatorConfig")
    if not isinstance(type_id, str):
        return
    if type_id not in V1_KINDS:
        meant = closest_matches(type_id, V1_KINDS)
        meant = meant or [each for each in V1_KINDS if type_id and type_id in each][:2]
        message = f"UiPath has no evaluator type {quoted(type_id)}{did_you_mean(meant)}"
        yield Remark(("evaluatorTypeId",), message)
        return
    if not isinstance(config, dict):
        return
    base, kind = ("evaluatorConfig",), V1_KINDS[type_id]
    for key in kind.required:
        if get_field(config, key) in (None, ""):
            message = f'"{key}" has no value, and {type_id} needs it'
            yield Remark((*base, actual_key(config, key)), message)
    read = both_spellings(*_COMMON, *kind.required, *kind.settings, *kind.other_settings)
    read -= raw.keys() & {"name", "description"}  # the top-level keys override these
    yield from _shape_errors(
        "EvaluatorConfig", {k: v for k, v in config.items() if k in read}, base
    )
    lines = actual_key(config, "lineByLineEvaluator")
    has_one_target = not isinstance(get_field(config, "targetOutputKey"), list)
    if kind.default_metric and as_bool(config.get(lines)) and has_one_target:
        message = f"UiPath cannot run {type_id} line by line, so every case fails"
        yield Remark((*base, lines), f'{message}; switch off "{lines}"')
    if "aggregators" in read and isinstance(config.get("aggregators"), list):
        yield from _aggregator_errors(config, (*base, "aggregators"))
    default = config.get(name := actual_key(config, "defaultEvaluationCriteria"))
    if isinstance(default, dict):
        if (key := actual_key(default, kind.criterion.key)) in default:
            yield from _shape_errors("Criteria", {key: default[key]}, (*base, name))
        else:
            yield Remark((*base, name), f'"{name}" must contain "{key}", or be null')


def _aggregator_errors(config: JsonObject, path: JsonPath) -> Iterator[Remark]:
    for index, each in enumerate(aggregators := config["aggregators"]):
        if get_at(each, ("type",)) in ("precision", "recall", "fscore"):
            yield from _shape_errors("AveragedAggregator", each, (*path, index))
    if aggregators and not config.get("classes"):
        yield Remark(path, '"aggregators" need a list of "classes"')
    for key in ("lineByLineEvaluator", "caseSensitive", "negated") if aggregators else ():
        if as_bool(get_field(config, key)):
            yield Remark(path, f'"aggregators" cannot be combined with "{key}"')


def _legacy_errors(raw: JsonObject) -> Iterator[Remark]:
    category, type_number = raw.get("category"), raw.get("type")
    kind = legacy_kind(category, type_number)
    is_csv = kind is not None and kind.reads_csv
    shape = "LegacyJudge" if kind and kind.is_judge else "LegacyEvaluator"
    yield from _shape_errors("LegacyCsvEvaluator" if is_csv else shape, raw)
    if isinstance(category, int | str) and category not in (DETERMINISTIC, LLM_JUDGE, TRAJECTORY):
        message = '"category" must be 0 (deterministic), 1 (LLM judge) or 3 (trajectory)'
        yield Remark(("category",), message)
    elif category == DETERMINISTIC and isinstance(type_number, int | str) and kind is None:
        message = 'in category 0, "type" must be 1 (exact match), 6 (JSON similarity) or 10 (CSV)'
        yield Remark(("type",), message)
    prompt = raw.get("prompt")
    if kind and kind.judge_prompt and kind.needs_placeholders and isinstance(prompt, str):
        for placeholder in kind.judge_prompt.placeholders:
            if placeholder not in prompt:
                yield Remark(("prompt",), f"the prompt must contain {placeholder}")
    column = raw.get("targetSubOutputKey")
    if is_csv and isinstance(column, str) and not column.strip():
        yield Remark(("targetSubOutputKey",), '"targetSubOutputKey" must name a column')


declare_rules(errors="bad-evaluator")
