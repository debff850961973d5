"""A mistake in `evalset run` gives exit code 2 and one line, before anything runs."""

import json

import pytest

from support.agents import set_command
from support.files import read_json, write_json


@pytest.fixture
def good(sets):
    """A saved baseline that fits the set."""
    return json.loads(sets.save(100))


@pytest.fixture
def refusal(sets, good, cli):
    """`refusal(*words)` checks that the run is refused and keeps the baseline. It gives why."""
    set_command("no-such-runner")

    def run(*words):
        code, out, err = cli("run", sets.path, *words)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert read_json(sets.baseline) == good
        return err

    return run


def test_a_baseline_that_does_not_fit_the_set_is_refused(refusal, good, project):
    def changed(**keys):
        return good | {"sets": [good["sets"][0] | keys]}

    [saved] = good["sets"][0]["cases"]
    for value, cause in [
        ([], "it is not a baseline"),
        (good | {"version": 3}, "a newer evalset wrote it"),
        (good | {"sets": []}, "baseline of another set"),
        (changed(file="other.json", id="other", cases=[]), "baseline of another set (other.json)"),
        (changed(id="other"), "has another id"),
        (changed(cases=[saved | dict.fromkeys(("id", "name", "digest"), "?")]), "none of its"),
        (changed(cases=[saved | {"scores": {"a": float("nan")}}]), "damaged at sets.0.cases.0"),
        (changed(entryPoint="other"), 'entry point "other", not "chat"'),
    ]:
        assert cause in refusal("--baseline", write_json(project.root / "bad.json", value))


def test_a_baseline_with_a_merge_conflict_is_refused_with_its_line(refusal, project):
    (project.root / "bad.json").write_text("<<<<<<< HEAD\n{}", "utf-8")
    assert "bad.json:1:1: error" in refusal("--baseline", project.root / "bad.json")


def test_a_missing_baseline_is_refused(refusal, project):
    assert "no such baseline" in refusal("--baseline", project.root / "absent.json")
    assert "no such baseline" in refusal("--update-baseline", project.root / "absent.json")


def test_a_baseline_is_not_saved_for_only_some_cases(refusal, sets):
    assert "must have every case" in refusal("--save-baseline", sets.baseline, "--case", "x")


def test_an_output_does_not_replace_an_unrelated_file_an_input_or_a_folder(refusal, sets, project):
    assert "so it is kept" in refusal("--save-baseline", project.root / "uipath.json")
    assert "already uses it" in refusal("--junit", sets.path)
    assert "already uses it" in refusal("--baseline", sets.baseline, "--markdown", sets.baseline)
    assert "is a folder" in refusal("--junit", project.sets)


def test_options_that_need_a_baseline_are_refused_without_one(refusal):
    for words in (("--tolerance", 5), ("--retries", 5), ("--strict",)):
        assert "needs --baseline" in refusal(*words)


def test_options_that_cannot_be_combined_are_refused(refusal, sets):
    retrying = ("--baseline", sets.baseline, "--retries")
    assert "combined with --rescore" in refusal(*retrying, 1, "--rescore")
    assert "combined with --save-baseline" in refusal(*retrying, 1, "--save-baseline", "new.json")
    assert "combined with --baseline" in refusal(*retrying, 1, "--update-baseline", sets.baseline)


def test_too_many_retries_or_repeats_are_refused(refusal, sets):
    assert "over the limit" in refusal("--baseline", sets.baseline, "--retries", 101)
    assert "over the limit" in refusal("--repeat", 1001)


def test_an_unknown_evaluator_is_refused_with_the_known_ids(refusal):
    assert "ids: a, b" in refusal("--evaluator", "c")


def test_failed_cases_cannot_be_chosen_before_the_first_run(refusal):
    assert "has not run" in refusal("--failed")


def test_a_folder_with_a_broken_set_is_refused(refusal, project):
    (project.sets / "broken.json").write_text('{"evaluations": [', "utf-8")
    assert "broken.json" in refusal(project.sets)
