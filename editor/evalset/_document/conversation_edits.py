"""Edits to a conversation, the same in both formats: each returns the new case."""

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


class Edited(NamedTuple):
    case: JsonObject
    focus: JsonPath | None  # what to select next


def write_part(view: CaseView, turn: Turn, part: Part, value: Json) -> JsonObject:
    stamps = fresh_stamps()
    return _update_message(
        view, turn, lambda raw: turn.dialect.write(raw, turn.section, part, value, stamps)
    )


def insert_messages(
    view: CaseView, section: Section, position: int, messages: Sequence[ChatMessage]
) -> Edited:
    """Add messages to the history or the expected response."""
    added = _build(view, section, messages)
    case = _rearrange(view, section, lambda raws: [*raws[:position], *added, *raws[position:]])
    return _focused(view, case, section, position)


def replace_messages(view: CaseView, section: Section, messages: Sequence[ChatMessage]) -> Edited:
    """Replace a section. Messages that stay, move or are edited keep their ids and other keys."""
    old = view.turns(section)
    sources = continued_turns(old, messages)
    raws = []
    for source, message in zip(sources, messages, strict=True):
        if source is None:
            raws += _build(view, section, [message])
        else:
            raws.append(revise_message(source, message))

    case = view.raw
    is_in_place = len(old) == len(sources) and all(map(is_, old, sources))
    if is_in_place and section != "expected" and view.input_dialect is not OPENAI_MESSAGES:
        for turn, raw in zip(old, raws, strict=True):  # this keeps a legacy history's exchanges
            if raw is not turn.raw:
                case = set_at(case, turn.path, raw)
    elif section == "prompt":
        case = _with_input(view, [turn.raw for turn in view.history], raws[0])
    elif not is_in_place or any(raw is not turn.raw for turn, raw in zip(old, raws, strict=True)):
        case = _rearrange(view, section, lambda _: raws)
    return _focused(view, case, section, 0)


def arrange_input(
    view: CaseView, history: Sequence[Turn | ChatMessage], prompt: Turn | ChatMessage
) -> JsonObject:
    """Replace all the input messages. Existing turns keep their ids and other keys."""

    def raw(item: Turn | ChatMessage, section: Section) -> JsonObject:
        return item.raw if isinstance(item, Turn) else _build(view, section, [item])[0]

    return _with_input(view, [raw(item, "history") for item in history], raw(prompt, "prompt"))


def delete_messages(view: CaseView, section: Section, span: range) -> Edited:
    if section == "prompt":
        raise EvalSetError("A conversation needs its prompt. Edit its text instead.")
    case = _rearrange(view, section, lambda raws: [*raws[: span.start], *raws[span.stop :]])
    return _focused(view, case, section, span.start)


def move_message(view: CaseView, turn: Turn, step: int) -> Edited:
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
    case = _rearrange(view, turn.section, lambda raws: _swapped(raws, turn.number, target))
    return _focused(view, case, turn.section, target)


def exchange_span(view: CaseView, position: int) -> range:
    """The positions in the history of the exchange that contains this position."""
    start, stop = position, position + 1
    while not view.history[start].opens_exchange:
        start -= 1
    while stop < len(view.history) and not view.history[stop].opens_exchange:
        stop += 1
    return range(start, stop)


def move_exchange(view: CaseView, position: int, step: int) -> Edited:
    span = exchange_span(view, position)
    neighbour = span.start - 1 if step < 0 else span.stop
    if not 0 <= neighbour < len(view.history):
        raise cannot_move(step)
    first, second = sorted([span, exchange_span(view, neighbour)], key=lambda each: each.start)
    start, middle, stop = first.start, first.stop, second.stop
    case = _rearrange(
        view,
        "history",
        lambda raws: [*raws[:start], *raws[middle:stop], *raws[start:middle], *raws[stop:]],
    )
    return _focused(view, case, "history", start if step < 0 else start + len(second))


def add_item(view: CaseView, turn: Turn, item: Call | AttachedFile, after: int | None) -> Edited:
    """Add a tool call or an attachment after the one numbered `after`, or last."""
    kind: ItemKind = "call" if isinstance(item, Call) else "attachment"
    if turn.message.role != (AGENT if kind == "call" else USER):
        raise EvalSetError("Only agent messages call tools, and only user messages attach files.")
    raw_item = turn.dialect.build_item(item, turn.section, fresh_stamps())
    key, indexes = turn.dialect.slots(turn.raw, kind)
    at = len(turn.raw.get(key) or ()) if after is None else indexes[after] + 1
    case = _update_items(view, turn, key, lambda items: [*items[:at], raw_item, *items[at:]])
    number = len(indexes) if after is None else after + 1
    return _focused(view, case, turn.section, turn.number, Part(kind, number))


def delete_item(view: CaseView, turn: Turn, kind: ItemKind, number: int) -> Edited:
    key, indexes = turn.dialect.slots(turn.raw, kind)
    at = indexes[number]
    case = _update_items(view, turn, key, lambda items: [*items[:at], *items[at + 1 :]])
    focus = Part(kind, min(number, len(indexes) - 2)) if len(indexes) > 1 else Part()
    return _focused(view, case, turn.section, turn.number, focus)


def move_item(view: CaseView, turn: Turn, kind: ItemKind, number: int, step: int) -> Edited:
    key, indexes = turn.dialect.slots(turn.raw, kind)
    if not 0 <= (target := number + step) < len(indexes):
        raise cannot_move(step)
    case = _update_items(
        view, turn, key, lambda items: _swapped(items, indexes[number], indexes[target])
    )
    return _focused(view, case, turn.section, turn.number, Part(kind, target))


