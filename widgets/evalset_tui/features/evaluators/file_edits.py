"""Creating and editing evaluator files. They are saved immediately, outside the set's undo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._document.case_names import distinct_name
from evalset._document.form_fields import form_fields
from evalset._features.evaluators import settings as evaluator_settings
from evalset._features.evaluators.settings import SAME_AS_AGENT, SettingsConflictError, settings_of
from evalset._json.values import JsonObject
from evalset._json.write import text_or_json
from evalset._model.evaluator_kinds import EvaluatorKind, creatable_kinds
from evalset._model.evaluators import Evaluator
from evalset._model.format_traits import SET_TRAITS
from evalset._model.keys import RESPONSE_KEY
from evalset_tui.editing.form_dialog import Form
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_SAVE_WARNING = "The file is saved immediately, and this cannot be undone."
_ONLY_LEGACY = (
    "Contains and tool-call evaluators need criteria for each case, which only v1 sets have."
)
_FIRST_TEXT = f"{RESPONSE_KEY}[0].contentParts[0].data.inline"


async def create_evaluator(session: Session) -> None:
    session.document.require_writable()
    format = session.document.format
    _folder(session)
    options = [
        Option(kind.title + (" (legacy)" if kind.family != format else ""), kind, key, kind.about)
        for key, kind in zip("123456789abcd", creatable_kinds(format), strict=False)
    ]
    why = [] if SET_TRAITS[format].has_criteria else [Paragraph(_ONLY_LEGACY, "muted")]
    if (kind := await session.ask(Choose("New evaluator", options, why))) is None:
        return
    created: list[Evaluator] = []
    title, first = f"New evaluator: {kind.title}", first_settings(session, kind)

    def save(settings: JsonObject) -> None:
        created.append(write_new(session, kind, settings))

    if await session.ask(_form(session, title, kind, first, save)) is not None:
        await attach(session, [created[0].id], f"Saved {created[0].path.name}. ")


def first_settings(session: Session, kind: EvaluatorKind) -> JsonObject:
    names = {evaluator.name for evaluator in session.document.evaluators.values()}
    model = next(iter(_models(session, kind)), "")
    return evaluator_settings.first_settings(kind, distinct_name(kind.title, names), model)


def write_new(session: Session, kind: EvaluatorKind, settings: JsonObject) -> Evaluator:
    document = session.document
    document.reload_workspace()
    taken = {*document.evaluators, *document.context.evaluator_ids}
    evaluator = evaluator_settings.create(_folder(session), kind, settings, taken)
    document.reload_workspace()
    return evaluator


async def edit_settings(session: Session, id: str) -> None:
    session.document.require_writable()
    session.document.reload_workspace()  # another program may have changed it
    evaluator = session.document.evaluators.get(id)
    if evaluator is None or (kind := evaluator.kind) is None:
        raise EvalSetError("This evaluator's file was changed or deleted on disk.")
    path, first, has_written = evaluator.path, settings_of(evaluator, kind), False

    def save(new: JsonObject, old: JsonObject = first) -> None:
        nonlocal has_written
        try:
            has_written = evaluator_settings.update(path, kind, old, new)
        except SettingsConflictError as conflict:
            session.run(partial(resolve, conflict, old, new))
            raise  # keeps the form open below the question, with all that was typed

    async def resolve(
        conflict: SettingsConflictError, old: JsonObject, new: JsonObject, _: Session
    ) -> None:
        if (chosen := await session.ask(_conflict_question(conflict, new))) is not None:
            save(chosen, conflict.with_disk_values(old))
            form.answer(chosen)

    form = _form(session, path.name, kind, first, save)
    await session.ask(form)
    session.document.reload_workspace()
    if has_written:
        session.say(f"Saved {path.name}, for every set that uses it.", "good")


def _conflict_question(
    conflict: SettingsConflictError, mine: JsonObject
) -> Choose[JsonObject | None]:
    theirs, body = conflict.with_disk_values(mine), []
    for key in conflict.keys:
        body.append(Paragraph(key, "strong"))
        for label, settings in (("On disk  ", theirs), ("Yours    ", mine)):
            body.append(Paragraph(text_or_json(settings.get(key, "(not set)")), label=label))
    options: list[Option[JsonObject | None]] = [
        Option("Back to the form", None, "b"),
        Option("Overwrite with your values", mine, "o"),
        Option("Keep the values on disk, and save your other changes", theirs, "k"),
    ]
    return Choose("The evaluator changed on disk", options, body)


def _form(
    session: Session,
    title: str,
    kind: EvaluatorKind,
    settings: JsonObject,
    save: Callable[[JsonObject], None],
) -> Form:
    outputs = form_fields(session.catalog().side_schema("output", hidden_key=RESPONSE_KEY), {})
    targets = ["*", *(field.label for field in outputs)]
    if session.view and session.view.is_conversation:
        targets += [RESPONSE_KEY, _FIRST_TEXT]
    schema = evaluator_settings.settings_schema(kind, targets, _models(session, kind))
    return Form(title, schema, settings, about=_SAVE_WARNING, commit=save)


def _models(session: Session, kind: EvaluatorKind) -> list[str]:
    """The agent's own, then those that the project's judges use."""
    project = session.catalog().project
    models = [project.model] if project else []
    for evaluator in session.document.evaluators.values():
        if other := evaluator.kind:
            models.append(settings_of(evaluator, other).get("model", ""))
    named = [m for m in models if isinstance(m, str) and m not in ("", SAME_AS_AGENT)]
    if kind.traits.allows_agent_model and project and project.model:
        named.insert(0, SAME_AS_AGENT)
    return list(dict.fromkeys(named))


def _folder(session: Session) -> Path:
    if (folder := session.document.workspace.evaluators_folder) is None:
        raise EvalSetError("Save the set first: evaluators are stored next to its folder.")
    return folder
