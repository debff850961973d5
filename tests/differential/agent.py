"""Two deterministic agents for `uipath eval`. Their answers depend on all that they can see.

Like UiPath's own chat agents, `chat` validates its messages, skips unknown roles and ignores ids
and dates. Neither agent depends on the order of keys.
"""

import json
import zlib
from typing import Any

from pydantic import BaseModel
from uipath.core.chat import UiPathConversationMessage
from uipath.tracing import traced


class Conversation(BaseModel):
    messages: list[dict[str, Any]]


class Order(BaseModel):
    customer: str
    details: dict[str, Any]


@traced(name="Find_Order", span_type="tool")
def find_order(reference: str, limit: int):
    return {"content": "found"}


@traced(name="Log_Visit", span_type="tool")
def log_visit(channel: str, urgent: bool):
    return {"content": "logged"}


def reference_of(value):
    """A checksum of the JSON text, so 10, 10.0, "10" and true all differ."""
    return f"Ref-{zlib.crc32(json.dumps(value, sort_keys=True).encode()):08x}"


def _seen_call(call):
    return call.name, call.input, call.result and (call.result.output, bool(call.result.is_error))


def chat_reference(messages):
    by_id = {}  # messages with the same id replace each other
    for position, raw in enumerate(messages):
        message = UiPathConversationMessage.model_validate(raw)
        if message.role not in ("user", "assistant"):
            continue
        parts = [(part.data.model_dump(), part.name) for part in message.content_parts]
        calls = list(map(_seen_call, message.tool_calls or ()))
        by_id[message.message_id or position] = (message.role, parts, calls)
    return reference_of(list(by_id.values()))


def calls_for(reference):
    return [
        ("Find_Order", {"reference": reference, "limit": 10}),
        ("Log_Visit", {"channel": "chat", "urgent": True}),
    ]


def _use_tools(reference):
    for name, arguments in calls_for(reference):
        {"Find_Order": find_order, "Log_Visit": log_visit}[name](**arguments)


def _reply(text, calls=()):
    part = {"mimeType": "text/markdown", "data": {"inline": text}, "citations": []}
    tool_calls = [{"name": name, "input": arguments} for name, arguments in calls]
    return {"role": "assistant", "contentParts": [part], "toolCalls": tool_calls}


def chat_output(reference):
    replies = [_reply("Let me look.", calls_for(reference)), _reply(f"It is {reference}.")]
    return {"uipath__agent_response_messages": replies}


def plain_output(reference):
    return {"answer": f"It is {reference}.", "total": 10, "paid": True, "lines": ["Tent", "Pole"]}


def chat(input: Conversation) -> dict[str, Any]:
    _use_tools(reference := chat_reference(input.messages))
    return chat_output(reference)


def plain(input: Order) -> dict[str, Any]:
    _use_tools(reference := reference_of(input.model_dump()))
    return plain_output(reference)
