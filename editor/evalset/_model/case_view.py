"""One case, read the same way in both formats. Every part has its JSON path."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._json.values import Json, JsonObject, JsonPath, get_at, without
from evalset._model.criteria import CaseCriteria
from evalset._model.dialect import Dialect
from evalset._model.expectations import (
    CASE_ITSELF,
    Copies,
    Copy,
    empty_copy,
    group_copies,
    stored_copies,
)
from evalset._model.format_traits import SET_TRAITS, SetTraits
from evalset._model.frameworks import InputForm
from evalset._model.keys import (
    BEHAVIOR,
    CRITERIA_KEY,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
    both_spellings,
)
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import (
    USER,
    ChatMessage,
    Format,
    Part,
    Section,
    UnreadableError,
    as_list,
    as_object,
)
from evalset._model.openai_messages import (
    OPENAI_MESSAGES,
    are_openai_messages,
    group_items,
    saved_path,
    turn_items,
)
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS, Simulation
from evalset._model.stamps import fresh_stamps
from evalset._model.v1_messages import V1_MESSAGES, are_messages

MESSAGES_PATH: JsonPath = ("inputs", "messages")


class Turn(NamedTuple):
    """A message with its position in the case."""

    section: Section
    number: int  # the index within its section
    path: JsonPath
    raw: JsonObject
    message: ChatMessage
    dialect: Dialect
    opens_exchange: bool = False

    def path_of(self, inner: JsonPath) -> JsonPath:
        """Turn a path within `raw` into a path in the case."""
        if self.dialect is OPENAI_MESSAGES:
            return saved_path(self.path, self.raw, inner)
        return (*self.path, *inner)

    def value_path(self, part: Part) -> JsonPath:
        return self.path_of(self.dialect.locate(self.raw, part))

    def part_path(self, part: Part) -> JsonPath:
        """The path that identifies a part in a selection. It stays the same while typing."""
        if part == Part():
            return self.path
        inner = self.dialect.locate(self.raw, part)
        depth = {"text": 2, "call": 2, "attachment": 2, "result": 3}.get(part.kind)
        if self.dialect is OPENAI_MESSAGES and part.item:
            depth = None  # a call can be the turn's first item, and must not share its path
        return self.path_of(inner[:depth])


class CaseView(NamedTuple):
    raw: JsonObject
    format: Format
    owner: str | None  # whose copy is shown where copies differ
    history: list[Turn]
    prompt: Turn | None
    expected: list[Turn]
    input_dialect: Dialect | None  # None: the inputs are not a conversation
    response_dialect: Dialect
    response: Copies  # the list of expected messages
    output: Copies  # the expected output without those messages
    behavior: Copies
    input_form: InputForm = InputForm.UIPATH  # the agent's, which the case may not follow

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    @property
    def is_conversation(self) -> bool:
        return self.input_dialect is not None or bool(self.response.groups)

    @property
    def has_uipath_chat(self) -> bool:
        """Does it have input or expected messages in one of UiPath's own two formats?"""
        return self.input_dialect in (LEGACY_MESSAGES, V1_MESSAGES) or bool(self.response.groups)

    @property
    def has_legacy_response(self) -> bool:
        """The SDK writes such a response into the expected output when it loads the set."""
        return self.response_dialect is LEGACY_MESSAGES and bool(self.response.groups)

    @property
    def has_chat_in_inputs(self) -> bool:
        """Is the conversation in `inputs.messages`, and not in a legacy case's own fields?"""
        return self.input_dialect in (V1_MESSAGES, OPENAI_MESSAGES)

    @property
    def inputs(self) -> JsonObject:
        """The inputs without the conversation."""
        inputs: JsonObject = self.raw.get("inputs") or {}
        return without(inputs, "messages") if self.has_chat_in_inputs else inputs

    @property
    def criteria(self) -> CaseCriteria:
        return CaseCriteria(self.raw, self.format)

    @property
    def simulation(self) -> Simulation:
        return Simulation(self.raw, self.format)

    @property
    def input_turns(self) -> list[Turn]:
        return [*self.history, self.prompt] if self.prompt else self.history

    def turns(self, section: Section) -> list[Turn]:
        if section == "prompt":
            return [self.prompt] if self.prompt else []
        return self.history if section == "history" else self.expected

    def reread(self, raw: JsonObject) -> CaseView:
        return read_case(raw, self.format, self.owner, None, self.input_form)


