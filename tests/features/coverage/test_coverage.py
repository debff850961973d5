import random
import tracemalloc

from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._features.coverage import near_duplicates as search
from evalset._features.coverage.near_duplicates import near_duplicates
from evalset._features.coverage.survey import survey
from evalset._model.agent import Project, Tool
from support.files import agent, legacy_case, legacy_set, user, v1_case, v1_set


def bars(value, format, project=None):
    state = convert_set(Document.from_value(value), format).state
    return {
        section.title: {
            bar.label: "".join(state.case(key).name for key in bar.cases) for bar in section.bars
        }
        for section in survey(state, project)
    }


def calling(name, **keys):
    return agent("", toolCalls=[{"name": name, "arguments": {}, **keys}] * 2)


def test_each_bar_holds_its_cases(format, tmp_path):
    failed = [[user("a"), calling("Old_Tool", result={"value": 1, "isError": True})]]
    value = legacy_set(
        legacy_case(None, "Where is order 1042?", [calling("Web_Search")], name="A"),
        legacy_case(failed, "where is order 1043", [calling("Web Search")], name="B"),
        legacy_case([[user("a"), agent("b")]] * 4, "Something else", name="C"),
    )
    tools = [Tool(name, name.replace(" ", "_"), "tool") for name in ("Web Search", "Idle", "Off")]
    tools[2] = tools[2]._replace(is_enabled=False)
    found = bars(value, format, Project(tmp_path, True, tools=tuple(tools)))
    lengths = {label: cases for label, cases in found.pop("History length").items() if cases}
    assert lengths == {"No history": "A", "1 exchange": "B", "3 to 5 exchanges": "C"}
    assert found == {
        "Size": {"All cases": "ABC"},
        "Cases by expected tool": {"Web Search": "AB", "No tool": "C"},
        "Tools never expected": {"Old_Tool": "B", "Idle": ""},
        "Error paths": {"Old_Tool": "B"},
        "Near-duplicate prompts": {"Where is order 1042?": "AB"},
    }


def test_criteria_and_mocks_count():
    criteria = {"n": {"toolCallsCount": {"Yes": [">", 0], "No": ["=", 0]}}}
    mocks = {
        "type": "mockito",
        "config": [{"function": "Yes", "then": [{"type": "raise", "value": {}}]}],
    }
    found = bars(v1_set(v1_case(evaluationCriterias=criteria, mockingStrategy=mocks)), "v1")
    assert found["Cases by expected tool"] == {"Yes": "One", "No tool": ""}
    assert (found["Tools never expected"], found["Error paths"]) == ({"No": "One"}, {"Yes": "One"})


def test_cases_without_a_conversation_are_compared_by_their_inputs():
    cases = [
        legacy_case(prompt=None, name=n, inputs={"q": q}) for n, q in zip("ABC", "xyx", strict=True)
    ]
    found = bars(legacy_set(*cases), "legacy")
    assert (found["Near-duplicate prompts"], "History length" in found) == ({"x": "AC"}, False)


def test_near_duplicates_in_any_script():
    texts = [
        "请问我的订单什么时候可以送到家里",
        "",
        "请问我的订单什么时候可以送到家里呢？",
        "",
        "🙂",
        "🙁",
        "🙂",
    ]
    assert near_duplicates(texts) == [[0, 2], [4, 6]]


def test_planted_pairs_are_found_with_a_few_comparisons_for_each_text(monkeypatch):
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=5)) for _ in range(400)]
    texts = ["Could you please " + " ".join(chance.sample(words, 8)) for _ in range(3000)]
    texts += [text[:30] + "x" + text[31:] for text in texts[::30]]
    comparisons, compare = [], search._similarity
    monkeypatch.setattr(
        search, "_similarity", lambda *both: comparisons.append(1) or compare(*both)
    )
    assert near_duplicates(texts) == [[30 * n, 3000 + n] for n in range(100)]
    assert len(comparisons) < 5 * len(texts)


def test_memory_does_not_grow_with_the_number_of_distinct_trigrams():
    chance = random.Random(0)
    characters = [chr(0x4E00 + at) for at in range(3000)]
    texts = ["".join(chance.choices(characters, k=500)) for _ in range(60)]
    tracemalloc.start()
    try:
        assert near_duplicates([*texts, texts[0][:-5]]) == [[0, 60]]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6  # the hashes of all 30,000 trigrams take about 45 MB
