"""OpenAI's flat list of items, read and edited as turns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._base.errors import EvalSetError
from evalset._document import conversation_edits as edits
from evalset._json.values import get_at
from evalset._model.case_view import read_case
from evalset._model.frameworks import InputForm
from evalset._model.messages import AGENT, USER, AttachedFile, Call, ChatMessage, Part, Result
from evalset._model.openai_messages import flatten_turns, group_items
from support.files import v1_case
from support.openai_chats import CHAT, call, result, says

IDS = st.sampled_from("abc")
ITEMS = st.one_of(
    st.sampled_from(["user", "assistant"]).map(lambda role: says(role, "Hi")),
    IDS.map(call),
    IDS.map(result),
    st.just({"type": "reasoning"}),
)


def view_of(messages, form=InputForm.OPENAI):
    return read_case(v1_case(messages), "v1", input_form=form)


def messages_of(case):
    return case["inputs"]["messages"]


def test_calls_and_results_belong_to_the_agents_turn():
    view = view_of(CHAT)
    assert [turn.message.role for turn in view.history] == ['"system"', USER, AGENT, AGENT]
    assert view.history[2].message.calls == (
        Call("find_order", {"order_id": 1042}, Result("shipped")),
        Call("find_order", {"order_id": 1043}, Result({"status": "packed"})),
    )
    assert (view.prompt.message.text, view.inputs) == ("Can I return it?", {})


def test_a_part_has_its_path_in_the_file():
    view = view_of(CHAT)
    turn = view.history[2]
    parts = [Part("text"), Part("call", 1), Part("arguments", 1), Part("result", 0)]
    values = [get_at(view.raw, turn.value_path(part)) for part in parts]
    assert values == ["Let me look.", "find_order", '{"order_id":1043}', "shipped"]


@given(st.lists(ITEMS, max_size=8))
def test_grouping_loses_nothing(items):
    assert flatten_turns(group_items(items)) == items


@given(st.lists(ITEMS, max_size=8), st.randoms())
def test_turns_stay_apart_in_any_order(items, random):
    turns = [turn for turn in group_items(items) if turn.get("type") != "function_call_output"]
    random.shuffle(turns)
    assert len(group_items(flatten_turns(turns))) == len(turns)


def test_an_edit_changes_only_its_item():
    view = view_of(CHAT)
    case = edits.write_part(view, view.history[2], Part("result", 1), {"status": "lost"})
    assert messages_of(case) == [*CHAT[:6], result("b", '{"status": "lost"}'), *CHAT[7:]]


def test_deleting_a_call_deletes_its_result():
    view = view_of(CHAT)
    case = edits.delete_item(view, view.history[2], "call", 0).case
    assert messages_of(case) == [item for item in CHAT if item.get("call_id") != "a"]


def test_a_new_call_has_a_result_with_its_id():
    view = view_of([says("user", "Hi")])
    reply = ChatMessage(AGENT, ("",), (Call("Find Order", {"id": 7}),))
    added, answer, _ = messages_of(edits.insert_messages(view, "history", 0, [reply]).case)
    assert added == call(added["call_id"], "Find_Order", '{"id": 7}')
    assert answer == result(added["call_id"], "")


def test_a_block_of_text_is_edited_in_place():
    image = {"type": "input_image", "image_url": "data:,"}
    view = view_of([says("user", [image, {"type": "input_text", "text": "What?"}])])
    case = edits.write_part(view, view.prompt, Part(), "Who?")
    assert messages_of(case) == [says("user", [image, {"type": "input_text", "text": "Who?"}])]


def test_a_string_stays_one_until_it_gets_a_history():
    view = view_of("Hi")
    assert messages_of(edits.write_part(view, view.prompt, Part(), "Hello")) == "Hello"
    case = edits.insert_messages(view, "history", 0, [ChatMessage(AGENT, ("Welcome.",))]).case
    assert messages_of(case) == [says("assistant", "Welcome."), says("user", "Hi")]


@pytest.mark.parametrize("messages", ["Hi", ["Hi"], [{"type": "human", "content": "Hi"}]])
def test_another_agents_input_is_not_a_chat(messages):
    view = view_of(messages, InputForm.UIPATH)
    assert (view.input_turns, view.inputs) == ([], {"messages": messages})


def test_an_attachment_is_refused():
    view = view_of("Hi")
    with pytest.raises(EvalSetError, match="cannot hold UiPath attachments"):
        edits.add_item(view, view.prompt, AttachedFile("1", "a.pdf", "application/pdf"), None)