def read_case(
    raw: Json,
    format: Format,
    owner: str | None = None,
    memo: Memo | None = None,
    input_form: InputForm = InputForm.UIPATH,
) -> CaseView:
    """Raises `UnreadableError`. With a `memo`, only messages that changed are read again.

    A string in `messages` is a prompt only if `input_form` says that the agent takes it as one.
    """
    case, memo = as_object(raw, "a case"), memo or Memo()
    if case.get("inputs") is not None:
        as_object(case["inputs"], "inputs")
    input_dialect: Dialect | None = None
    history: list[Turn] = []
    prompt = None
    messages = get_at(case, MESSAGES_PATH)
    if format == "legacy" and case.get(key := conversation_key(case)) is not None:
        input_dialect = LEGACY_MESSAGES
        history, prompt = _legacy_input(as_object(case[key], key), key, memo)
    elif are_messages(messages):
        input_dialect = V1_MESSAGES
        history, prompt = _listed_input(V1_MESSAGES, messages, range(len(messages)), memo)
    elif are_openai_messages(messages):
        input_dialect = OPENAI_MESSAGES
        history, prompt = _openai_input(messages, memo)
    elif isinstance(messages, str) and input_form is InputForm.OPENAI:
        input_dialect = OPENAI_MESSAGES
        prompt = _text_prompt(messages)

    outputs = stored_copies(case, format, OUTPUT)
    no_output = [empty_copy(case, OUTPUT)]
    dialect, response = _response(case, format, owner, outputs or no_output)
    path = response.path
    expected = memo.each(
        "expected",
        as_list(response.value, "the expected response"),
        lambda index, raw: Turn(
            "expected", index, (*path, index), raw, dialect.read(raw, "expected"), dialect
        ),
        path,
    )
    parents = {copy.path[:-1] for group in response.groups for copy in group}
    rest = [
        copy._replace(value=without(copy.value, RESPONSE_KEY)) if copy.path in parents else copy
        for copy in outputs
    ]
    behaviors = stored_copies(case, format, BEHAVIOR)
    return CaseView(
        case,
        format,
        owner,
        history,
        prompt,
        expected,
        input_dialect,
        dialect,
        response,
        group_copies(rest, owner, no_output),
        group_copies(behaviors, owner, [empty_copy(case, BEHAVIOR)]),
        input_form,
    )


def try_read_case(
    raw: Json, format: Format, memo: Memo | None = None, input_form: InputForm = InputForm.UIPATH
) -> CaseView | None:
    """None for a case that is too malformed to read."""
    try:
        return read_case(raw, format, None, memo, input_form)
    except UnreadableError:
        return None


def chat_dialect(format: Format, input_form: InputForm) -> Dialect:
    """Choose how a new chat is written. UiPath turns a legacy conversation into v1 messages."""
    if input_form is InputForm.OPENAI:
        return OPENAI_MESSAGES
    return LEGACY_MESSAGES if format == "legacy" else V1_MESSAGES


def conversation_key(case: JsonObject) -> str:
    return actual_key(case, "conversationalInputs")


def _legacy_input(conversation: JsonObject, key: str, memo: Memo) -> tuple[list[Turn], Turn | None]:
    exchanges = as_list(conversation.get("conversationHistory"), "conversationHistory")
    if not set(map(type, exchanges)) <= {list}:
        exchanges = [as_list(exchange, "an exchange") for exchange in exchanges]
    sizes = list(map(len, exchanges))
    starts: list[int] = []
    exchange_of: list[int] = []

    def read(index: int, raw: Json) -> Turn:
        if not starts:
            starts.extend(accumulate(sizes, initial=0))
            exchange_of.extend(chain.from_iterable([at] * size for at, size in enumerate(sizes)))
        exchange = exchange_of[index]
        position = index - starts[exchange]
        path = (key, "conversationHistory", exchange, position)
        message = LEGACY_MESSAGES.read(raw, "history")
        return Turn("history", index, path, raw, message, LEGACY_MESSAGES, position == 0)

    history = memo.each("history", list(chain.from_iterable(exchanges)), read, (key, sizes))
    if (raw := conversation.get("currentUserPrompt")) is None:
        return history, None
    message = LEGACY_MESSAGES.read(raw, "prompt")
    return history, Turn("prompt", 0, (key, "currentUserPrompt"), raw, message, LEGACY_MESSAGES)


