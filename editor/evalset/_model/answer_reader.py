"""Read what an agent said and which tools it called, whichever framework it is built on.

This source is also copied into the evaluators that evalset writes into a project. It therefore
imports only the standard library.
"""

import ast
import json
import re
from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

REPLY_KEY = "uipath__agent_response_messages"
UNSEEN_CALLS = (
    "The agent's tool calls cannot be seen: its answer lists none, and the run has no trace of "
    "the agent. Switch on the tracing of the agent's framework."
)
UNSEEN_ARGUMENTS = (
    "The trace does not record the arguments of the agent's tool calls. With Agent Framework, "
    "put ENABLE_SENSITIVE_DATA=true in the project's .env file."
)


class ToolResult(NamedTuple):
    value: Any
    is_error: bool = False


class AgentCall(NamedTuple):
    name: str
    arguments: Any  # None if the run did not record them
    result: ToolResult | None = None


class AgentMessage(NamedTuple):
    text: str
    calls: list[AgentCall]


class Trace(NamedTuple):
    """The tool calls that a run's spans record, in the order in which they ended."""

    calls: tuple[AgentCall, ...] = ()
    is_recorded: bool = False  # if not, having no calls proves nothing


class Reply(NamedTuple):
    """What the agent did in this turn. It has nothing from the history."""

    messages: list[AgentMessage]
    fields: dict[str, Any]  # the rest of the output
    key: str | None = None  # the output field that held the reply; None if there was no reply
    has_every_text: bool = True  # most frameworks return one text for the whole turn
    has_call_order: bool = True  # if not, parallel calls are in the order in which they ended
    shows_calls: bool = True  # if not, the agent may have made calls that are not listed

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.messages if message.text.strip()]

    @property
    def closing_texts(self) -> list[str]:
        """The texts that follow the last tool call."""
        texts: list[str] = []
        for message in self.messages:
            if message.calls:
                texts.clear()
            elif message.text.strip():
                texts.append(message.text)
        return texts

    @property
    def calls(self) -> list[AgentCall]:
        return [call for message in self.messages for call in message.calls]


NO_TRACE = Trace()


def read_execution(execution: Any, plain_keys: Container[str] = ()) -> Reply:
    """Read the run that UiPath hands to an evaluator."""
    # uipath 2.12 renamed agent_output and agent_trace.
    prefix = "workload" if hasattr(execution, "workload_output") else "agent"
    output_name = f"{prefix}_output"
    output = execution.model_dump(mode="json", include={output_name}, fallback=str)[output_name]

    live_spans = getattr(execution, f"{prefix}_trace")
    names = {span.context.span_id: span.name for span in live_spans if span.context}
    spans = []
    for span in live_spans:
        spans.append(
            {
                "name": span.name,
                "parent_name": names.get(span.parent.span_id) if span.parent else None,
                "status": span.status.status_code.name.lower(),
                "attributes": dict(span.attributes or {}),
            }
        )
    return read_reply(output, read_trace(spans), plain_keys)


def read_expected_reply(output: Any) -> Reply:
    """Read a case's expected output. A field such as "result" is expected as a field."""
    return read_reply(output, plain_keys=output if isinstance(output, dict) else ())


def read_reply(output: Any, trace: Trace = NO_TRACE, plain_keys: Container[str] = ()) -> Reply:
    """Read an agent's output. If it lists no tool calls, those of the trace are used.

    An agent that does not chat can also return "result" or "messages". Name such fields in
    `plain_keys` to keep them as fields.
    """
    fields = output if isinstance(output, dict) else {"output": output}
    try:
        reply = _read_output(fields, plain_keys)
    except _OtherShapeError:
        reply = Reply([], fields, shows_calls=False)

    if reply.calls:
        return reply._replace(messages=_with_traced_results(reply.messages, trace))
    call_messages = [AgentMessage("", [call]) for call in trace.calls]
    return reply._replace(
        messages=call_messages + reply.messages,
        has_call_order=not trace.calls,
        shows_calls=reply.shows_calls or trace.is_recorded,
    )


def tool_key(name: str) -> str:
    """Return the name under which a tool is called: "Find Order" is called as "Find_Order"."""
    return re.sub(r"[^A-Za-z0-9_-]", "", "_".join(name.split()))[:64] or name


# The output of each framework


_LLAMAINDEX_KEYS = (
    "response",
    "structured_response",
    "tool_calls",
    "current_agent_name",
    "retry_messages",
    "raw",
)


class _OtherShapeError(Exception):
    """The output is not a chat reply in any framework's shape."""


