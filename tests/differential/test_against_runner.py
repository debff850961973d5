"""After any single change, `diff`, `review` and `check` must agree with the real `uipath eval`.

EVALSET_RUNNER_SEEDS=5 tries five samples of the changes, and EVALSET_RUNNER_SEEDS=all every change.
"""

import os
from collections import Counter

import pytest

from differential.changes import Change, sample, single_changes
from differential.projects import CANNOT_START, Project
from support.repository import Repository

_SEEDS = os.environ.get("EVALSET_RUNNER_SEEDS", "1")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("seed", ["all"] if _SEEDS == "all" else range(int(_SEEDS))),
]

CASE_KEYS = (
    "inputs",
    "conversationalInputs",
    "expectedOutput",
    "conversationalExpectedOutput",
    "evaluationCriterias",
)


class Verdicts:
    """Compares what the runner did after each change with what the commands say."""

    def __init__(self, cli, project, before, compare):
        self.cli, self.before, self.compare = cli, before, compare
        self.check = ("check", project.path, "--strict")
        self.seen, self.misses = Counter(), []
        # A command that always complains would pass everything below.
        for command in (self.check, compare):
            code, out, err = cli(*command)
            assert code == 0, out + err

    def judge(self, change, after):
        """`before` and `after` list the scores of each case."""
        if any(None in scores.values() for scores in after):
            self._require("cannot run", change, self.compare, self.check)
        elif change.is_shape and any(after[0][id] < self.before[0][id] for id in after[0]):
            self._require("fails by its shape", change, self.compare, self.check)
        elif after != self.before:
            self._require("scores differently", change, self.compare)
        else:
            self.seen["scores the same"] += 1

    def _require(self, effect, change, *commands):
        self.seen[effect] += 1
        for command in commands:
            if (code := self.cli(*command)[0]) != 1:
                self.misses.append(f"{change}: {effect}, but {command[0]} exits with {code}")

    def conclude(self):
        print(dict(self.seen))
        report = "\n".join([f"{len(self.misses)} misses:", *self.misses])
        assert not self.misses, report
        assert self.seen["scores the same"] < 0.7 * self.seen.total()
        assert self.seen["scores differently"] >= 2 and self.seen["cannot run"] >= 1


def chosen(changes, seed, each):
    return changes if seed == "all" else sample(changes, seed, each)


def named(case, name):
    return case | {"id": name, "name": name}


def assert_passes(scores, project):
    full_marks = {id: 1 if "version" in each else 100 for id, each in project.evaluators.items()}
    assert scores == full_marks


def is_plain_data(path):
    """Is it inside the inputs or the expected output of the agent that does not chat?"""
    return bool({"inputs", "expectedOutput"} & set(path))


@pytest.mark.parametrize("entry_point", ["chat", "plain"])
def test_changes_to_a_case(cli, tmp_path, format, entry_point, seed):
    project = Project(tmp_path / "project", format, entry_point)
    project.write_evaluators(project.evaluators)
    is_free_form = is_plain_data if entry_point == "plain" else lambda path: False
    changes = single_changes(project.case, CASE_KEYS, is_free_form)
    changes = chosen(changes, seed, each=3)

    # One refused case would stop the whole run, so those are left out of it.
    cases = [named(project.case, "unchanged")]
    for number, change in enumerate(changes):
        project.write_set([change.result])
        if project.can_start():
            cases.append(named(change.result, str(number)))
    project.write_set(cases)
    outcomes = project.run()
    assert len(outcomes) == len(cases)
    assert_passes(outcomes["unchanged"], project)

    earlier = project.path.with_name("earlier.json")
    earlier.write_bytes(project.write_set([project.case]).read_bytes())
    verdicts = Verdicts(cli, project, [outcomes["unchanged"]], ("diff", earlier, project.path))
    for number, change in enumerate(changes):
        project.write_set([change.result])
        verdicts.judge(change, [outcomes.get(str(number), CANNOT_START)])
    verdicts.conclude()
    # Only v1 spells out the shape of an expected message.
    assert verdicts.seen["fails by its shape"] >= 3 or (format, entry_point) != ("v1", "chat")


