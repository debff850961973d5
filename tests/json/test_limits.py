import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalset
from evalset._base.files import MAX_BYTES
from evalset._document.discovery import find_sets
from evalset._json import limits
from evalset._json.values import walk
from support.driver import private_copy
from support.files import agent, legacy_case, legacy_set, read_json, user
from support.sdk import sdk_view
from support.strategies import json_values


def nested(depth, brackets=("[", "]"), core='"core"'):
    return brackets[0] * depth + core + brackets[1] * depth


def set_of_depth(depth, brackets=("[", "]")):
    """Its inputs and a tool call's arguments both reach that depth."""
    call = {"name": "Tool", "arguments": {"x": json.loads(nested(depth - 10, brackets))}}
    history = [[user("a"), agent("b", toolCalls=[call | {"result": {"value": 1}}])]]
    inputs = {"deep": json.loads(nested(depth - 4, brackets))}
    return legacy_set(legacy_case(history, inputs=inputs))


@given(json_values, st.integers(1, 9), st.booleans(), st.sampled_from(['"[[', '\\"]]\\', "{"]))
def test_depth_is_counted_exactly_wherever_the_pieces_part(value, piece, ascii_only, decoy):
    value = [decoy, {decoy: value}]
    text = json.dumps(value, ensure_ascii=ascii_only)
    depth = max(len(path) + 1 for path, item in walk(value) if isinstance(item, list | dict))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "_PIECE", piece)
        limits.check_limits(text, limits.MAX_DEPTH - depth)
        with pytest.raises(evalset.EvalSetError, match="deeper") as raised:
            limits.check_limits(text, limits.MAX_DEPTH - depth + 1)
    assert text[raised.value.column - 1] in "[{"


@pytest.mark.parametrize("text", [json.dumps(set_of_depth(201)), "[" * 1_000_000], ids=len)
def test_a_file_that_is_too_deep(text):
    with pytest.raises(evalset.EvalSetError, match="deeper than the limit of 200"):
        evalset.loads(text)


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with open(path := tmp_path / "set.json", "wb") as file:
        file.write(b'{"id": "s", "evaluations": [')
        file.truncate(MAX_BYTES + 1)
    tracemalloc.start()
    [found] = find_sets(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert str(found.error) == f"{path}: it is larger than the limit of 256 MB"
    assert peak < 1 << 20


def test_the_size_limit_holds_for_a_pipe_and_for_saving(cli, tmp_path, monkeypatch, stdin):
    eval_set = evalset.load(path := private_copy(tmp_path, legacy_set()))
    monkeypatch.setattr("evalset._base.files.MAX_BYTES", 1 << 20)
    stdin(b" " * (3 << 20))
    said = "<stdin>: error: it is larger than the limit of 1 MB\n"
    assert cli("convert", "-", "--to", "v1") == (2, "", said)
    eval_set.description = "x" * (1 << 20)
    with pytest.raises(evalset.EvalSetError, match="larger than the limit"):
        eval_set.save()
    assert read_json(path) == legacy_set()


@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
async def test_everything_works_at_the_limit(editor, cli, brackets):
    async with editor(set_of_depth(200, brackets), case="One") as ui:
        await ui.select('{"x"')
        await ui.press("enter")
        await ui.replace('{"x": ' + nested(190, brackets, '"changed"') + "}")
        await ui.press("escape", "v", "ctrl+s", "S", "v", "enter", "ctrl+z", "ctrl+y")
        await ui.screen()
    assert b"changed" in ui.saved_bytes
    assert sdk_view(ui.path.with_name("set-v1.json")) == sdk_view(ui.path)
    assert cli("convert", ui.path.with_name("set-v1.json"), "--to", "legacy")[0] == 0


@pytest.mark.parametrize("depth", [191, 5000])
async def test_json_that_is_typed_too_deep_stays_a_draft(editor, depth):
    async with editor(set_of_depth(20), case="One") as ui:
        await ui.select('{"x"')
        await ui.press("enter")
        await ui.replace('{"x": ' + nested(depth) + "}")
        await ui.shows("deeper than the limit")
        await ui.press("ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_file_that_could_not_be_opened_again_is_not_saved(editor):
    case = legacy_case(expectedOutput={"deep": json.loads(nested(196))})
    async with editor(legacy_set(case)) as ui:
        await ui.press("S", "v")
        await ui.shows("nested")
    assert not ui.path.with_name("set-v1.json").exists()


@pytest.mark.parametrize(("depth", "code"), [(198, 0), (199, 2)])
def test_a_conversion_writes_only_what_can_be_opened_again(cli, tmp_path, depth, code):
    case = legacy_case(expectedOutput={"deep": json.loads(nested(depth - 4))})
    path = private_copy(tmp_path, legacy_set(case))
    assert cli("convert", path, "--to", "v1", "--in-place")[0] == code
    assert evalset.load(path).format == ("legacy" if code else "v1")


def test_a_conversion_that_outgrows_the_limit_never_replaces_its_set(cli, tmp_path, monkeypatch):
    path = private_copy(tmp_path, legacy_set(legacy_case(response=[agent("x" * 600_000)])))
    monkeypatch.setattr("evalset._base.files.MAX_BYTES", 1 << 20)
    code, _, said = cli("convert", path, "--to", "v1", "--in-place")
    assert (code, "write it elsewhere" in said, evalset.load(path).format) == (2, True, "legacy")
    code, out, said = cli("convert", path, "--to", "v1")
    assert (code, json.loads(out)["version"], "could not open" in said) == (0, "1.0", True)
