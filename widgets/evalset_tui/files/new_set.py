"""Asks for the path, format and evaluators of a new set, and creates it."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.styled import Paragraph
from evalset._base.text import numbered_names
from evalset._base.working_folder import short_path, working_folder
from evalset._document.document import Document
from evalset._model.evaluator_kinds import KEY_FACTS, EvaluatorKind
from evalset._model.format_traits import SET_TRAITS
from evalset._model.messages import Format
from evalset._project.workspace import Workspace, sets_folder
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option, choose_format
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_set_path, path_question

if TYPE_CHECKING:
    from evalset._document.new_set import EvaluatorSuggestion


def start_folder(app: SessionApp) -> Path:
    """Return the folder in which to look for sets.

    It is the folder that the user named, or else the working folder. If the open set is outside
    the working folder, it is that set's folder.
    """
    if app.folder:
        return app.folder
    path = app.session.document.path if app.session else None
    if path is None or path.is_relative_to(working_folder()):
        return working_folder()
    return path.parent


async def ask_new_set(app: SessionApp) -> Callable[[], Document] | None:
    """Return a function that creates the set, or None if the user cancels."""
    from evalset._document.new_set import usual_format

    def check(answer: str) -> str | None:
        return (
            "That file exists already." if os.path.lexists(parse_set_path(answer, folder)) else None
        )

    opened = app.session.document.path if app.session else None
    folder = opened.parent if opened else sets_folder(start_folder(app))
    paths = (folder / f"{stem}.json" for stem in numbered_names("evaluation-set", "-"))
    unused = next(path for path in paths if not os.path.lexists(path))
    suggested = str(short_path(unused))
    answer = await app.ask(
        Ask(
            "New set",
            path_question(folder),
            initial=suggested,
            check=check,
            suggester=PathSuggester(),
        )
    )
    if not answer:
        return None
    path = parse_set_path(answer, folder)
    format = await app.ask(choose_format("New set: which format?", usual_format(path)))
    if not format:
        return None
    evaluators = await _ask_evaluators(app, path, format)
    return partial(_create, app, path, format, evaluators) if evaluators else None


async def _ask_evaluators(
    app: SessionApp, path: Path, format: Format
) -> Callable[[], EvaluatorSuggestion] | None:
    """Return a function that provides the new set's evaluators, or None on cancelling.

    The user is not asked if another set in the folder shows which evaluators to use, or if there
    is no agent and no evaluator.
    """
    from evalset._document.new_set import EvaluatorSuggestion, suggest_evaluators
    from evalset._features.evaluators.starter import create_starter, describe_starter

    workspace = Workspace(path)
    suggestion = await app.jobs.run(
        "Reading the other sets", partial(suggest_evaluators, path, format)
    )
    if suggestion.sibling or not (workspace.agent() or workspace.evaluators):
        return lambda: suggestion
    label, about = describe_starter(workspace)

    def starter(kind: EvaluatorKind | None = None) -> EvaluatorSuggestion:
        evaluator, _ = create_starter(workspace, kind)
        return EvaluatorSuggestion([evaluator])

    options: list[Option[Callable[[], EvaluatorSuggestion]]] = [Option(label, starter, key="s")]
    if SET_TRAITS[format].has_criteria:
        about.append(
            'If the agent is a language model, which rewords its answers, use "Key facts".'
        )
        facts_label, _ = describe_starter(workspace, KEY_FACTS)
        options.append(Option(facts_label, partial(starter, KEY_FACTS), key="k"))
    if suggestion.default_ids:
        names = ", ".join(evaluator.name for evaluator in suggestion.evaluators)
        options.append(Option(f"Attach {names}", lambda: suggestion, key="a"))
    options.append(
        Option("Choose later, in the Evaluators tab", lambda: EvaluatorSuggestion([]), key="l")
    )
    body = [Paragraph(text) for text in about]
    return await app.ask(Choose("New set: what should score it?", options, body))


def _create(
    app: SessionApp, path: Path, format: Format, evaluators: Callable[[], EvaluatorSuggestion]
) -> Document:
    from evalset._document.new_set import evaluators_text, new_set, save_new

    chosen = evaluators()
    document = new_set(path, format, chosen.default_ids)
    save_new(document)

    def announce() -> None:
        if app.session and app.session.document is document:
            style = "good" if document.context.evaluator_ids else "warning"
            text = evaluators_text(document, chosen.sibling)
            app.session.say(f"Made a {format} set. {text}", style)

    app.call_later(announce)  # once the caller has put it on screen
    return document
