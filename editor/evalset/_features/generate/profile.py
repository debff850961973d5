"""What is known about the agent, from its project and from the set's own cases."""

from collections import deque
from functools import partial
from typing import NamedTuple

from evalset._document.document import Document
from evalset._features.agent.catalog import AgentCatalog
from evalset._features.coverage.tally import Tally
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.agent import Tool
from evalset._model.case_view import CaseView
from evalset._model.evaluators import SetContext
from evalset._model.format_traits import SET_TRAITS
from evalset._model.frameworks import InputForm
from evalset._model.keys import get_field
from evalset._model.simulation import Simulation, usual_simulation

# The keys of these objects are names that the user chose, and not keywords of JSON Schema.
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


class AgentProfile(NamedTuple):
    is_conversation: bool
    instructions: str
    tools: dict[str, Tool]  # by the name in a call
    input_schema: JsonObject | None  # without the messages; None if a case needs no inputs
    output_schema: JsonObject | None  # None if a case expects no output besides messages
    simulates: bool  # does an LLM simulate the tools of new cases?
    criteria: JsonObject  # by evaluator, the schema of a text that only the model can supply


def read_profile(document: Document, tally: Tally, original: CaseView | None) -> AgentProfile:
    """`original` is the case to vary, if there is one."""
    catalog = AgentCatalog(document)
    deque(catalog.scan(), 0)
    project, state = catalog.project, document.state
    if original:
        is_conversation = original.is_conversation
    elif document.workspace.takes_plain_inputs(state.header):
        is_conversation = False
    elif document.workspace.input_form is InputForm.OPENAI:
        is_conversation = True
    else:
        is_conversation = 2 * len(tally.exchanges) >= len(tally.prompts)
    first = state.case(tally.prompts[0][0]) if tally.prompts else None
    example = original or (document.read_case(first.node.peek()) if first else None)

    inputs = catalog.side_schema("inputs", hidden_key="messages" if is_conversation else "")
    output = None if is_conversation else catalog.side_schema("output")
    if is_conversation and inputs and not (inputs.get("required") or (example and example.inputs)):
        inputs = None
    if not is_conversation and example and isinstance(example.output.value, str):
        output = {"type": "string"}  # the evaluators compare one field
    usual = new_case_context(document, original).usual_simulation()
    mode = Simulation(usual, state.format).tools.mode
    return AgentProfile(
        is_conversation=is_conversation,
        instructions=catalog.instructions(),
        tools={tool.call_name: tool for tool in _tools(catalog, tally)},
        input_schema=_without_defaults(inputs),
        output_schema=_without_defaults(output),
        # Simulation needs a UiPath login, which a coded agent's runs may do without.
        simulates=mode == "llm" or (mode == "off" and (not project or project.is_low_code)),
        criteria=_text_criteria(document) if SET_TRAITS[state.format].has_criteria else {},
    )


def new_case_context(document: Document, original: CaseView | None) -> SetContext:
    """A variation simulates its tools as its original does."""
    if original is None or original.format != document.format:
        return document.context
    own = partial(usual_simulation, [original.raw], original.format)
    return document.context._replace(usual_simulation=own)


def _text_criteria(document: Document) -> JsonObject:
    """Such as the class to expect. Without them, these evaluators would skip the new cases."""
    rules = {}
    for evaluator in document.context.attached:
        kind = evaluator.kind
        if kind is None or not kind.criterion.is_text or evaluator.reads_behavior:
            continue
        keys = (*kind.settings, *kind.required)
        settings = {key: value for key in keys if (value := get_field(evaluator.config, key))}
        about = f'"{evaluator.reads}" for the {kind.title} evaluator {write(settings, INLINE)}'
        classes = {"enum": settings["classes"]} if "classes" in settings else {}
        rules[evaluator.id] = {"type": "string", "minLength": 1, "description": about, **classes}
    return rules


def _tools(catalog: AgentCatalog, tally: Tally) -> list[Tool]:
    project = catalog.project
    names = dict.fromkeys((*catalog.tool_names("call"), *tally.named))
    tools = []
    for name in names:
        known = catalog.tool(name)
        is_usable = known.is_enabled if known else not (project and project.lists_every_tool)
        if is_usable:
            tool = known or Tool(tally.names.display(name), name, "tool")
            schema = _without_defaults(catalog.arguments_schema(name))
            tools.append(tool._replace(input_schema=schema))
    return tools


def _without_defaults(schema: Json) -> Json:
    """Remove default values at any depth. One can be a secret, as in `api_key="sk-..."`."""
    if isinstance(schema, list):
        return [_without_defaults(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            kept[keyword] = {name: _without_defaults(each) for name, each in value.items()}
        elif keyword in ("enum", "const"):
            kept[keyword] = value
        elif keyword != "default":
            kept[keyword] = _without_defaults(value)
    return kept
