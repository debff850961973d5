"""Inserting, replacing or removing a message, wherever its section is stored."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from evalset._features.diff.changes import Revert
from evalset._features.diff.comparison import put
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, set_at
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key
from evalset._model.keys import actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import USER, Section
from evalset._model.openai_messages import (
    CALLS,
    OPENAI_MESSAGES,
    RESULT,
    flatten_turns,
    group_items,
)
from evalset._model.stamps import new_id


class Splice(NamedTuple):
    """An edit to a section: it removes the message at a position, inserts one, or does both."""

    at: int
    removes: bool
    raw: JsonObject | None = None  # the message to insert
    opens_exchange: bool = False

    @property
    def removed_count(self) -> int:
        return 1 if self.removes else 0


Splicer: TypeAlias = Callable[[Splice, Json], Json]  # applies a splice to a case


def input_splicer(view: CaseView, section: Section, restore_chat: Revert) -> Splicer:
    """Return the function that splices the history or the prompt of this case.

    If one message cannot be changed on its own, the function uses `restore_chat` instead.
    """
    offset = len(view.history) if section == "prompt" else 0
    if view.input_dialect is OPENAI_MESSAGES:
        return partial(_splice_openai_items, offset, restore_chat)
    if view.input_dialect is not LEGACY_MESSAGES:
        return partial(splice_lists, [MESSAGES_PATH], offset=offset)
    if section == "history":
        return partial(_splice_exchanges, view)
    path = (conversation_key(view.raw), "currentUserPrompt")
    return lambda splice, case: put(ABSENT if splice.raw is None else splice.raw, [path], case)


def splice_lists(paths: Sequence[JsonPath], splice: Splice, case: Json, offset: int = 0) -> Json:
    """Splice the list at each path. The section starts at `offset` in it."""
    for path in paths:
        messages = list(get_at(case, path) or ())
        at, raw = offset + splice.at, splice.raw
        del messages[at : at + splice.removed_count]
        if raw is not None:
            # An agent keeps only one of two messages with the same id.
            own_id = get_field(raw, "messageId")
            other_ids = (get_field(message, "messageId") for message in messages)
            if own_id is not None and any(other_id == own_id for other_id in other_ids):
                raw = {**raw, actual_key(raw, "messageId"): new_id()}
            messages.insert(at, raw)
        case = set_at(case, path, messages)
    return case


def _splice_openai_items(offset: int, restore_chat: Revert, splice: Splice, case: Json) -> Json:
    turns = group_items(get_at(case, MESSAGES_PATH))
    at = offset + splice.at
    turns[at : at + splice.removed_count] = [] if splice.raw is None else [splice.raw]
    items = flatten_turns(turns)
    # If call ids repeat, the edit can attach a result to another call. Reverting that new change
    # would only undo this edit, so restore the whole chat.
    if _answered_calls(group_items(items)) != _answered_calls(turns):
        return restore_chat(case)
    return set_at(case, MESSAGES_PATH, items)


def _answered_calls(turns: Sequence[JsonObject]) -> list[list[bool]]:
    """For each turn, tell which of its calls have a result."""
    answered = []
    for turn in turns:
        answered.append([RESULT in call for call in turn.get(CALLS, ())])
    return answered


def _splice_exchanges(view: CaseView, splice: Splice, case: Json) -> Json:
    """Splice a legacy history, which is a list of exchanges that each list their messages."""
    at, turns = splice.at, view.history
    if splice.removes and splice.raw is not None:
        return set_at(case, turns[at].path, splice.raw)
    flat = [(turn.raw, turn.opens_exchange) for turn in turns]
    end = at + splice.removed_count
    if end < len(turns):  # Only a user message may open the next exchange.
        following = turns[end]
        flat[following.number] = (following.raw, following.message.role == USER)
    added = [] if splice.raw is None else [(splice.raw, splice.opens_exchange)]
    flat[at:end] = added
    exchanges: list[list[JsonObject]] = []
    for raw, opens in flat:
        if opens or not exchanges:
            exchanges.append([])
        exchanges[-1].append(raw)
    return set_at(case, (conversation_key(view.raw), "conversationHistory"), exchanges)
