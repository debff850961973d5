"""Baselines and gates for given scores, with no runner."""

from statistics import fmean
from types import SimpleNamespace

import pytest

from evalset._document.document import Document
from evalset._features.gate.baseline import compare
from evalset._features.gate.baseline_file import BaselineCase, BaselineFile, BaselineSet
from evalset._features.gate.baseline_match import match_baseline
from evalset._features.gate.baseline_update import save_baseline
from evalset._features.gate.retries import RetriedSet
from evalset._features.gate.retry_rule import Rule
from evalset._features.gate.verdicts import Minimums, SetReport, decide
from evalset._features.runs.plan import RunFilter, make_plans
from evalset._features.runs.results import Status
from evalset._features.runs.runner_output import crash_entry
from evalset._features.runs.scoring import score_cases
from support.files import read_json, v1_case, v1_message, v1_set, write_json
from support.past_runs import entry


def as_entry(run, evaluators):
    """`run` is a status, one score for all the evaluators, or a score for each."""
    if run == "crashed":
        return crash_entry("", "Oh", evaluators)
    if run == "unscored":
        return entry({})._replace(stopped=Status.SUSPENDED)
    if run == "error":
        return entry(dict.fromkeys(evaluators))
    return entry(run if isinstance(run, dict) else dict.fromkeys(evaluators, run))


def as_list(runs):
    return runs if isinstance(runs, list) else [runs]


def case(id, name=None, prompt=None):
    return v1_case([v1_message("user", prompt or id)], id=id, name=name or id.upper())


def saved_line(id, runs=100, **fields):
    """A line of a baseline, for a case that the evaluator "a" scores."""
    runs = as_list(runs)
    scores = {"score": fmean(runs), "scores": {"a": min(runs)}, "runs": {"a": runs}}
    return BaselineCase(**{"id": id, "name": id.upper(), "digest": id} | scores | fields)


def saved_set(*lines, name="set", **fields):
    usual = {"file": f"eval-sets/{name}.json", "id": name, "evaluators": {"a": "1"}}
    return BaselineSet(**usual | fields, entry_point="main", cases=list(lines))


def write_baseline(path, *sets):
    path.write_bytes(BaselineFile([]).encode(sets))
    return path


def results_for(plan, scores):
    pairs = []
    for each, runs in zip(plan.cases, scores, strict=True):
        pairs += [(each, as_entry(run, plan.evaluators)) for run in as_list(runs)]
    return score_cases(pairs, "v1", plan.snapshot, plan.entry_point, percent_scales="ab")


def verdict_texts(report):
    return [("✗ " if each.failure else "") + ", ".join(each.tags) for each in report.verdicts]


class Sets:
    """Each score stands for a case's run; a list of them for its repeats."""

    def __init__(self, project):
        self.path, self.baseline = project.sets / "set.json", project.root / "baseline.json"
        self.write(case("x"))

    def write(self, *cases, **keys):
        write_json(self.path, v1_set(*cases, **keys))

    def plan(self, **selection):
        [plan] = make_plans([Document.open(self.path)], RunFilter(**selection))
        return plan

    def run(self, scores, **selection):
        plan = self.plan(**selection)
        return plan, results_for(plan, scores)

    def save(self, *scores, version=2, **selection):
        save_baseline(self.baseline, [self.run(scores, **selection)])
        if version == 1:
            saved = read_json(self.baseline)
            for line in saved["sets"][0]["cases"]:
                line.pop("runs", None)
            write_json(self.baseline, saved | {"version": 1})
        return self.baseline.read_bytes()

    def report(self, *scores, tolerance=0, **selection):
        plan, results = self.run(scores, **selection)
        [baseline] = match_baseline(self.baseline, [plan]).sets
        return decide(SetReport("", {}, results), Minimums(), compare(baseline, results, tolerance))

    def check(self, *scores, **options):
        return verdict_texts(self.report(*scores, **options))

    def retry(self, *scores, retries=7, tolerance=0, minimums=None):
        """Run the gate with retries. A case's last score repeats. `calls` counts the runs."""
        plan = self.plan()
        minimums = minimums or Minimums()
        scripts = {
            each.key: as_list(runs).copy() for each, runs in zip(plan.cases, scores, strict=True)
        }
        self.calls = 0

        def answer(case):
            self.calls += 1
            script = scripts[case.key]
            return as_entry(script.pop(0) if len(script) > 1 else script[0], plan.evaluators)

        first_run = SimpleNamespace(cases=plan.cases, snapshot=plan.snapshot, notes=[])
        first_run.model_notes = list
        first_run.entries = lambda: list(map(answer, plan.cases))
        [baseline] = match_baseline(self.baseline, [plan]).sets
        retried = RetriedSet(
            baseline, Rule(retries, 1, tolerance, minimums.for_case), first_run, "ab"
        )
        while retried.pending:
            retried.add([(each, answer(each)) for each in retried.pending])
        results = retried.results()
        return decide(SetReport("", {}, results), minimums, retried.comparison(results))


@pytest.fixture
def sets(project):
    return Sets(project)