def _read_output(fields: dict[str, Any], plain_keys: Container[str]) -> Reply:
    # UiPath's own conversational agents
    if REPLY_KEY in fields:
        messages = _read_uipath_messages(fields[REPLY_KEY])
        return Reply(messages, _without(fields, REPLY_KEY), REPLY_KEY)

    # LangGraph
    if _is_langchain_chat(fields.get("messages")):
        messages = _read_langchain_messages(fields["messages"])
        return Reply(messages, _without(fields, "messages"), "messages")

    # Pydantic AI, Google ADK and Agent Framework
    if _is_uipath_chat(fields.get("messages")) and "messages" not in plain_keys:
        messages = _read_uipath_messages(fields["messages"])
        rest = _without(fields, "messages")
        has_every_text = len(messages) > 1
        return Reply(messages, rest, "messages", has_every_text, shows_calls=False)

    # LlamaIndex
    if _has_key(fields.get("response"), "blocks") and "response" not in plain_keys:
        return _read_llamaindex_output(fields, plain_keys)

    # OpenAI Agents
    is_one_text = list(fields) == ["result"] and isinstance(fields["result"], str)
    if is_one_text and "result" not in plain_keys:
        message = AgentMessage(fields["result"], [])
        return Reply([message], {}, "result", has_every_text=False, shows_calls=False)

    raise _OtherShapeError


def _is_uipath_chat(messages: Any) -> bool:
    if not isinstance(messages, list):
        return False
    return any(_has_key(message, "contentParts", "content_parts") for message in messages)


def _read_uipath_messages(raw_messages: Any) -> list[AgentMessage]:
    messages: list[AgentMessage] = []
    for raw in _objects(raw_messages):
        if raw.get("role") == "user":
            messages.clear()  # all so far was history
            continue
        texts = []
        for part in _objects(raw.get("contentParts") or raw.get("content_parts")):
            if _has_key(part.get("data"), "inline"):
                texts.append(str(part["data"]["inline"]))
        calls = []
        for call in _objects(raw.get("toolCalls") or raw.get("tool_calls")):
            calls.append(AgentCall(_text(call.get("name")), call.get("input") or {}))
        messages.append(AgentMessage("\n\n".join(texts), calls))
    return messages


def langchain_fields(raw: Any) -> tuple[str, dict[str, Any]] | None:
    """Return a LangChain message's type and fields, or None if `raw` is something else.

    The message may be flat, or written by `messages_to_dict` or `dumpd`.
    """
    if not isinstance(raw, dict):
        return None
    name, fields = raw.get("type"), raw.get("data", raw)
    class_path = raw.get("id")
    if name == "constructor" and isinstance(class_path, list) and class_path:
        name, fields = class_path[-1], raw.get("kwargs")
    kind = str(name).removesuffix("Chunk").removesuffix("Message").lower()
    if kind in ("human", "ai", "tool", "system") and _has_key(fields, "content"):
        return kind, fields
    return None


def _is_langchain_chat(messages: Any) -> bool:
    if not isinstance(messages, list):
        return False
    return any(kind in ("human", "ai") for kind, _ in filter(None, map(langchain_fields, messages)))


def _read_langchain_messages(raw_messages: Any) -> list[AgentMessage]:
    """Read what follows the last human message, since the agent returns the whole chat."""
    turn: list[tuple[str, dict[str, Any]]] = []
    for kind, fields in filter(None, map(langchain_fields, _objects(raw_messages))):
        if kind == "human":
            turn.clear()
        else:
            turn.append((kind, fields))

    messages = []
    # Models may repeat an id, so each result is used once, in order.
    results = [fields for kind, fields in turn if kind == "tool"]
    for kind, fields in turn:
        if kind != "ai":
            continue
        calls = []
        for call in _objects(fields.get("tool_calls")):
            result = _take_langchain_result(results, call.get("id"))
            calls.append(AgentCall(_text(call.get("name")), call.get("args") or {}, result))
        messages.append(AgentMessage(_langchain_text(fields["content"]), calls))
    return messages


def _take_langchain_result(results: list[dict[str, Any]], call_id: Any) -> ToolResult | None:
    for position, fields in enumerate(results):
        if fields.get("tool_call_id") == call_id:
            return _langchain_result(results.pop(position))
    return None


def _langchain_result(fields: dict[str, Any]) -> ToolResult:
    content = fields["content"]
    if isinstance(content, list) and content and all(map(_is_text_block, content)):
        content = _langchain_text(content)
    return ToolResult(_parse_json(content), fields.get("status") == "error")


def _langchain_text(content: Any) -> str:
    """Join the text blocks. Others, such as the model's reasoning, are not part of the text."""
    if not isinstance(content, list):
        return _text(content)
    text = ""
    for block in content:
        if isinstance(block, str):
            text += block
        elif _is_text_block(block):
            text += block["text"]
    return text


def _is_text_block(block: Any) -> bool:
    if not _has_key(block, "text") or not isinstance(block["text"], str):
        return False
    return bool(block.get("type", block.get("block_type")) == "text")


def _read_llamaindex_output(fields: dict[str, Any], plain_keys: Container[str]) -> Reply:
    messages = []
    for call in _objects(fields.get("tool_calls")):
        made = AgentCall(_text(call.get("tool_name")), call.get("tool_kwargs") or {})
        messages.append(AgentMessage("", [made]))
    text = ""
    for block in _objects(fields["response"]["blocks"]):
        if block.get("block_type", "text") == "text":
            text += _text(block.get("text"))
    messages.append(AgentMessage(text, []))

    own_keys = [key for key in _LLAMAINDEX_KEYS if key not in plain_keys]
    return Reply(
        messages,
        _without(fields, *own_keys),
        "response",
        has_every_text=False,
        has_call_order=False,
        shows_calls="tool_calls" in fields,
    )


