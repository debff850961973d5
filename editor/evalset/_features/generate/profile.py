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
from evalset._model.agent import Project, Tool
from evalset._model.case_view import CaseView
from evalset._model.evaluators import SetContext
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
    simulates: bool  # whether an LLM simulates the tools of new cases
    criteria: JsonObject  # by evaluator, the schema of a text that only the model can supply


def read_profile(document: Document, tally: Tally, original: CaseView | None) -> AgentProfile:
    """Describe the set's agent. `original` is the case to vary, if there is one."""
    catalog = AgentCatalog(document)
    deque(catalog.scan(), maxlen=0)  # Run all the steps.
    is_conversation = original.is_conversation if original else _is_conversational(document, tally)
    example = original or _first_readable_case(document, tally)
    if is_conversation:
        inputs = catalog.side_schema("inputs", hidden_key="messages")
        example_has_inputs = example and example.inputs
        if inputs and not inputs.get("required") and not example_has_inputs:
            inputs = None
        output = None
    else:
        inputs = catalog.side_schema("inputs")
        output = catalog.side_schema("output")
        if example and isinstance(example.output.value, str):
            output = {"type": "string"}  # The evaluators compare one field.
    return AgentProfile(
        is_conversation=is_conversation,
        instructions=catalog.instructions(),
        tools={tool.call_name: tool for tool in _tools(catalog, tally)},
        input_schema=_without_defaults(inputs),
        output_schema=_without_defaults(output),
        simulates=_simulates_tools(document, original, catalog.project),
        criteria=_text_criteria(document) if document.traits.has_criteria else {},
    )


def new_case_context(document: Document, original: CaseView | None) -> SetContext:
    """Return the context for a new case. A variation simulates its tools as its original does."""
    if original is None or original.format != document.format:
        return document.context
    like_original = partial(usual_simulation, [original.raw], original.format)
    return document.context._replace(usual_simulation=like_original)


def _is_conversational(document: Document, tally: Tally) -> bool:
    if document.workspace.takes_plain_inputs(document.state.header):
        return False
    if document.workspace.input_form is InputForm.OPENAI:
        return True
    conversations = len(tally.exchanges)  # It has one entry for each case that is a conversation.
    return conversations >= len(tally.prompts) / 2


def _first_readable_case(document: Document, tally: Tally) -> CaseView | None:
    if not tally.prompts:
        return None
    key, _ = tally.prompts[0]
    case = document.state.case(key)
    return document.read_case(case.node.peek()) if case else None


def _simulates_tools(
    document: Document, original: CaseView | None, project: Project | None
) -> bool:
    usual = new_case_context(document, original).usual_simulation()
    mode = Simulation(usual, document.format).tools.mode
    if mode == "off":
        # Simulation needs a UiPath login, and the user of a coded agent may have none.
        return project is None or project.is_low_code
    return mode == "llm"


def _text_criteria(document: Document) -> JsonObject:
    """Describe the texts that evaluators need from each case, such as the class to expect.

    Without them, these evaluators would skip the new cases.
    """
    schemas = {}
    for evaluator in document.context.attached:
        kind = evaluator.kind
        if kind is None or not kind.criterion.is_text or evaluator.reads_behavior:
            continue
        settings = {}
        for key in (*kind.settings, *kind.required):
            value = get_field(evaluator.config, key)
            if value:
                settings[key] = value
        about = (
            f'"{evaluator.criterion_key}" for the {kind.title} evaluator {write(settings, INLINE)}'
        )
        schema = {"type": "string", "minLength": 1, "description": about}
        if "classes" in settings:
            schema["enum"] = settings["classes"]
        schemas[evaluator.id] = schema
    return schemas


def _tools(catalog: AgentCatalog, tally: Tally) -> list[Tool]:
    """List the agent's enabled tools. If it may have others, add those that the cases name."""
    knows_every_tool = catalog.project and catalog.project.lists_every_tool
    tools = []
    names = (*catalog.tool_names("call"), *tally.named)
    for name in dict.fromkeys(names):  # in order, without repeats
        known = catalog.tool(name)
        is_usable = known.is_enabled if known else not knows_every_tool
        if is_usable:
            tool = known or Tool(name=tally.names.display(name), call_name=name, kind="tool")
            schema = _without_defaults(catalog.arguments_schema(name))
            tools.append(tool._replace(input_schema=schema))
    return tools


def _without_defaults(schema: Json) -> Json:
    """Remove default values at any depth. One can be a secret, as in `api_key="sk-..."`."""
    if isinstance(schema, list):
        return [_without_defaults(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            kept[keyword] = {name: _without_defaults(inner) for name, inner in value.items()}
        elif keyword in ("enum", "const"):
            kept[keyword] = value
        elif keyword != "default":
            kept[keyword] = _without_defaults(value)
    return kept
