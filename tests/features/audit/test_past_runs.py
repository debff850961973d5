"""When past runs show that the agent's wording varies."""

import pytest

from evalset._document.document import Document
from evalset._features.audit.past_runs import PastRuns
from support.audits import chat, record_answers, reply, write_project

A, B, C = reply("It has shipped."), reply("It is on its way."), reply("It was sent.")


@pytest.fixture
def path(tmp_path):
    return write_project(tmp_path, chat("One", {}, "First?"), chat("Two", {}, "Second?"))


def varies(path):
    document = Document.open(path)
    return bool(PastRuns(document).cases_with_varying_words(document.cases))


@pytest.mark.parametrize(
    ("runs", "is_proof"),
    [
        ([], False),
        ([[A, A], [A]], False),
        ([[A, B]], True),
        ([[A], [B]], False),
        ([[A], [B], [A]], False),
        ([[A], [B], [C]], True),
        ([[A, B], *[[A]] * 5], False),
        ([[reply("Made T-17 at 10:31."), reply("Made T-18 at 10:32.")]], False),
        ([[{"label": "spam"}, {"label": "ham"}]], False),
        ([[{"note": "The order has shipped."}, {"note": "The order was sent."}]], True),
    ],
)
def test_what_counts_as_proof(path, runs, is_proof):
    for outputs in runs:
        record_answers(path, *outputs)
    assert varies(path) == is_proof


def test_rescored_runs_are_no_proof(path):
    record_answers(path, A)
    record_answers(path, B, C, is_rescored=True)
    assert not varies(path)


def test_answers_to_another_prompt_are_no_proof(path, tmp_path):
    record_answers(path, A, B)
    write_project(tmp_path, chat("One", {}, "First, please?"), chat("Two", {}, "Second, please?"))
    assert not varies(path)


def test_editing_the_answer_to_one_case_twice_is_no_proof(tmp_path):
    path = write_project(tmp_path, chat("One", {}))
    for output in (A, B, C):
        record_answers(path, output)
    assert not varies(path)
