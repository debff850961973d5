"""Collects the text of a case for searching, row by row, as the tabs show it."""

from typing import NamedTuple

from evalset._document.state import DocumentCase
from evalset._json.style import INLINE
from evalset._json.values import JsonPath
from evalset._json.write import write
from evalset_tui.shell.find_box import is_label_searched, is_searched
from evalset_tui.shell.rows import FIRST_TAB, Row
from evalset_tui.shell.session import Session
from evalset_tui.ui.json_text import json_in, unpacked


class Passage(NamedTuple):
    text: str
    tab: str
    path: JsonPath | None  # the path of its row, or None for the case's name
    owner: str | None = None  # the evaluator that expects this text, unless it is shown by default


def case_passages(session: Session, case: DocumentCase) -> list[Passage]:
    """List the name and then the rows of each tab. A value that is shown twice is listed once."""
    passages = [Passage(case.name, FIRST_TAB, path=None)]
    seen: set[JsonPath | None] = {("name",)}
    other_owners = []
    with session.looking_at(case, owner=None):
        view = session.view
        for tab in session.tabs:
            in_tab = _tab_passages(session, tab)
            found = [passage for passage in in_tab if passage.path not in seen]
            passages += found
            seen.update(passage.path for passage in found)
            if tab != FIRST_TAB or view is None:
                continue
            for copies in (view.response, view.output, view.behavior):
                # Each group has copies that are equal. The first group is shown by default.
                for group in copies.groups:
                    seen.update(copy.path for copy in group)
                other_owners += [group[0].owner for group in copies.groups[1:]]

    # Where evaluators expect different things, the first tab shows one version at a time.
    for owner in dict.fromkeys(other_owners):  # without duplicates
        known = {passage.text for passage in passages}
        with session.looking_at(case, owner):
            found = _tab_passages(session, FIRST_TAB)
        for passage in found:
            if passage.text not in known:
                passages.append(passage._replace(owner=owner))
    return passages


def _tab_passages(session: Session, tab: str) -> list[Passage]:
    document = session.document
    passages = []
    for row in filter(is_searched, session.tabs[tab].rows(session)):
        label = row.label if is_label_searched(row) else ""
        draft = document.state.drafts.get((document.selection.case, row.path or ()))
        passages.append(Passage(label + (draft or _shown_text(row)), tab, row.path))
    return passages


def _shown_text(row: Row) -> str:
    """Return a row's text as it is drawn, with any JSON inside strings unpacked."""
    if not row.marks:
        embedded_json = json_in(row.value if row.is_json else row.text)
        if embedded_json is not None:
            return write(unpacked(embedded_json), INLINE)
    return write(unpacked(row.value), INLINE) if row.is_json else row.text
