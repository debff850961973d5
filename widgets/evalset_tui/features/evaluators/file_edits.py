"""Creates and edits evaluator files. They are saved immediately, outside the set's undo."""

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
from evalset._model.keys import RESPONSE_KEY
from evalset_tui.editing.form_dialog import Form
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_SAVE_WARNING = "The file is saved immediately, and this cannot be undone."
_ONLY_LEGACY = (
    "Contains and tool-call evaluators need criteria for each case, which only v1 sets have."
)
_KIND_KEYS = "123456789abcd"
_FIRST_TEXT_TARGET = f"{RESPONSE_KEY}[0].contentParts[0].data.inline"


async def create_evaluator(session: Session) -> None:
    """Ask for a kind and its settings. Then save the new evaluator, and attach it."""
    session.document.require_writable()
    _evaluators_folder(session)  # If there is none, fail before the user fills in the form.
    kind = await session.ask(_kind_question(session))
    if kind is None:
        return
    evaluator: Evaluator | None = None

    def save(settings: JsonObject) -> None:
        nonlocal evaluator
        evaluator = save_new_evaluator(session, kind, settings)

    title = f"New evaluator: {kind.title}"
    form = _settings_form(session, title, kind, initial_settings(session, kind), save)
    if await session.ask(form) is not None:
        assert evaluator is not None
        await attach(session, [evaluator.id], prefix=f"Saved {evaluator.path.name}. ")


def _kind_question(session: Session) -> Choose[EvaluatorKind]:
    document = session.document
    options = []
    for key, kind in zip(_KIND_KEYS, creatable_kinds(document.format), strict=False):
        label = kind.title if kind.family == document.format else f"{kind.title} (legacy)"
        options.append(Option(label, kind, key=key, detail=kind.about))
    body = [] if document.traits.has_criteria else [Paragraph(_ONLY_LEGACY, "muted")]
    return Choose("New evaluator", options, body)


def initial_settings(session: Session, kind: EvaluatorKind) -> JsonObject:
    """Return the settings that a new evaluator starts with, including an unused name."""
    names = {evaluator.name for evaluator in session.document.evaluators.values()}
    models = _known_models(session, kind)
    model = models[0] if models else ""
    return evaluator_settings.initial_settings(kind, distinct_name(kind.title, names), model)


def save_new_evaluator(session: Session, kind: EvaluatorKind, settings: JsonObject) -> Evaluator:
    document = session.document
    document.reload_workspace()
    taken = {*document.evaluators, *document.context.evaluator_ids}
    evaluator = evaluator_settings.create(_evaluators_folder(session), kind, settings, taken)
    document.reload_workspace()
    return evaluator


async def edit_settings(session: Session, evaluator_id: str) -> None:
    session.document.require_writable()
    session.document.reload_workspace()  # Another program may have changed the file.
    evaluator = session.document.evaluators.get(evaluator_id)
    kind = evaluator.kind if evaluator else None
    if evaluator is None or kind is None:
        raise EvalSetError("This evaluator's file was changed or deleted on disk.")
    path = evaluator.path
    original = settings_of(evaluator, kind)
    has_written = False

    def save(new: JsonObject, old: JsonObject = original) -> None:
        nonlocal has_written
        try:
            has_written = evaluator_settings.update(path, kind, old, new)
        except SettingsConflictError as conflict:
            session.run(partial(resolve, conflict, old, new))
            raise  # This keeps the form open below the question, with all that was typed.

    async def resolve(
        conflict: SettingsConflictError, old: JsonObject, new: JsonObject, _: Session
    ) -> None:
        chosen = await session.ask(_conflict_question(conflict, new))
        if chosen is not None:
            save(chosen, conflict.with_disk_values(old))
            form.answer(chosen)

    form = _settings_form(session, path.name, kind, original, save)
    await session.ask(form)
    session.document.reload_workspace()
    if has_written:
        session.say(f"Saved {path.name}, for every set that uses it.", "good")


def _conflict_question(
    conflict: SettingsConflictError, entered: JsonObject
) -> Choose[JsonObject | None]:
    merged = conflict.with_disk_values(entered)
    body = []
    for key in conflict.keys:
        body.append(Paragraph(key, "strong"))
        for label, settings in (("On disk  ", merged), ("Yours    ", entered)):
            body.append(Paragraph(text_or_json(settings.get(key, "(not set)")), label=label))
    options: list[Option[JsonObject | None]] = [
        Option("Back to the form", None, "b"),
        Option("Overwrite with your values", entered, "o"),
        Option("Keep the values on disk, and save your other changes", merged, "k"),
    ]
    return Choose("The evaluator changed on disk", options, body)


def _settings_form(
    session: Session,
    title: str,
    kind: EvaluatorKind,
    settings: JsonObject,
    save: Callable[[JsonObject], None],
) -> Form:
    outputs = form_fields(session.catalog().side_schema("output", hidden_key=RESPONSE_KEY), {})
    targets = ["*", *(field.label for field in outputs)]  # "*" is the whole output
    if session.view and session.view.is_conversation:
        targets += [RESPONSE_KEY, _FIRST_TEXT_TARGET]
    schema = evaluator_settings.settings_schema(kind, targets, _known_models(session, kind))
    return Form(title, schema, settings, about=_SAVE_WARNING, commit=save)


def _known_models(session: Session, kind: EvaluatorKind) -> list[str]:
    """List the agent's own model, and then those that the project's judges use."""
    project = session.catalog().project
    models = [project.model] if project else []
    for evaluator in session.document.evaluators.values():
        if evaluator.kind:
            models.append(settings_of(evaluator, evaluator.kind).get("model", ""))
    texts = [model for model in models if isinstance(model, str)]
    named = [model for model in texts if model not in ("", SAME_AS_AGENT)]
    if kind.traits.allows_agent_model and project and project.model:
        named.insert(0, SAME_AS_AGENT)
    return list(dict.fromkeys(named))  # without duplicates


def _evaluators_folder(session: Session) -> Path:
    folder = session.document.workspace.evaluators_folder
    if folder is None:
        raise EvalSetError("Save the set first: evaluators are stored next to its folder.")
    return folder
