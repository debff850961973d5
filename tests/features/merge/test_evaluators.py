"""Merging when the sides attach, detach and renumber, as the editor and people do."""

import json
import random
import re
import shutil
from itertools import count

import pytest

from evalset._document.document import Document
from evalset._document.state import read_state
from evalset._features.evaluators.attach import plan_attach, plan_detach
from evalset._features.merge.sets import merge_sets
from evalset._json.values import without
from support.checks import v1_evaluator
from support.files import (
    RESPONSE,
    SAMPLE,
    SAMPLES,
    read_json,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.merges import edited, renumber
from support.sdk import sdk_load

EVALUATORS = ("exact-match", "json-similarity", "tool-call-order", "v1-exact")
WORD = re.compile(r"[bot]\d+w")


@pytest.fixture
def toggle(tmp_path):
    """Attaches or detaches evaluators with the editor's own code."""
    folder = shutil.copytree(SAMPLES / "evaluations/evaluators", tmp_path / "evaluators")
    write_json(folder / "v1-exact.json", v1_evaluator("v1-exact", "exact-match"))
    default = {"defaultEvaluationCriteria": {"searchText": "x"}}
    write_json(folder / "default.json", v1_evaluator("default", "contains", **default))

    def run(value, *ids):
        document = Document.open(write_json(tmp_path / "eval-sets/set.json", value))
        for id in ids:
            with document.edit("test") as transaction:
                if id in document.context.evaluator_ids:
                    plan_detach(document, id).apply(transaction)
                else:
                    plan_attach(document, document.evaluators[id]).apply(transaction)
        return json.loads("".join(document.chunks()))

    return run


def reworded(value):
    return json.loads(json.dumps(value).replace("start a free return", "refund it"))


def with_new_case(value):
    cases = value["evaluations"]
    return value | {"evaluations": [*cases, reworded(cases[0]) | {"id": "new", "name": "New"}]}


def test_the_last_copy_stays_in_the_criteria_if_the_case_cannot_take_it(merge, toggle):
    base = toggle(read_json(SAMPLE["v1"]), "default")  # this one might read the case's own
    code, result, _ = merge(base, toggle(base, "exact-match"), toggle(base, "json-similarity"))
    assert (code, result["evaluatorRefs"]) == (0, ["default"])
    for old, new in zip(base["evaluations"], result["evaluations"], strict=True):
        assert old["evaluationCriterias"]["exact-match"] in new["evaluationCriterias"].values()


def test_each_side_detaches_one_of_the_two_evaluators(merge, toggle):
    base = read_json(SAMPLE["v1"])
    code, _, _ = merge(base, toggle(base, "exact-match"), toggle(base, "json-similarity"))
    before = [
        case.evaluation_criterias["exact-match"] for case in sdk_load(SAMPLE["v1"]).evaluations
    ]
    after = sdk_load(merge.text)
    assert (code, after.evaluator_refs, len(before)) == (0, [], 12)
    assert [c.expected_output for c in after.evaluations] == [c["expectedOutput"] for c in before]


@pytest.mark.parametrize("swap", [1, -1])
@pytest.mark.parametrize("change", [reworded, with_new_case])
@pytest.mark.parametrize(
    "ids",
    [
        ["v1-exact"],
        ["tool-call-args", "tool-call-count"],
        ["default"],
        ["exact-match", "json-similarity"],
        ["v1-exact", "exact-match"],
    ],
    ids="+".join,
)
def test_the_result_is_as_if_one_side_worked_after_the_other(merge, toggle, ids, change, swap):
    base = read_json(SAMPLE["v1"])
    base["evaluations"] = [without(case, "updatedAt") for case in base["evaluations"][:4]]
    sides = [toggle(base, *ids), change(base)]
    assert merge(base, *sides[::swap]) == (0, toggle(change(base), *ids), "")


def test_a_new_copy_takes_the_edit_of_a_side_that_replaced_its_source(merge, toggle):
    base = toggle(read_json(SAMPLE["v1"]), "json-similarity")
    theirs = reworded(toggle(base, "json-similarity", "exact-match"))
    code, result, _ = merge(base, toggle(base, "v1-exact"), theirs)
    assert (code, result["evaluatorRefs"]) == (0, ["v1-exact", "json-similarity"])
    copy = result["evaluations"][0]["evaluationCriterias"]["v1-exact"]
    assert ("refund it" in json.dumps(copy), "start a free return" in merge.text) == (True, False)


def test_a_new_case_whose_criteria_cannot_be_derived_is_a_conflict(merge):
    base = v1_set(*(v1_case(id=id, name=id) for id in "xyz"))
    ours = edited(base) | {"evaluatorRefs": [*"abc"]}
    ours["evaluations"][0]["evaluationCriterias"]["c"] = {"searchText": "x"}
    assert merge(base, ours, with_new_case(base))[0] == 0  # most cases skip it
    ours["evaluations"][1]["evaluationCriterias"]["c"] = {"searchText": "y"}
    code, _, err = merge(base, ours, with_new_case(base))
    assert (code, len(sdk_load(merge.text).evaluations)) == (1, 4)
    assert 'case "New", evaluationCriterias.c: the case is new' in err
    assert "(theirs)" not in err


def test_two_skips_that_would_remove_the_last_copy_are_a_conflict(merge):
    def having(*ids):
        criteria = {id: {"expectedOutput": {"n": 1}} for id in ids} | {"c": None}
        return v1_set(v1_case(evaluationCriterias=criteria), evaluatorRefs=[*"abc"])

    code, result, _ = merge(having("a", "b"), having("a"), having("b"))
    assert (code, [{*case["evaluationCriterias"]} for case in result["evaluations"]]) == (
        1,
        [{*"ac"}, {*"bc"}],
    )


class Author:
    """Makes random edits. Each writes a new word. The test knows a case by its `source`."""

    def __init__(self, side, seed, toggle):
        self.random, self.toggle = random.Random(f"{side}{seed}"), toggle
        self.words = (f"{side}{number}w" for number in count())
        self.names_too = seed % 3 == 0

    def cases(self, amount, refs):
        value = v1_set(*(self.case() for _ in range(amount)), evaluatorRefs=[])
        cases = self.toggle(value, *refs)["evaluations"]
        has_copy = {"exact-match", "json-similarity"} & {*refs} and "v1-exact" not in refs
        return [without(case, "expectedOutput") if has_copy else case for case in cases]

    def case(self):
        tool, text, prompt, name, tag = (next(self.words) for _ in range(5))
        reply = v1_message("assistant", text, toolCalls=[{"name": tool, "input": {}}])
        case = v1_case([v1_message("user", prompt)], id=tag, source=tag, evaluationCriterias={})
        name = "Test" if self.names_too else name
        return case | {"name": name, "expectedOutput": {RESPONSE: [reply]}}

    def changed(self, value):
        for _ in range(self.random.randint(1, 3)):
            value = edited(value)
            cases, pick = value["evaluations"], self.random.randrange
            at, action = pick(len(cases)), pick(8)
            if action < 3:
                value = self.toggle(value, self.random.choice(EVALUATORS))
            elif action < 6:
                word = self.random.choice(sorted(words(cases[at]) - {cases[at]["source"]}))
                cases[at] = json.loads(json.dumps(cases[at]).replace(word, next(self.words)))
            else:
                if action == 6:
                    cases.insert(pick(len(cases) + 1), *self.cases(1, value["evaluatorRefs"]))
                elif pick(2):
                    cases.insert(pick(len(cases)), cases.pop(at))
                else:
                    del cases[at]
                renumber(self.names_too)(value)
        return value


def words(value):
    return set(WORD.findall(json.dumps(value)))


def three_way(base, ours, theirs):
    return (ours & theirs) | ((ours | theirs) - base)


def runs_all(value, case):
    return {*value["evaluatorRefs"]} <= {*case["evaluationCriterias"]}


def assert_clean_merge_is_right(versions, text):
    result, loaded = json.loads(text), sdk_load(text)
    assert {*loaded.evaluator_refs} == three_way(*({*each["evaluatorRefs"]} for each in versions))
    assert len({case.id for case in loaded.evaluations}) == len(loaded.evaluations)
    by_tag = [{case["source"]: case for case in each["evaluations"]} for each in versions]
    assert sorted(c["source"] for c in result["evaluations"]) == sorted(
        three_way(*map(set, by_tag))
    )
    for case in result["evaluations"]:
        olds = [each.get(case["source"]) for each in by_tag]
        assert words(case) == three_way(*map(words, olds))
        assert {case["id"]} == three_way(*({old["id"]} if old else set() for old in olds))
        if all(runs_all(each, old) for each, old in zip(versions, olds, strict=True) if old):
            assert runs_all(result, case)


def test_a_clean_merge_keeps_every_expectation_and_edit_on_its_own_case(toggle):
    clean = 0
    for seed in range(80):
        author = Author("b", seed, toggle)
        refs = author.random.sample(EVALUATORS, author.random.randint(1, 3))
        base = v1_set(*author.cases(4, refs), evaluatorRefs=refs)
        renumber(author.names_too)(base)
        versions = [base, *(Author(side, seed, toggle).changed(base) for side in "ot")]
        text, conflicts = merge_sets(*(read_state(json.dumps(each)) for each in versions))
        if conflicts:
            assert words(versions[1:]) - words(base) <= words(text), seed
            sdk_load(text)
        else:
            clean += 1
            assert_clean_merge_is_right(versions, text)
    assert 50 < clean < 80


@pytest.mark.parametrize("step", [1, -1])
def test_an_edit_to_the_detached_copy_alone_is_a_conflict(step):
    def version(**answers):
        criteria = {id: {"expectedOutput": {"answer": text}} for id, text in answers.items()}
        value = v1_set(v1_case(evaluationCriterias=criteria), evaluatorRefs=list(answers))
        return read_state(json.dumps(value))

    sides = [version(b="old"), version(a="edited", b="old")][::step]
    merged = merge_sets(version(a="old", b="old"), *sides)
    assert len(merged.conflicts) == 1 and "edited" in merged.text
