"""Real repositories, set up with the very lines that docs/reviewing.md gives."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.baselines import saved_line, saved_set, write_baseline
from support.files import ROOT, SAMPLES, legacy_case, read_json, write_json
from support.repository import Repository
from support.sdk import assert_agent_can_read, transcript

SET = "my agent/evaluations/eval-sets/support-chat.json"
MANUAL = [line.strip() for line in (ROOT / "docs/reviewing.md").read_text("utf-8").splitlines()]


class Project(Repository):
    @property
    def set(self):
        return self.root / SET

    def edit(self, change):
        value = read_json(self.set)
        change(value["evaluations"])
        write_json(self.set, value)

    def merge(self, ours, theirs):
        for switch, change in ((["-c", "theirs"], theirs), (["main"], ours)):
            self.git("switch", *switch)
            change()
            self.commit()
        return self.run("git", "merge", "--no-edit", "theirs")


@pytest.fixture
def repository(tmp_path, private_home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(private_home / "gitconfig"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(private_home / "pre-commit"))
    repository = Project(tmp_path / "work")
    for text in MANUAL:
        if text.startswith("git config"):
            repository.git(*shlex.split(text)[1:])
        elif text.endswith("merge=evalset"):
            with open(repository.root / ".gitattributes", "a", encoding="utf-8") as attributes:
                print(text, file=attributes)
    shutil.copytree(SAMPLES, repository.root / "my agent")
    repository.commit()
    return repository


def set_prompt(text):
    return lambda cases: cases[1]["conversationalInputs"]["currentUserPrompt"].update(text=text)


def add_case(name):
    return lambda cases: cases.append(legacy_case(id=name, name=name))


def test_git_diff_compares_transcripts(repository):
    repository.edit(set_prompt("Good morning"))
    lines = repository.git("diff").splitlines()[4:]
    removed, added = (line for line in lines if line[0] in "+-")
    assert (removed.endswith("Hello!"), added.endswith("Good morning")) == (True, True)


def test_two_people_add_cases(repository):
    code, output = repository.merge(
        lambda: repository.edit(add_case("Ours")), lambda: repository.edit(add_case("Theirs"))
    )
    assert code == 0, output
    assert [case["id"] for case in read_json(repository.set)["evaluations"][-2:]] == [
        "Ours",
        "Theirs",
    ]
    assert repository.git("status", "--porcelain") == ""


def test_two_people_update_neighbouring_lines_of_the_baseline(repository):
    path = repository.root / "my agent/baseline.json"
    write_baseline(path, saved_set(saved_line("a", 0), saved_line("b", 0)))
    repository.commit()
    code, output = repository.merge(
        lambda: write_baseline(path, saved_set(saved_line("a", 100), saved_line("b", 0))),
        lambda: write_baseline(path, saved_set(saved_line("a", 0), saved_line("b", 50))),
    )
    assert code == 0, output
    assert [each["score"] for each in read_json(path)["sets"][0]["cases"]] == [100, 50]


def test_a_branch_migrated_the_project(repository):
    code, output = repository.merge(
        lambda: repository.edit(set_prompt("Good morning")),
        lambda: repository.run("evalset", "convert", ".", "--to", "v1", "--in-place"),
    )
    assert code == 0, output
    assert read_json(repository.set)["version"] == "1.0"
    assert transcript(repository.set, 1)[0] == "user: Good morning"
    assert_agent_can_read(repository.set)


def test_both_branches_add_the_file(repository):
    header = read_json(repository.set)
    repository.set.unlink()
    repository.commit()

    def create(name):
        return lambda: write_json(repository.set, header | {"evaluations": [legacy_case(id=name)]})

    assert repository.merge(create("a"), create("b"))[0] == 0
    assert [case["id"] for case in read_json(repository.set)["evaluations"]] == ["a", "b"]


def test_check_reports_a_conflict_until_it_is_resolved(repository, cli):
    code, output = repository.merge(
        lambda: repository.edit(set_prompt("Ours")), lambda: repository.edit(set_prompt("Theirs"))
    )
    assert (code, "CONFLICT" in output) == (1, True)
    assert 'case "Greeting", conversationalInputs.currentUserPrompt.text' in output
    assert [transcript(repository.set, at)[0] for at in (1, 2)] == ["user: Ours", "user: Theirs"]
    code, out, _ = cli("check", repository.set)
    assert (code, "Greeting (theirs)" in out) == (1, True)
    repository.edit(lambda cases: cases.pop(2))
    assert cli("check", repository.set)[0] == 0


@pytest.mark.slow
def test_the_hook_stops_a_faulty_set_and_passes_over_other_json(repository, tmp_path):
    hooks = Repository(tmp_path / "hooks")
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks.root)
    hooks.commit()
    # "system" takes the evalset under test, where "python" would download and build another.
    hook = {"id": "evalset-check", "language": "system"}
    source = {"repo": str(hooks.root), "rev": hooks.git("rev-parse", "HEAD").strip()}
    config = {"repos": [{**source, "hooks": [hook]}]}
    write_json(repository.root / ".pre-commit-config.yaml", config)
    assert repository.run("pre-commit", "install")[0] == 0

    (repository.root / "tsconfig.json").write_text("// comments\n{}", "utf-8")
    write_json(repository.root / "-list.json", ["evaluations"])
    repository.edit(add_case("Mine (theirs)"))
    repository.git("add", "--all")
    code, output = repository.run("git", "commit", "--message=Refused")
    assert (code, "Mine (theirs)" in output, "Checked 1 set" in output) == (1, True, True)

    repository.edit(lambda cases: cases.pop())
    repository.commit()
    code, output = repository.run("pre-commit", "run", "--all-files")
    assert (code, "Passed" in output) == (0, True)
    repository.set.write_text('{"evaluations": [', "utf-8")
    code, output = repository.run("pre-commit", "run", "--all-files")
    assert (code, "invalid JSON" in output) == (1, True)