def move_call_to_neighbour(view: CaseView, turn: Turn, number: int, step: int) -> Edited:
    """Move a call to the nearest agent message above or below. An emptied message is removed."""
    section, turns = turn.section, view.turns(turn.section)
    beyond = turns[turn.number + 1 :] if step > 0 else turns[: turn.number][::-1]
    target = next((each for each in beyond if each.message.role == AGENT), None)
    if target is None:
        side = "below" if step > 0 else "above"
        raise EvalSetError(f"This section has no agent message {side}. Add one first.")

    source_key, indexes = turn.dialect.slots(turn.raw, "call")
    raw_call = turn.raw[source_key][indexes[number]]
    target_key, _ = target.dialect.slots(target.raw, "call")
    at = 0 if step > 0 else len(target.message.calls)
    case = _update_items(view, target, target_key, lambda old: [*old[:at], raw_call, *old[at:]])

    view, position = view.reread(case), target.number
    message = turn.message
    if message.text or message.attachments or len(message.calls) > 1:
        case = delete_item(view, view.turns(section)[turn.number], "call", number).case
    else:
        case = delete_messages(view, section, range(turn.number, turn.number + 1)).case
        position -= step > 0
    return _focused(view, case, section, position, Part("call", at))


def direction(step: int) -> str:
    return "up" if step < 0 else "down"


def cannot_move(step: int) -> EvalSetError:
    return EvalSetError(f"It is already {'first' if step < 0 else 'last'}.")


def _swapped(items: list[Json], first: int, second: int) -> list[Json]:
    items = list(items)
    items[first], items[second] = items[second], items[first]
    return items


def _dialect(view: CaseView, section: Section) -> Dialect:
    if section == "expected":
        return view.response_dialect
    return view.input_dialect or chat_dialect(view.format, view.input_form)


def _build(view: CaseView, section: Section, messages: Sequence[ChatMessage]) -> list[JsonObject]:
    role = {"expected": AGENT, "prompt": USER}.get(section)
    if role and any(message.role != role for message in messages):
        raise EvalSetError(f"the {section} section can contain only {role} messages")
    for message in messages:
        if message.role not in (USER, AGENT):
            raise EvalSetError(f"a new message cannot have the role {message.role}")
    return [_dialect(view, section).build(each, section, fresh_stamps()) for each in messages]


def _focused(
    view: CaseView, case: JsonObject, section: Section, position: int, part: Part | None = None
) -> Edited:
    turns = view.reread(case).turns(section)
    if not turns:
        return Edited(case, None)
    return Edited(case, turns[min(position, len(turns) - 1)].part_path(part or Part()))


def _update_message(view: CaseView, turn: Turn, change: Callable[[Json], Json]) -> JsonObject:
    if turn.section == "expected":
        return view.response.update(view.raw, lambda raws: update_at(raws, (turn.number,), change))
    if turn.dialect is OPENAI_MESSAGES:  # a turn can be several items, or a bare string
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


def _rearrange(view: CaseView, section: Section, change: Rearrange) -> JsonObject:
    if section == "expected":
        return view.response.update(view.raw, lambda raws: change(raws or []))
    prompt = view.prompt.raw if view.prompt else None
    if prompt is None and not view.has_chat_in_inputs:
        prompt = _build(view, "prompt", [ChatMessage(USER, ("",))])[0]
    return _with_input(view, change([turn.raw for turn in view.history]), prompt)


def _with_input(view: CaseView, history: list[Json], prompt: JsonObject | None) -> JsonObject:
    if _dialect(view, "history") is not LEGACY_MESSAGES:
        return _with_listed_input(view, [*history, prompt] if prompt else history)
    key = conversation_key(view.raw)
    old = view.raw.get(key) or {}
    exchanges = _regroup(history, old.get("conversationHistory") or [])
    return {**view.raw, key: {**old, "conversationHistory": exchanges, "currentUserPrompt": prompt}}


def _with_listed_input(view: CaseView, turns: list[Json]) -> JsonObject:
    inputs = view.raw.get("inputs") or {}
    if view.input_dialect is None and inputs.get("messages"):
        raise EvalSetError('The input "messages" is already used for something else.')
    messages: Json = turns
    if _dialect(view, "history") is OPENAI_MESSAGES:
        messages = flatten_turns(turns)
        is_bare_prompt = len(messages) == 1 and messages[0].get("role") == "user"
        if is_bare_prompt and isinstance(inputs.get("messages"), str):
            messages = messages[0]["content"]
    return {**view.raw, "inputs": {**inputs, "messages": messages}}


def _regroup(messages: list[Json], old: list[Json]) -> list[Json]:
    """Start an exchange at each user message, as v1 does. Unedited exchanges are kept."""
    # A greeting from the agent is an exchange of its own only while it comes first.
    first = messages[0] if messages else None
    by_first = {
        id(exchange[0]): exchange
        for position, exchange in enumerate(old)
        if exchange
        and (position or role_of(exchange[0], "history") == USER or exchange[0] is first)
    }
    exchanges: list[Json] = []
    at = 0
    while at < len(messages):
        exchange = by_first.get(id(messages[at]), [])
        run = messages[at : at + len(exchange)]
        if exchange and len(run) == len(exchange) and all(map(is_, run, exchange)):
            exchanges.append(exchange)
            at += len(exchange)
            continue
        if role_of(messages[at], "history") == USER or not exchanges:
            exchanges.append([messages[at]])
        else:
            exchanges[-1] = [*exchanges[-1], messages[at]]
        at += 1
    for position, exchange in enumerate(old):
        if not exchange:
            exchanges.insert(position, exchange)
    return exchanges
