"""Importing a source into an empty set, in each format."""

import pytest

from support.chats import as_bytes, assert_no_errors
from support.files import legacy_set, read_json, v1_set, write_json
from support.sdk import assert_agent_can_read, transcript


@pytest.fixture
def target(tmp_path, format):
    return write_json(tmp_path / "set.json", legacy_set() if format == "legacy" else v1_set())


@pytest.fixture
def imported(cli, tmp_path, target):
    """The cases as the SDK loads them, and the notes. The file's name tells nothing."""

    def run(source, *options):
        (path := tmp_path / "source").write_bytes(as_bytes(source))
        code, out, err = cli("import", path, "--into", target, *options)
        assert (code, out) == (0, ""), err
        assert_agent_can_read(target)
        assert_no_errors(cli, target)
        cases = [transcript(target, at) for at in range(len(read_json(target)["evaluations"]))]
        notes = [line.removeprefix(f"{path}:") for line in err.splitlines() if ": note: " in line]
        return cases, [note.replace(" note:", "") for note in notes]

    return run


@pytest.fixture
def refused(cli, tmp_path):
    """The one line of an error, without the file's name. Nothing may be written."""

    def run(source, *options):
        (path := tmp_path / "source").write_bytes(as_bytes(source))
        code, _, err = cli("import", path, "--into", tmp_path / "new.json", *options)
        assert (code, err.count("\n")) == (2, 1) and not (tmp_path / "new.json").exists(), err
        return err.removeprefix(f"{path}:")

    return run
