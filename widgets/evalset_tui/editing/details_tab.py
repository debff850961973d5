"""The tab for names and facts, of the case and of the set."""

from evalset._document.fields import Field, header_field, path_field
from evalset._document.state import Case
from evalset._model.header import evaluator_ids
from evalset._model.keys import get_field
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import Row, field_row, heading
from evalset_tui.shell.session import Session, Tab

_LABEL = 13


def name_field(session: Session, case: Case) -> Field:
    return path_field("case name", "line", case.node.value, session.document.format, ("name",))


def _rows(session: Session) -> list[Row]:
    document, case, rows = session.document, session.case, []
    if case is not None:
        value = session.document.stamper.as_last_stamped(case).value
        rows.append(heading("Case", gap=False))
        if isinstance(value, dict):
            rows.append(_editable("Name", name_field(session, case)))
            if isinstance(value.get("description"), str):
                about = path_field("description", "text", value, document.format, ("description",))
                rows.append(_editable("Description", about))
            rows += _facts(
                Id=case.id,
                Created=get_field(value, "createdAt"),
                Updated=get_field(value, "updatedAt"),
            )
        whole = path_field("case", "json", case.node.value, document.format, ())
        rows.append(
            Row((), "JSON".ljust(_LABEL), "the whole case", "key", "muted", field=lambda: whole)
        )
    header = document.state.header
    names = [
        document.evaluators[each].name if each in document.evaluators else each
        for each in evaluator_ids(header)
    ]
    return [
        *rows,
        heading("Set", gap=bool(rows)),
        _editable("Name", header_field("set name", "line", header, "name")),
        _editable("Description", header_field("set description", "text", header, "description")),
        *_facts(
            Id=header.get("id"),
            Format=document.format,
            Evaluators="\n".join(names) or "none",
            File=document.path,
        ),
    ]


def _editable(label: str, value: Field) -> Row:
    row = field_row(label.ljust(_LABEL), value)
    # The set and the case both have a name: their rows must not have the same path.
    return row._replace(path=("+set", *value.path)) if value.in_header else row


def _facts(**facts: object) -> list[Row]:
    return [Row(None, name.ljust(_LABEL), str(fact)) for name, fact in facts.items() if fact]


FEATURE = Feature(tabs=[Tab("details", lambda session: "Details", _rows)])
