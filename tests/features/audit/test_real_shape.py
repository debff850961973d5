"""Made-up answers have the shape of what the real frameworks returned."""

import pytest

from evalset._document.document import Document
from evalset._features.audit.answer import AnswerCall, MadeUpAnswer
from evalset._features.audit.real_shape import OutputContext, find_shape, real_output
from evalset._json.values import get_at, walk
from evalset._model.messages import USER, Call, ChatMessage, Result
from frameworks import recordings
from frameworks.projects import BY_NAME, write_project
from support.facts import says
from support.files import RESPONSE, v1_set, write_json

PROMPT = "Where is order 1042?"
CALL = ("find_order", {"order_id": 1042, "detailed": True})
ANSWER = MadeUpAnswer(
    {RESPONSE: [says("Let me look.", CALL), says("Order 1042 has shipped.")]}, (AnswerCall(*CALL),)
)


def empty_set(root):
    return Document.open(write_json(root / "evaluations/eval-sets/set.json", v1_set()))


@pytest.mark.parametrize("name", BY_NAME)
def test_every_value_is_where_the_framework_puts_it(name, tmp_path):
    write_project(BY_NAME[name], tmp_path)
    recorded = recordings.load(name)[PROMPT]["output"]
    shape = find_shape(empty_set(tmp_path), [])
    assert find_shape(empty_set(tmp_path), [recorded]) is shape

    last_call = Call(*CALL, Result({"status": "shipped"}))
    made_up = real_output(ANSWER, OutputContext(shape, [ChatMessage(USER, (PROMPT,))], [last_call]))
    assert made_up.keys() == recorded.keys()
    assert len(made_up.get("messages", ())) == len(recorded.get("messages", ()))
    for path, value in walk(made_up):
        if not isinstance(value, dict | list) and not str(path[-1]).endswith("id"):
            assert get_at(recorded, path) == value, path


def test_a_real_output_tells_the_shape_where_the_project_does_not(tmp_path):
    recorded = recordings.load("langchain")[PROMPT]["output"]
    assert find_shape(empty_set(tmp_path), []).key == RESPONSE
    assert find_shape(empty_set(tmp_path), [recorded]).key == "messages"
