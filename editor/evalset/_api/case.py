"""One case of an open set."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from evalset._api.arguments import checked_items, checked_json, checked_text
from evalset._api.messages import Message, from_public, to_public
from evalset._document.agent_form import with_reply_for_agent
from evalset._document.conversation_edits import replace_messages
from evalset._document.document import Document
from evalset._document.fields import behavior_field, side_field
from evalset._document.state import CaseKey, DocumentCase
from evalset._document.value_edits import Side, side_value
from evalset._json.values import Json, identical
from evalset._model.case_view import CaseView
from evalset._model.messages import Section, UnreadableError
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.tool_criteria import with_synced_criteria


class Case:
    """A live view of one case. Properties return copies: assign to change the case.

    Where v1 evaluators expect different things, the first evaluator's expectation is read,
    and assigning changes every copy that agrees with it. Tool-call criteria and key facts that were
    derived from the expected answer change with it.
    """

    __slots__ = ("_document", "_key")  # With slots, assigning to a misspelt name fails.

    def __init__(self, document: Document, key: CaseKey) -> None:
        """Do not call this. Get cases from an `EvalSet`."""
        self._document = document
        self._key = key

    def __repr__(self) -> str:
        case = self._document.state.case(self._key)
        return f"<Case {case.name!r}>" if case else "<Case, removed>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return False
        return self._document is other._document and self._key == other._key

    def __hash__(self) -> int:
        return self._key

    @property
    def id(self) -> str:
        return self._document_case.id

    @property
    def name(self) -> str:
        return self._document_case.name

    @name.setter
    def name(self, name: str) -> None:
        self._store({**self._view.raw, "name": checked_text(name)})

    @property
    def history(self) -> tuple[Message, ...]:
        """The messages before the prompt."""
        return self._messages("history")

    @history.setter
    def history(self, messages: Sequence[Message]) -> None:
        self._replace("history", messages)

    @property
    def prompt(self) -> Message | None:
        """The user message that the agent must answer; None if the case is not a conversation."""
        messages = self._messages("prompt")
        return messages[0] if messages else None

    @prompt.setter
    def prompt(self, prompt: Message | str) -> None:
        """Replace the prompt. If only a text is given, the attachments stay."""
        if not isinstance(prompt, Message):
            old = self.prompt
            prompt = Message("user", prompt, attachments=old.attachments if old else ())
        self._replace("prompt", [prompt])

    @property
    def expected_response(self) -> tuple[Message, ...]:
        return self._messages("expected")

    @expected_response.setter
    def expected_response(self, messages: Sequence[Message]) -> None:
        self._replace("expected", messages)

    @property
    def inputs(self) -> dict[str, Any]:
        """The inputs other than a UiPath conversation. OpenAI's `messages` are among them."""
        return deepcopy(self._plain_view.inputs)

    @inputs.setter
    def inputs(self, inputs: dict[str, Any]) -> None:
        self._write_side("inputs", inputs)

    @property
    def expected_output(self) -> Any:
        """The expected output other than the response: a dict, or in v1 also a str."""
        return deepcopy(side_value(self._view, "output"))

    @expected_output.setter
    def expected_output(self, output: Any) -> None:
        self._write_side("output", output)

    @property
    def expected_behavior(self) -> str:
        return behavior_field(self._view).text

    @expected_behavior.setter
    def expected_behavior(self, text: str) -> None:
        view = self._view
        text = checked_text(text)
        if text != self.expected_behavior:
            self._store(behavior_field(view).write(view.raw, lambda: view, text))

    @property
    def _document_case(self) -> DocumentCase:
        case = self._document.state.case(self._key)
        if case is None:
            raise self._document.error("this case was removed from its set")
        return case

    @property
    def _view(self) -> CaseView:
        try:
            return self._document.read_case(self._document_case.node.value)
        except UnreadableError as error:
            raise self._document.error(f'case "{self._document_case.label}": {error}') from None

    @property
    def _plain_view(self) -> CaseView:
        """A view in which OpenAI's messages are an input like any other, as scripts expect."""
        view = self._view
        return view._replace(input_dialect=None) if view.input_dialect is OPENAI_MESSAGES else view

    def _messages(self, section: Section) -> tuple[Message, ...]:
        return tuple(to_public(turn.message) for turn in self._view.turns(section))

    def _replace(self, section: Section, messages: Sequence[Message]) -> None:
        view = self._view
        messages = checked_items(messages, Message)
        old = [turn.message for turn in view.turns(section)]
        # A message that was read from this section is written back exactly as it was stored.
        # `repr` is used because `==` treats 1, 1.0 and True as equal.
        stored = {repr(to_public(message)): message for message in old}
        new = [stored.get(repr(message)) or from_public(message, section) for message in messages]
        if repr(new) == repr(old):
            return  # Writing would regroup the exchanges, or add an empty conversation.
        case = replace_messages(view, section, new).case
        if section == "expected":
            case = with_synced_criteria(view.raw, case, view.reread)
            case = with_reply_for_agent(view.reread(case), self._document.context)
        self._store(case)

    def _write_side(self, side: Side, value: Json) -> None:
        view = self._plain_view
        value = checked_json(value)
        if not identical(value, side_value(view, side)):
            self._store(side_field(view, side).write(view.raw, lambda: view, value))

    def _store(self, value: Json) -> None:
        with self._document.edit("Edit") as transaction:
            transaction.edit_case(self._key, value, self._document.read_case)
