"""The inputs and outputs of a set's agent, as fields that columns can fill."""

import re
from collections.abc import Mapping
from itertools import islice
from statistics import mode

from evalset._base.errors import EvalSetError
from evalset._base.text import quoted_list
from evalset._document.document import Document
from evalset._document.form_fields import FormField, form_fields, schema_of
from evalset._features.importers.fields import CASE_FIELDS
from evalset._features.importers.headings import (
    AnswerRank,
    answer_rank,
    is_unwanted,
    names_of,
    normalize,
)
from evalset._features.importers.table import MAX_LISTED
from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._model.case_view import try_read_case
from evalset._model.header import selected_entry_point
from evalset._model.keys import RESPONSE_KEY

_SAMPLED_CASES = 50
_ANSWER_RANKS = (AnswerRank.PLAIN, AnswerRank.UNCLEAR)


def is_agent_field(field: str) -> bool:
    return re.fullmatch(r"(input|output)(\.[^.]+)+", field) is not None


class AgentFields:
    def __init__(self, target: Document) -> None:
        header, agent = target.state.header, target.workspace.agent()
        entry = agent and agent.entry_point(selected_entry_point(header))
        self.is_plain = target.workspace.takes_plain_inputs(header)
        self.is_chat = agent is not None and agent.is_conversational
        schemas = (entry.input_schema, entry.output_schema) if entry else (None, None)
        is_known = self.is_plain or self.is_chat or get_at(schemas[0], ("properties",))
        inferred = None if is_known else _schemas_of_cases(target)
        self.is_inferred = inferred is not None
        if inferred:
            schemas, self.is_plain = inferred, True
        hidden = () if self.is_plain else ("messages", RESPONSE_KEY)
        inputs = _fields("input", schemas[0], hidden)
        outputs = _fields("output", schemas[1], hidden)
        self.fields = inputs | outputs
        self.inputs, self.outputs = list(inputs), list(outputs)
        self.required = [key for key, it in inputs.items() if it.required and it.default is None]
        self.only_input = _only(self.required) or _only(self.inputs)
        answers = [field for field in outputs if answer_rank(field) in _ANSWER_RANKS]
        self.answer_output = _only(self.outputs) or _only(answers)

    def resolve(self, chosen: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """An agent with one input takes it as its prompt. Raises for a field that it lacks."""
        aliases = {"prompt": self.only_input, "response": self.answer_output}
        resolved = {aliases.get(field) or field: heading for field, heading in chosen.items()}
        for field in resolved.keys() - self.fields.keys() - set(CASE_FIELDS):
            known = self.inputs if field.startswith("input.") else self.outputs
            if (known and not self.is_inferred) or not is_agent_field(field):
                names = quoted_list(self.fields, MAX_LISTED) or "input.NAME and output.NAME"
                raise EvalSetError(f'--map cannot fill "{field}" here; the agent has {names}')
        return resolved

    def rank(self, field: str, heading: str) -> int | None:
        """How well a heading names a field, on the scale of `AnswerRank`."""
        side, _, path = field.partition(".")
        name = re.escape(normalize(path))
        whole = normalize(heading)
        marks = "inputs?|vars?" if side == "input" else "expected|reference|correct"
        if re.fullmatch(f"({marks})(outputs?)?{name}s?|{name}s?({marks})", whole):
            return 0
        is_other_side = whole.startswith("output" if side == "input" else "input")
        if whole != normalize(path) and (is_other_side or is_unwanted(heading)):
            return None
        is_named = normalize(path) in names_of(heading) or whole == f"output{normalize(path)}"
        if is_named:
            return AnswerRank.PLAIN
        leaves = [normalize(each.rpartition(".")[2]) for each in self.fields]
        is_leaf = whole == normalize(path.rpartition(".")[2]) and leaves.count(whole) == 1
        return AnswerRank.NESTED if is_leaf else None


def _schemas_of_cases(target: Document) -> tuple[JsonObject, JsonObject] | None:
    """The inputs and outputs of the set's first cases, if none of them is a conversation."""
    inputs: list[Json] = []
    outputs: list[Json] = []
    for case in islice(target.cases, _SAMPLED_CASES):
        if view := try_read_case(case.node.peek(), target.format):
            if view.is_conversation:
                return None
            inputs.append(view.inputs)
            outputs += [copy.value for group in view.output.groups for copy in group]
    usual = _usual_values(inputs)
    if not usual or "messages" in usual:
        return None
    return schema_of(usual), schema_of(_usual_values(outputs))


def _usual_values(objects: list[Json]) -> JsonObject:
    """For each key, a value of its commonest type: one evaluator may expect "8" and the rest 8."""
    found: dict[str, list[Json]] = {}
    for each in objects:
        for key, value in each.items() if isinstance(each, dict) else ():
            if value is not None:
                found.setdefault(key, []).append(value)
    kinds = {key: mode(map(kind_of, values)) for key, values in found.items()}
    return {key: next(it for it in found[key] if kind_of(it) == kinds[key]) for key in found}


def _fields(side: str, schema: JsonObject | None, hidden: tuple[str, ...]) -> dict[str, FormField]:
    """The properties, and after them the objects that hold some, which a cell can give as JSON."""
    fields = [field for field in form_fields(schema, {}) if field.path[0] not in hidden]
    fields += [FormField(field.path[:1], "json") for field in fields if len(field.path) > 1]
    return {f"{side}.{field.label}": field for field in fields}


def _only(fields: list[str]) -> str:
    return fields[0] if len(fields) == 1 else ""
