import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalset
from evalset._base.files import MAX_BYTES
from evalset._cli.main import main
from evalset._document.discovery import find_sets
from evalset._json import limits
from evalset._json.values import walk
from support.driver import Do, private_copy
from support.files import agent, legacy_case, legacy_set, read_json, user, v1_case, v1_set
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
        patch.setattr(limits, "_PIECE_LENGTH", piece)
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


@pytest.mark.slow
@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
async def test_everything_works_at_the_limit(editor, cli, brackets):
    async with editor(set_of_depth(200, brackets), case="One") as ui:
        await ui.select('{"x"')
        await ui.press("enter")
        await ui.replace('{"x": ' + nested(190, brackets, '"changed"') + "}")
        await ui.press("escape", Do("preview_format"), "ctrl+s")
        await ui.press("f12", "v", "enter", "ctrl+z", "ctrl+y")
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
        assert "deeper than the limit" in await ui.words("outline")
        await ui.press("ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_file_that_could_not_be_opened_again_is_not_saved(editor):
    case = legacy_case(expectedOutput={"deep": json.loads(nested(196))})
    async with editor(legacy_set(case)) as ui:
        await ui.press("f12", "v")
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


@given(json_values, st.integers(1, 9))
def test_only_commas_and_brackets_outside_strings_count_as_values(value, piece):
    value = ['a,[{\\",', value]
    count = sum(1 + (item in ([], {})) for _, item in walk(value)) - 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "_PIECE_LENGTH", piece)
        patch.setattr(limits, "CHARACTERS_PER_VALUE", 10**9)
        patch.setattr(limits, "MAX_VALUES", count)
        limits.check_limits(json.dumps(value))
        patch.setattr(limits, "MAX_VALUES", count - 1)
        with pytest.raises(evalset.EvalSetError, match="more values than the limit"):
            limits.check_limits(json.dumps(value))


@pytest.mark.parametrize(
    ("start", "item", "times", "end", "cause"),
    [
        ('{"evaluations": [', "[],", 2_000_000, "0]}", "more values than the limit"),
        ("[", "0,", 4_000_000, "0]", "more values than the limit"),
        ('{"evaluations": [{"inputs": [', '"abcdef",', 2_100_000, "0]}]}", "one case or item"),
    ],
)
def test_many_tiny_values_are_refused_before_parsing(start, item, times, end, cause):
    text = start + item * times + end
    tracemalloc.start()
    with pytest.raises(evalset.EvalSetError, match=cause):
        evalset.loads(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


def test_a_big_set_on_one_line_is_within_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 100_000)
    cases = [v1_case()] * 10_000  # three times as many values
    assert len(evalset.loads(json.dumps(v1_set(*cases), separators=(",", ":"))).cases) == 10_000


def test_the_number_of_cases_and_keys_is_limited(tmp_path, monkeypatch):
    for module in ("state", "save_limits"):
        monkeypatch.setattr(f"evalset._document.{module}.MAX_CASES", 9)
    eval_set = evalset.loads(json.dumps(legacy_set(*[legacy_case()] * 9)))
    eval_set.add_case("Tenth")
    for action in (lambda: eval_set.save(tmp_path / "a"), lambda: evalset.loads(eval_set.dumps())):
        with pytest.raises(evalset.EvalSetError, match="more cases than the limit of 9"):
            action()
    with pytest.raises(evalset.EvalSetError, match="more top-level keys"):
        evalset.loads(json.dumps(legacy_set(a=1, b=2, c=3)))


def test_too_many_values_are_never_written(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 1000)
    value = legacy_set(legacy_case(expectedOutput={"x": [0] * 900}), legacy_case(id="two"))
    path = private_copy(tmp_path, json.dumps(value, separators=(",", ":")))
    eval_set = evalset.load(path)
    eval_set.cases[1].inputs = {"x": [0] * 900}
    with pytest.raises(evalset.EvalSetError, match="more values"):
        eval_set.save()
    code, _, said = cli("convert", path, "--to", "v1", "--in-place")
    assert (code, "more values" in said, read_json(path)) == (2, True, value)


def test_running_out_of_memory_is_one_clear_line(tmp_path, monkeypatch, capsys):
    path = private_copy(tmp_path, legacy_set())
    monkeypatch.setattr("sys.argv", ["evalset", "convert", str(path), "--to", "v1"])
    for step in ("_document.conversion_plan.convert_set", "_document.state.split"):
        monkeypatch.setattr(f"evalset.{step}", lambda *_: bytes(1 << 60))
        assert main() == 2
        assert "error: there is not enough memory" in capsys.readouterr().err
