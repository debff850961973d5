"""Files as people save them either read like a clean one, or get their cause and line."""

import codecs
import json

import pytest

import evalset
from evalset._document.discovery import find_sets
from evalset._model.messages import other_format
from support.files import RESPONSE, SAMPLE, in_snake_case, read_json, write_settings
from support.sdk import sdk_view


def dumped(value, **layout):
    return json.dumps(value, **{"indent": 2, "ensure_ascii": False, **layout})


def encoded(codec, mark=b""):
    return lambda value: mark + (dumped(value) + "\n").encode(codec)


WAYS_OF_SAVING = {
    "BOM": encoded("utf-8", codecs.BOM_UTF8),
    **{codec: encoded(codec) for codec in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")},
    "UTF-16 with BOM": encoded("utf-16-le", codecs.BOM_UTF16_LE),
    "UTF-16 BE with BOM": encoded("utf-16-be", codecs.BOM_UTF16_BE),
    "UTF-32 with BOM": encoded("utf-32-le", codecs.BOM_UTF32_LE),
    "CRLF": lambda value: (dumped(value) + "\n").replace("\n", "\r\n").encode(),
    "one line": lambda value: dumped(value, indent=None, separators=(",", ":")).encode(),
    "tabs, no final newline": lambda value: dumped(value, indent="\t").encode(),
    "escapes": lambda value: dumped(value, ensure_ascii=True).encode(),
}


def converted(cli, path, format):
    code, out, err = cli("convert", path, "--to", other_format(format), "--allow-loss")
    assert code == 0, err
    return out, err.count("loss:")


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_it_reads_like_a_clean_file_and_edits_keep_its_style(cli, tmp_path, format, way):
    save, clean = WAYS_OF_SAVING[way], {**read_json(SAMPLE[format]), "name": "Café 日本 🙂"}
    (path := tmp_path / "set.json").write_bytes(dumped(clean).encode())
    expected = json.loads(converted(cli, path, format)[0])
    path.write_bytes(save(clean))
    assert [found.error for found in find_sets(tmp_path)] == [None]
    assert cli("convert", path, "--to", other_format(format), "-o", tmp_path / "out")[0] == 0
    assert read_json(tmp_path / "out") == expected
    eval_set = evalset.load(path)
    eval_set.add_case("Ünï 🙂")
    eval_set.save()
    edited = json.loads(path.read_bytes())
    assert edited["evaluations"][-1]["name"] == "Ünï 🙂"
    assert path.read_bytes() == save(edited)


def as_sdk_2_9_wrote_it(value):
    for case in value["evaluations"]:
        outputs = [each["expectedOutput"] for each in case["evaluationCriterias"].values()]
        for message in case["inputs"].get("messages", []):
            message["spanId"] = None
        for message in case["inputs"].get("messages", []) + [
            each for output in outputs for each in output.get(RESPONSE, [])
        ]:
            message["interrupts"] = []
            for part in message["contentParts"]:
                part |= {"isTranscript": None, "isIncomplete": None, "name": part.get("name")}
            for call in message["toolCalls"]:
                if result := call.setdefault("result", None):
                    result |= {"isError": result.get("isError"), "cancelled": None}
    return value


@pytest.mark.parametrize(
    ("format", "rewrite"),
    [("legacy", in_snake_case), ("v1", in_snake_case), ("v1", as_sdk_2_9_wrote_it)],
)
async def test_other_spellings_read_like_a_clean_file(cli, editor, format, rewrite):
    # Null keys in an expected message get a warning, which shows whenever the check finishes.
    write_settings('[check]\nignore = ["expected-shape"]\n')

    async def shown(source):
        async with editor(source, size=(160, 70)) as ui:
            panes = []
            for _ in ui.document.cases:
                panes.append(await ui.pane("outline"))
                await ui.press("down")
        out, losses = converted(cli, ui.path, format)
        return panes, sdk_view(out), losses

    assert await shown(rewrite(read_json(SAMPLE[format]))) == await shown(read_json(SAMPLE[format]))


CLEAN = '{\n  "id": "s",\n  "name": "Café",\n  "evaluations": [\n    {"id": true}\n  ]\n}\n'


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (CLEAN.replace("true}", "true},"), 5, "trailing comma"),
        (CLEAN.replace("  ]", "  ],"), 6, "trailing comma"),
        (CLEAN.replace("true}", "true,}"), 5, "trailing comma"),
        (CLEAN.replace('"s",', '"s", // mine'), 2, "comment"),
        (CLEAN.replace("true", "/* yes */ true"), 5, "comment"),
        ("# a set\n" + CLEAN, 1, "comment"),
        (CLEAN + "// the end", 8, "comment"),
        (CLEAN.replace('"Café"', "“Café”"), 3, "curly quote"),
        (CLEAN.replace('"Café"', '"Café”'), 3, "curly quote"),
        (CLEAN.replace('"name"', '"name”'), 3, "curly quote"),
        (CLEAN.replace('"Café"', '"Café”').replace("\n", ""), 1, "curly quote"),
        (CLEAN.replace('"Café",', '"“Café”"'), 4, "expected a comma"),
        (CLEAN.replace('  "name', '<<<<<<< HEAD\n  "name'), 3, "git conflict marker"),
        (CLEAN.replace('  "name', '=======\r\n  "name'), 3, "git conflict marker"),
        (CLEAN.replace('"s"', "'s'"), 2, "single quote"),
        (CLEAN.replace("true", "True"), 5, "Python word"),
        (CLEAN.replace("Café", "C:\\Users"), 3, "backslash"),
        (CLEAN.replace('  "name', '\xa0 "name'), 3, "U+00A0"),
        (f"```json\n{CLEAN}```", 1, "code fence"),
        (CLEAN * 2, 8, "JSON Lines"),
        (CLEAN.replace("true", "1" * 5000), 5, "4,300 digits"),
        (CLEAN[:-12] + "\0" * 50, 5, "cut off"),
        (CLEAN.encode("cp1252"), 3, "another code page"),
        (CLEAN.replace("Café", "日本").encode("shift-jis"), 3, "another code page"),
        (CLEAN.encode("utf-16")[:-9], 6, "cut off"),
        ("", 1, "empty"),
        ('{"id": "e", "evaluatorTypeId": "x"}', 1, "it is an evaluator"),
        ('{"evaluationSetResults": []}', 1, "results of a run"),
    ],
)
def test_the_cause_and_its_line_are_named(tmp_path, data, line, cause):
    (path := tmp_path / "set.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(evalset.EvalSetError) as raised:
        evalset.load(path)
    assert cause in raised.value.message
    assert (raised.value.file, raised.value.line) == (str(path), line)


def test_a_file_that_stops_at_any_byte_is_called_cut_off(tmp_path):
    data = CLEAN.replace(
        "true", '[true, false, null, -1.5e+3, "\\u00e9\\ud83d\\ude42\\n"]'
    ).encode()
    for length in range(1, len(data) - 1):
        (path := tmp_path / "set.json").write_bytes(data[:length])
        with pytest.raises(evalset.EvalSetError, match="cut off"):
            evalset.load(path)
