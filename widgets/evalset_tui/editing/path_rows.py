"""Rows and edits for the fields and lists at a path of the selected case."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._document.conversation_edits import EditedCase, cannot_move, direction
from evalset._document.fields import Field, FieldKind
from evalset._json.values import Json, JsonObject, JsonPath, get_at, remove_at, set_at, update_at
from evalset._model.call_text import CALL_SIGN
from evalset_tui.editing.forms import fill_in
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Handler, Session

if TYPE_CHECKING:
    from evalset._features.agent.catalog import Spelling


def case_of(session: Session) -> JsonObject:
    """Return the JSON of the selected case. Rows that edit a case exist only if it is an object."""
    assert session.case is not None
    case: JsonObject = session.case.node.value
    return case


def case_field(
    title: str,
    kind: FieldKind,
    case: JsonObject,
    path: JsonPath,
    *,
    parse: Callable[[Json], Json] = lambda value: value,
    write: Callable[[JsonObject, Json], Json] | None = None,
    default: Json = None,
) -> Field:
    """Return a field for the value at `path`.

    `parse` converts the entered value to the stored one, or raises if it is not valid. `write`
    stores it in the case.
    """
    value = get_at(case, path, default)
    if kind != "json" and not isinstance(value, str):
        value = "" if value is None else str(value)

    def store(case: Json, view: object, new: Json) -> Json:
        stored = parse(new)
        return write(case, stored) if write else set_at(case, path, stored)

    return Field(title, kind, path, value, store)


def insert_item(
    session: Session, title: str, case: JsonObject, path: JsonPath, at: int | None, item: Json
) -> JsonPath:
    """Put `item` into the list at `path`, by default last. Select it, and return its path."""
    items = get_at(case, path) or []
    index = len(items) if at is None else at
    longer = [*items[:index], item, *items[index:]]
    item_path = (*path, index)
    session.apply(title, EditedCase(set_at(case, path, longer), item_path))
    return item_path


def as_list_item(row: Row, noun: str, path: JsonPath, add: Handler) -> Row:
    """Link a row to the list item at `path`, which can then be deleted and moved."""
    delete = partial(delete_at, noun=noun, path=path)
    move = partial(_move, noun=noun, path=path)
    return row._replace(add=add, delete=delete, move=move)


def delete_at(session: Session, noun: str, path: JsonPath) -> None:
    session.apply(f"Delete {noun}", EditedCase(remove_at(case_of(session), path), focus=None))


def _move(session: Session, step: int, noun: str, path: JsonPath) -> None:
    case = case_of(session)
    list_path = path[:-1]
    index = int(path[-1])
    items = list(get_at(case, list_path))
    target = index + step
    if not 0 <= target < len(items):
        raise cannot_move(step)
    items.insert(target, items.pop(index))
    moved = update_at(case, list_path, lambda _: items)
    session.apply(f"Move {noun} {direction(step)}", EditedCase(moved, (*list_path, target)))


async def ask_tool(
    session: Session, spelling: Spelling, initial: str = "", taken: tuple[str, ...] = ()
) -> str | None:
    from evalset_tui.ui.dialogs.ask_name import AskName

    session.document.require_writable()
    names = [name for name in session.catalog().tool_names(spelling) if name not in taken]
    how = "as the agent's project shows it" if spelling == "display" else "as the agent calls it"
    name = await session.ask(AskName("Tool", f"Its name, {how}", names, initial))
    if name in taken:
        raise EvalSetError(f"{name} is listed already.")
    return name


def tool_row(path: JsonPath, name_path: JsonPath, name: str, spelling: Spelling) -> Row:
    """Return a row with a tool's name. Enter changes the name, with completion."""

    async def rename(session: Session) -> None:
        if new_name := await ask_tool(session, spelling, name):
            session.apply(
                "Change tool", EditedCase(set_at(case_of(session), name_path, new_name), path)
            )

    return Row(
        path,
        label=CALL_SIGN,
        text=name,
        label_style="tool",
        style="tool",
        placeholder="(no name)",
        activate=rename,
    )


async def edit_arguments(
    session: Session, tool: str, field: Field, *, in_form: bool = False
) -> None:
    """Edit arguments in a form if the tool's parameters are known, and otherwise as JSON."""
    schema = session.catalog().arguments_schema(tool)
    session.select_in_case(field.path)
    if schema or in_form:
        await fill_in(session, field, schema)
    else:
        session.open_field(field)
