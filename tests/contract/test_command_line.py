"""Commands, flags, exit codes and JSON fields that scripts rely on. A release may only add."""

import json
import re
import shutil

import pytest

from support.agents import project  # noqa: F401
from support.files import SAMPLE, legacy_case, legacy_set, read_json, v1_case, v1_set, write_json
from support.json_fields import fields
from support.model_server import completion
from support.repository import Repository

FLAGS = {
    "": "--case --read-only --version",
    "demo": "",
    "check": "--fix --strict --json --only-sets --ignore -o --output",
    "convert": "--to -o --output --in-place --allow-loss --dry-run",
    "diff": "--rev --json -o --output",
    "review": "--rev -o --output",
    "show": "-o --output",
    "merge": "",
    "new": "--format --with-evaluators",
    "import": """
        --into --each-turn --format --map --sheet --answered --dry-run --encoding -o --output
        --skip-duplicates
    """,
    "generate": "--count --about --like --model --base-url --dry-run -o --output",
    "export": "--as -o --output",
    "schema": "-o --output",
    "run": """
        --case --entrypoint --min-score --workers --report --json --repeat --min-case-score --failed
        --evaluator --no-judges --save-baseline --baseline --tolerance --junit --markdown
        --retries --strict --update-baseline
        --runner-arg -o --output --judge-model --base-url
    """,
    "results": "--json -o --output",
    "audit": "--case --pass-score --json -o --output --judge-model --base-url --dry-run",
    "completion": "-o --output",
    "help": "",
}
EXIT_CODES = {
    "--version": 0,
    "--no-such-flag": 2,
    "missing.json": 2,
    "check set.json": 0,
    "check twins.json": 0,
    "check twins.json --strict": 1,
    "check twins.json --strict --ignore duplicate-name": 0,
    "check broken.json": 1,
    "check other.json --only-sets": 0,
    "check missing.json": 2,
    "check set.json --ignore no-such-code": 2,
    "convert set.json --to v1": 0,
    "convert set.json --to v1 -o out.json": 0,
    "convert set.json --to v1 --in-place": 0,
    "convert mocks.json --to legacy --dry-run": 1,
    "convert mocks.json --to legacy --allow-loss": 0,
    "convert broken.json --to v1": 2,
    "diff set.json set.json": 0,
    "diff set.json edited.json": 1,
    "diff set.json --rev HEAD": 0,
    "diff set.json broken.json": 2,
    "review set.json": 0,
    "review edited.json --rev HEAD": 1,
    "review set.json --rev no-such-revision": 2,
    "show set.json": 0,
    "show broken.json": 2,
    "merge set.json set.json edited.json": 0,
    "merge set.json edited.json rival.json": 1,
    "merge set.json set.json broken.json": 2,
    "new made.json --format legacy": 0,
    "new set.json": 2,
    "import chat.txt --into made.json --each-turn --format v1": 0,
    "import broken.json --into set.json": 2,
    "export set.json --as openai": 0,
    "export set.json --as markdown": 0,
    "export unreadable-case.json --as openai": 1,
    "schema legacy": 0,
    "schema v1": 0,
    "results set.json scored.json": 0,
    "results set.json crashed.json": 1,
    "results set.json other.json": 2,
    "run missing.json": 2,
    "run set.json --failed": 2,
    "run set.json --baseline missing.json": 2,
    "audit missing.json": 2,
    "demo shop": 0,
    "demo .": 2,
    "generate set.json --base-url http://127.0.0.1:8080/v1 --model m --dry-run": 0,
    "generate missing.json --dry-run": 2,
    "completion powershell": 0,
    "completion bash": 0,
    "completion zsh": 0,
    "completion fish": 0,
    "help": 0,
    "help run": 0,
    "help no-such-command": 2,
}
RESULT_FIELDS = """
    mean evaluators[].id evaluators[].name evaluators[].mean evaluators[].scale cases[].id
    cases[].name cases[].status cases[].score cases[].previous cases[].error cases[].output
    cases[].scores[].evaluator cases[].scores[].score cases[].scores[].reason
"""
JSON_FIELDS = {
    "check twins.json": """
        sets errors warnings fixed findings[].file findings[].line findings[].severity
        findings[].code findings[].message findings[].case findings[].caseId findings[].path
        findings[].fixable
    """,
    "diff set.json edited.json": """
        files scope
        same formats ignored set[].kind set[].section set[].turn set[].field set[].evaluators
        set[].before set[].after cases[].id cases[].name cases[].status cases[].changes[].kind
        cases[].changes[].section cases[].changes[].turn cases[].changes[].field
        cases[].changes[].evaluators cases[].changes[].before cases[].changes[].after
    """,
    "results set.json scored.json": RESULT_FIELDS,
}


