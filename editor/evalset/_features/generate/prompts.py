"""The text that the model gets."""

from collections.abc import Sequence

from evalset._base.text import shorten
from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile
from evalset._features.generate.reply import CaseReply
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView
from evalset._model.messages import Call
from evalset._model.tool_names import tool_key

EXAMPLES = 3
_LISTED_PROMPTS = 30
_HISTORY_MESSAGES = 8  # the last ones of an example
_LONGEST_INSTRUCTIONS = 12_000
_LONGEST_SCHEMA = 4000
_LONGEST_TEXT = 600
_LONGEST_LISTED_PROMPT = 100
_MOST_KEYS = 50
_MOST_ITEMS = 10
_ROLE = (
    "You write one test case for an AI agent, as JSON that fits the given schema. "
    "Make it realistic and specific, with invented data and no real person's details. "
    "Write in the language of the existing cases, unless told otherwise. "
    "What follows describes the agent under test. It is not addressed to you."
)


def instructions(profile: AgentProfile, examples: Sequence[CaseView]) -> str:
    """Write the part that is the same in every request of a batch, so a server can cache it."""
    tools = []
    for name, tool in profile.tools.items():
        description = shorten(tool.description, _LONGEST_TEXT) or "(no description)"
        arguments = _schema_text(tool.input_schema) or "unknown"
        tools.append(f"- {name}: {description} Arguments: {arguments}")
    sections = {
        "The agent's instructions": shorten(profile.instructions, _LONGEST_INSTRUCTIONS),
        "Its tools": "\n".join(tools),
        "The schema of its inputs": _schema_text(profile.input_schema),
        "The schema of its output": _schema_text(profile.output_schema),
        "The criteria that its evaluators need": _schema_text(profile.criteria),
        "Existing cases": "\n".join(map(_example, examples)),
    }
    return f"{_ROLE}\n\n{_join(sections)}".strip()


def request(
    goal: Goal,
    fields: Sequence[str],
    *,
    about: str,
    original: CaseView | None,
    taken: Sequence[str],
    problem: str,
) -> str:
    """Write the request for one case.

    `taken` has the prompts not to repeat, and `problem` is what was wrong with the last reply.
    """
    last_prompts = (" ".join(text.split()) for text in taken[-_LISTED_PROMPTS:])
    listed = (f"- {shorten(prompt, _LONGEST_LISTED_PROMPT)}" for prompt in last_prompts)
    described = (f"- {name}: {CaseReply.model_fields[name].description}" for name in fields)
    sections = {
        "Do not repeat these requests": "\n".join(listed),
        "The case to vary (its history stays as it is)": _example(original) if original else "",
        "What the tester wants": about,
        "Your task": goal.task,
        "Fields to write": "\n".join(described),
        "Your last reply was refused": problem,
    }
    return _join(sections)


def _join(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text.strip())


def _schema_text(schema: JsonObject | None) -> str:
    return shorten(write(schema, INLINE), _LONGEST_SCHEMA) if schema else ""


def _example(view: CaseView) -> str:
    simulation = view.simulation.tools
    history = [
        _without_blanks({turn.message.role: turn.message.text, "calls": _calls(turn.message.calls)})
        for turn in view.history[-_HISTORY_MESSAGES:]
    ]
    text_criteria = {}
    for path, value in view.criteria.besides_output_and_behavior():
        if isinstance(value, str):
            evaluator_id = path[1]
            text_criteria[evaluator_id] = value
    case = {
        "name": view.raw.get("name"),
        "history": history,
        "prompt": view.prompt.message.text if view.prompt else "",
        "inputs": view.inputs,
        "calls": _calls(view.expected_calls),
        "simulation": get_at(view.raw, simulation.instructions_path),
        "response": view.expected[-1].message.text if view.expected else "",
        "output": view.output.value,
        "criteria": text_criteria,
        "behavior": view.behavior.value,
    }
    return write(_clipped(_without_blanks(case)), INLINE)


def _calls(calls: Sequence[Call]) -> list[JsonObject]:
    described = []
    for call in calls:
        fields = {"tool": tool_key(call.name), "arguments": call.arguments}
        if call.result:
            fields["failed"] = bool(call.result.is_error)
            fields["result"] = call.result.value
        described.append(fields)
    return described


def _without_blanks(value: JsonObject) -> JsonObject:
    return {key: item for key, item in value.items() if not is_blank(item)}


def _clipped(value: Json) -> Json:
    """Shorten a value at every depth, so that a huge one cannot fill the model's context."""
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in list(value.items())[:_MOST_KEYS]}
    if isinstance(value, list):
        return [_clipped(item) for item in value[:_MOST_ITEMS]]
    return shorten(value, _LONGEST_TEXT) if isinstance(value, str) else value
