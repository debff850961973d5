"""Creating and editing evaluator files. These are written at once, outside the set's undo."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._document.case_names import distinct_name
from evalset._features.agent.form_fields import form_fields
from evalset._features.evaluators import settings as evaluator_settings
from evalset._json.values import JsonObject
from evalset._model.evaluator_kinds import EvaluatorKind, creatable_kinds
from evalset._model.evaluators import Evaluator
from evalset._model.keys import RESPONSE_KEY
from evalset_tui.editing.agent_catalog import knowledge
from evalset_tui.editing.form_dialog import Form
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_AT_ONCE = "The file is saved at once, and undo does not take that back."
_ONLY_LEGACY = (
    "Contains and tool-call evaluators need criteria for each case, which only a v1 set can hold."
)
_FIRST_TEXT = f"{RESPONSE_KEY}[0].contentParts[0].data.inline"


async def create_evaluator(ui: EditorScreen) -> None:
    ui.require_writable()
    format = ui.document.format
    _folder(ui)
    options = [
        Option(kind.title + (" (legacy)" if kind.family != format else ""), kind, key, kind.about)
        for key, kind in zip("123456789abcd", creatable_kinds(format), strict=False)
    ]
    why = [Paragraph(_ONLY_LEGACY, "muted")] if format == "legacy" else []
    if (kind := await ui.host.ask(Choose("New evaluator", options, why))) is None:
        return
    made: list[Evaluator] = []
    title, first = f"New evaluator: {kind.title}", first_settings(ui, kind)
    if await _fill(ui, title, kind, first, lambda new: made.append(write_new(ui, kind, new))):
        await attach(ui, [made[0].id], f"Saved {made[0].path.name}. ")


def first_settings(ui: EditorScreen, kind: EvaluatorKind) -> JsonObject:
    names = {evaluator.name for evaluator in ui.document.evaluators.values()}
    model = next(iter(_models(ui, kind)), "")
    return evaluator_settings.first_settings(kind, distinct_name(kind.title, names), model)


def write_new(ui: EditorScreen, kind: EvaluatorKind, settings: JsonObject) -> Evaluator:
    document = ui.document
    document.reload_workspace()
    taken = {*document.evaluators, *document.context.evaluator_ids}
    document.reload_workspace()
    return evaluator_settings.create(_folder(ui), kind, settings, taken)


async def edit_settings(ui: EditorScreen, id: str) -> None:
    ui.require_writable()
    ui.document.reload_workspace()  # another program may have changed it
    evaluator = ui.document.evaluators.get(id)
    if evaluator is None or (kind := evaluator.kind) is None:
        raise EvalSetError("Its file has changed, and no longer holds this evaluator.")
    path, old = evaluator.path, evaluator_settings.settings_of(evaluator, kind)
    if await _fill(
        ui, path.name, kind, old, lambda new: evaluator_settings.update(path, kind, old, new)
    ):
        ui.document.reload_workspace()
        if ui.document.evaluators.get(id) != evaluator:
            ui.say(f"Saved {path.name}, for every set that uses it.", "good")


async def _fill(
    ui: EditorScreen,
    title: str,
    kind: EvaluatorKind,
    settings: JsonObject,
    save: Callable[[JsonObject], None],
) -> bool:
    outputs = form_fields(knowledge(ui).side_schema("output", hidden_key=RESPONSE_KEY), {})
    targets = ["*", *(slot.label for slot in outputs)]
    if ui.view and ui.view.is_conversation:
        targets += [RESPONSE_KEY, _FIRST_TEXT]
    schema = evaluator_settings.settings_schema(kind, targets, _models(ui, kind))
    form = Form(title, schema, settings, about=_AT_ONCE, commit=save)
    return await ui.host.ask(form) is not None


def _models(ui: EditorScreen, kind: EvaluatorKind) -> list[str]:
    """The agent's own, then those that the project's judges use."""
    project = knowledge(ui).project
    models = [project.model] if project else []
    for evaluator in ui.document.evaluators.values():
        if other := evaluator.kind:
            models.append(evaluator_settings.settings_of(evaluator, other).get("model", ""))
    named = [
        m for m in models if isinstance(m, str) and m not in ("", evaluator_settings.SAME_AS_AGENT)
    ]
    can_follow_agent = kind.family == "legacy" and bool(project and project.model)
    return ([evaluator_settings.SAME_AS_AGENT] if can_follow_agent else []) + list(
        dict.fromkeys(named)
    )


def _folder(ui: EditorScreen) -> Path:
    if (folder := ui.document.workspace.evaluators_folder) is None:
        raise EvalSetError("Save the set first: evaluators are kept beside its folder.")
    return folder
