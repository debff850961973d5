import json
import shlex
import sys
from pathlib import Path

import pytest

from support.files import (
    SAMPLE,
    STUDIO_EXPORT,
    agent,
    legacy_case,
    legacy_set,
    needs_real,
    user,
    write_json,
)
from support.platforms import needs_unix
from support.repository import Repository
from support.sdk import sdk_load

SCOPE = "This covers the sets and their evaluators, not the agent."


def shop(answer="It has shipped.", name="Late", **keys):
    late = legacy_case([[user("Where is it?"), agent(answer)]], name=name)
    return legacy_set(legacy_case(id="calm", name="Calm"), late, **keys)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path / "my repo")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.chdir(repo.root)
    return repo


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "evaluators").mkdir()
    return lambda *sets: [write_json(tmp_path / f"sets/{n}.json", s) for n, s in enumerate(sets)]


def test_only_what_changed_is_named(cli, pair):
    assert cli("diff", *pair(shop(), shop("It has arrived."))) == (
        1,
        '~ case "Late" changed  (one)\n'
        "    history, turn 2, text: changed\n"
        "      - Agent: It has shipped.\n"
        "      + Agent: It has arrived.\n",
        f"Cases: 1 changed, 1 identical. {SCOPE}\n",
    )


def test_json_for_scripts(cli, pair):
    code, out, _ = cli("diff", *pair(shop(), shop("Gone.", owner=None)), "--json")
    place = {"section": "history", "turn": 2, "field": "text", "evaluators": []}
    change = {"kind": "changed", **place, "before": "It has shipped.", "after": "Gone."}
    added = {"kind": "added", "section": "set", "turn": None, "field": "owner", "evaluators": []}
    assert code == 1
    assert json.loads(out) == {
        "same": False,
        "formats": ["legacy", "legacy"],
        "set": [{**added, "after": None}],
        "cases": [{"id": "one", "name": "Late", "status": "changed", "changes": [change]}],
        "files": [],
        "ignored": [],
        "scope": SCOPE,
    }


@pytest.mark.parametrize("path", [SAMPLE["legacy"], pytest.param(STUDIO_EXPORT, marks=needs_real)])
def test_the_sdks_dump_is_no_difference_and_dropped_keys_are_one_note(cli, path, stdin):
    dump = sdk_load(path).model_dump_json(by_alias=True)
    stdin(dump.encode())
    code, out, err = cli("diff", path, "-")
    assert (code, out, err.count("note:")) == (0, "", 1)
    assert "batchSize" in err and "evalSetId" in err


