"""Merging and migrating through the command line."""

import json

import pytest

from support.sdk import sdk_load


@pytest.fixture
def merge(cli, tmp_path):
    """Versions are values, text or bytes. Gives the exit code, the result and the messages."""

    def run(*versions):
        paths = [tmp_path / name for name in ("base", "ours", "theirs")]
        for path, version in zip(paths, versions, strict=True):
            data = json.dumps(version, indent=2) if isinstance(version, dict) else version
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        code, out, err = cli("merge", *paths)
        assert out == ""
        run.data = paths[1].read_bytes()
        run.text = run.data.decode("utf-8-sig")
        return code, json.loads(run.text), err

    return run


@pytest.fixture
def migrate(cli, tmp_path):
    def run(value, to="v1", by="us"):
        if by != "us":
            return sdk_load(json.dumps(value)).model_dump(mode="json", by_alias=by == "sdk")
        (path := tmp_path / "set.json").write_text(json.dumps(value), "utf-8")
        return json.loads(cli("convert", path, "--to", to, "--allow-loss")[1])

    return run
