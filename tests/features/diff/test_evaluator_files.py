"""Evaluator files are part of every comparison, and git's layouts cause no false changes."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.files import (
    REAL,
    SAMPLES,
    legacy_case,
    legacy_set,
    needs_real,
    read_json,
    v1_case,
    v1_set,
    write_json,
)
from support.repository import Repository

SET = Path("evaluations/eval-sets/support-chat.json")
V1 = SET.with_name("support-chat-v1.json")
EVALUATORS = Path("evaluations/evaluators")
EXACT = EVALUATORS / "exact-match.json"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path / "repo")
    shutil.copytree(SAMPLES / "evaluations", repo.root / "evaluations")
    repo.commit()
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.chdir(repo.root)
    return repo


def edit(path, **keys):
    """`...` removes a key."""
    write_json(path, {k: v for k, v in (read_json(path) | keys).items() if v is not ...})


def add_mark(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda: edit(EXACT, targetOutputKey="x"), "(for exact-match), targetOutputKey"),
        (lambda: edit(EXACT, id="other"), "(for exact-match), id"),
        (lambda: edit(EXACT, createdAt=...), "(for exact-match), createdAt"),
        (EXACT.unlink, "(for exact-match)"),
        (lambda: shutil.copy(EXACT, EVALUATORS / "z.json"), "(for exact-match in z.json)"),
        (lambda: (EVALUATORS / "unused.json").write_bytes(b"{"), "(for unused.json)"),
        (lambda: add_mark(EVALUATORS / "tool-call-args.json"), "(for tool-call-args.json)"),
        (lambda: add_mark(SET), "file, encoding"),
    ],
)
def test_every_command_reports_it(cli, repo, tmp_path, change, place):
    earlier = shutil.copytree("evaluations", tmp_path / "evaluations").parent / SET
    change()
    for words in (["review"], ["review", SET], ["diff", SET, "--rev=HEAD"], ["diff", earlier, SET]):
        code, out, err = cli(*words)
        assert (code, place in out) == (1, True), words
        assert "not the agent" in out + err and "no difference" not in (out + err).lower()
    report = json.loads(cli("diff", SET, "--rev=HEAD", "--json")[1])
    assert (report["same"], len(report["files"]), report["cases"]) == (False, 1, [])


def test_what_cannot_change_a_run_is_no_difference(cli, repo):
    edit(EXACT, updatedAt="2030", fileName="exact.json")
    EXACT.rename(EVALUATORS / "exact.json")
    edit(EVALUATORS / "tool-call-args.json", evaluatorConfig={"strict": True})  # not attached
    code, out, _ = cli("review", SET)
    assert (code, "no difference.\nThis covers the sets and their evaluators" in out) == (0, True)
    assert "tool-calls.json" in cli("review")[1]


def test_a_custom_evaluators_code_counts(cli, repo):
    for name in "ab":
        raw = {"version": "1.0", "id": name, "evaluatorSchema": f"file://{name}.py:Judge"}
        write_json(EVALUATORS / f"{name}.json", raw)
    (custom := EVALUATORS / "custom").mkdir()
    for name in ("a", "b", "shared"):
        (custom / f"{name}.py").write_bytes(b"LIMIT = 1\n")
    edit(V1, evaluatorRefs=["a"])
    repo.commit()
    (custom / "a.py").write_bytes(b"LIMIT = 1\r\n")
    (custom / "b.py").write_bytes(b"LIMIT = 2\n")
    assert cli("review", V1)[0] == 0
    for name in ("a", "shared"):
        (custom / f"{name}.py").write_bytes(b"LIMIT = 3\n")
        code, out, _ = cli("diff", V1, "--rev=HEAD")
        assert (code, f"+ {'custom/' * (name != 'a')}{name}.py: LIMIT = 3" in out) == (1, True)


@pytest.mark.parametrize("schema", ["file://", "file://\0.py:A"])
def test_a_custom_evaluator_that_names_no_file(cli, repo, schema):
    edit(EXACT, version="1.0", evaluatorSchema=schema)
    repo.commit()
    edit(EXACT, name="Other")
    assert cli("review", SET)[0] == 1


def test_a_set_without_an_evaluators_folder_says_that_they_were_skipped(cli, repo, stdin):
    stdin(SET.read_bytes())
    code, _, err = cli("diff", "-", SET)
    assert code == 0 and "not the agent or the evaluator files (standard input has no" in err


OUTPUT, OTHER = {"expectedOutput": {"n": 1}}, {"expectedOutput": {"n": 2}}
WHOLE = OUTPUT | {"expectedAgentBehavior": ""}


def with_criteria(evaluator, criteria, **keys):
    case = v1_case(inputs={}, evaluationCriterias={evaluator: criteria}, **keys)
    return v1_set(case, evaluatorRefs=[evaluator])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (  # a legacy evaluator does not read the case's own output
            with_criteria("exact-match", WHOLE, **OUTPUT),
            with_criteria("exact-match", {"expectedAgentBehavior": ""}, **OUTPUT),
        ),
        (
            legacy_set(legacy_case(prompt=None, **OUTPUT), evaluatorRefs=["exact-match"]),
            with_criteria("exact-match", OUTPUT),
        ),
        (  # the case's own output overrides one in snake case
            with_criteria("v1", OUTPUT, **OTHER),
            with_criteria("v1", {"expected_output": {"n": 1}}, **OTHER),
        ),
    ],
)
def test_where_a_value_is_stored_can_matter_to_its_evaluator(cli, repo, before, after):
    raw = {"version": "1.0", "id": "v1", "evaluatorTypeId": "uipath-exact-match"}
    write_json(EVALUATORS / "v1.json", raw | {"evaluatorConfig": {}})
    files = write_json(SET, before), write_json(V1, after)
    assert (cli("diff", *files)[0], cli("diff", *files[::-1])[0]) == (1, 1)


@needs_real
def test_public_projects_and_their_migrations_raise_no_alarm(cli, repo):
    for name in ("studio-web-export", "uipath-python/sdk/samples/calculator"):
        shutil.copytree(REAL / name, Path("real", name), copy_function=shutil.copyfile)
    repo.commit()
    assert cli("review")[0] == 0
    assert cli("convert", "real/studio-web-export", "--to", "v1", "--in-place")[0] == 0
    assert "with no difference in behaviour" in cli("review", "real/studio-web-export")[1]


def test_from_an_alias_in_a_linked_worktree(repo, tmp_path):
    linked = tmp_path / "linked"
    repo.git("worktree", "add", linked)
    repo.git("config", "alias.sets", f"!{shlex.quote(sys.executable)} -m evalset review")
    assert "3 sets compared with `HEAD`: no difference" in repo.git("-C", linked, "sets")


def test_a_repository_outside_its_work_tree(cli, repo, monkeypatch):
    Path(".git").rename("../store")
    monkeypatch.setenv("GIT_DIR", "../store")
    monkeypatch.setenv("GIT_WORK_TREE", ".")
    assert cli("review")[0] == 0


def test_a_sparse_checkout_deletes_nothing_and_hides_nothing(cli, repo):
    other = write_json(Path("other/set.json"), legacy_set(legacy_case()))
    repo.commit()
    write_json(other, legacy_set(legacy_case(prompt="Bye")))
    edit(EXACT, targetOutputKey="x")
    repo.commit()
    repo.git("sparse-checkout", "set", SET.parent.as_posix())
    assert not other.exists() and not EXACT.exists()
    assert cli("review")[0] == 0
    code, out, err = cli("review", "--rev=HEAD~1")
    assert (code, "targetOutputKey" in out, "outside the sparse checkout" in err) == (2, True, True)


@pytest.mark.parametrize("keys", [{}, {"id": "new id"}])
def test_a_rename_is_followed_from_outside_the_reviewed_path(cli, repo, keys):
    V1.unlink()
    repo.commit()
    repo.git("mv", "evaluations", "evals")
    moved = Path("evals/eval-sets", SET.name).rename("evals/eval-sets/chat.json")
    edit(moved, **keys)
    for path in (".", "evals", moved):
        out = cli("review", path)[1]
        assert "support-chat.json`. Cases: 12 identical." in out
        assert "Deleted" not in out and "added" not in out
    code, _, err = cli("diff", moved, "--rev=HEAD")
    assert (code, SET.name in err) == (1 if keys else 0, True)


def test_a_set_that_was_overwritten_is_not_passed_over(cli, repo):
    write_json(SET, {"port": 80})
    code, out, err = cli("review")
    assert (code, "Not compared" in out, SET.name in err) == (2, True, True)