def test_a_changed_word_shows_with_colour_and_without(cli, pair, monkeypatch):
    long = "The parcel left the depot this morning and {} reach you before the weekend, we hope."
    files = pair(shop(long.format("should")), shop(long.format("cannot")))
    assert "[-should-]{+cannot+}" in cli("diff", *files)[1]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[7;32mcannot\x1b[0m" in cli("diff", *files)[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("diff", *files)[1]


def test_no_control_character_is_printed(cli, pair):
    files = pair(shop("\x9b"), shop("\x85", name="\x1b[2J\ud83d", **{"\x1b]52;": "\x07"}))
    printed = cli("diff", *files)[1] + cli("show", files[1])[1]
    assert printed.replace("\n", "").isprintable()
    assert r"+ '\x85'" in printed


@pytest.mark.parametrize(
    "name",
    [
        "set.json",
        "日本 語/-a set [1].json",
        pytest.param("-a set [1]*.json", marks=needs_unix("* and : in file names")),
        pytest.param("日本 語/:set.json", marks=needs_unix("* and : in file names")),
    ],
)
def test_against_git(cli, repo, name):
    write_json(Path(name), shop())
    repo.commit()
    assert cli("diff", "--rev", "HEAD", "--", name)[0] == 0
    write_json(Path(name), shop("Gone."))
    repo.commit()
    cli("convert", "--to", "v1", "--in-place", "--", name)
    assert cli("diff", "--rev", "HEAD", "--", name)[:2] == (0, "")
    code, out, _ = cli("diff", "--rev", "HEAD~1", "--", name)
    assert (code, "+ Agent: Gone." in out, "Calm" in out) == (1, True, False)


@pytest.mark.parametrize("command", ["diff", "review"])
def test_what_git_lacks_is_said(cli, repo, tmp_path, command):
    def error(path, revision="HEAD"):
        code, out, err = cli(command, path, f"--rev={revision}")
        assert (code, out, err.count("\n")) == (2, "", 1)
        return err

    path = write_json(Path("set.json"), shop())
    assert "not inside a git repository" in error(write_json(tmp_path / "out" / "a.json", shop()))
    assert "no commits yet" in error(path)
    repo.commit()
    assert 'unknown revision "nope"' in error(path, "nope")
    assert 'unknown revision "--output=x"' in error(path, "--output=x")
    assert "untracked" in error(write_json(Path("new.json"), shop()))
    repo.git("add", "new.json")
    assert "added later" in error("new.json")
    assert "no such file" in error("missing.json")
    path.write_text("{", encoding="utf-8")
    repo.commit()
    assert error(write_json(path, shop())).startswith("set.json in HEAD:1:")


def test_a_missing_git_is_said(cli, repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.root))
    assert "git is not installed" in cli("review")[2]


@pytest.mark.parametrize("words", [["a"], ["a", "b", "--rev", "HEAD"], ["-", "-"], [".", "a"]])
def test_wrong_usage(cli, words):
    code, out, err = cli("diff", *words)
    assert (code, out, err.count("\n")) == (2, "", 1)


def test_show_as_a_textconv(repo):
    repo.git("config", "diff.evalset.textconv", f"{shlex.quote(sys.executable)} -m evalset show")
    Path(".gitattributes").write_text("*.json diff=evalset\n", encoding="utf-8")
    write_json(Path("-my set.json"), shop())
    write_json(Path("other.json"), {"no": "set"})
    repo.commit()
    write_json(Path("-my set.json"), shop("Gone."))
    Path("other.json").write_bytes(b'{"evaluations": [\xff')
    lines = repo.git("diff", "-U1").splitlines()
    assert [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")] == [
        "-    Agent: It has shipped.",
        "+    Agent: Gone.",
        "-{",
        '-  "no": "set"',
        "-}",
        '+{"evaluations": [\\xff',
    ]
    assert any(line.endswith("@@ Case: Late") for line in lines)


def test_the_transcript_ignores_ids_dates_and_formatting(cli, tmp_path):
    def shown(**options):
        path = tmp_path / "dump.json"
        path.write_text(sdk_load(SAMPLE["legacy"]).model_dump_json(**options), encoding="utf-8")
        return cli("show", path)

    first = shown(by_alias=True)
    assert first == shown(by_alias=True, exclude_none=True, indent=4)
    assert '      call: Find_Order\n        with: {"orderId": 1042}\n' in first[1]


def test_the_summary_covers_every_set_below_a_folder(cli, repo):
    for name in ("same", "edited", "migrated", "deleted", "old"):
        write_json(Path("sets", f"{name}.json"), shop(id=name))
    write_json(Path("package.json"), {"name": "no set"})
    repo.commit()
    assert cli("review")[0] == 0
    write_json(Path("sets/edited.json"), shop("```\n@team", "`<b>` @team", id="edited"))
    cli("convert", "sets/migrated.json", "--to", "v1", "--in-place")
    Path("sets/deleted.json").unlink()
    Path("sets/old.json").rename("sets/renamed.json")
    write_json(Path("sets/new.json"), shop(name="Early", id="new"))
    code, out, _ = cli("review", "sets")
    assert code == 1
    for expected in (
        f"6 sets compared with `HEAD`: 4 with differences.\n{SCOPE}",
        "### `deleted.json`\n\nDeleted. Cases: 2 removed.",
        "- `` `<b>` @team ``: **changed**\n  - renamed: `name`\n",
        "  - changed: `history, turn 2, text`",
        "````diff\n",
        "Converted from legacy to v1, with no difference in behaviour. Cases: 2 identical.",
        "### `new.json`\n\nNew, untracked. Cases: 2 added.",
        "Renamed from `old.json`. Cases: 2 identical.",
    ):
        assert expected in out
    Path("sets/same.json").write_text('{"evaluations": [', encoding="utf-8")
    code, out, err = cli("review")
    assert (code, "Not compared" in out, "same.json:1" in err) == (2, True, True)


@pytest.mark.parametrize("text", ['{"evaluations": [', '{"no": "set"}'])
def test_show_refuses_what_is_no_set_unless_git_asks(cli, tmp_path, monkeypatch, text):
    (path := tmp_path / "set.json").write_text(text, encoding="utf-8")
    code, out, err = cli("show", path)
    assert (code, out, err.startswith(f"{path}:1")) == (2, "", True)
    monkeypatch.setenv("GIT_EXEC_PATH", "git-core")
    assert cli("show", path)[:2] == (0, text)


def test_show_outlives_a_fault_of_its_own(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_EXEC_PATH", "git-core")
    monkeypatch.setattr("evalset._cli.show.transcript", lambda state: 1 / 0)
    path = write_json(tmp_path / "set.json", shop())
    code, out, err = cli("show", path)
    assert (code, json.loads(out), "internal error" in err) == (0, shop(), True)


def test_show_gives_a_checksum_for_a_file_over_the_limit(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_EXEC_PATH", "git-core")
    with open(path := tmp_path / "huge.json", "wb") as file:
        file.truncate(260 << 20)
    code, out, err = cli("show", path)
    path.unlink()
    assert (code, out[:8], "larger than the limit" in err) == (0, "SHA-256:", True)
    assert cli("show", path)[0] == 2
