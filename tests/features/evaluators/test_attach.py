import shutil
from pathlib import Path

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.evaluators import settings
from evalset._features.evaluators.attach import plan_attach, plan_detach
from evalset._model.evaluator_kinds import V1_KINDS, legacy_kind
from evalset._model.evaluators import Evaluator
from evalset._model.expectations import stored_copies
from evalset._model.header import evaluator_ids
from support.checks import v1_evaluator
from support.files import read_json, real_sets, v1_case, v1_set
from support.sdk import sdk_evaluator, sdk_load

ONE, TWO = {"expectedOutput": {"n": 1}}, {"expectedOutput": {"n": 2}}


def evaluator(kind, **config):
    return Evaluator("new", Path("new.json"), v1_evaluator("new", kind, **config))


def done(document, plan):
    with document.edit("test") as transaction:
        plan.apply(transaction)
    return sdk_load("".join(document.chunks()))


def sdk_builds(path):
    from uipath.eval.models.models import UiPathEvaluationError

    try:
        return sdk_evaluator(path)
    except (ValueError, UiPathEvaluationError):
        return None


def one_case(criteria, **keys):
    return Document.from_value(v1_set(v1_case(evaluationCriterias=criteria, **keys)))


EXACT, OLD = evaluator("exact-match"), Evaluator("new", Path(), {"category": 0, "type": 1})


@pytest.mark.parametrize(
    ("new", "criteria", "own", "given"),
    [
        (EXACT, {"a": ONE, "b": ONE}, {}, ONE),
        (EXACT, {"a": ONE, "gone": TWO}, {}, ONE),
        (EXACT, {"a": ONE, "b": TWO}, {}, "skipped"),
        (EXACT, {"a": {"expectedOutput": "one field"}}, {}, "skipped"),
        (EXACT, {"a": ONE}, TWO, None),
        (EXACT, {"a": ONE, "new": TWO}, {}, TWO),
        (OLD, {"a": None}, TWO, TWO | {"expectedAgentBehavior": ""}),
        (evaluator("contains"), {"a": ONE}, {}, "skipped"),
        (evaluator("contains", defaultEvaluationCriteria={"searchText": "x"}), {}, {}, None),
        (evaluator("tool-call-order"), {"a": ONE}, {}, "skipped"),
    ],
)
def test_attaching_gives_criteria_only_where_they_have_one_meaning(new, criteria, own, given):
    document = one_case(criteria, **own)
    plan = plan_attach(document, new)
    assert done(document, plan).evaluations[0].evaluation_criterias.get("new", "skipped") == given
    assert plan.count_without_criteria == (given == "skipped")


@pytest.mark.parametrize(
    ("criteria", "own", "after", "own_after"),
    [
        ({"a": ONE, "b": ONE}, {}, {"b": ONE}, None),
        ({"a": ONE, "b": TWO}, {}, {"b": TWO}, {"n": 1}),
        ({"a": ONE, "b": None}, {}, {"a": ONE, "b": None}, None),  # "b" would start to expect it
        ({"a": ONE}, TWO, {"a": ONE}, {"n": 2}),
        ({"a": {"searchText": "x"}}, {}, {"a": {"searchText": "x"}}, None),
    ],
)
def test_detaching_never_loses_an_only_copy(criteria, own, after, own_after):
    document = one_case(criteria, **own)
    loaded = done(document, plan_detach(document, "a"))
    case = loaded.evaluations[0]
    assert (loaded.evaluator_refs, case.evaluation_criterias) == (["b"], after)
    assert case.expected_output == own_after


@pytest.mark.parametrize("path", real_sets(lambda value: value.get("version") == "1.0"))
def test_real_sets_keep_every_expected_output_with_all_evaluators_detached(path):
    def outputs():
        return [
            {repr(copy.value) for copy in stored_copies(case.node.value, "v1", "expectedOutput")}
            for case in document.cases
        ]

    document = Document.open(path)
    before = outputs()
    for each in evaluator_ids(document.state.header):
        loaded = done(document, plan_detach(document, each))
        assert each not in [*loaded.evaluator_refs, *(c.ref for c in loaded.evaluator_configs)]
    assert outputs() == before


@pytest.mark.parametrize("path", real_sets())
def test_renaming_a_real_evaluator_changes_only_that(path, tmp_path):
    for each in Document.open(path).evaluators.values():
        if (kind := each.kind) and sdk_builds(each.path):
            copy = Path(shutil.copyfile(each.path, tmp_path / "copy.json"))
            old = settings.settings_of(each, kind)
            settings.update(copy, kind, old, old | {"name": "Renamed"})
            assert sdk_evaluator(copy).name == "Renamed"
            new_lines = set(copy.read_bytes().split(b"\n")) - set(
                each.path.read_bytes().split(b"\n")
            )
            assert len(new_lines) <= 2 + ("name" not in old)


@pytest.mark.parametrize(
    ("name", "file"), [("../A b", "a-b"), ("中文", "evaluator"), ("NUL", "nul-2")]
)
def test_a_new_file_has_a_safe_name_and_replaces_none(tmp_path, name, file):
    first, second = (
        settings.create(tmp_path, V1_KINDS["uipath-exact-match"], {"name": name}, ())
        for _ in range(2)
    )
    assert first.path == tmp_path / f"{file}.json" and first.id != second.id
    assert read_json(first.path)["id"] == first.id


def test_a_legacy_trajectory_prompt_needs_its_placeholders(tmp_path):
    with pytest.raises(EvalSetError, match="must contain"):
        settings.create(
            tmp_path, legacy_kind(3, 7), {"name": "T", "model": "m", "prompt": "Hm"}, ()
        )
    assert not list(tmp_path.iterdir())
