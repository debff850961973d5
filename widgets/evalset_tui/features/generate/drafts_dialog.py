"""The dialog in which the user reviews drafts while the model writes them."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Literal, TypeAlias

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._features.generate.batch import GenerationBatch
from evalset._features.generate.cases import CaseBuilder, GeneratedCase
from evalset._json.style import INLINE
from evalset._json.values import Json
from evalset._json.write import write
from evalset._model.messages import USER
from evalset_tui.editing.message_paragraphs import message_paragraphs
from evalset_tui.features.generate.edit_dialog import EditDraft, choose_field
from evalset_tui.ui.bar import key_hint
from evalset_tui.ui.dialogs.dialog import CANCEL_KEY
from evalset_tui.ui.dialogs.paragraphs import PagedDialog, signed_paragraph
from evalset_tui.ui.line_view import ItemList, Line
from evalset_tui.ui.prose import Prose
from evalset_tui.ui.wrap import fit

Decision: TypeAlias = Literal["keep", "reject"]
_SIGNS = {"keep": ("✓ ", "good"), "reject": ("✗ ", "error"), None: ("· ", "muted")}


class DraftList(ItemList):
    """The list of drafts, with the user's decision on each."""

    def __init__(self, drafts: list[GeneratedCase], on_move: Callable[[], None]) -> None:
        """Set up the list. `drafts` grows while the model writes."""
        super().__init__(on_move)
        self.drafts = drafts
        self.decisions: dict[int, Decision] = {}

    @property
    def kept(self) -> list[GeneratedCase]:
        return [
            draft for index, draft in enumerate(self.drafts) if self.decisions.get(index) == "keep"
        ]

    @property
    def undecided(self) -> list[int]:
        return [index for index in range(len(self.drafts)) if index not in self.decisions]

    def line_count(self) -> int:
        return len(self.drafts)

    def line(self, index: int) -> Line:
        draft = self.drafts[index]
        decision = self.decisions.get(index)
        name_style = "muted" if decision == "reject" else "plain"
        spans = (
            _SIGNS[decision],
            (fit(draft.name, self.columns - 5), name_style),
            (" !" if draft.warnings else "", "warning"),
        )
        return self.item_line(spans, index == self.cursor)


