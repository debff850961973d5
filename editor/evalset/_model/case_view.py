"""Reads one case in the same way for both formats, and gives every part its JSON path."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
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
    Call,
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

# How many steps of the path within a message identify a part. Other parts use their whole path.
_PART_DEPTHS = {"text": 2, "call": 2, "attachment": 2, "result": 3}

_KEYS_BY_TOPIC = {
    "details": both_spellings("id", "name", "description", "evalSetId", "createdAt", "updatedAt"),
    "inputs": both_spellings("inputs"),
    "conversation": both_spellings("conversationalInputs", "conversationalExpectedOutput"),
    "output": both_spellings(OUTPUT),
    "behavior": both_spellings(BEHAVIOR),
    "criteria": both_spellings(CRITERIA_KEY, "evaluatorRefs", "evaluatorConfigs"),
    "simulation": both_spellings(*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS, *STRATEGY_KEYS),
}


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
        """Return the path in the case at which the part's value is, or would be."""
        return self.path_of(self.dialect.locate(self.raw, part))

    def part_path(self, part: Part) -> JsonPath:
        """Return the path that identifies a part in a selection. It stays the same while typing."""
        if part == Part():
            return self.path
        inner = self.dialect.locate(self.raw, part)
        if self.dialect is OPENAI_MESSAGES and part.item:
            # Use the whole path, because a call that starts a turn is at the turn's own path.
            return self.path_of(inner)
        depth = _PART_DEPTHS.get(part.kind, len(inner))
        return self.path_of(inner[:depth])


class CaseView(NamedTuple):
    """A case as a conversation with expectations. `read_case` makes one."""

    raw: JsonObject
    format: Format
    # If the copies of an expectation differ, the copy of the evaluator with this id is shown.
    owner: str | None
    history: list[Turn]
    prompt: Turn | None
    expected: list[Turn]
    input_dialect: Dialect | None  # None if the inputs are not a conversation
    response_dialect: Dialect
    response: Copies  # the list of expected messages
    output: Copies  # the expected output without those messages
    behavior: Copies
    input_form: InputForm = InputForm.UIPATH  # the agent's form, which the case may not use

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    @property
    def is_conversation(self) -> bool:
        return self.input_dialect is not None or self.response.is_stored

    @property
    def has_uipath_chat(self) -> bool:
        """Whether the case has input or expected messages in one of UiPath's own two formats."""
        return self.input_dialect in (LEGACY_MESSAGES, V1_MESSAGES) or self.response.is_stored

    @property
    def has_legacy_response(self) -> bool:
        """Whether the response is in a legacy key. The SDK moves it to the expected output."""
        return self.response_dialect is LEGACY_MESSAGES and self.response.is_stored

    @property
    def has_chat_in_inputs(self) -> bool:
        """Whether the conversation is in `inputs.messages`, and not in the legacy keys."""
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

    @property
    def expected_calls(self) -> list[Call]:
        calls: list[Call] = []
        for turn in self.expected:
            calls += turn.message.calls
        return calls

    def turns(self, section: Section) -> list[Turn]:
        if section == "prompt":
            return [self.prompt] if self.prompt else []
        return self.history if section == "history" else self.expected

    def reread(self, raw: JsonObject) -> CaseView:
        """Read a changed version of the case in the same way."""
        return read_case(raw, self.format, self.owner, input_form=self.input_form)


def read_case(
    raw: Json,
    format: Format,
    owner: str | None = None,
    memo: Memo | None = None,
    input_form: InputForm = InputForm.UIPATH,
) -> CaseView:
    """Read a case. Raise `UnreadableError` if it is too malformed.

    With a `memo`, only the messages that changed are read again. A string in `messages` is a
    prompt only if `input_form` says that the agent takes it as one.
    """
    case = as_object(raw, "a case")
    memo = memo or Memo()
    input_dialect, history, prompt = _read_input(case, format, input_form, memo)

    outputs = stored_copies(case, format, OUTPUT)
    no_output = [empty_copy(case, OUTPUT)]
    response_dialect, response = _find_response(case, format, owner, outputs or no_output)
    expected = _read_expected(response_dialect, response, memo)
    output = group_copies(_without_response(outputs, response), owner, if_empty=no_output)

    behaviors = stored_copies(case, format, BEHAVIOR)
    behavior = group_copies(behaviors, owner, if_empty=[empty_copy(case, BEHAVIOR)])
    return CaseView(
        case,
        format,
        owner,
        history,
        prompt,
        expected,
        input_dialect,
        response_dialect,
        response,
        output,
        behavior,
        input_form,
    )


