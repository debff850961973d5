"""Records what UiPath's results file lacks. It runs in the runner, and cannot import evalset.

This folder is on the runner's PYTHONPATH, so Python imports this file as it starts. Beside the
results file, it writes a journal with one JSON object a line:

    {"event": "started", "case": ID}
    {"event": "evaluated", "case": ID, "evaluator": ID, "type": "ERROR" or "BOOLEAN"}
    {"event": "finished", "case": ID, "entry": its part of the results file, as JSON text}

That changes no result. If the SDK is not as expected, there is no journal and the run goes on.
If the judges are to use the user's own model, this also runs the script that arranges it.
"""

import json
import os
import runpy
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

OWN_MODEL_HOOK = os.environ.get("EVALSET_HOOK")  # read now, before the project's .env can set it


def write_event(event: str, case: Any, **fields: str) -> None:
    results_file = sys.argv[sys.argv.index("--output-file") + 1]
    with open(f"{results_file}.journal", "a", encoding="ascii") as journal:
        journal.write(json.dumps({"event": event, "case": case.id, **fields}) + "\n")


def record_cases(module: Any) -> None:
    from inspect import iscoroutinefunction  # here, since every Python of the run loads this file

    runtime = module.UiPathEvalRuntime
    run_case = runtime._execute_eval
    run_evaluator = runtime.run_evaluator
    if not (iscoroutinefunction(run_case) and iscoroutinefunction(run_evaluator)):
        return

    async def run_recorded_case(self: Any, *arguments: Any, **options: Any) -> Any:
        with suppress(Exception):
            write_event("started", arguments[0])
        result = await run_case(self, *arguments, **options)
        with suppress(Exception):
            entry = json.dumps(result.model_dump(by_alias=True), default=str)
            write_event("finished", arguments[0], entry=entry)
        return result

    async def run_recorded_evaluator(self: Any, *arguments: Any, **options: Any) -> Any:
        result = await run_evaluator(self, *arguments, **options)
        with suppress(Exception):
            result_type = result.score_type.name
            if result_type != "NUMERICAL":
                evaluator = options["evaluator"].id
                write_event(
                    "evaluated", options["eval_item"], evaluator=evaluator, type=result_type
                )
        return result

    runtime._execute_eval = run_recorded_case
    runtime.run_evaluator = run_recorded_evaluator


def use_own_model(module: Any) -> None:
    if OWN_MODEL_HOOK:
        runpy.run_path(OWN_MODEL_HOOK, run_name="__main__")


def keep_lines_whole(module: Any) -> None:
    """Stop rich from treating the log file as an old Windows console.

    It would flush after every styled word. The SDK ends the line at each flush, so no line of its
    log could be read.
    """
    module.detect_legacy_windows = lambda: False


PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "uipath.eval.runtime.runtime": record_cases,
    "uipath._cli._evals._runtime": record_cases,  # its place in older versions
    "uipath._cli.cli_eval": use_own_model,
}
if sys.platform == "win32":
    PATCHES["rich.console"] = keep_lines_whole


class PatchOnImport:
    """An import hook, so that a Python that never uses these modules does not import them."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in PATCHES:
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            with suppress(AttributeError):
                PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch
        patched: ModuleSpec = spec
        return patched


def import_hidden_sitecustomize() -> None:
    """Import the user's own `sitecustomize.py`, if there is one. This file hides it."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, PatchOnImport())
    import_hidden_sitecustomize()