def results(score, time):
    row = {"evaluatorId": "a", "result": {"score": score, "evaluationTime": time}}
    entry = {"evaluationName": "One", "evaluationRunResults": [row]}
    return {"evaluationSetName": "Set", "evaluationSetResults": [entry]}


@pytest.fixture
def files(tmp_path, monkeypatch, request):
    (folder := tmp_path / "sets").mkdir()
    monkeypatch.chdir(folder)
    for name, value in {
        "set": legacy_set(legacy_case()),
        "edited": legacy_set(legacy_case()),
        "rival": legacy_set(legacy_case(prompt="Good day")),
        "twins": legacy_set(legacy_case(), legacy_case(id="two")),
        "mocks": v1_set(v1_case(mockingStrategy={"type": "mockito", "behaviors": []})),
        "unreadable-case": legacy_set(legacy_case(conversationalInputs=1)),
        "other": {"port": 80},
        "scored": results(1, 0.1),
        "crashed": results(0, None),
    }.items():
        write_json(folder / f"{name}.json", value)
    (folder / "broken.json").write_text('{"evaluations": [', encoding="utf-8")
    (folder / "chat.txt").write_text("User: Hi\nAgent: Hello\n", encoding="utf-8")
    if "review" in request.node.name or "--rev" in request.node.name:  # the others need no git
        Repository(folder).commit()
    write_json(folder / "edited.json", legacy_set(legacy_case(prompt="Hey"), name="Renamed"))


@pytest.mark.parametrize("command", FLAGS)
def test_flags(cli, command):
    code, out, _ = cli(*command.split(), "--help")
    assert code == 0 and set(FLAGS[command].split()) <= set(re.findall(r"(?<!\w)--?[a-z-]+", out))


@pytest.mark.parametrize("line", EXIT_CODES)
def test_exit_codes(cli, files, line):
    assert cli(*line.split())[0] == EXIT_CODES[line]


@pytest.mark.parametrize("line", JSON_FIELDS)
def test_json_fields(cli, files, line):
    assert set(JSON_FIELDS[line].split()) <= fields(json.loads(cli(*line.split(), "--json")[1]))


def test_run_gates_on_the_mean_and_prints_the_fields_of_results(cli, project):  # noqa: F811
    words = ("run", project.legacy, "--case", "Greeting", "--min-score", 100, "--json")
    code, out, _ = cli(*words, "--workers", 2)
    assert code == 0 and set(RESULT_FIELDS.split()) <= fields(json.loads(out))
    project.script("def main(input):\n    return {}\n")
    assert cli(*words)[0] == 1


def test_convert_writes_the_sample_as_it_was_released(cli, tmp_path):
    source = shutil.copy(SAMPLE["legacy"], tmp_path)
    converted = json.loads(cli("convert", source, "--to", "v1")[1])
    inputs = [case["inputs"] for case in converted["evaluations"]]
    assert inputs == [case["inputs"] for case in read_json(SAMPLE["v1"])["evaluations"]]


def test_generate_fails_when_the_model_gives_no_usable_case(cli, files, model_server):
    model_server.replies = [completion('{"cases": []}')]
    assert cli("generate", "set.json", "--model", "m", "--count", 1)[0] == 1