def try_read_case(
    raw: Json, format: Format, memo: Memo | None = None, input_form: InputForm = InputForm.UIPATH
) -> CaseView | None:
    """Read a case, or return None if it is too malformed."""
    try:
        return read_case(raw, format, memo=memo, input_form=input_form)
    except UnreadableError:
        return None


def chat_dialect(format: Format, input_form: InputForm) -> Dialect:
    """Choose how a new chat is written.

    An OpenAI agent gets its own form in a legacy set too. UiPath would turn a legacy conversation
    into v1 messages, which that agent cannot read.
    """
    if input_form is InputForm.OPENAI:
        return OPENAI_MESSAGES
    return LEGACY_MESSAGES if format == "legacy" else V1_MESSAGES


def conversation_key(case: JsonObject) -> str:
    """Return the key of a legacy case's conversation, in the case's own spelling."""
    return actual_key(case, "conversationalInputs")


class _InputChat(NamedTuple):
    """The messages that the agent receives."""

    dialect: Dialect | None
    history: list[Turn]
    prompt: Turn | None


def _read_input(case: JsonObject, format: Format, input_form: InputForm, memo: Memo) -> _InputChat:
    if case.get("inputs") is not None:
        as_object(case["inputs"], "inputs")  # This only checks the type.
    if format == "legacy":
        key = conversation_key(case)
        if case.get(key) is not None:
            return _legacy_input(as_object(case[key], key), key, memo)

    messages = get_at(case, MESSAGES_PATH)
    if are_messages(messages):
        return _listed_input(V1_MESSAGES, messages, range(len(messages)), memo)
    if are_openai_messages(messages):
        return _openai_input(messages, memo)
    if isinstance(messages, str) and input_form is InputForm.OPENAI:
        return _InputChat(OPENAI_MESSAGES, history=[], prompt=_text_prompt(messages))
    return _InputChat(dialect=None, history=[], prompt=None)


def _legacy_input(conversation: JsonObject, key: str, memo: Memo) -> _InputChat:
    history = _legacy_history(conversation, key, memo)
    raw = conversation.get("currentUserPrompt")
    if raw is None:
        return _InputChat(LEGACY_MESSAGES, history, prompt=None)
    message = LEGACY_MESSAGES.read(raw, "prompt")
    path = (key, "currentUserPrompt")
    prompt = Turn("prompt", number=0, path=path, raw=raw, message=message, dialect=LEGACY_MESSAGES)
    return _InputChat(LEGACY_MESSAGES, history, prompt)


def _legacy_history(conversation: JsonObject, key: str, memo: Memo) -> list[Turn]:
    """Read a legacy history, which is a list of exchanges. Each exchange is a list of messages."""
    exchanges = as_list(conversation.get("conversationHistory"), "conversationHistory")
    # This runs for every key that is typed, so the usual history avoids a loop in Python.
    are_all_lists = set(map(type, exchanges)) <= {list}
    if not are_all_lists:
        exchanges = [as_list(exchange, "an exchange") for exchange in exchanges]
    sizes = list(map(len, exchanges))
    starts = list(accumulate(sizes, initial=0))  # the index of each exchange's first message

    def read(index: int, raw: Json) -> Turn:
        exchange = bisect_right(starts, index) - 1
        position = index - starts[exchange]
        path = (key, "conversationHistory", exchange, position)
        message = LEGACY_MESSAGES.read(raw, "history")
        opens_exchange = position == 0
        return Turn("history", index, path, raw, message, LEGACY_MESSAGES, opens_exchange)

    messages = list(chain.from_iterable(exchanges))
    return memo.each("history", messages, read, context=(key, sizes))


def _text_prompt(text: str) -> Turn:
    raw = {"role": "user", "content": text}
    message = ChatMessage(USER, texts=(text,))
    return Turn(
        "prompt", number=0, path=MESSAGES_PATH, raw=raw, message=message, dialect=OPENAI_MESSAGES
    )