def near_miss(case, format):
    """A case that fails narrowly, so that a more lenient evaluator scores it differently."""
    output = case["expectedOutput"] | {"answer": case["expectedOutput"]["answer"].upper()}
    case = case | {"expectedOutput": output}
    if format == "legacy":
        return case
    criteria = case["evaluationCriterias"]
    found, logged = criteria["arguments"]["toolCalls"]
    outputs = [*criteria["outputs"]["toolOutputs"], {"name": "Log_Visit", "output": "no"}]
    changed = {
        "old-exact": {"expectedOutput": output, "expectedAgentBehavior": ""},
        "exact": None,
        "similar": None,
        "has": None,  # the evaluator's default
        "order": {"toolCallsOrder": ["Log_Visit", "Find_Order"]},
        "count": {"toolCallsCount": {"Find_Order": ["=", 1], "Log_Visit": ["=", 2]}},
        "arguments": {"toolCalls": [found, logged | {"args": {"channel": "mail", "urgent": True}}]},
        "outputs": {"toolOutputs": outputs},
    }
    return case | {"evaluationCriterias": criteria | changed}


def evaluator_changes(evaluators):
    """Each result is the whole folder, by file name."""
    for id, evaluator in evaluators.items():
        others = {name: each for name, each in evaluators.items() if name != id}
        yield Change("delete the file", (id,), others, False)
        if "targetOutputKey" in evaluator:
            retargeted = others | {id: evaluator | {"targetOutputKey": "total"}}
            yield Change("other field", (id, "targetOutputKey"), retargeted, False)
        for change in single_changes(evaluator, evaluator):
            yield change._replace(path=(id, *change.path), result=others | {id: change.result})


def test_changes_to_an_evaluator_file(cli, tmp_path, format, seed):
    project = Project(tmp_path / "project", format, "plain")
    probes = [project.case, named(near_miss(project.case, format), "near miss")]
    changes = chosen(list(evaluator_changes(project.evaluators)), seed, each=2)

    # All changed evaluators join one run under new ids. In v1 each scores its own copies of the
    # cases, because bad criteria would fail a case for the others too.
    project.write_set(probes)
    variants = {}
    for number, change in enumerate(changes):
        project.write_evaluators(change.result)
        if project.can_start():
            variants[str(number)] = change.result[change.path[0]] | {"id": str(number)}
    cases = [named(case, f"unchanged {at}") for at, case in enumerate(probes)]
    for id in variants if format == "v1" else ():
        for at, case in enumerate(probes):
            criteria = {id: case["evaluationCriterias"][changes[int(id)].path[0]]}
            cases.append(named(case, f"{id} {at}") | {"evaluationCriterias": criteria})
    project.write_evaluators(project.evaluators | variants)
    project.write_set(cases, [*project.evaluators, *variants])
    outcomes = project.run()

    before = [{id: outcomes[f"unchanged {at}"][id] for id in project.evaluators} for at in (0, 1)]

    def after(at, id, original):
        """A probe's scores, as if the evaluator `id` had replaced `original`."""
        if id not in variants:
            return CANNOT_START
        name = f"{id} {at}" if format == "v1" else f"unchanged {at}"
        return before[at] | {original: outcomes[name][id]}

    assert_passes(before[0], project)
    assert None not in before[1].values() and before[1] != before[0]

    project.write_evaluators(project.evaluators)
    project.write_set(probes)
    Repository(project.root).commit()
    verdicts = Verdicts(cli, project, before, ("review", project.root))
    for number, change in enumerate(changes):
        project.write_evaluators(change.result)
        verdicts.judge(change, [after(at, str(number), change.path[0]) for at in (0, 1)])
    verdicts.conclude()