def _text_prompt(text: str) -> Turn:
    raw = {"role": "user", "content": text}
    return Turn("prompt", 0, MESSAGES_PATH, raw, ChatMessage(USER, (text,)), OPENAI_MESSAGES)


def _openai_input(items: list[Json], memo: Memo) -> tuple[list[Turn], Turn | None]:
    turns = group_items(items)
    starts = list(accumulate((len(turn_items(turn)) for turn in turns), initial=0))
    return _listed_input(OPENAI_MESSAGES, turns, starts, memo)


def _listed_input(
    dialect: Dialect, messages: list[Json], starts: Sequence[int], memo: Memo
) -> tuple[list[Turn], Turn | None]:
    """Read `inputs.messages`. `starts` has the index in that list at which each turn starts."""

    def read(index: int, raw: Json) -> Turn:
        message = dialect.read(raw, "history")
        opens = index == 0 or message.role == USER
        return Turn("history", index, (*MESSAGES_PATH, starts[index]), raw, message, dialect, opens)

    turns = memo.each("history", messages, read, (dialect, starts))
    if turns[-1].message.role != USER:
        return turns, None
    return turns[:-1], turns[-1]._replace(section="prompt", number=0, opens_exchange=False)


def _response(
    case: JsonObject, format: Format, owner: str | None, outputs: list[Copy]
) -> tuple[Dialect, Copies]:
    places = [
        Copy(copy.owner, (*copy.path, RESPONSE_KEY), None)
        for copy in outputs
        if isinstance(copy.value, dict | None)
    ]
    stored = (place._replace(value=get_at(case, place.path)) for place in places)
    copies = [copy for copy in stored if copy.value == [] or are_messages(copy.value)]
    if format == "legacy":
        key = actual_key(case, "conversationalExpectedOutput")
        place = Copy(CASE_ITSELF, (key, "agentResponse"), None)
        if case.get(key) is not None:
            messages = as_object(case[key], key).get("agentResponse")
            return LEGACY_MESSAGES, group_copies([place._replace(value=messages)], owner, [])
        if not copies:
            return LEGACY_MESSAGES, group_copies([], owner, [place])
    if not places:  # every expected output is a string, which cannot contain messages
        places = [Copy(CASE_ITSELF, (actual_key(case, OUTPUT), RESPONSE_KEY), None)]
    return V1_MESSAGES, group_copies(copies, owner, places)


_TOPICS = {
    spelling: topic
    for topic, keys in {
        "details": ("id", "name", "description", "evalSetId", "createdAt", "updatedAt"),
        "inputs": ("inputs",),
        "conversation": ("conversationalInputs", "conversationalExpectedOutput"),
        "output": (OUTPUT,),
        "behavior": (BEHAVIOR,),
        "criteria": (CRITERIA_KEY, "evaluatorRefs", "evaluatorConfigs"),
        "simulation": (*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS, *STRATEGY_KEYS),
    }.items()
    for spelling in both_spellings(*keys)
}


def topic_of(key: str | int) -> str | None:
    """What a top-level key of a case or a header is about, such as "simulation"."""
    return _TOPICS.get(str(key))


def with_migrated_reply(output: Json, view: CaseView) -> Json:
    """An expected output as evaluators get it: the SDK adds a legacy response as v1 messages."""
    if view.has_legacy_response:
        stamps = fresh_stamps()
        reply = [V1_MESSAGES.build(turn.message, "expected", stamps) for turn in view.expected]
        output = {**(output if isinstance(output, dict) else {}), RESPONSE_KEY: reply}
    return output
