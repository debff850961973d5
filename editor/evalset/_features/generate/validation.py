"""Why a reply cannot become a case. A server may ignore the schema, so nothing is assumed."""

import math
from collections.abc import Iterator

from evalset._base.text import shorten
from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile
from evalset._features.generate.reply import CaseReply, PastCall
from evalset._features.generate.reply_schema import asked_fields, closed, value_schemas
from evalset._formats.schema_check import Unchecked, schema_checker
from evalset._json.values import Json, JsonObject, is_blank, walk
from evalset._model.tool_names import tool_key


def reply_problems(reply: CaseReply, profile: AgentProfile, goal: Goal) -> Iterator[str]:
    values = reply.model_dump()
    if any(isinstance(item, float) and not math.isfinite(item) for _, item in walk(values)):
        yield "it has a number that JSON cannot store"

    optional = {"history", "calls_before", "calls"}
    if not reply.calls:
        optional.add("simulation")
    for name in asked_fields(profile, goal):
        value = values[name]
        if isinstance(value, str):
            value = value.strip()
        if name not in optional and is_blank(value):
            yield f'"{name}" is empty'
    if not all(exchange.user.strip() and exchange.agent.strip() for exchange in reply.history):
        yield "a message of the history is empty"

    for call in (*reply.calls, *_past_calls(reply)):
        tool = profile.tools.get(tool_key(call.tool))
        if tool:
            yield from _schema_problems(f"for {tool.call_name}", call.arguments, tool.input_schema)
        else:
            yield f'the agent has no tool "{shorten(call.tool)}"'
    for name, schema in value_schemas(profile).items():
        yield from _schema_problems(f"in the {name}", values[name], schema)


def missed_goal(reply: CaseReply, goal: Goal) -> str | None:
    """Say how the reply misses its goal. Returns None if it meets the goal."""
    called = [tool_key(call.tool) for call in reply.calls]
    failed = [tool_key(call.tool) for call in _past_calls(reply) if call.failed]
    if goal.calls == "tool" and goal.tool not in called:
        return f"it does not call {goal.tool}"
    if goal.history == "some" and not reply.history:
        return "it has no history"
    if goal.history == "failure" and goal.tool not in failed:
        return f"its history has no failed call of {goal.tool}"
    return None


def _past_calls(reply: CaseReply) -> Iterator[PastCall]:
    for exchange in reply.history:
        yield from exchange.calls


def _schema_problems(place: str, value: Json, schema: JsonObject | None) -> Iterator[str]:
    for remark in schema_checker(closed(schema))(value):
        # A schema that cannot be checked is not the model's fault, and `check` warns about it.
        if not isinstance(remark, Unchecked):
            yield f"{place}, {remark.message}"
