"""Check, diff, merge, convert, rename, replace and coverage, on cases with key facts."""

import pytest

from evalset._document.document import Document
from evalset._features.bulk.rename_tool import find_renames, settings_notes, used_tools
from evalset._features.bulk.replace import Query, find_replacements
from evalset._features.bulk.text_changes import changed_cases
from evalset._features.coverage.survey import survey
from evalset._model.blank_expectations import expects_nothing
from evalset._project import evaluator_code
from support.checks import problems
from support.diffs import compared, reported
from support.facts import fact_case, saved_facts, says, write_fact_set
from support.files import agent, legacy_case, legacy_set, read_json, v1_set, write_json

FIND = {"name": "find", "arguments": {"id": 1}}
ANSWER = [says("Let me look.", ("find", {"id": 1})), says("It is free for 30 days.")]


def a_set(facts, answer=ANSWER, *more_cases):
    refs = [] if facts is None else ["key-facts"]
    return v1_set(fact_case(answer, facts), *more_cases, evaluatorRefs=refs)


@pytest.mark.parametrize(
    ("facts", "code", "words"),
    [
        ({"say": ["60 days"]}, "contradicted-fact", "does not say it"),
        ({"notSay": ["free"]}, "contradicted-fact", "says it"),
        ({"calls": [FIND | {"arguments": {"id": 2}}]}, "contradicted-fact", "other arguments"),
        ({"notCall": ["find"]}, "contradicted-fact", "calls it"),
        ({}, "empty-expectation", "no key facts"),
        ({"not_say": ["x"]}, "bad-criteria", 'did you mean "notSay"'),
        ({"say": [30]}, "bad-criteria", '"say[0]" must be a text'),
        ({"calls": [{"name": "find", "args": {}}]}, "bad-criteria", '"calls[0].args" is not one'),
    ],
)
def test_check_finds_a_wrong_fact(tmp_path, facts, code, words):
    [problem] = problems(write_fact_set(tmp_path, fact_case(ANSWER, facts)))
    assert problem.code == code and words in problem.message


def test_check_accepts_facts_about_what_the_answer_leaves_out(tmp_path):
    cases = [
        fact_case(ANSWER, {"say": [["gratis", "free"]], "calls": [FIND], "notCall": ["find"]}),
        fact_case("Done.", {"calls": [FIND]}, name="No calls listed"),
        fact_case([], {"say": ["done"]}, name="No answer"),
    ]
    assert problems(write_fact_set(tmp_path, *cases)) == []


def test_check_finds_a_phrase_that_is_required_and_forbidden(tmp_path):
    case = fact_case([], {"say": ["full refund"], "notSay": ["refund"]})
    [problem] = problems(write_fact_set(tmp_path, case))
    assert "no answer can pass" in problem.message


def test_check_finds_a_forbidden_tool_that_is_misspelt(project):
    path = write_fact_set(project.root, fact_case("Hi", {"notCall": ["Start_Retrun"]}))
    file = path.parent.parent / "evaluators/key-facts.json"
    write_json(file, read_json(file) | {"evaluatorConfig": {"notCalls": ["Find_Order"]}})
    assert [(each.code, each.file) for each in problems(path)] == [
        ("unused-key", file),
        ("unknown-tool", None),
    ]


def test_check_updates_only_an_unchanged_copy_of_other_code(cli, tmp_path):
    path = write_fact_set(tmp_path, fact_case("Hi", {"say": ["hi"]}))
    file = path.parent.parent / "evaluators/custom/key_facts.py"
    current, older = file.read_bytes(), b"# an older version\n"
    older += evaluator_code._checksum_line(older, "key_facts.py")
    file.write_bytes(b"# my change\n" + older)
    assert problems(path) == []
    file.write_bytes(older.replace(b"\n", b"\r\n"))
    assert "outdated-evaluator" in cli("check", path)[1]
    cli("check", path, "--fix")
    assert file.read_bytes() == current


def test_a_legacy_set_is_repaired_as_check_advises(cli, tmp_path):
    path = write_fact_set(tmp_path)
    case = legacy_case(response=[agent("Pay 145.")])
    write_json(path, legacy_set(case, evaluatorRefs=["key-facts"]))
    [problem] = problems(path)
    assert "no place for key facts" in problem.message
    cli("convert", path, "--to", "v1", "--in-place")
    cli("attach", path, "--evaluator", "key-facts")
    assert saved_facts(path) == [{"say": ["145"]}] and problems(path) == []
    assert "Pay 145." in path.read_text("utf-8")


def test_converting_to_legacy_reports_the_facts_as_lost(cli, tmp_path):
    path = write_fact_set(tmp_path, fact_case(ANSWER, {"say": ["free"]}))
    code, _, said = cli("convert", path, "--to", "legacy")
    assert code == 1 and "no place for key facts" in said


