"""Asking for a new set, and making it."""

import os
from collections.abc import Callable
from functools import partial
from itertools import chain, count
from pathlib import Path

from evalset._base.working_folder import short_path, working_folder
from evalset._document.document import Document
from evalset._model.messages import Format
from evalset_tui.shell.session import Host
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import choose_format
from evalset_tui.ui.dialogs.paths import PathSuggester, path_question, set_path


def start_folder(app: Host) -> Path:
    """The folder that was asked for, else the working one if the open set is below it."""
    path = app.session.document.path if app.session else None
    if app.folder or path is None or path.is_relative_to(working_folder()):
        return working_folder() / (app.folder or "")
    return path.parent


async def ask_new_set(app: Host) -> Callable[[], Document] | None:
    from evalset._document.new_set import usual_format

    def check(answer: str) -> str | None:
        return "That file exists already." if os.path.lexists(set_path(answer, folder)) else None

    folder = _sets_folder(app)
    names = chain(["evaluation-set.json"], map("evaluation-set-{}.json".format, count(2)))
    unused = next(folder / name for name in names if not os.path.lexists(folder / name))
    suggested = str(short_path(unused))
    answer = await app.ask(
        Ask("New set", path_question(folder), suggested, check=check, suggester=PathSuggester())
    )
    if not answer:
        return None
    path = working_folder() / set_path(answer, folder)
    format = await app.ask(choose_format("New set: which format?", usual_format(path)))
    return partial(_create, app, path, format) if format else None


def _sets_folder(app: Host) -> Path:
    """The folder for a new set, chosen so that the SDK finds the project's evaluators."""
    if app.session and app.session.document.path:
        return app.session.document.path.parent
    base = start_folder(app)
    if base.name == "eval-sets":
        return base
    parents = (base, base / "evaluations", base / "evals")
    kinds = ("evaluators", "eval-sets")
    used = (parent for parent in parents if any(os.path.isdir(parent / kind) for kind in kinds))
    return next(used, base / "evaluations") / "eval-sets"


def _create(app: Host, path: Path, format: Format) -> Document:
    from evalset._document.new_set import evaluators_text, new_set, save_new

    document = new_set(path, format)
    save_new(document)

    def announce() -> None:
        if app.session and app.session.document is document:
            style = "good" if document.context.evaluator_ids else "warning"
            app.session.say(f"Made a {format} set. {evaluators_text(document)}", style)

    app.call_later(announce)  # once the caller has put it on screen
    return document
