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
    EvaluatorKind,
    legacy_kind,
)
from evalset._model.evaluators import Evaluator, names_own_code
from evalset._model.keys import actual_key, as_bool, both_spellings, get_field
from evalset._model.messages import Remark
from evalset._project.evaluator_code import find_custom_code
from evalset._project.workspace import Workspace

_COMMON_SETTINGS = ("name", "description", "defaultEvaluationCriteria")


def evaluator_files(workspace: Workspace, used: Collection[str]) -> Iterator[Problem]:
    """Check that every file parses, and that the `used` ones are valid, as UiPath does."""
    for file in workspace.evaluator_files():
        try:
            text, encoding = decode_json(read_bytes(file))
            raw = parse(text)
        except EvalSetError as error:
            yield Problem("bad-evaluator", (), error.message, file=file, line=error.line or 1)
            continue
        errors = chain(_file_errors(raw, encoding, used), _missing_code(raw, file, workspace, used))
        for path, message in errors:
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
    """Report that the code of one of evalset's own evaluators is missing.

    evalset wrote that file, so the user can easily forget to commit it.
    """
    evaluator_id = get_at(raw, ("id",))
    if not isinstance(evaluator_id, str) or evaluator_id not in used:
        return
    is_ours = Evaluator(evaluator_id, file, raw).kind in OWN_KINDS.values()
    if is_ours and not find_custom_code(raw, workspace.run_folder(), file.parent):
        message = 'its code is not in the "custom" folder beside it, so the run stops'
        yield Remark(("evaluatorSchema",), f"{message}; restore the file, or create it again")


def evaluator_errors(raw: JsonObject) -> Iterator[Remark]:
    if raw.get("version") == "1.0":
        if not names_own_code(raw):
            yield from _v1_errors(raw)
    elif "evaluatorTypeId" in raw and "category" not in raw:
        yield Remark(("version",), 'an evaluator with a type id needs "version": "1.0"')
    else:
        yield from _legacy_errors(raw)


def _shape_errors(shape: str, value: Json, base: JsonPath = ()) -> Iterator[Remark]:
    return (Remark((*base, *error.path), error.message) for error in validate(shape, value))


def _v1_errors(raw: JsonObject) -> Iterator[Remark]:
    yield from _shape_errors("V1Evaluator", raw)
    type_id = raw.get("evaluatorTypeId")
    if not isinstance(type_id, str):
        return
    if type_id not in V1_KINDS:
        meant = closest_matches(type_id, V1_KINDS)
        if type_id and not meant:
            meant = [known for known in V1_KINDS if type_id in known][:2]
        message = f"UiPath has no evaluator type {quoted(type_id)}{did_you_mean(meant)}"
        yield Remark(("evaluatorTypeId",), message)
    elif isinstance(raw.get("evaluatorConfig"), dict):
        yield from _config_errors(raw, V1_KINDS[type_id])


def _config_errors(raw: JsonObject, kind: EvaluatorKind) -> Iterator[Remark]:
    config = raw["evaluatorConfig"]
    base = ("evaluatorConfig",)
    for key in kind.required:
        if get_field(config, key) in (None, ""):
            message = f'"{key}" has no value, and {kind.id} needs it'
            yield Remark((*base, actual_key(config, key)), message)

    read_keys = both_spellings(
        *_COMMON_SETTINGS, *kind.required, *kind.settings, *kind.other_settings
    )
    read_keys -= raw.keys() & {"name", "description"}  # The top-level keys override these.
    read_config = {key: value for key, value in config.items() if key in read_keys}
    yield from _shape_errors("EvaluatorConfig", read_config, base)

    by_line_key = actual_key(config, "lineByLineEvaluator")
    has_one_target = not isinstance(get_field(config, "targetOutputKey"), list)
    is_classifier = bool(kind.default_metric)
    if is_classifier and as_bool(config.get(by_line_key)) and has_one_target:
        message = f"UiPath cannot run {kind.id} line by line, so every case fails"
        yield Remark((*base, by_line_key), f'{message}; switch off "{by_line_key}"')

    if "aggregators" in read_keys and isinstance(config.get("aggregators"), list):
        yield from _aggregator_errors(config, (*base, "aggregators"))

    default_key = actual_key(config, "defaultEvaluationCriteria")
    default = config.get(default_key)
    if isinstance(default, dict):
        key = actual_key(default, kind.criterion.key)
        if key in default:
            yield from _shape_errors("Criteria", {key: default[key]}, (*base, default_key))
        else:
            yield Remark((*base, default_key), f'"{default_key}" must contain "{key}", or be null')


def _aggregator_errors(config: JsonObject, path: JsonPath) -> Iterator[Remark]:
    aggregators = config["aggregators"]
    if not aggregators:
        return
    for index, aggregator in enumerate(aggregators):
        if get_at(aggregator, ("type",)) in ("precision", "recall", "fscore"):
            yield from _shape_errors("AveragedAggregator", aggregator, (*path, index))
    if not config.get("classes"):
        yield Remark(path, '"aggregators" need a list of "classes"')
    for key in ("lineByLineEvaluator", "caseSensitive", "negated"):
        if as_bool(get_field(config, key)):
            yield Remark(path, f'"aggregators" cannot be combined with "{key}"')


def _legacy_errors(raw: JsonObject) -> Iterator[Remark]:
    category, type_number = raw.get("category"), raw.get("type")
    kind = legacy_kind(category, type_number)
    is_csv = kind is not None and kind.reads_csv
    if is_csv:
        shape = "LegacyCsvEvaluator"
    elif kind and kind.is_judge:
        shape = "LegacyJudge"
    else:
        shape = "LegacyEvaluator"
    yield from _shape_errors(shape, raw)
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
