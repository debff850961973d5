"""The entry point of an audit. It gives the answer that its input holds, in place of the agent."""

import json
from typing import Any

from opentelemetry import trace


def replay(input: dict[str, Any]) -> Any:
    for attributes in input["spans"]:
        trace.get_tracer(__name__).start_span(attributes["tool.name"], attributes=attributes).end()
    return json.loads(input["output"])
