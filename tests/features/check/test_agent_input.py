"""Input messages that load, but that a coded agent may be unable to read."""

import pytest

from support.checks import codes, problems, project
from support.files import v1_case, v1_set, write_json


def test_snake_case_gets_one_warning_for_a_message():
    part = {"mime_type": "text/plain", "data": {"inline": "Hi"}}
    [problem] = problems(v1_set(v1_case([{"role": "user", "content_parts": [part]}])))
    assert (problem.code, problem.path[-1]) == ("unseen-part", "content_parts")
    assert [edit.value for edit in problem.fix.edits] == ["mimeType", "contentParts"]


@pytest.mark.parametrize(
    ("flag", "schema", "expected"),
    [
        (False, None, ["not-conversational"]),
        (False, {"properties": {"messages": {}}}, []),
        (True, None, []),
        (None, None, []),
    ],
)
def test_a_coded_agent_marked_as_not_conversational(tmp_path, flag, schema, expected):
    config = {"agents": {"chat": "main.py:main"}, "runtimeOptions": {"isConversational": flag}}
    write_json(tmp_path / "uipath.json", config)
    if schema:
        entry = {"filePath": "chat", "input": schema}
        write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    assert codes(project(tmp_path, v1_set(v1_case()))) == expected