def _openai_input(items: list[Json], memo: Memo) -> _InputChat:
    turns = group_items(items)
    sizes = [len(turn_items(turn)) for turn in turns]
    starts = list(accumulate(sizes, initial=0))
    return _listed_input(OPENAI_MESSAGES, turns, starts, memo)


def _listed_input(
    dialect: Dialect, messages: list[Json], starts: Sequence[int], memo: Memo
) -> _InputChat:
    """Read `inputs.messages`. `starts` has the index in that list at which each turn starts."""

    def read(index: int, raw: Json) -> Turn:
        message = dialect.read(raw, "history")
        path = (*MESSAGES_PATH, starts[index])
        opens_exchange = index == 0 or message.role == USER
        return Turn("history", index, path, raw, message, dialect, opens_exchange)

    turns = memo.each("history", messages, read, context=(dialect, starts))
    if turns[-1].message.role != USER:
        return _InputChat(dialect, turns, prompt=None)
    prompt = turns[-1]._replace(section="prompt", number=0, opens_exchange=False)
    return _InputChat(dialect, turns[:-1], prompt)


def _find_response(
    case: JsonObject, format: Format, owner: str | None, outputs: list[Copy]
) -> tuple[Dialect, Copies]:
    """Find the copies of the expected messages, or the places where they would be written."""
    places = []
    copies = []
    for output in outputs:
        if not isinstance(output.value, dict | None):
            continue
        path = (*output.path, RESPONSE_KEY)
        places.append(Copy(output.owner, path, value=None))
        messages = get_at(case, path)
        if messages == [] or are_messages(messages):
            copies.append(Copy(output.owner, path, messages))

    if format == "legacy":
        key = actual_key(case, "conversationalExpectedOutput")
        place = Copy(CASE_ITSELF, (key, "agentResponse"), value=None)
        if case.get(key) is not None:
            messages = as_object(case[key], key).get("agentResponse")
            stored = place._replace(value=messages)
            return LEGACY_MESSAGES, group_copies([stored], owner, if_empty=[])
        if not copies:
            return LEGACY_MESSAGES, group_copies(copies, owner, if_empty=[place])
    if not places:  # Every expected output is a string, which cannot contain messages.
        places = [Copy(CASE_ITSELF, (actual_key(case, OUTPUT), RESPONSE_KEY), value=None)]
    return V1_MESSAGES, group_copies(copies, owner, if_empty=places)


def _read_expected(dialect: Dialect, response: Copies, memo: Memo) -> list[Turn]:
    list_path = response.path

    def read(index: int, raw: Json) -> Turn:
        message = dialect.read(raw, "expected")
        return Turn("expected", index, (*list_path, index), raw, message, dialect)

    messages = as_list(response.value, "the expected response")
    return memo.each("expected", messages, read, context=list_path)


def _without_response(outputs: list[Copy], response: Copies) -> list[Copy]:
    """Take the expected messages out of each copy of the expected output that has them."""
    paths_with_response = set()
    for group in response.groups:
        for copy in group:
            output_path = copy.path[:-1]
            paths_with_response.add(output_path)

    remainders = []
    for output in outputs:
        if output.path in paths_with_response:
            output = output._replace(value=without(output.value, RESPONSE_KEY))
        remainders.append(output)
    return remainders


@lru_cache(maxsize=256)  # Export and import ask this for each key of each case.
def topic_of(key: str | int) -> str | None:
    """Say what a top-level key of a case or a header is about, such as "simulation"."""
    for topic, keys in _KEYS_BY_TOPIC.items():
        if key in keys:
            return topic
    return None


def with_migrated_reply(output: Json, view: CaseView) -> Json:
    """Return an expected output as evaluators get it.

    The SDK adds a legacy case's expected response to it, as v1 messages.
    """
    if not view.has_legacy_response:
        return output
    stamps = fresh_stamps()
    reply = [V1_MESSAGES.build(turn.message, "expected", stamps) for turn in view.expected]
    fields = output if isinstance(output, dict) else {}
    return {**fields, RESPONSE_KEY: reply}
