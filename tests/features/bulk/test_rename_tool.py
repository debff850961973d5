"""`evalset rename-tool`."""

import stat

import pytest

from support.facts import fact_case, saved_facts, write_fact_set
from support.files import read_json, v1_case, v1_set, write_json


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def without_dates(text):
    return [line for line in text.split("\n") if '"updatedAt"' not in line]


@pytest.mark.parametrize("old", ["Track Parcel", "Track_Parcel"])
def test_every_set_gets_the_spelling_that_each_place_needs(cli, sets, old):
    before = contents(sets)
    code, out, _ = cli("rename-tool", old, "Locate Box", sets.parents[1])
    assert code == 0 and "Locate_Box" in out and len(before) == 3
    for name, text in contents(sets).items():
        wanted = before[name].replace('"Track_Parcel"', '"Locate_Box"')
        wanted = wanted.replace('"Track Parcel"', '"Locate Box"')
        assert without_dates(text) == without_dates(wanted) != without_dates(before[name])


def test_mocks_and_key_facts_are_renamed_and_evaluator_settings_pointed_out(cli, tmp_path):
    mocks = {"type": "mockito", "behaviors": [{"function": "pay", "then": []}]}
    case = fact_case(facts={"calls": [{"name": "pay"}], "notCall": ["pay"]})
    path = write_fact_set(tmp_path, case | {"mockingStrategy": mocks})
    [evaluator] = (tmp_path / "evaluations/evaluators").glob("*.json")
    settings = read_json(evaluator)
    settings["evaluatorConfig"]["notCall"] = ["pay"]
    settings["evaluatorConfig"]["defaultEvaluationCriteria"] = {"calls": [{"name": "pay"}]}
    write_json(evaluator, settings)

    code, _, err = cli("rename-tool", "pay", "charge", path)
    assert code == 0 and '"pay"' not in path.read_text()
    assert f'"notCall" of {evaluator.name}' in err and f"criteria of {evaluator.name}" in err
    assert saved_facts(path) == [{"calls": [{"name": "charge"}], "notCall": ["charge"]}]


def test_a_dry_run_and_an_unknown_tool_change_nothing(cli, sets):
    before = contents(sets)
    code, out, _ = cli("rename-tool", "Find Order", "Get", sets, "--dry-run")
    assert code == 0 and "Get" in out
    code, _, err = cli("rename-tool", "Find Ordr", "Get", sets)
    assert code == 2 and 'did you mean "Find Order"?' in err
    assert cli("rename-tool", "Find Order", " ", sets)[0] == 2
    assert contents(sets) == before


@pytest.mark.parametrize("obstacle", ["read-only", "broken", "counted twice"])
def test_one_set_that_cannot_be_changed_stops_them_all(cli, sets, obstacle):
    last = sets / "tool-calls.json"
    if obstacle == "read-only":
        last.chmod(stat.S_IREAD)
    elif obstacle == "broken":
        last.write_text("{")
    else:
        counts = {"toolCallsCount": {"Find_Order": ["=", 1], "Get": ["=", 2]}}
        write_json(last, v1_set(v1_case(evaluationCriterias={"a": counts})))
    before = contents(sets)
    code, _, err = cli("rename-tool", "Find Order", "Get", sets)
    assert code == 2 and err.startswith(str(last)) and contents(sets) == before
