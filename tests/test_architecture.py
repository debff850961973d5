"""Rules of docs/contributing.md that import-linter cannot check."""

import ast
import inspect
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset_tui.app import REGISTRY, EvalsetApp
from evalset_tui.shell.session import Session
from support.files import ROOT, SAMPLE, v1_case, v1_set, write_json

SOURCES = sorted([*ROOT.glob("editor/**/*.py"), *ROOT.glob("widgets/**/*.py")])
# These places are about the formats themselves: they detect one, name one, or migrate a set.
ABOUT_FORMATS = (
    "_features/check/context.py",
    "_features/check/rules/whole_set.py",
    "_features/merge/",
    "editing/migration_offer.py",
    "features/review/",
    "files/",
    "panes/titles.py",
)
# The names of its classes appear in the output of `evalset schema`, so they cannot change.
SCHEMA_SHAPES = ROOT / "editor/evalset/_formats/shapes.py"
# For each kind of addition: its one file, and the line that registers it.
ADDITIONS = {
    "evalset/_features/check/rules/shouting.py": """
from evalset._features.check.problem import Problem, declare_rules

def shouting(subject):
    if subject.case["name"].isupper():
        yield Problem("shouting", ("name",), "the name is in capitals")

declare_rules(warnings="shouting")
CHECKS = (shouting,)
""",
    "evalset/_features/importers/arrows.py": """
from evalset._base.notes import Notes
from evalset._features.importers.chat import Chat, Source
from evalset._model.messages import USER, ChatMessage

def read(text, name):
    if text.startswith(">>> "):
        chat = Chat(notes := Notes(), 1)
        chat.add(ChatMessage(USER, (text[4:],)))
        return Source(name, "arrows", notes, [chat])
""",
    "evalset_tui/features/greeting.py": """
from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature

FEATURE = Feature("Fun", [Action("greet", "", "Wave", lambda session: session.say("Hi there"))])
""",
}
REGISTRATIONS = {
    "evalset/_features/check/checker.py": ("RULE_MODULES = (", '"shouting",'),
    "evalset/_features/importers/sources.py": ("IMPORTERS = (", '"arrows",'),
    "evalset_tui/app.py": ("FEATURES = (", '"features.greeting",'),
    "evalset/_model/evaluator_kinds.py": (
        "\nKINDS = (",
        'EvaluatorKind("uipath-regex", "Regex", "it matches", Criterion("pattern", "Pattern")),',
    ),
}
USE_THE_ADDITIONS = """
import asyncio, pathlib
from evalset._cli.main import main
from support.driver import editing

main(["check", "eval-sets/set.json"])
main(["import", "chat", "--into", "other.json"])

async def edit():
    here = pathlib.Path.cwd()
    async with editing(here, here / "eval-sets/set.json") as ui:
        await ui.command("wave")
        await ui.shows("Hi there")
        await ui.press("right", "right", "right")
        await ui.shows("Pattern a+")

asyncio.run(edit())
"""


def test_an_addition_takes_one_file_and_one_line(tmp_path):
    code = tmp_path / "code"
    for package in ("editor/evalset", "widgets/evalset_tui"):
        shutil.copytree(ROOT / package, code / package.split("/")[1])
    for name, text in ADDITIONS.items():
        (code / name).write_text(text, "utf-8")
    for name, (anchor, line) in REGISTRATIONS.items():
        (code / name).write_text(
            (code / name).read_text("utf-8").replace(anchor, anchor + line), "utf-8"
        )
    criteria = {"a": {"pattern": "a+"}, "b": {}}
    write_json(
        tmp_path / "eval-sets/set.json", v1_set(v1_case(name="ONE", evaluationCriterias=criteria))
    )
    for id in "ab":
        evaluator = {
            "version": "1.0",
            "id": id,
            "evaluatorTypeId": "uipath-regex",
            "evaluatorConfig": {},
        }
        write_json(tmp_path / f"evaluators/{id}.json", evaluator)
    (tmp_path / "chat").write_text(">>> Hello", "utf-8")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(code), str(ROOT / "tests")])}
    command = [sys.executable, "-c", USE_THE_ADDITIONS]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "[shouting]" in done.stdout and "1 case from arrows" in done.stderr
    assert '"b" needs "pattern"' in done.stdout and "bad-evaluator" not in done.stdout


def test_only_the_model_spells_the_criteria_key():
    spelling = [path for path in SOURCES if "evaluationCriterias" in path.read_text("utf-8")]
    assert {path.parent.name for path in spelling} == {"_model"}


def test_features_ask_for_a_trait_and_not_for_a_format():
    comparison = re.compile(r'[=!]= "(legacy|v1)"')
    comparing = set()
    for path in SOURCES:
        is_in_model = path.parent.name in ("_model", "_formats")
        if not is_in_model and comparison.search(path.read_text("utf-8")):
            comparing.add(path.relative_to(ROOT).as_posix().split("/", 2)[2])
    assert {name for name in comparing if not name.startswith(ABOUT_FORMATS)} == set()


def test_each_class_has_a_name_of_its_own():
    counts = Counter()
    for path in SOURCES:
        if path == SCHEMA_SHAPES:
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ClassDef):
                counts[node.name.lstrip("_")] += 1
    assert {name for name, count in counts.items() if count > 1} <= {"Row"}


def test_only_one_package_overrides_or_imports_private_parts_of_textual():
    users = set()
    for name, module in list(sys.modules.items()):
        for kind in vars(module).values() if name.startswith("evalset_tui") else ():
            if not inspect.isclass(kind) or kind.__module__ != name:
                continue
            bases = [base for base in kind.__mro__ if base.__module__.startswith("textual")]
            own = (key for key, value in vars(kind).items() if inspect.isfunction(value))
            private = [key for key in own if key.startswith("_") and not key.startswith("__")]
            if any(key in vars(base) for base in bases for key in private):
                users.add(name)
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("textual"):
                assert "._" not in node.module, path
    assert {name.rpartition(".")[0] for name in users} == {"evalset_tui.ui.textual_private"}


def test_the_first_frame_waits_for_no_slow_import():
    code = "import sys, evalset._cli.main, evalset_tui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "evalset_tui.screen" in loaded
    slow = ("pydantic", "jsonschema", "openai", "evalset._features.", "textual.widgets._text_area")
    assert [name for name in loaded if name.startswith(slow)] == []


def test_a_session_works_without_a_screen():
    session = Session(EvalsetApp(None), Document.open(SAMPLE["legacy"]), REGISTRY.tabs)
    session.select(session.document.find("Greeting").key)
    session.type_in_row()
    session.field.insert(" Anyone?")
    session.refresh()
    assert session.row.text == session.view.prompt.message.text == "Hello! Anyone?"


@pytest.mark.parametrize("change", ["edit", "undo", "redo", "save"])
def test_a_read_only_document_refuses_every_change(change, tmp_path):
    document = Document.open(path := write_json(tmp_path / "set.json", v1_set(v1_case())))
    document.read_only, before = True, path.stat()
    with pytest.raises(EvalSetError, match="read-only"):
        getattr(document, change)(*["Title"] if change == "edit" else [])
    assert path.stat().st_ino == before.st_ino
