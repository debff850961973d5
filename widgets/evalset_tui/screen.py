"""The editor screen: it composes the panes and redraws them when the session changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from evalset_tui.panes.case_list import CasesPane
from evalset_tui.panes.header import HeaderBar
from evalset_tui.panes.layout import Panes
from evalset_tui.panes.outline import Outline
from evalset_tui.panes.preview import PreviewPane
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.case_filter import open_filter
from evalset_tui.shell.session import Session
from evalset_tui.ui.key_names import is_printable

if TYPE_CHECKING:
    from evalset_tui.panes.field_editor import FieldEditor
    from evalset_tui.panes.find_bar import FindBar


class EditorScreen(ActionScreen[None]):
    AUTO_FOCUS = ""
    HELP_INTRO = "Arrows move. A click on a text edits it; one on its left selects it."
    FOOTER: ClassVar[Mapping[str, str]] = {
        "cases": "help save palette clear_filter open_case marked_menu compose run_cases find"
        " filter judge_model rescore next_failure adopt adopt_and_next migrate convert_to_legacy"
        " review quit compare new_case import scores undo rename_case duplicate_case delete_case",
        "outline": "help save palette discard_draft store_as_text edit back compose run_cases find"
        " judge_model rescore next_failure key_facts adopt adopt_and_next add add_tool_call delete"
        " form migrate toggle_error review rename_case convert_to_legacy quit compare import undo"
        " fork_case continue_case",
        "preview": "help save palette show_other_side exact_text back run_cases find migrate"
        " preview_format toggle_ids fold_preview save_as next_pane quit",
        "field": "help save palette store_as_text next_turn accept_line leave_field key_facts"
        " call_tool break_line form run_cases find next_field undo peek quit",
        "find": "help save palette find_down close_find find_up",
        "filter": "help save palette accept_filter clear_filter quit",
    }

    def __init__(self, session: Session, services: Sequence[Callable[[Session], object]]) -> None:
        super().__init__(session.app.keymap, session.app.jobs)
        self.session = session
        self._services = services
        self.header = HeaderBar(session)
        self.cases = CasesPane(session)
        self.outline = Outline(session, lambda: self.field)
        self.preview = PreviewPane(session)
        self._middle = Container(self.outline, id="outline")
        self._field: FieldEditor | None = None
        self._find_bar: FindBar | None = None
        self.panes = Panes(session, self.cases, self._middle, self.preview)
        self._widget_by_scope: dict[str, Widget] = {
            "cases": self.cases.lines,
            "outline": self.outline,
            "preview": self.preview.lines,
            "filter": self.cases.filter,
        }
        self._focused_scope = ""
        self._next_turn = self.keymap.action("next_turn", FIELD)

    @property
    def field(self) -> FieldEditor:
        """The field editor. A TextArea is slow to load, so it is created after the first frame."""
        if self._field is None:
            from evalset_tui.panes.field_editor import FieldEditor

            self._field = FieldEditor(self.session)
            self._widget_by_scope["field"] = self._field
            self._middle.mount(self._field)
        return self._field

    @property
    def find_bar(self) -> FindBar:
        """The find bar. It is created when it is first opened."""
        if self._find_bar is None:
            from evalset_tui.panes.find_bar import FindBar

            self._find_bar = FindBar(self.session)
            self._widget_by_scope["find"] = self._find_bar.input
            self.mount(self._find_bar, after=self.panes)
        return self._find_bar

    def compose(self) -> ComposeResult:
        yield from (self.header, self.panes, self.notice, self.footer)

    def on_mount(self) -> None:
        self.session.watchers.append(self.redraw)
        self.session.refresh()
        self.call_after_refresh(self._after_first_frame)
        for service in self._services:
            self.session.service(service)

    def _after_first_frame(self) -> None:
        self.field.redraw()
        self.session.app.typeahead.note_busy()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if self._field is None:
            event.refresh_styles = False  # they were applied a moment ago, on mounting

    def on_unmount(self) -> None:
        self.session.close()

    @property
    def scope(self) -> str:
        return self.session.scope

    @property
    def target(self) -> Session:
        return self.session

    def press(self, key: str) -> bool:
        return self.session.service(StrayTyping).intercept(key) or super().press(key)

    def after_action(self) -> None:
        self.session.refresh()

    def commands(self) -> list[Action[Any]]:
        return [action for action in super().commands() if action.scopes & PANES]

    def perform(self, action: Action[Any]) -> None:
        if self.scope not in action.scopes:  # chosen in the palette
            self.session.enter(min(action.scopes & PANES))  # `min` always picks the same pane
        super().perform(action)

    def redraw(self) -> None:
        if self._field or self.session.field:
            self.field.redraw()
        if self._find_bar or self.session.find.is_open:
            self.find_bar.redraw()
        self.cases.redraw()
        self.panes.fit()
        # Only a change moves the focus, so that a redraw does not undo a click.
        if self._focused_scope != self.scope or self.focused is None:
            self._focused_scope = self.scope
            self.set_focus(self._widget_by_scope[self.scope], scroll_visible=False)
        self.outline.redraw()
        self.preview.redraw()
        self.panes.redraw()
        self.header.redraw()
        self.draw_footer(self._footer_labels())

    def _footer_labels(self) -> tuple[tuple[str, str], ...]:
        """Return hints that say what a key does here, where the usual ones would be vague."""
        if self.scope == "outline":
            row = self.session.row
            row_hints = row.hints if row else ()
            # An empty label hides the hint.
            return (("back", "Cases"), ("rename_case", ""), *row_hints)
        if self.scope != "field":
            return ()
        if self._next_turn.is_available(self.session):
            return (("leave_field", "Finish chat"), ("key_facts", ""))
        return (("key_facts", "Require words"),)

    def on_resize(self) -> None:
        self.panes.fit()

    def on_descendant_focus(self) -> None:
        """Tell the session when the mouse moves the focus."""
        focused = self.focused
        if focused is None or focused is self._widget_by_scope[self.scope]:
            return
        if focused is self.cases.filter:
            open_filter(self.session)
        elif pane := self.panes.pane_of(focused):
            self.session.enter(pane)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        """Scroll the rows under a field that cannot scroll any further itself."""
        if self.session.field and self.field.region.contains_point(event.screen_offset):
            step = -1 if isinstance(event, events.MouseScrollUp) else 1
            self.outline.jump(self.outline.top + step * round(self.app.scroll_sensitivity_y))

    on_mouse_scroll_up = on_mouse_scroll_down

    def on_outline_activated(self) -> None:
        self.session.run_action("edit")

    def on_text_area_selection_changed(self, event: events.Event) -> None:
        event.stop()
        self.preview.redraw()

    def on_paste(self) -> None:
        """Explain why nothing was pasted. This is called only if no field took the paste."""
        if self.scope in PANES:
            advice = f"open a field first, or import a chat with {self.session.key('import')}"
            self.session.say(f"Nothing was pasted: {advice}.", "warning")


class StrayTyping:
    """Catches text that is typed while no field is open, and explains how to edit.

    A space on its own marks a case or unfolds a row. After a stray character, it is text too.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last_place: object = None  # the pane and the selection of the last stray character

    def intercept(self, key: str) -> bool:
        """If the key is stray text, explain how to edit and return True."""
        session = self._session
        place = (session.scope, session.document.selection)
        is_between_words = key == "space" and self._last_place == place
        self._last_place = None
        if session.scope not in PANES or not is_printable(key):
            return False
        if not is_between_words and session.app.keymap.action_for(key, session.scope, session):
            return False
        self._last_place = place
        session.say(f"Nothing was typed. {self._advice()}")
        return True

    def _advice(self) -> str:
        session = self._session
        edit = session.key("edit", "outline")
        if session.case is None:
            return f"Press {session.key('new_case')} to add a case."
        if session.scope == "cases":
            return f"To edit this case, press {session.key('open_case')}, then {edit} on a text."
        if session.scope == "preview":
            return f"To edit, press {session.key('back')} to leave the preview, then {edit}."
        if session.row and (session.row.field or session.row.activate):
            return f"Press {edit} to edit the selected row."
        return f"Select a text with the arrow keys, and press {edit} to edit it."
