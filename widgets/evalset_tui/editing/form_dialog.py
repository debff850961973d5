"""A form that edits an object field by field, or as JSON."""

from collections.abc import Callable
from typing import ClassVar, cast

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, shorten
from evalset._document.compose import parse_arguments
from evalset._document.fields import read_json, require_object
from evalset._document.form_fields import form_fields
from evalset._document.form_values import FormValues, completions_for, kind_text, text_of
from evalset._json.held import holder_paths, require_held_json
from evalset._json.values import JsonObject, JsonPath, identical
from evalset._json.write import write
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.dialog import CANCEL_KEY, Dialog
from evalset_tui.ui.key_names import key_name, short_key
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.prose import Prose
from evalset_tui.ui.text_area import DialogTextArea, problem_text
from evalset_tui.ui.wrap import fit, fit_name


class FormLines(CursorView, can_focus=False):
    """The list of a form's fields, with one line for each."""

    def __init__(self, values: FormValues, on_select: Callable[[int], None]) -> None:
        super().__init__()
        self.values = values
        self.cursor = 0
        self._on_select = on_select

    def select(self, index: int) -> None:
        self.cursor = max(0, min(index, self.line_count() - 1))
        self.reflow()

    def reflow(self) -> None:
        self.reveal(range(self.cursor, self.cursor + 1))
        self.repaint()

    def clicked(self, line: int, twice: bool) -> None:
        self._on_select(line)

    def line_count(self) -> int:
        return len(self.values.fields)

    def line(self, index: int) -> Line:
        field = self.values.fields[index]
        longest_label = max(cell_len(other.label) for other in self.values.fields[:200])
        width = min(longest_label, self.columns // 3)
        text, style = self.values.texts[index], "plain"
        if index in self.values.problems:
            text, style = f"✗ {text}", "error"
        elif not text:
            default = "" if field.default is None else f", default {text_of(field, field.default)}"
            text, style = f"({kind_text(field)}{default})", "muted"
        label = fit_name(field.label, width).rstrip()
        star = "*" if field.required else ""
        spans = (
            (label, "key"),
            (star.ljust(width - cell_len(label) + 3), "warning"),
            (fit(text, self.columns - width - 5), style),
        )
        return self.item_line(spans, index == self.cursor)


class Form(Dialog[JsonObject]):
    """A dialog that returns the edited object.

    Escape keeps what was typed. If nothing was changed, it returns None.
    For a tool's arguments, `session.catalog().arguments_schema(name)` is the schema.
    """

    DEFAULT_CSS = """
    Form DialogTextArea, Form DialogTextArea:focus {
        height: auto; min-height: 3; max-height: 35vh;
        background: $surface; border: round $accent; scrollbar-size: 0 1;
        border-title-color: $text-accent; border-title-style: bold;
    }
    Form.-json DialogTextArea, Form.-json DialogTextArea:focus { min-height: 8; max-height: 60vh; }
    Form .lead { padding: 0 1; color: $text-warning; }
    Form .about { min-height: 3; max-height: 3; padding: 0 1; color: $foreground 70%; }
    Form .about.-invalid { color: $text-error; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", show=False, priority=True),
        Binding("tab", "tab", show=False, priority=True),
        Binding("shift+tab", "step(-1)", show=False, priority=True),
        Binding("up", "line(-1)", show=False, priority=True),
        Binding("down", "line(1)", show=False, priority=True),
        Binding("ctrl+j", "break_line", show=False, priority=True),
    ]

    def __init__(
        self,
        title: str,
        schema: JsonObject | None,
        value: JsonObject,
        *,
        about: str = "",
        start_at: str | None = None,
        commit: Callable[[JsonObject], None] | None = None,
        on_change: Callable[[JsonObject, str | None], None] | None = None,
        on_save: Callable[[], None] | None = None,
    ) -> None:
        """Set up a form for `value`, with the cursor on the key `start_at`.

        After each key, `on_change` gets the object, and also a draft while some text is invalid.
        The save key calls `on_save`. Without that, it accepts the form.

        `commit` stores the finished object, or raises `EvalSetError` to keep the form open. It
        cannot be undone, so escape asks before it keeps the changes.
        """
        super().__init__(title, "", wide=True)
        self.was_completed = False  # The user left it by its last field, and not by escape.
        self._schema = schema
        self._first_value = value
        self._on_change = on_change
        self._on_save = on_save
        self._commit = commit
        self._lead = Prose(about, classes="lead")
        self._lead.display = bool(about)
        self._lines = FormLines(FormValues(form_fields(schema, value), value), self._select_field)
        self._lines.styles.max_height = "35vh"  # the app's stylesheet would override DEFAULT_CSS
        for index, field in enumerate(self._values.fields):
            if field.path[0] == start_at:
                self._lines.cursor = index
                break
        self._area = DialogTextArea(self._on_typed)
        self._status = Prose(classes="about")
        self._is_json = False
        self._first_json_value = value
        self._json_value = value
        self._json_problem = ""
        self._json_string_paths: list[JsonPath] = []  # where a string holds JSON
        self._was_warned = False

    @property
    def _values(self) -> FormValues:
        return self._lines.values

    @property
    def value(self) -> JsonObject:
        return self._json_value if self._is_json else self._values.value

    @property
    def has_unsaved_input(self) -> bool:
        return self._has_problem or not identical(self.value, self._first_value)

    @property
    def _has_problem(self) -> bool:
        return bool(self._json_problem if self._is_json else self._values.problems)

    def contents(self) -> ComposeResult:
        yield from (self._lead, self._lines, self._area, self._status)

    def on_mount(self) -> None:
        self._show(as_json=not self._values.fields)

    def on_key(self, event: events.Key) -> None:
        if key_name(event.key) in self._keys("form"):
            self._switch_mode()
        elif key_name(event.key) in self._keys("save"):
            save = self._on_save or self._finish
            save()
        elif key_name(event.key) in self._keys("undo"):
            self._restore_text()

    def _keys(self, action_id: str) -> list[str]:
        return cast(SessionApp, self.app).keymap.keys(action_id, "field")

    def _show(self, *, as_json: bool) -> None:
        self._json_value = self.value
        self._is_json = as_json
        self.set_class(as_json, "-json")
        self._lines.display = not as_json
        self.show_keys(" · ".join(self._key_hints()))
        if as_json:
            self._area.border_title = "JSON"
            self._first_json_value = self._json_value
            self._json_string_paths = holder_paths(self._first_json_value)
            self._area.show(write(self._first_json_value), select_all=not self._first_json_value)
            self._update_status()
        else:
            self._select_field(self._lines.cursor)

    def _key_hints(self) -> list[str]:
        hints = ["enter next", "^j new line"]
        if switch_keys := self._keys("form"):
            if not self._is_json:
                hints.append(f"{switch_keys[0]} JSON")
            elif form_fields(self._schema, self.value):
                hints.append(f"{switch_keys[0]} form")
        if save_keys := self._keys("save"):
            hints.append(f"{short_key(save_keys[0])} save")
        hints.append(f"{CANCEL_KEY} leave")
        return hints

    def _switch_mode(self) -> None:
        """Go from the fields to JSON, or back."""
        if self._has_problem:
            self._show_problem("Correct it first.")
        elif not self._is_json:
            self._show(as_json=True)
        elif fields := form_fields(self._schema, self.value):
            self._lines.values = FormValues(fields, self.value)
            self._show(as_json=False)

    def _select_field(self, index: int) -> None:
        self._lines.select(index)
        index = self._lines.cursor
        field = self._values.fields[index]
        self._area.border_title = Content(one_line(shorten(field.label)))
        is_word = field.kind not in ("string", "json") and not field.is_list
        names = () if field.is_list else completions_for(field)
        self._area.show(self._values.texts[index], names, select_all=is_word)
        self._update_status()

    def _on_typed(self) -> None:
        self._was_warned = False
        if self._is_json:
            try:
                self._json_value = self._parse_object(self._area.exact_text)
                self._json_problem = ""
            except EvalSetError as error:
                # Go back to the first value. The last valid one may be only half typed.
                self._json_value = self._first_json_value
                self._json_problem = problem_text(error)
        else:
            self._values.set_text(self._lines.cursor, self._area.exact_text)
            self._lines.repaint()
        self._update_status()
        if self._on_change:
            self._on_change(self.value, self._draft() if self._has_problem else None)

    def _parse_object(self, text: str) -> JsonObject:
        if not text.strip():
            return {}
        if text.lstrip()[0].isalpha():  # pairs such as city=Oslo
            return parse_arguments(text)
        value: JsonObject = require_object(read_json(text, self.value))
        require_held_json(value, self._json_string_paths)
        return value

    def _draft(self) -> str:
        """Return all that was typed, as the JSON field would keep it."""
        if self._is_json:
            return self._area.exact_text
        values = self._values
        lines = [write(self.value)]
        for index in values.problems:
            lines.append(f"{values.fields[index].label}: {values.texts[index]}")
        return "\n".join(lines)

    def _update_status(self, advice: str = "") -> None:
        if self._is_json:
            problem = self._json_problem
            text = "✓ valid" if self.value else "Type JSON, or pairs such as  city=Oslo, days=3"
        else:
            problem = self._values.problems.get(self._lines.cursor, "")
            text = self._describe_field()
        if problem:
            self._show_status(f"✗ {problem}\n{advice}", is_bad=True)
        else:
            self._show_status(text, is_bad=False)

    def _describe_field(self) -> str:
        field = self._values.fields[self._lines.cursor]
        details = [kind_text(field)]
        if field.required:
            details.append("required")
        if self._schema and not field.is_known:
            details.append("not in the schema")
        if field.examples:
            details.append(f"such as {shorten(', '.join(field.examples), 50)}")
        return " · ".join(filter(None, details)) + "\n" + field.description[:600]

    def _show_status(self, text: str, *, is_bad: bool) -> None:
        self._status.set_class(is_bad, "-invalid")
        self._status.update(text)

    def _show_problem(self, advice: str) -> None:
        if not self._is_json and self._lines.cursor not in self._values.problems:
            self._select_field(min(self._values.problems))
        self._update_status(advice)

    def _finish(self) -> None:
        if self._has_problem:
            if undo_keys := self._keys("undo"):
                self._show_problem(f"Correct it, or restore it with {undo_keys[0]}.")
            else:
                self._show_problem("Correct it.")
            return
        try:
            if self._commit and self.is_active:
                self._commit(self.value)
        except EvalSetError as error:
            self._show_status(f"✗ {error}", is_bad=True)
            return
        self.was_completed = True
        self.answer(self.value)

    def action_cancel(self) -> None:
        if self._commit and self.has_unsaved_input:
            options = [Option("Save them", True, key="s"), Option("Discard them", False, key="d")]
            self.app.push_screen(Choose("Keep your changes?", options), self._leave)
        elif self._has_problem and not self._was_warned:
            self._was_warned = True
            count = 1 if self._is_json else len(self._values.problems)
            what = "this text" if count == 1 else f"the {count} texts marked ✗"
            self._show_problem(f"Press {CANCEL_KEY} again to discard {what} and keep the rest.")
        else:
            if self._has_problem and self._on_change and self.is_active:
                self._on_change(self.value, None)
            self.answer(None if identical(self.value, self._first_value) else self.value)

    def _leave(self, should_save: bool | None) -> None:
        """Act on the answer to "Keep your changes?". With no answer, the form stays open."""
        if should_save:
            self.call_later(self._finish)
        elif should_save is False:
            self.call_later(self.answer, None)

    def action_enter(self) -> None:
        is_unfinished_object = self._has_problem and self._area.exact_text.lstrip().startswith("{")
        if self._is_json and is_unfinished_object:
            self.action_break_line()
        elif not self._is_json and self._lines.cursor + 1 < len(self._values.fields):
            self.action_step(1)
        else:
            self._finish()

    def action_tab(self) -> None:
        self._area.accept_completion()
        if self._is_json:
            self._finish()
        else:
            self.action_enter()

    def action_step(self, step: int) -> None:
        if not self._is_json:
            self._select_field(self._lines.cursor + step)

    def action_line(self, step: int) -> None:
        """Move up or down in the text. From its first or last line, go to the next field."""
        if not self._area.move_line(step):
            self.action_step(step)

    def action_break_line(self) -> None:
        self._area.type_text("\n")

    def _restore_text(self) -> None:
        if self._is_json:
            self._area.show(write(self._first_json_value))
        else:
            self._area.show(self._values.initial_texts[self._lines.cursor])
        self._on_typed()
        self.action_step(0)  # selects the same field again, which restores its completion
