"""A model on loopback that follows a script. It speaks OpenAI's chat API, and Gemini's for ADK."""

import json
from typing import NamedTuple

from support.model_server import ModelServer, Response


class Step(NamedTuple):
    text: str
    calls: tuple = ()  # each is (tool, arguments)


FIND_1042 = ("find_order", {"order_id": 1042, "detailed": True})
FIND_1043 = ("find_order", {"order_id": 1043, "detailed": False})
SEARCH = ("search_help", {"query": "returns"})
CANCEL = ("cancel_order", {"order_id": 1043})

# What the model does after each prompt.
SCRIPT = {
    "Hello": [Step("Hello! How can I help?")],
    "Where is order 1042?": [Step("Let me look.", (FIND_1042,)), Step("Order 1042 has shipped.")],
    "Can I return it?": [Step("", (SEARCH,)), Step("Yes, within 30 days.")],
    "Compare my orders.": [Step("", (FIND_1042, FIND_1043)), Step("Only 1042 has shipped.")],
    "Look twice.": [Step("", (FIND_1042,)), Step("", (FIND_1042,)), Step("It has shipped.")],
    "Cancel order 1043.": [Step("", (CANCEL,)), Step("It is cancelled.")],
}


def scripted_model():
    server = ModelServer()
    server.replies = [_respond]
    return server


def _respond(request):
    if "contents" in request.body:
        return _respond_as_gemini(request)
    return _respond_as_openai(request)


def _next_step(turns):
    """Choose the reply to a chat, given as (role, text). Other prompts count the user's turns."""
    prompts = [text for role, text in turns if role == "user"]
    if prompts[-1] not in SCRIPT:
        return Step(f"Messages from you so far: {len(prompts)}.")
    roles = [role for role, _ in reversed(turns)]
    steps_taken = roles[: roles.index("user")].count("assistant")
    return SCRIPT[prompts[-1]][steps_taken]


def _respond_as_openai(request):
    turns = []
    for message in request.body["messages"]:
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(block.get("text", "") for block in content)
        turns.append((message["role"], content))
    step = _next_step(turns)

    message = {"role": "assistant", "content": step.text or None}
    for index, (name, arguments) in enumerate(step.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": f"call_{len(turns)}_{index}", "type": "function"}
        message.setdefault("tool_calls", []).append(call | {"function": function})
    choice = {"index": 0, "finish_reason": "tool_calls" if step.calls else "stop"}
    body = {"id": f"chatcmpl-{len(turns)}", "created": 1, "model": "scripted"}
    if request.body.get("stream"):
        deltas = [{"role": "assistant", "content": step.text}]
        deltas += [{"tool_calls": [call]} for call in message.get("tool_calls", ())]
        choices = [{"index": 0, "delta": delta} for delta in deltas] + [choice | {"delta": {}}]
        body["object"] = "chat.completion.chunk"
        events = [json.dumps(body | {"choices": [each]}) for each in choices]
        return _event_stream(*events, "[DONE]")
    whole = {"object": "chat.completion", "choices": [choice | {"message": message}]}
    return Response(200, body | whole)


def _respond_as_gemini(request):
    turns = []
    for content in request.body["contents"]:
        text = "".join(part.get("text", "") for part in content["parts"])
        if content["role"] == "model":
            turns.append(("assistant", text))
        elif text:
            turns.append(("user", text))
    step = _next_step(turns)

    parts = [{"text": step.text}] if step.text else []
    parts += [{"functionCall": {"name": name, "args": args}} for name, args in step.calls]
    body = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
    if "stream" in request.path:
        return _event_stream(json.dumps(body))
    return Response(200, body)


def _event_stream(*events):
    return Response(200, "".join(f"data: {event}\n\n" for event in events))
