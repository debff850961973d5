"""Reads and writes input messages as OpenAI Agents takes them.

The file has a flat list, in which a call and its result are items of their own:

    {"role": "assistant", "content": "Let me look."}
    {"type": "function_call", "call_id": "c1", "name": "find", "arguments": "{}"}
    {"type": "function_call_output", "call_id": "c1", "output": "shipped"}

Edits expect one object for each turn. `group_items` therefore nests the calls in their message and
each result in its call, under keys that are never saved. `flatten_turns` undoes that.
"""

from collections.abc import Iterator, Sequence

from evalset._base.errors import EvalSetError
from evalset._json.parse import parse_if_json
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, without
from evalset._json.write import write
from evalset._model.dialect import unknown_key_losses
from evalset._model.messages import (
    AGENT,
    USER,
    AttachedFile,
    Call,
    ChatMessage,
    ItemKind,
    Part,
    Remark,
    Result,
    Section,
)
from evalset._model.stamps import Stamps
from evalset._model.tool_names import tool_key

CALLS = "+calls"
RESULT = "+result"
CALL_TYPE = "function_call"
RESULT_TYPE = "function_call_output"
MESSAGE_KEYS = frozenset({"role", "content", CALLS})
CALL_KEYS = frozenset({"type", "call_id", "name", "arguments", RESULT})
RESULT_KEYS = frozenset({"type", "call_id", "output"})
_ROLES = {"user": USER, "assistant": AGENT}
_NO_ATTACHMENTS = "OpenAI Agents messages cannot hold UiPath attachments"


def are_openai_messages(value: Json) -> bool:
    """Whether this is a list of OpenAI's messages, and not another input named `messages`."""
    if not isinstance(value, list) or not any(map(_is_message, value)):
        return False
    return all(_is_message(item) or _is_typed_item(item) for item in value)


def _is_message(item: Json) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("role"), str):
        return False
    return "content" in item and isinstance(item["content"], str | list | None)


def _is_typed_item(item: Json) -> bool:
    return isinstance(item, dict) and "role" not in item and isinstance(item.get("type"), str)


def group_items(items: Sequence[JsonObject]) -> list[JsonObject]:
    """Make one object of each turn: an optional agent message, its calls, and their results."""
    turns: list[JsonObject] = []
    for item in items:
        last_turn = turns[-1] if turns else {}
        if is_call(item):
            if _takes_more_calls(last_turn):
                turns[-1] = {**last_turn, CALLS: [*last_turn.get(CALLS, ()), item]}
            else:
                turns.append({CALLS: [item]})
            continue
        number = _answered_call(last_turn, item)
        if number is None:
            turns.append(item)
        else:
            turns[-1] = set_at(last_turn, (CALLS, number, RESULT), item)
    return turns


def is_call(item: Json) -> bool:
    return get_at(item, ("type",)) == CALL_TYPE and isinstance(item.get("name"), str)


def _takes_more_calls(turn: JsonObject) -> bool:
    """Whether the next call belongs to this turn. After a result, a call starts a new turn."""
    if CALLS in turn:
        return not any(RESULT in call for call in turn[CALLS])
    return turn.get("role") == "assistant"


def _answered_call(turn: JsonObject, item: JsonObject) -> int | None:
    """Return the number of the turn's call whose result `item` is, or None.

    Only a call after the last answered one counts, so that flattening keeps the results' order.
    """
    if item.get("type") != RESULT_TYPE:
        return None
    found = None
    for number, call in enumerate(turn.get(CALLS, ())):
        if RESULT in call:
            found = None  # Forget a match before this answered call.
        elif found is None and call.get("call_id") == item.get("call_id"):
            found = number
    return found


def flatten_turns(turns: Sequence[JsonObject]) -> list[JsonObject]:
    """Make the list to save. Grouping it again gives the same turns."""
    items: list[JsonObject] = []
    previous: JsonObject = {}
    for turn in turns:
        own_items = turn_items(turn)
        # Without a message of its own, the turn would vanish or join the one before it.
        if not own_items or (is_call(own_items[0]) and _takes_more_calls(previous)):
            items.append({"role": "assistant", "content": ""})
        items += own_items
        # Remember the turn as `group_items` will see it. An empty one has just become a message.
        previous = turn if turn.get(CALLS) else items[-1]
    return items


def turn_items(turn: JsonObject) -> list[JsonObject]:
    """List the items that the file has for one turn."""
    if CALLS not in turn:
        return [turn]
    message, calls = without(turn, CALLS), turn[CALLS]
    items = [message] if message else []
    items += [without(call, RESULT) for call in calls]
    items += [_linked_result(call) for call in calls if RESULT in call]
    return items


def _linked_result(call: JsonObject) -> JsonObject:
    """Return the call's result, with the call's id.

    A result that was taken from another version of the call still has the id of that version.
    """
    result: JsonObject = call[RESULT]
    if result.get("call_id") == call.get("call_id"):
        return result
    return result | {"call_id": call.get("call_id")}


