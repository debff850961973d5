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
    """The agent's fields, from its schemas. If those have none, they come from the set's cases."""

    def __init__(self, target: Document) -> None:
        header = target.state.header
        agent = target.workspace.agent()
        entry = agent.entry_point(selected_entry_point(header)) if agent else None
        input_schema = entry.input_schema if entry else None
        output_schema = entry.output_schema if entry else None
        self.takes_plain_inputs = target.workspace.takes_plain_inputs(header)
        self.is_chat = agent is not None and agent.is_conversational
        is_known = self.takes_plain_inputs or self.is_chat or get_at(input_schema, ("properties",))
        inferred = None if is_known else _schemas_of_cases(target)
        self.is_inferred = inferred is not None
        if inferred:
            input_schema, output_schema = inferred
            self.takes_plain_inputs = True

        hidden = () if self.takes_plain_inputs else ("messages", RESPONSE_KEY)
        inputs = _fields("input", input_schema, hidden)
        outputs = _fields("output", output_schema, hidden)
        self.fields = inputs | outputs
        self.inputs = list(inputs)
        self.outputs = list(outputs)
        self.required = [
            name for name, field in inputs.items() if field.required and field.default is None
        ]
        # The fields that the prompt and response columns fill. Each is "" if that is unclear.
        self.prompt_input = _only(self.required) or _only(self.inputs)
        answers = [field for field in outputs if answer_rank(field) in _ANSWER_RANKS]
        self.answer_output = _only(self.outputs) or _only(answers)

    def resolve(self, chosen: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Turn "prompt" and "response" into the agent's fields, and refuse unknown fields."""
        aliases = {"prompt": self.prompt_input, "response": self.answer_output}
        resolved = {aliases.get(field) or field: heading for field, heading in chosen.items()}
        for field in resolved.keys() - self.fields.keys() - set(CASE_FIELDS):
            known = self.inputs if field.startswith("input.") else self.outputs
            if (known and not self.is_inferred) or not is_agent_field(field):
                names = quoted_list(self.fields, MAX_LISTED) or "input.NAME and output.NAME"
                raise EvalSetError(f'--map cannot fill "{field}" here; the agent has {names}')
        return resolved

    def rank(self, field: str, heading: str) -> int | None:
        """Rank how well a heading names a field, on the scale of `AnswerRank`."""
        side, _, path = field.partition(".")
        name = normalize(path)
        title = normalize(heading)
        # A heading such as "Input city" or "Expected total" names both the field and its side.
        side_words = "inputs?|vars?" if side == "input" else "expected|reference|correct"
        pattern = re.escape(name)
        if re.fullmatch(f"({side_words})(outputs?)?{pattern}s?|{pattern}s?({side_words})", title):
            return 0  # the best rank
        other_side = "output" if side == "input" else "input"
        if title != name and (title.startswith(other_side) or is_unwanted(heading)):
            return None
        if name in names_of(heading) or title == f"output{name}":
            return AnswerRank.PLAIN
        # "City" names "input.address.city", unless another field also ends in "city".
        if title == _last_step(path) and list(map(_last_step, self.fields)).count(title) == 1:
            return AnswerRank.NESTED
        return None


def _last_step(path: str) -> str:
    return normalize(path.rpartition(".")[2])


def _schemas_of_cases(target: Document) -> tuple[JsonObject, JsonObject] | None:
    """Infer the input and output schemas from the first cases, unless one is a conversation."""
    inputs: list[Json] = []
    outputs: list[Json] = []
    for case in islice(target.cases, _SAMPLED_CASES):
        view = try_read_case(case.node.peek(), target.format)
        if view is None:
            continue
        if view.is_conversation:
            return None
        inputs.append(view.inputs)
        for group in view.output.groups:
            outputs += [copy.value for copy in group]
    usual_inputs = _usual_values(inputs)
    if not usual_inputs or "messages" in usual_inputs:
        return None
    return schema_of(usual_inputs), schema_of(_usual_values(outputs))


def _usual_values(samples: list[Json]) -> JsonObject:
    """For each key, pick one value of its most common type.

    The types can differ: one evaluator may expect "8", and the others 8.
    """
    values_by_key: dict[str, list[Json]] = {}
    for sample in samples:
        if not isinstance(sample, dict):
            continue
        for key, value in sample.items():
            if value is not None:
                values_by_key.setdefault(key, []).append(value)
    usual = {}
    for key, values in values_by_key.items():
        kinds = list(map(kind_of, values))
        most_common_kind = mode(kinds)
        usual[key] = values[kinds.index(most_common_kind)]
    return usual


def _fields(side: str, schema: JsonObject | None, hidden: tuple[str, ...]) -> dict[str, FormField]:
    """List the fields by name. A nested object is a field too, which a cell can fill as JSON."""
    fields = [field for field in form_fields(schema, {}) if field.path[0] not in hidden]
    fields += [FormField(field.path[:1], "json") for field in fields if len(field.path) > 1]
    return {f"{side}.{field.label}": field for field in fields}


def _only(fields: list[str]) -> str:
    return fields[0] if len(fields) == 1 else ""