# The trace


def read_trace(spans: Iterable[Any]) -> Trace:
    """Find the tool calls in spans, given as `uipath eval --verbose` writes them."""
    spans = [span for span in spans if isinstance(_get(span, "attributes"), dict)]
    tool_span_names = {str(span.get("name")) for span in spans if _is_tool_span(span)}

    calls: list[AgentCall] = []
    inner_calls: dict[str, AgentCall] = {}
    seen: list[object] = []  # since the model was last asked, because it may then use an id again
    for span in spans:
        if _span_kind(span) == "LLM":
            seen.clear()
        if not _is_tool_span(span):
            continue
        call = _read_tool_span(span)
        # A span inside a tool's span, as `@traced` makes, is not another call by the agent.
        if span.get("parent_name") and str(span["parent_name"]) in tool_span_names:
            inner_calls[call.name] = call
            continue
        inner_call = inner_calls.pop(call.name, None)
        if call.arguments is None and inner_call:
            call = inner_call
        # Two tracers can each record the same call.
        call_id = _call_id(span["attributes"])
        if call_id and (call_id, call.name, call.arguments) in seen:
            continue
        seen.append((call_id, call.name, call.arguments))
        calls.append(call)

    has_agent_span = any(_span_kind(span) in ("AGENT", "LLM") for span in spans)
    return Trace(tuple(calls), is_recorded=has_agent_span or bool(calls))


def _span_kind(span: Mapping[str, Any]) -> Any:
    return span["attributes"].get("openinference.span.kind")


def _is_tool_span(span: Mapping[str, Any]) -> bool:
    attributes = span["attributes"]
    name = attributes.get("tool.name")
    # Google ADK sums up parallel calls in one more span.
    return bool(name) and name != "(merged tools)" and not attributes.get("tool.synthesized")


def _call_id(attributes: Mapping[str, Any]) -> Any:
    # "tool.id" is left out, because UiPath uses it for the tool and not for the call.
    return attributes.get("gen_ai.tool.call.id") or attributes.get("tool_call.id")


def _read_tool_span(span: Mapping[str, Any]) -> AgentCall:
    attributes = span["attributes"]
    arguments = _parse_arguments(attributes.get("input.value"))
    output = _parse_json(attributes.get("output.value"))
    is_llamaindex = str(span.get("name")).endswith((".acall", ".call", ".__call__"))
    if is_llamaindex and _has_key(arguments, "kwargs"):
        arguments = arguments["kwargs"]

    result = _unwrap_result(output)
    if span.get("status") == "error":
        result = result._replace(is_error=True)
    is_known = "output.value" in attributes or result.is_error
    return AgentCall(str(attributes["tool.name"]), arguments, result if is_known else None)


def _unwrap_result(output: Any) -> ToolResult:
    """Take the tool's own result out of what its framework puts around it."""
    for message in (output, _get(output, "data")):
        if _has_key(message, "tool_call_id") and "content" in message:  # LangChain
            return _langchain_result(message)
    if _has_key(output, "raw_output") and "tool_name" in output:  # LlamaIndex
        return ToolResult(output["raw_output"], output.get("is_error") is True)
    if isinstance(output, dict) and output.keys() == {"id", "name", "response"}:  # Google ADK
        return ToolResult(output["response"])
    return ToolResult(output)


def _with_traced_results(messages: list[AgentMessage], trace: Trace) -> list[AgentMessage]:
    unused = list(trace.calls)
    completed = []
    for message in messages:
        calls = []
        for call in message.calls:
            traced_result = _take_traced_result(unused, call)
            calls.append(call._replace(result=call.result or traced_result))
        completed.append(AgentMessage(message.text, calls))
    return completed


def _take_traced_result(unused: list[AgentCall], call: AgentCall) -> ToolResult | None:
    same_tool = [each for each in unused if tool_key(each.name) == tool_key(call.name)]
    if not same_tool:
        return None
    # Parallel calls of one tool are traced in the order in which they end.
    found = next((each for each in same_tool if each.arguments == call.arguments), same_tool[0])
    unused.remove(found)
    return found.result


# Values of unknown shape


def _parse_arguments(value: Any) -> Any:
    """Parse JSON, or the Python notation in which LangChain may write arguments."""
    parsed = _parse_json(value)
    if not (isinstance(parsed, str) and parsed.startswith("{")):
        return parsed
    try:
        return json.loads(json.dumps(ast.literal_eval(parsed), allow_nan=False))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _parse_json(value: Any) -> Any:
    """Parse a text that holds JSON. Any other value is returned as it is."""
    if not isinstance(value, str):
        return value
    try:
        parsed = json.loads(value)
        json.dumps(parsed, allow_nan=False)  # Python accepts NaN, which is not JSON
    except (ValueError, RecursionError):
        return value
    return parsed


def _get(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _has_key(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and any(key in value for key in keys)


def _without(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def _objects(value: Any) -> list[dict[str, Any]]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise _OtherShapeError
    return value


def _text(value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise _OtherShapeError
    return value or ""
