"""Edits to a conversation. They are the same in both formats, and each returns the new case."""

from collections.abc import Callable, Sequence
from operator import is_
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.message_revision import continued_turns, revise_message
from evalset._json.values import Json, JsonObject, JsonPath, set_at, update_at, without
from evalset._model.case_view import CaseView, Turn, chat_dialect, conversation_key
from evalset._model.dialect import Dialect
from evalset._model.legacy_messages import LEGACY_MESSAGES, role_of
from evalset._model.messages import (
    AGENT,
    USER,
    AttachedFile,
    Call,
    ChatMessage,
    ItemKind,
    Part,
    Section,
)
from evalset._model.openai_messages import OPENAI_MESSAGES, flatten_turns
from evalset._model.stamps import fresh_stamps

Rearrange = Callable[[list[Json]], list[Json]]


class EditedCase(NamedTuple):
    case: JsonObject
    focus: JsonPath | None  # what to select next


def write_part(view: CaseView, turn: Turn, part: Part, value: Json) -> JsonObject:
    stamps = fresh_stamps()
    return _update_message(
        view, turn, lambda raw: turn.dialect.write(raw, turn.section, part, value, stamps)
    )


def insert_messages(
    view: CaseView, section: Section, position: int, messages: Sequence[ChatMessage]
) -> EditedCase:
    """Add messages to the history or the expected response."""
    added = _build(view, section, messages)
    case = _rearrange(
        view,
        section,
        lambda raw_messages: [*raw_messages[:position], *added, *raw_messages[position:]],
    )
    return _focused(view, case, section, position)


def replace_messages(
    view: CaseView, section: Section, messages: Sequence[ChatMessage]
) -> EditedCase:
    """Replace a section. Messages that stay, move or are edited keep their ids and other keys."""
    old_turns = view.turns(section)
    continued = continued_turns(old_turns, messages)
    raw_messages = []
    for old_turn, message in zip(continued, messages, strict=True):
        if old_turn is None:
            raw_messages += _build(view, section, [message])
        else:
            raw_messages.append(revise_message(old_turn, message))

    case = view.raw
    is_in_place = _are_same_objects(old_turns, continued)
    if is_in_place and section != "expected" and view.input_dialect is not OPENAI_MESSAGES:
        # Writing each message in its own place keeps a legacy history's exchanges.
        for turn, raw in zip(old_turns, raw_messages, strict=True):
            if raw is not turn.raw:
                case = set_at(case, turn.path, raw)
    elif section == "prompt":
        case = _with_input(view, [turn.raw for turn in view.history], raw_messages[0])
    elif not is_in_place or not _are_same_objects([turn.raw for turn in old_turns], raw_messages):
        case = _rearrange(view, section, lambda _: raw_messages)
    return _focused(view, case, section, position=0)


def arrange_input(
    view: CaseView, history: Sequence[Turn | ChatMessage], prompt: Turn | ChatMessage
) -> JsonObject:
    """Replace all the input messages. Existing turns keep their ids and other keys."""

    def raw(item: Turn | ChatMessage, section: Section) -> JsonObject:
        return item.raw if isinstance(item, Turn) else _build(view, section, [item])[0]

    return _with_input(view, [raw(item, "history") for item in history], raw(prompt, "prompt"))


def delete_messages(view: CaseView, section: Section, span: range) -> EditedCase:
    if section == "prompt":
        raise EvalSetError("A conversation needs its prompt. Edit its text instead.")
    case = _rearrange(
        view,
        section,
        lambda raw_messages: [*raw_messages[: span.start], *raw_messages[span.stop :]],
    )
    return _focused(view, case, section, span.start)


def move_message(view: CaseView, turn: Turn, step: int) -> EditedCase:
    """Swap a message with its neighbour. In the history, an answer stays below its question."""
    turns, target = view.turns(turn.section), turn.number + step
    if turn.section == "history":
        is_in_exchange = target in exchange_span(view, turn.number)
        if not is_in_exchange or turns[target].message.role == USER:
            raise EvalSetError(
                "An answer stays with its user message. Move that to move the whole exchange."
            )
    if not 0 <= target < len(turns):
        raise cannot_move(step)
    case = _rearrange(
        view, turn.section, lambda raw_messages: _swapped(raw_messages, turn.number, target)
    )
    return _focused(view, case, turn.section, target)


def exchange_span(view: CaseView, position: int) -> range:
    """Return the positions in the history of the exchange that contains this position."""
    start, stop = position, position + 1
    while not view.history[start].opens_exchange:
        start -= 1
    while stop < len(view.history) and not view.history[stop].opens_exchange:
        stop += 1
    return range(start, stop)


