import pytest

from evalset import EvalSetError
from evalset._document.case_adapter import CaseAdapter
from evalset._document.document import Document
from support.files import (
    RESPONSE,
    SAMPLE,
    legacy_case,
    legacy_set,
    real_sets,
    v1_case,
    v1_set,
    write_json,
)
from support.sdk import assert_agent_can_read, sdk_accepts, sdk_load, transcript

EMPTY = {"legacy": legacy_set(id="target"), "v1": v1_set(id="target")}


def fit_all(source, target):
    adapter = CaseAdapter(target)
    adopted = [adapter.fit(source, case) for case in source.cases]
    with target.edit("Adopt") as transaction:
        transaction.insert(len(target.cases), *(each.value for each in adopted))
    return "".join(target.chunks()), [loss.message for each in adopted for loss in each.losses]


def project(folder, value, **kinds):
    for name, kind in kinds.items():
        evaluator = {"version": "1.0", "id": name, "evaluatorTypeId": f"uipath-{kind}"}
        write_json(folder / "evaluators" / f"{name}.json", evaluator)
    value = value | {"evaluatorRefs": list(kinds)}
    return Document.open(write_json(folder / "eval-sets" / "set.json", value))


@pytest.mark.parametrize("origin", ["legacy", "v1"])
def test_conversations_arrive_whole_under_other_evaluators(origin, format):
    source = Document.open(SAMPLE[origin])
    text, losses = fit_all(source, Document.from_value(EMPTY[format]))
    assert losses == []
    assert [transcript(text, at, 1) for at in (0, 5, 7)] == [
        transcript(SAMPLE[origin], at) for at in (0, 5, 7)
    ]
    assert text.count('"evalSetId": "target"') == text.count("evalSetId")
    assert_agent_can_read(text)


@pytest.mark.parametrize("path", real_sets(lambda value: value["evaluations"]))
def test_public_cases_load_in_either_format(path, format):
    source, target = Document.open(path), Document.from_value(EMPTY[format])
    try:
        text, _ = fit_all(source, target)
    except EvalSetError:
        assert not sdk_accepts(path)
    else:
        assert len(sdk_load(text).evaluations) == len(source.cases)


def test_ids_and_names_stay_distinct(format):
    target = Document.from_value(EMPTY[format])
    source = Document.from_value(legacy_set(legacy_case(), legacy_case(id="ONE"), legacy_case()))
    cases = sdk_load(fit_all(source, target)[0]).evaluations
    assert [case.name for case in cases] == ["One", "One 2", "One 3"]
    assert cases[0].id == "one" and len({case.id.lower() for case in cases}) == 3


@pytest.mark.parametrize("source", [legacy_set(legacy_case()), v1_set(v1_case())])
def test_a_set_without_evaluators_keeps_the_response(source):
    target = Document.from_value(v1_set(evaluatorRefs=[]))
    text, losses = fit_all(Document.from_value(source), target)
    [case] = sdk_load(text).evaluations
    assert (len(case.expected_output[RESPONSE]), case.evaluation_criterias, losses) == (1, {}, [])


def test_criteria_go_to_evaluators_of_their_kind(tmp_path):
    output, order = {"expectedOutput": {"n": 1}}, {"toolCallsOrder": ["Find"]}
    criteria = {"a": output, "order": order, "has": {"searchText": "x"}}
    source = project(
        tmp_path / "source",
        v1_set(v1_case(evaluationCriterias=criteria)),
        a="exact-match",
        order="tool-call-order",
        has="contains",
        skipped="exact-match",
    )
    target = project(
        tmp_path / "target",
        v1_set(),
        a="tool-call-order",
        near="json-similarity",
        count="tool-call-count",
        skipped="exact-match",
    )
    text, losses = fit_all(source, target)
    assert sdk_load(text).evaluations[0].evaluation_criterias == {"a": order, "near": output}
    assert losses == ['no evaluator here takes this "searchText" of "has"']


@pytest.mark.parametrize("broken", [7, legacy_case([{"text": "flat"}]), legacy_case(id=1)])
def test_a_case_that_the_sdk_refuses_stays_out(broken, format):
    with pytest.raises(EvalSetError, match="must be") as refusal:
        fit_all(Document.from_value(legacy_set(broken)), Document.from_value(EMPTY[format]))
    assert refusal.value.line > 1