@pytest.mark.parametrize(
    ("facts", "is_blank"),
    [({}, True), ({"say": []}, True), ({"notCall": ["f"]}, False), ({"says": []}, False)],
)
def test_only_a_case_without_facts_expects_nothing(tmp_path, facts, is_blank):
    case = fact_case(ANSWER, facts)
    evaluators = Document.open(write_fact_set(tmp_path, case)).evaluators
    assert expects_nothing(case, "v1", ["key-facts"], evaluators) == is_blank


def test_diff_ignores_order_and_spelling_of_the_lists():
    before = {"say": ["a", ["b"]], "notSay": [], "calls": [{"name": "f", "arguments": {}}]}
    assert reported(a_set(before), a_set({"calls": [{"name": "f"}], "say": ["b", "a"]})) == []


def test_diff_reports_and_reverts_each_fact():
    before = {"say": ["a", "b"], "calls": [FIND], "notCall": ["g"]}
    after = {"say": ["a", ["b", "c"], "d"], "calls": [FIND | {"arguments": {"id": True}}]}
    changes = compared(a_set(before), a_set(after)).cases[0].changes
    assert [change.kind for change in changes] == ["changed", "added", "changed", "removed"]
    case = fact_case(ANSWER, after)
    for change in changes:
        case = change.revert(case)
    assert case["evaluationCriterias"]["key-facts"] == before


@pytest.fixture
def merge(cli, tmp_path):
    def run(*versions):
        paths = [write_json(tmp_path / f"{at}.json", each) for at, each in enumerate(versions)]
        return cli("merge", *paths)[0], saved_facts(paths[1])

    return run


def test_merge_keeps_the_facts_that_each_side_added_and_removed(merge):
    base, ours = {"say": ["a", "b"]}, {"say": ["b", "c"], "notSay": ["x"]}
    theirs = {"say": ["a", "b", "d"], "notSay": ["y", "x"]}
    merged = {"say": ["b", "c", "d"], "notSay": ["x", "y"]}
    assert merge(a_set(base), a_set(ours), a_set(theirs)) == (0, [merged])


def test_two_changes_of_one_fact_conflict(merge):
    assert merge(*(a_set({"say": [each]}) for each in ("30", "145", "60")))[0] == 1


def test_attaching_merges_with_an_edited_answer_and_a_new_case(merge):
    theirs = a_set(None, "Pay 146.", fact_case("Pay 147.", name="New"))
    result = merge(a_set(None, "Pay 145."), a_set({"say": ["145", "pay"]}, "Pay 145."), theirs)
    assert result == (0, [{"say": ["146", "pay"]}, {"say": ["147"]}])


def facts_after(changes):
    [case] = changed_cases(changes).values()
    return case["evaluationCriterias"]["key-facts"]


def test_renaming_a_tool_renames_it_in_facts():
    state = Document.from_value(a_set({"calls": [FIND], "notCall": ["find"]})).state
    [tool] = used_tools(state, None)
    renamed = {"calls": [FIND | {"name": "Look_Up"}], "notCall": ["Look_Up"]}
    assert facts_after(find_renames(state, tool, "Look Up", None)) == renamed


def test_renaming_names_the_settings_that_forbid_the_tool(tmp_path):
    path = write_fact_set(tmp_path, fact_case(ANSWER, {"calls": [FIND]}))
    file = path.parent.parent / "evaluators/key-facts.json"
    write_json(file, read_json(file) | {"evaluatorConfig": {"notCall": ["find"]}})
    document = Document.open(path)
    [note] = settings_notes(used_tools(document.state, None)[0], document.context.attached)
    assert "key-facts.json" in note


@pytest.mark.parametrize(
    ("old", "new", "say"),
    [
        ("30", "60", [["60", "sixty"], "for 60 days", "find"]),
        ("30 days", "145 days", ["145", "for 145 days", "find"]),
        ("find", "seek", [["30", "thirty"], "for 30 days", "seek"]),
    ],
)
def test_replacing_changes_phrases_with_their_other_spellings_but_no_tool(old, new, say):
    tools = {"calls": [FIND], "notCall": ["find"]}
    facts = {"say": [["30", "thirty"], "for 30 days", "find"]} | tools
    state = Document.from_value(a_set(facts)).state
    assert facts_after(find_replacements(state, Query(old, new))) == {"say": say} | tools


def test_coverage_counts_required_calls_and_cases_without_facts():
    facts = {"calls": [FIND], "notCall": ["cancel"]}
    state = Document.from_value(a_set(facts, "Done.", fact_case("Hi", {}, name="Two"))).state
    bars = {
        section.title: {bar.label: len(bar.cases) for bar in section.bars}
        for section in survey(state, None)
    }
    assert bars["Cases by expected tool"] == {"find": 1, "No tool": 1}
    assert bars["Tools never expected"] == {"cancel": 1}
    assert bars["Key facts"] == {"With facts": 0, "No words required": 1, "No facts": 1}