def move_exchange(view: CaseView, position: int, step: int) -> EditedCase:
    """Swap the exchange at this position with the one above or below it."""
    span = exchange_span(view, position)
    neighbour = span.start - 1 if step < 0 else span.stop
    if not 0 <= neighbour < len(view.history):
        raise cannot_move(step)
    other = exchange_span(view, neighbour)
    upper, lower = (other, span) if step < 0 else (span, other)
    start, middle, stop = upper.start, upper.stop, lower.stop

    def swap(raw_messages: list[Json]) -> list[Json]:
        return [
            *raw_messages[:start],
            *raw_messages[middle:stop],
            *raw_messages[start:middle],
            *raw_messages[stop:],
        ]

    new_position = start if step < 0 else start + len(lower)
    return _focused(view, _rearrange(view, "history", swap), "history", new_position)


def add_item(
    view: CaseView, turn: Turn, item: Call | AttachedFile, after: int | None
) -> EditedCase:
    """Add a tool call or an attachment after the one numbered `after`, or last."""
    kind: ItemKind = "call" if isinstance(item, Call) else "attachment"
    required_role = AGENT if kind == "call" else USER
    if turn.message.role != required_role:
        raise EvalSetError("Only agent messages call tools, and only user messages attach files.")
    raw_item = turn.dialect.build_item(item, turn.section, fresh_stamps())
    key, indexes = turn.dialect.item_indexes(turn.raw, kind)
    # The index counts everything in the JSON list, and the number only the items of this kind.
    if after is None:
        index = len(turn.raw.get(key) or ())
        number = len(indexes)
    else:
        index = indexes[after] + 1
        number = after + 1
    case = _insert_item(view, turn, key, index, raw_item)
    return _focused(view, case, turn.section, turn.number, Part(kind, number))


def delete_item(view: CaseView, turn: Turn, kind: ItemKind, number: int) -> EditedCase:
    key, indexes = turn.dialect.item_indexes(turn.raw, kind)
    index = indexes[number]
    case = _update_items(view, turn, key, lambda items: [*items[:index], *items[index + 1 :]])
    remaining = len(indexes) - 1
    focus = Part(kind, min(number, remaining - 1)) if remaining else Part()
    return _focused(view, case, turn.section, turn.number, focus)


def move_item(view: CaseView, turn: Turn, kind: ItemKind, number: int, step: int) -> EditedCase:
    key, indexes = turn.dialect.item_indexes(turn.raw, kind)
    target = number + step
    if not 0 <= target < len(indexes):
        raise cannot_move(step)
    case = _update_items(
        view, turn, key, lambda items: _swapped(items, indexes[number], indexes[target])
    )
    return _focused(view, case, turn.section, turn.number, Part(kind, target))


def move_call_to_neighbour(view: CaseView, turn: Turn, number: int, step: int) -> EditedCase:
    """Move a call to the nearest agent message above or below. An emptied message is removed."""
    section = turn.section
    target = _nearest_agent_turn(view, turn, step)
    source_key, indexes = turn.dialect.item_indexes(turn.raw, "call")
    raw_call = turn.raw[source_key][indexes[number]]
    target_key, _ = target.dialect.item_indexes(target.raw, "call")
    new_number = 0 if step > 0 else len(target.message.calls)
    view = view.reread(_insert_item(view, target, target_key, new_number, raw_call))

    position = target.number
    message = turn.message
    if message.text or message.attachments or len(message.calls) > 1:
        case = delete_item(view, view.turns(section)[turn.number], "call", number).case
    else:
        case = delete_messages(view, section, range(turn.number, turn.number + 1)).case
        if step > 0:
            position -= 1  # The removed message was above the target.
    return _focused(view, case, section, position, Part("call", new_number))


def _nearest_agent_turn(view: CaseView, turn: Turn, step: int) -> Turn:
    turns = view.turns(turn.section)
    candidates = turns[turn.number + 1 :] if step > 0 else reversed(turns[: turn.number])
    for candidate in candidates:
        if candidate.message.role == AGENT:
            return candidate
    side = "below" if step > 0 else "above"
    raise EvalSetError(f"This section has no agent message {side}. Add one first.")


def direction(step: int) -> str:
    return "up" if step < 0 else "down"


def cannot_move(step: int) -> EvalSetError:
    return EvalSetError(f"It is already {'first' if step < 0 else 'last'}.")


def _are_same_objects(left: Sequence[object], right: Sequence[object]) -> bool:
    return len(left) == len(right) and all(map(is_, left, right))


def _swapped(items: list[Json], first: int, second: int) -> list[Json]:
    items = list(items)
    items[first], items[second] = items[second], items[first]
    return items


def _dialect(view: CaseView, section: Section) -> Dialect:
    if section == "expected":
        return view.response_dialect
    return view.input_dialect or chat_dialect(view.format, view.input_form)


def _build(view: CaseView, section: Section, messages: Sequence[ChatMessage]) -> list[JsonObject]:
    role = {"expected": AGENT, "prompt": USER}.get(section)  # The history allows both roles.
    if role and any(message.role != role for message in messages):
        raise EvalSetError(f"the {section} section can contain only {role} messages")
    for message in messages:
        if message.role not in (USER, AGENT):
            raise EvalSetError(f"a new message cannot have the role {message.role}")
    return [_dialect(view, section).build(each, section, fresh_stamps()) for each in messages]


