"""Changes that keep the meaning, but reach an evaluator or the agent as they are written."""

import json

import pytest

from evalset._document.document import Document
from evalset._features.diff.revert import revert_change
from evalset._features.diff.sets import compare_sets
from support.diffs import converted, reported, reverted
from support.files import SAMPLE, agent, legacy_case, legacy_set, read_json, write_json
from support.sdk import sdk_load

LEGACY = {"category": 0, "type": 1, "createdAt": "x", "updatedAt": "x"}
V1 = {"version": "1.0", "evaluatorTypeId": "uipath-exact-match"}


@pytest.fixture(params=["legacy", "v1"])
def write_sets(request, tmp_path):
    """Writes an evaluator of each family, and a set for each case."""

    def write(format, *cases, by_line=True, target="n"):
        config = {"targetOutputKey": target}
        evaluator = LEGACY | config | {"lineByLineEvaluation": by_line}
        if request.param == "v1":
            evaluator = V1 | {"evaluatorConfig": config | {"lineByLineEvaluator": by_line}}
        for folder in ("evaluators", "eval-sets"):
            (tmp_path / folder).mkdir(exist_ok=True)
        write_json(tmp_path / "evaluators/e.json", evaluator | {"id": "e"})
        sets = [legacy_set(case, evaluatorRefs=["e"]) for case in cases]
        if format == "v1":
            sets = [json.loads(converted(each, "v1")) for each in sets]
        paths = (tmp_path / f"eval-sets/{format}{at}.json" for at in range(len(sets)))
        return list(map(write_json, paths, sets))

    return write


@pytest.mark.parametrize("values", [(10, 10.0), ({"a": 1, "b": 2}, {"b": 2, "a": 1})])
def test_a_line_by_line_evaluator_compares_text(cli, write_sets, format, values):
    cases = [legacy_case(prompt=None, expectedOutput={"n": each, "m": 1}) for each in values]
    assert cli("diff", *write_sets(format, *cases, by_line=False))[0] == 0
    assert cli("diff", *write_sets(format, *cases, target="m"))[0] == 0
    paths = write_sets(format, *cases)
    code, out, _ = cli("diff", *paths)
    assert code == 1 and "(for e), text compared line by line: changed" in out
    assert all(json.dumps(each) in out for each in values)

    earlier, document = map(Document.open, paths)
    diff = compare_sets(earlier.state, document.state, document)
    [case] = diff.cases
    with document.edit("Revert") as transaction:
        revert_change(transaction, diff, case, case.changes[0], document.context)
    assert compare_sets(earlier.state, document.state, document).is_same


def test_line_by_line_a_conversation_equals_only_its_own_migration(cli, write_sets):
    replies = [agent("Hi", toolCalls=[{"name": "f", "arguments": {"n": n}}]) for n in (10, 10.0)]
    cases = [legacy_case(response=[reply], expectedOutput={"z": 1}) for reply in replies]
    legacy, v1 = (write_sets(format, *cases, target="*") for format in ("legacy", "v1"))
    assert [cli("diff", legacy[0], other)[0] for other in (*v1, legacy[1])] == [0, 1, 1]


@pytest.mark.parametrize(
    ("camel", "snake"),
    [("contentParts", "content_parts"), ("mimeType", "mime_type"), ("messageId", "message_id")],
)
def test_the_agent_sees_a_respelled_input_key(camel, snake):
    one = converted(legacy_set(legacy_case()), "v1")
    other = one.replace(f'"{camel}"', f'"{snake}"', 1)
    for before, after, key in ((one, other, camel), (other, one, snake)):
        [change] = reported(before, after)
        assert change.startswith("prompt, key ") and change.endswith(f"{key}: changed")
        assert json.loads(reverted(before, after)) == json.loads(before)


JUDGES = [
    LEGACY | {"category": 1, "type": 5},
    V1 | {"evaluatorTypeId": "uipath-llm-judge-output-semantic-similarity"},
]


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("values", [(10, 10.0), ({"a": 1, "b": 2}, {"b": 2, "a": 1})])
def test_a_judge_reads_the_expected_output_as_text(cli, tmp_path, judge, values):
    write_json(tmp_path / "evaluators/a.json", judge | {"id": "a"})
    sets = [legacy_set(legacy_case(prompt=None, expectedOutput={"n": each})) for each in values]
    paths = [write_json(tmp_path / f"eval-sets/{at}.json", each) for at, each in enumerate(sets)]
    code, out, _ = cli("diff", *paths)
    assert code == 1 and "(for a), text that the evaluator reads: changed" in out


def test_for_a_judge_a_set_still_equals_both_migrations(cli, tmp_path):
    write_json(tmp_path / "evaluators/a.json", JUDGES[0] | {"id": "a"})
    value = read_json(SAMPLE["legacy"]) | {"evaluatorRefs": ["a"]}
    path = write_json(tmp_path / "eval-sets/legacy.json", value)
    for text in (converted(value, "v1"), sdk_load(path).model_dump_json(by_alias=True)):
        migrated = write_json(path.with_name("v1.json"), json.loads(text))
        assert cli("diff", path, migrated)[:2] == (0, "")
