import json

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.state import read_state
from evalset._features.bulk.rename_tool import find_renames, used_tools
from evalset._features.bulk.replace import Query, find_replacements
from evalset._features.bulk.text_changes import changed_cases
from evalset._features.coverage.survey import survey
from evalset._json.values import set_at, walk
from evalset._model.agent import Project, Tool
from support.files import SAMPLE, agent, legacy_case, legacy_set, read_json, v1_case, v1_set


def state(value):
    return read_state(json.dumps(value))


def replaced(case, *query):
    changes = find_replacements(state(legacy_set(case)), Query(*query))
    return next(iter(changed_cases(changes).values()), case)


def renamed(case, new, project=None):
    source = state(v1_set(case))
    [tool] = [each for each in used_tools(source, project) if "Other" not in each.name]
    [value] = changed_cases(find_renames(source, tool, new, project)).values()
    return value


def test_data_is_searched_whatever_its_keys_are_called():
    def case(word):
        call = {"name": "x", "arguments": {"id": word, "x": [word], "role": word}}
        data = {"id": word, "messages": [{"role": word}]}
        response = [agent(word, toolCalls=[call])]
        return legacy_case(None, word, response, id="x", inputs=data, expectedOutput=data)

    assert replaced(case("x"), "x", "y") == case("y")


@pytest.mark.parametrize("text", ["é", "日本", 'a"b', "a\\b", ".*", "a/b", " "])
def test_text_is_found_however_the_file_escapes_it(text):
    assert replaced(legacy_case(name=f"<{text}>"), text, "")["name"] == "<>"


def test_whole_words_may_start_with_a_sign():
    assert replaced(legacy_case(name="a#1 #12"), "#1", "!", True, True)["name"] == "a! #12"


def tool_criteria(call_name, display_name):
    criteria = {
        "order": {"toolCallsOrder": [call_name, "Other"]},
        "count": {"tool_calls_count": {call_name: ["=", 1], "Other": [">", 0]}},
        "args": {"toolCalls": [{"name": call_name, "args": {"name": "Web_Search"}}]},
        "output": {"toolOutputs": [{"name": call_name, "output": "Web_Search"}]},
    }
    mocks = {"type": "mockito", "behaviors": [{"function": display_name, "then": []}]}
    return v1_case(evaluationCriterias=criteria, mockingStrategy=mocks)


@pytest.mark.parametrize("spelling", ["Web_Search", "Web Search"])
def test_a_rename_reaches_criteria_and_mocks_and_no_data(spelling):
    result = renamed(tool_criteria(spelling, "Web Search"), "Look Up")
    assert json.dumps(result) == json.dumps(tool_criteria("Look_Up", "Look Up"))


def test_renaming_a_tool_to_its_call_name_keeps_the_display_name_in_simulations():
    result = renamed(tool_criteria("Web Search", "Web Search"), "Web_Search")
    assert result == tool_criteria("Web_Search", "Web Search")


def test_an_escalation_keeps_its_prefix(tmp_path):
    project = Project(tmp_path, True, tools=(Tool("Ask Boss", "escalate_Ask_Boss", "escalation"),))
    result = renamed(tool_criteria("escalate_Ask_Boss", "Ask Boss"), "Ask HR", project)
    assert result == tool_criteria("escalate_Ask_HR", "Ask HR")


@pytest.mark.parametrize(("new", "message"), [("Other", "twice"), ("搜索", "Latin")])
def test_a_rename_that_would_lose_something_is_refused(new, message):
    with pytest.raises(EvalSetError, match=message):
        renamed(tool_criteria("Web_Search", "Web Search"), new)


def test_a_draft_outlives_a_change_to_many_cases():
    document = Document.open(SAMPLE["legacy"])
    path = ("conversationalInputs", "conversationHistory", 0, 1, "toolCalls", 0, "arguments")
    with document.edit("Type") as transaction:
        transaction.set_draft(document.cases[0].key, path, "{")
    with document.edit("Replace") as transaction:
        transaction.set_values(changed_cases(find_replacements(document.state, Query("e", "E"))))
    assert document.cases[0].name == "LatE ordEr"
    assert document.state.drafts == {(document.cases[0].key, path): "{"}


def test_a_wrong_type_anywhere_crashes_nothing(format):
    sample = read_json(SAMPLE[format])
    sources = [*sample["evaluations"][2:4], tool_criteria("Find_Order", "Find Order")]
    cases = [
        set_at(case, path, wrong)
        for case in sources
        for path, _ in walk(case)
        for wrong in (None, 7, "e", ["e"], {"e": "e"})
    ]
    source = state(sample | {"evaluations": cases})
    assert changed_cases(find_replacements(source, Query("e", "x")))
    for tool in used_tools(source, None):
        assert changed_cases(find_renames(source, tool, "New", None))
    assert survey(source, None)[0].bars[1].label == "Unreadable"