def _focused(
    view: CaseView, case: JsonObject, section: Section, position: int, part: Part | None = None
) -> EditedCase:
    """Return the edited case with the focus on a message, or on the last one if it is gone."""
    turns = view.reread(case).turns(section)
    if not turns:
        return EditedCase(case, focus=None)
    turn = turns[min(position, len(turns) - 1)]
    return EditedCase(case, turn.part_path(part or Part()))


def _update_message(view: CaseView, turn: Turn, change: Callable[[Json], Json]) -> JsonObject:
    if turn.section == "expected":
        return view.response.update(
            view.raw, lambda raw_messages: update_at(raw_messages, (turn.number,), change)
        )
    if turn.dialect is OPENAI_MESSAGES:  # A turn can be several items, or a bare string.
        turns = [each.raw for each in view.input_turns]
        position = len(view.history) if turn.section == "prompt" else turn.number
        return _with_listed_input(view, update_at(turns, (position,), change))
    case: JsonObject = update_at(view.raw, turn.path, change)
    return case


def _update_items(view: CaseView, turn: Turn, key: str, change: Rearrange) -> JsonObject:
    def update(raw: JsonObject) -> JsonObject:
        items = change(raw.get(key) or [])
        is_left_out = not items and turn.dialect is LEGACY_MESSAGES
        return without(raw, key) if is_left_out else {**raw, key: items}

    return _update_message(view, turn, update)


def _insert_item(view: CaseView, turn: Turn, key: str, index: int, item: Json) -> JsonObject:
    return _update_items(view, turn, key, lambda items: [*items[:index], item, *items[index:]])


def _rearrange(view: CaseView, section: Section, change: Rearrange) -> JsonObject:
    """Change the list of messages in the history or the expected response."""
    if section == "expected":
        return view.response.update(view.raw, lambda raw_messages: change(raw_messages or []))
    prompt = view.prompt.raw if view.prompt else None
    if prompt is None and not view.has_chat_in_inputs:
        # This case has no chat in its inputs, and a conversation needs a prompt.
        prompt = _build(view, "prompt", [ChatMessage(USER, texts=("",))])[0]
    return _with_input(view, change([turn.raw for turn in view.history]), prompt)


def _with_input(view: CaseView, history: list[Json], prompt: JsonObject | None) -> JsonObject:
    if _dialect(view, "history") is not LEGACY_MESSAGES:
        return _with_listed_input(view, [*history, prompt] if prompt else history)
    key = conversation_key(view.raw)
    old = view.raw.get(key) or {}
    exchanges = _regroup(history, old.get("conversationHistory") or [])
    return {**view.raw, key: {**old, "conversationHistory": exchanges, "currentUserPrompt": prompt}}


def _with_listed_input(view: CaseView, turns: list[Json]) -> JsonObject:
    """Write the turns to `inputs.messages`."""
    inputs = view.raw.get("inputs") or {}
    if view.input_dialect is None and inputs.get("messages"):
        raise EvalSetError('The input "messages" is already used for something else.')
    messages: Json = turns
    if _dialect(view, "history") is OPENAI_MESSAGES:
        messages = flatten_turns(turns)
        is_bare_prompt = len(messages) == 1 and messages[0].get("role") == "user"
        # A prompt that was stored as a plain string stays one.
        if is_bare_prompt and isinstance(inputs.get("messages"), str):
            messages = messages[0]["content"]
    return {**view.raw, "inputs": {**inputs, "messages": messages}}


def _regroup(messages: list[Json], old_exchanges: list[Json]) -> list[Json]:
    """Start an exchange at each user message, as v1 does. Unedited exchanges are kept."""
    reusable = _reusable_exchanges(messages, old_exchanges)
    exchanges: list[Json] = []
    position = 0
    while position < len(messages):
        message = messages[position]
        old = reusable.get(id(message))
        if old and _are_same_objects(old, messages[position : position + len(old)]):
            exchanges.append(old)
            position += len(old)
            continue
        if role_of(message, "history") == USER or not exchanges:
            exchanges.append([message])
        else:
            exchanges[-1] = [*exchanges[-1], message]
        position += 1

    for position, exchange in enumerate(old_exchanges):
        if not exchange:  # Empty exchanges stay where they were.
            exchanges.insert(position, exchange)
    return exchanges


def _reusable_exchanges(messages: list[Json], old_exchanges: list[Json]) -> dict[int, Json]:
    """Return the exchanges that may be kept. The key is the `id()` of the first message."""
    first_message = messages[0] if messages else None
    reusable = {}
    for position, exchange in enumerate(old_exchanges):
        if not exchange:
            continue
        # A greeting from the agent is an exchange of its own only while it comes first.
        is_greeting = position == 0 and role_of(exchange[0], "history") != USER
        if not is_greeting or exchange[0] is first_message:
            reusable[id(exchange[0])] = exchange
    return reusable
