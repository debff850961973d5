import errno
import os
import shutil

import pytest

from evalset._cli import progress
from support.files import (
    REAL,
    SAMPLE,
    SAMPLES,
    legacy_case,
    legacy_set,
    needs_real,
    read_json,
    user,
    write_json,
)
from support.sdk import sdk_view

TO_V1 = ("--to", "v1", "--in-place")


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "low code")
    for name in ("m.json", "z.json"):
        write_json(tmp_path / "other" / name, legacy_set(legacy_case()))
    (tmp_path / "tsconfig.json").write_text("// not JSON", "utf-8")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_set_gets_a_line_and_other_files_are_left_alone(cli, folder):
    before = contents(folder)
    sample = folder / "low code" / SAMPLE["legacy"].relative_to(SAMPLES)
    code, out, err = cli("convert", folder, sample, *TO_V1)
    changed = [path for path, data in contents(folder).items() if before.get(path) != data]
    assert (code, out) == (0, "")
    assert sorted(path.name for path in changed) == ["m.json", "support-chat.json", "z.json"]
    assert sample.read_bytes() == SAMPLE["v1"].read_bytes()
    warning, _, *lines = err.splitlines()
    assert warning.startswith(f"{sample}: warning: this is a low-code agent's set")
    assert lines[0].endswith("support-chat-v1.json: already v1")
    assert lines[-2:] == [
        f"{folder / 'other' / n}: wrote 1 case as v1" for n in ("m.json", "z.json")
    ]


@pytest.mark.parametrize("command", [("convert", *TO_V1), ("run",), ("audit",)])
def test_a_set_with_a_damaged_list_of_cases_is_never_skipped(cli, tmp_path, command):
    write_json(tmp_path / "eval-sets" / "a.json", legacy_set(legacy_case()))
    damaged = write_json(tmp_path / "eval-sets" / "b.json", {"id": "b", "evaluations": None})
    before = contents(tmp_path)
    code, _, err = cli(*command, tmp_path)
    assert (code, f"{damaged}:1: error: " in err, contents(tmp_path)) == (2, True, before)


@pytest.mark.parametrize("flags", [("--dry-run",), ("--dry-run", "--in-place")])
def test_a_dry_run_writes_nothing(cli, folder, flags):
    before = contents(folder)
    code, _, err = cli("convert", folder, "--to", "v1", *flags)
    assert (code, err.count("would convert"), contents(folder)) == (0, 3, before)


@pytest.mark.parametrize(
    ("spoil", "expected", "message"),
    [
        (lambda path: path.write_text('{"evaluations": [', "utf-8"), 2, "invalid JSON"),
        (lambda path: write_json(path, legacy_set(legacy_case(id=1))), 2, "cannot convert"),
        (lambda path: write_json(path, legacy_set(legacy_case([[user("", x=1)]]))), 1, "loss"),
        (lambda path: path.chmod(0o444), 2, "read-only"),
    ],
)
def test_one_bad_file_stops_all(cli, folder, spoil, expected, message):
    spoil(folder / "other" / "z.json")
    before = contents(folder)
    code, _, err = cli("convert", folder, *TO_V1)
    assert (code, contents(folder)) == (expected, before)
    assert any("z.json" in line and message in line for line in err.splitlines())
    assert "Nothing was written" in err


def test_a_dry_run_warns_of_a_file_that_cannot_be_replaced(cli, folder):
    write_json(folder / "other" / "z.json", legacy_set(legacy_case()))
    (folder / "other" / "z.json").chmod(0o444)
    code, _, err = cli("convert", folder, "--to", "v1", "--dry-run")
    [warning] = [line for line in err.splitlines() if "read-only" in line]
    assert code == 0
    assert warning.endswith("z.json: warning: --in-place cannot write it: the file is read-only")


def fail_from_call(monkeypatch, name, numbers, error):
    real, calls = getattr(os, name), iter(range(999))

    def failing(*arguments):
        if next(calls) in numbers:
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, name, failing)


@pytest.mark.parametrize(
    ("step", "error", "expected"),
    [
        ("fsync", OSError(errno.ENOSPC, "No space left on device"), 2),
        ("replace", PermissionError(errno.EPERM, "In use"), 2),
        ("replace", KeyboardInterrupt(), 130),
    ],
)
@pytest.mark.parametrize("has_links", [True, False])
def test_a_failing_last_write_undoes_all(
    cli, folder, monkeypatch, step, error, expected, has_links
):
    before = contents(folder)
    monkeypatch.setattr("evalset._base.atomic_write._WAITS_FOR_WINDOWS", ())
    fail_from_call(monkeypatch, step, [2], error)
    fail_from_call(monkeypatch, "link", () if has_links else range(9), OSError())
    code, _, err = cli("convert", folder, *TO_V1)
    assert (code, "wrote" in err, contents(folder)) == (expected, False, before)


def test_what_cannot_be_put_back_is_kept_and_named(cli, folder, monkeypatch):
    fail_from_call(monkeypatch, "replace", range(1, 99), OSError(errno.EIO, "I/O error"))
    code, _, err = cli("convert", folder, *TO_V1)
    [kept] = folder.rglob(".evalset-*")
    assert (code, str(kept) in err, kept.read_bytes()) == (2, True, SAMPLE["legacy"].read_bytes())


def test_long_work_shows_progress(cli, folder, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert cli("convert", folder / "other", *TO_V1)[2].startswith("converting case 1 of 1 in ")


def test_usage_mistakes(cli, folder):
    for flags in ((), ("-o", folder / "out.json")):
        code, _, err = cli("convert", folder, "--to", "v1", *flags)
        assert (code, "--in-place" in err) == (2, True)
    code, _, err = cli("convert", folder / "low code" / "resources", *TO_V1)
    assert (code, "no evaluation set" in err) == (2, True)


@needs_real
def test_a_real_project(cli, tmp_path):
    source = REAL / "studio-web-export"
    shutil.copytree(source, tmp_path / "project", copy_function=shutil.copyfile)
    assert cli("convert", tmp_path / "project", *TO_V1)[0] == 0
    paths = list((tmp_path / "project").rglob("eval-sets/*.json"))
    assert paths
    for path in paths:
        assert read_json(path)["version"] == "1.0"
        assert sdk_view(path) == sdk_view(source / path.relative_to(tmp_path / "project"))