def saved_path(turn_path: JsonPath, turn: JsonObject, inner: JsonPath) -> JsonPath:
    """Turn a path within a grouped turn into a path in the case."""
    list_path, start = turn_path[:-1], turn_path[-1]
    if not isinstance(start, int):  # The whole chat is one string.
        return turn_path
    is_within_call = len(inner) > 1 and inner[0] == CALLS and CALLS in turn
    if not is_within_call:
        return (*turn_path, *inner)

    # The file has the turn's message, if there is one, then its calls, and then their results.
    calls = turn[CALLS]
    number = int(inner[1])
    within_call = inner[2:]
    first_call = start + 1 if "role" in turn else start
    if within_call[:1] == (RESULT,) and RESULT in calls[number]:
        earlier_results = sum(RESULT in call for call in calls[:number])
        first_result = first_call + len(calls)
        return (*list_path, first_result + earlier_results, *within_call[1:])
    return (*list_path, first_call + number, *within_call)


def text_paths(turn: JsonObject) -> list[JsonPath]:
    """Locate each text. The content is a string, or a list of blocks."""
    if isinstance(turn.get("content"), str):
        return [("content",)]
    paths: list[JsonPath] = []
    for index, block in enumerate(_blocks(turn)):
        if _is_text_block(block):
            paths.append(("content", index, "text"))
    return paths


def _blocks(turn: JsonObject) -> list[Json]:
    content = turn.get("content")
    return content if isinstance(content, list) else []


def _is_text_block(block: Json) -> bool:
    return isinstance(get_at(block, ("text",)), str)


def _as_text(value: Json) -> str:
    """Write arguments or a result as text, which is how this format stores them."""
    if value is None:
        return ""
    return value if isinstance(value, str) else write(value, INLINE)


def _result_item(call_id: Json, value: Json) -> JsonObject:
    return {"type": RESULT_TYPE, "call_id": call_id, "output": _as_text(value)}


def _read_call(call: JsonObject) -> Call:
    result = None
    if RESULT in call:
        result = Result(parse_if_json(call[RESULT].get("output")))
    return Call(call["name"], parse_if_json(call.get("arguments")), result)


class OpenAIMessages:
    """The `Dialect` of OpenAI's messages. `raw` is a turn that `group_items` made."""

    def read(self, raw: Json, section: Section) -> ChatMessage:
        # Other items than messages show their type as the role. A turn of only calls has neither.
        role = raw.get("role", raw.get("type", "assistant"))
        texts = tuple(get_at(raw, path) for path in text_paths(raw))
        calls = tuple(map(_read_call, raw.get(CALLS, ())))
        return ChatMessage(_ROLES.get(role) or f'"{role}"', texts or ("",), calls)

    def build(self, message: ChatMessage, section: Section, stamps: Stamps) -> JsonObject:
        if message.attachments:
            raise EvalSetError(_NO_ATTACHMENTS)
        role = "user" if message.role == USER else "assistant"
        turn: JsonObject = {}
        if message.text or not message.calls:
            turn = {"role": role, "content": message.text}
        if message.calls:
            turn[CALLS] = [self.build_item(call, section, stamps) for call in message.calls]
        return turn

    def build_item(self, item: Call | AttachedFile, section: Section, stamps: Stamps) -> JsonObject:
        """Build a call. It always gets a result, because OpenAI's API refuses one without."""
        if isinstance(item, AttachedFile):
            raise EvalSetError(_NO_ATTACHMENTS)
        call_id = "call_" + next(stamps.ids).replace("-", "")
        output = item.result.value if item.result else None
        return {
            "type": CALL_TYPE,
            "call_id": call_id,
            "name": tool_key(item.name),
            "arguments": _as_text(item.arguments or {}),
            RESULT: _result_item(call_id, output),
        }

    def item_indexes(self, raw: JsonObject, kind: ItemKind) -> tuple[str, list[int]]:
        if kind == "attachment":
            return "+attachments", []  # This key never exists: the format has no attachments.
        return CALLS, list(range(len(raw.get(CALLS, ()))))

    def locate(self, raw: JsonObject, part: Part) -> JsonPath:
        if part.kind == "text":
            paths = text_paths(raw) or [("content",)]
            return paths[part.number]
        if part.kind in ("result", "error"):
            return (CALLS, part.number, RESULT, "output")
        return (CALLS, part.number, "arguments" if part.kind == "arguments" else "name")

    def write(
        self, raw: JsonObject, section: Section, part: Part, value: Json, stamps: Stamps
    ) -> Json:
        if part.kind == "error":
            raise EvalSetError("OpenAI Agents has no error flag. Write the error as the result.")
        if part.kind == "text" and not text_paths(raw):
            return _with_first_text(raw, value)
        path = self.locate(raw, part)
        result_path = path[:-1]
        if part.kind == "result" and get_at(raw, result_path) is None:
            call_id = raw[CALLS][part.number].get("call_id")
            return set_at(raw, result_path, _result_item(call_id, value))
        return set_at(raw, path, _as_text(value))

    def losses(self, raw: JsonObject, section: Section, message: ChatMessage) -> Iterator[Remark]:
        yield from unknown_key_losses(raw, MESSAGE_KEYS | {"type"}, path=())
        for index, block in enumerate(_blocks(raw)):
            if not _is_text_block(block):
                yield Remark(("content", index), "a block that is not text is dropped")


def _with_first_text(turn: JsonObject, text: str) -> JsonObject:
    """Give a text to a turn that has none yet."""
    if not text:
        return turn
    if "role" not in turn and CALLS not in turn:
        raise EvalSetError("This item is not a message. Change it in the case's JSON.")
    content: Json = text
    if turn.get("content"):  # The message has only other blocks, such as an image.
        content = [{"type": "input_text", "text": text}, *turn["content"]]
    return {"role": "assistant", **turn, "content": content}


OPENAI_MESSAGES = OpenAIMessages()
