"""Edits one field of a draft. The result gets the same checks as the model's reply."""

from typing import ClassVar

from pydantic import ValidationError
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.errors import EvalSetError
from evalset._features.generate.batch import GenerationBatch
from evalset._features.generate.cases import GeneratedCase
from evalset._features.generate.reply import CaseReply
from evalset._features.generate.reply_schema import asked_fields
from evalset._features.llm.errors import schema_problem
from evalset._json.parse import parse
from evalset._json.write import write
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.prose import ErrorText
from evalset_tui.ui.text_area import DialogTextArea, problem_text

# Each field has a shortcut and a label. The menu lists them in this order.
_FIELDS = {
    "prompt": ("p", "Prompt"),
    "inputs": ("i", "Inputs"),
    "response": ("r", "Expected response"),
    "output": ("o", "Expected output"),
    "calls": ("c", "Expected calls"),
    "criteria": ("v", "Evaluators' criteria"),
    "behavior": ("b", "Expected behaviour"),
    "simulation": ("s", "Simulation"),
    "history": ("h", "History"),
    "name": ("n", "Name"),
}


def choose_field(draft: GeneratedCase, batch: GenerationBatch) -> Choose[str]:
    asked = asked_fields(batch.profile, draft.goal)
    options = [Option(label, name, key) for name, (key, label) in _FIELDS.items() if name in asked]
    return Choose(f'Edit "{draft.name}"', options)


class EditDraft(Dialog[GeneratedCase]):
    DEFAULT_CSS = """
    EditDraft DialogTextArea, EditDraft DialogTextArea:focus {
        height: auto; min-height: 3; max-height: 50vh; border: none; padding: 0 1;
        margin-right: 1; background: $panel;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False, priority=True),
        Binding("ctrl+j", "new_line", show=False, priority=True),
    ]

    def __init__(self, draft: GeneratedCase, field: str, batch: GenerationBatch) -> None:
        self._draft = draft
        self._field = field
        self._batch = batch
        self._values = draft.reply.model_dump()
        self._is_text = isinstance(self._values[field], str)
        _, label = _FIELDS[field]
        title = label if self._is_text else f"{label}, as JSON"
        super().__init__(title, "enter accept · ctrl+j new line · esc cancel", wide=True)
        self._area = DialogTextArea(on_typed=lambda: None)
        self._problem = ErrorText()

    def contents(self) -> ComposeResult:
        yield from (self._area, self._problem)

    def on_mount(self) -> None:
        value = self._values[self._field]
        self._area.show(value if self._is_text else write(value))

    def action_new_line(self) -> None:
        self._area.insert("\n")

    def action_accept(self) -> None:
        text = self._area.exact_text
        try:
            value = text if self._is_text else parse(text)
            reply = CaseReply.model_validate(self._values | {self._field: value})
            self.answer(self._batch.make_draft(self._draft.goal, reply))
        except ValidationError as error:
            self._problem.show(schema_problem(error))
        except EvalSetError as error:
            self._problem.show(problem_text(error))