class ReviewDrafts(PagedDialog[list[GeneratedCase]]):
    """Runs the batch, and returns the drafts that the user keeps."""

    DEFAULT_CSS = """
    ReviewDrafts Horizontal { height: 1fr; margin-top: 1; }
    ReviewDrafts Horizontal > DraftList { width: 32%; margin-right: 1; }
    ReviewDrafts Horizontal > Paragraphs { width: 1fr; }
    ReviewDrafts .message { max-height: 5; color: $text-warning; }
    ReviewDrafts .message.-error { color: $text-error; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,space", "decide('keep')", show=False),
        Binding("n,delete", "decide('reject')", show=False),
        Binding("a", "keep_all", show=False),
        Binding("e", "edit", show=False),
        Binding("enter", "add", show=False),
    ]
    has_unsaved_input = True  # so quitting asks first, as escape does

    def __init__(self, batch: GenerationBatch) -> None:
        super().__init__(f"Drafts by {batch.client.endpoint.model}")
        self._batch = batch
        self._is_writing = True
        self._status = Prose()
        self._message = Prose(classes="message")
        self._list = DraftList(batch.drafts, self._redraw)
        self._shown: GeneratedCase | None = None
        self._action_to_confirm = ""  # "add" or "close", after a warning that it loses drafts

    def contents(self) -> ComposeResult:
        yield from (self._status, Horizontal(self._list, self._text), self._message, self._buttons)

    def on_mount(self) -> None:
        self._writer = self.run_worker(self._write_drafts())
        self._redraw()

    async def _write_drafts(self) -> None:
        await self._batch.run(self._follow_arrivals)
        self._is_writing = False
        self._redraw()

    def _follow_arrivals(self) -> None:
        """Select the new draft if the user has decided on all the others."""
        if self._list.undecided == [self._list.cursor + 1]:
            self._list.action_step(1)
        self._redraw()

    def _redraw(self, action_to_confirm: str = "", warning: str = "") -> None:
        batch, drafts = self._batch, self._list.drafts
        self._action_to_confirm = action_to_confirm
        self._status.update(self._status_text())
        problem = "" if warning else self._problem_text()
        self._message.update(warning or problem, "✗ " if problem else "! ")
        self._message.set_class(bool(problem), "-error")
        self._message.display = bool(warning or problem)
        if not drafts:
            text = "Waiting for the model…" if self._is_writing else "There is no usable draft."
            self._text.show([Paragraph(text, "muted")])
        elif drafts[self._list.cursor] is not self._shown:
            self._shown = drafts[self._list.cursor]
            self._text.show(draft_paragraphs(self._shown, batch.builder))
        self._list.repaint()
        self._draw_buttons()

    def _draw_buttons(self) -> None:
        buttons = [
            key_hint("y", "Keep", partial(self.action_decide, "keep")),
            key_hint("n", "Reject", partial(self.action_decide, "reject")),
            key_hint("e", "Edit", self.action_edit),
            key_hint("a", "Keep all", self.action_keep_all),
            key_hint("enter", f"Add {len(self._list.kept)} kept", self.action_add),
        ]
        leave = key_hint(CANCEL_KEY, "Stop" if self._is_writing else "Close", self.action_cancel)
        self._buttons.show([*buttons, leave] if self._list.drafts else [leave])

    def _status_text(self) -> str:
        batch = self._batch
        parts = [f"{len(batch.drafts)} of {pluralize(len(batch.goals), 'draft')}"]
        if self._is_writing:
            parts.append("writing…")
        elif batch.finished < len(batch.goals):
            parts.append("stopped")
        if batch.refused:
            parts.append(f"{pluralize(batch.refused.total(), 'reply', 'replies')} dropped")
        return " · ".join([*parts, str(batch.client.usage)])

    def _problem_text(self) -> str:
        """Explain why there are fewer drafts than planned."""
        batch = self._batch
        lines = [f"Stopped: {batch.failure}"] if batch.failure else []
        if skipped := batch.finished - len(batch.drafts):
            reason, _ = batch.refused.most_common(1)[0]
            lines.append(f"Skipped {pluralize(skipped, 'case')}: {reason}")
        return "\n".join(lines)

    def action_decide(self, decision: Decision) -> None:
        if self._list.drafts:
            self._list.decisions[self._list.cursor] = decision
            self._list.action_step(1)

    def action_keep_all(self) -> None:
        """Keep every undecided draft. Rejected drafts stay rejected."""
        self._list.decisions.update(dict.fromkeys(self._list.undecided, "keep"))
        self._redraw()

    def action_edit(self) -> None:
        if not self._list.drafts:
            return
        index = self._list.cursor
        draft = self._list.drafts[index]

        def edit(field: str | None) -> None:
            if field:
                self.app.push_screen(EditDraft(draft, field, self._batch), replace)

        def replace(edited: GeneratedCase | None) -> None:
            if edited:
                self._list.drafts[index] = edited
                self._list.decisions[index] = "keep"
                self._redraw()

        self.app.push_screen(choose_field(draft, self._batch), edit)

    def action_add(self) -> None:
        undecided = len(self._list.undecided)
        if not self._list.kept:
            self._redraw(warning="Keep at least one draft first.")
        elif (undecided or self._is_writing) and self._action_to_confirm != "add":
            effects = []
            if undecided:
                effects.append(f"drops {pluralize(undecided, 'undecided draft')}")
            if self._is_writing:
                effects.append("stops the model")
            warning = f"Adding now {' and '.join(effects)}. Choose Add again to confirm."
            self._redraw(action_to_confirm="add", warning=warning)
        else:
            self.answer(self._list.kept)

    def action_cancel(self) -> None:
        """Stop the model, or else close. Drafts cost money, so the user confirms losing them."""
        not_rejected = len(self._list.kept) + len(self._list.undecided)
        if not_rejected and self._is_writing:
            self._writer.cancel()
            self._is_writing = False
            self._redraw()
        elif not_rejected and self._action_to_confirm != "close":
            drafts = pluralize(not_rejected, "draft")
            warning = f"Closing discards {drafts}. Choose Close again to confirm."
            self._redraw(action_to_confirm="close", warning=warning)
        else:
            self.answer(None)


def draft_paragraphs(draft: GeneratedCase, builder: CaseBuilder) -> list[Paragraph]:
    """Return a draft as paragraphs to read."""
    reply = draft.reply
    messages = builder.messages(reply)
    prompt_index = max(index for index, message in enumerate(messages) if message.role == USER)
    expected_title = "EXPECTED RESPONSE" if reply.response else "EXPECTED CALLS"
    sections = {
        "HISTORY": list(message_paragraphs(messages[:prompt_index])),
        "PROMPT": list(message_paragraphs(messages[prompt_index : prompt_index + 1])),
        "INPUTS": _value_paragraphs(reply.inputs),
        expected_title: list(message_paragraphs(messages[prompt_index + 1 :])),
        "EXPECTED OUTPUT": _value_paragraphs(reply.output),
        "CRITERIA": _value_paragraphs(reply.criteria),
        "EXPECTED BEHAVIOUR": _value_paragraphs(reply.behavior),
        "SIMULATION": _value_paragraphs(reply.simulation if reply.calls else ""),
    }
    paragraphs = [Paragraph(draft.name, "strong"), Paragraph(draft.goal.label, "muted")]
    paragraphs += [signed_paragraph(warning.message, "warning") for warning in draft.warnings]
    for title, body in sections.items():
        if body:
            paragraphs += [Paragraph(), Paragraph(title, "heading"), *body]
    return paragraphs


def _value_paragraphs(value: Json) -> list[Paragraph]:
    if isinstance(value, dict):
        return [Paragraph(f"{key}: {write(item, INLINE)}") for key, item in value.items()]
    return [Paragraph(value)] if value else []
