"""Files in the shapes that other tools write, each with its right result."""

from pathlib import Path

import pytest

from support.chats import HELLO, HI, block, call, say
from support.files import v1_message
from support.sdk import sdk_load

SOURCES = Path(__file__).parent / "fixtures"
FIND = "find_book({'title': 'atlas'})"


def pair(prompt, *answers, history=()):
    return [*history, f"user: {prompt}", "=>", *(f"assistant: {each}" for each in answers)]


def after_find(prompt, call, answer):
    return pair(
        "Reserve it.",
        "Done.",
        history=[f"user: {prompt}", f"assistant: {call}", f"assistant: {answer}"],
    )


HOURS, RENEW = pair("When do you close?", "At 18:00."), pair("Can I renew online?", "Yes.")
ATLAS = pair("Is the atlas in?", FIND, "Yes, one copy.")
CLOSING = "When does the library close?"
CANCEL = pair(
    "Cancel it", "Too late.", history=["user: Where is order 1042?", "assistant: Shipped."]
)
# The cases of each file, and what the command says about it.
RIGHT = {
    "ragas-reference.csv": (
        [
            pair(CLOSING, "It closes at 18:00."),
            pair("Can I renew a loan online?", "Yes, on the website."),
        ],
        'the column "response" is left out',
    ),
    "actual-and-correct.csv": ([pair("Price?", "249")], '"Bot response" is left out'),
    "german-two-answers.csv": ([pair("Preis?", "249 €")], '"Antwort" is left out'),
    "goldens.json": (
        [pair("When do you close?", "get_hours({'day': 'today'})", "At 18:00.")],
        '"actual_output" is left out',
    ),
    "inspect-target.csv": ([pair(CLOSING, "At 18:00.")], ""),
    "question-answer.jsonl": ([HOURS, RENEW], ""),
    "langsmith-example-with-id.jsonl": ([HOURS], '"id" is left out'),
    "german-cp1252.csv": (
        [pair("Wie groß ist das Zelt?", "2,5 m²\nfür zwei"), pair("Preis?", "249,00 €")],
        "Windows-1252",
    ),
    "polish-cp1250.csv": ([pair("Ile kosztuje wysyłka?", "Dziesięć złotych")], "Windows-1250"),
    "japanese-cp932.csv": ([pair("いくらですか", "249円です")], "cp932"),
    "promptfoo-expected.csv": ([pair(CLOSING), pair("Can I renew online?")], "not the answer"),
    "langfuse-json-cells.csv": ([HOURS, RENEW], ""),
    "turns-in-cell.csv": ([HOURS], ""),
    "turns-in-rows.csv": (
        [
            pair(
                "Reserve it for me.",
                "Reserved.",
                history=["user: Do you have the atlas?", "assistant: Yes, one copy."],
            )
        ],
        "",
    ),
    "ends-on-goodbye.jsonl": ([pair("Thanks, bye.", history=HOURS[::2])], "--answered"),
    "other-wrapper.json": ([HOURS], '"reward" is left out'),
    "nested-messages.jsonl": ([HOURS], ""),
    "request-and-response.jsonl": ([HOURS], ""),
    "responses-request.json": (HELLO, ""),
    "langchain-flat.json": ([ATLAS], ""),
    "langchain-role-args.json": ([ATLAS], ""),
    "langchain-to-dict.json": ([pair("Is the atlas in?", "Yes.")], ""),
    "ragas-multiturn.jsonl": (
        [
            pair(
                "Are the atlas and the almanac in?",
                "find_books({'titles': ['atlas', 'almanac']})",
                "Both are in.",
            )
        ],
        "--map response=reference",
    ),
    "gemini-contents.json": ([ATLAS], ""),
    "adk.evalset.json": ([ATLAS], ""),
    "azure-tool-call-parts.json": ([ATLAS], ""),
    "sharegpt.json": ([ATLAS], ""),
    "bedrock-converse.json": ([ATLAS], ""),
    "exchange-page.json": ([CANCEL], ""),
    "exchange-list.json": ([CANCEL], ""),
    "uipath-no-parts.json": ([pair("Hi", "f({})", "ok")], ""),
    "responses-compaction.json": (HELLO, '"compaction" is left out'),
    "responses-mcp.json": ([pair("Hi", "Find({})", "Hello")], ""),
    "double-encoded-arguments.jsonl": ([pair("Is the atlas in?", FIND)], ""),
    "list-tool-result.json": (
        [
            after_find(
                "Find the atlas.", "find_book({}) =[{'type': 'book', 'title': 'Atlas'}]", "Found."
            )
        ],
        "",
    ),
    "object-tool-result.json": (
        [after_find("Is the atlas in?", f"{FIND} ={{'copies': 1}}", "Yes.")],
        "",
    ),
    "one-bad-line.jsonl": ([HOURS, RENEW], "2: an empty chat"),
    "customer-support.txt": (
        [
            pair(
                "Where is my order?",
                "Shipped.",
                history=["user: Hi", "assistant: Hello, how can I help?"],
            )
        ],
        '"Support:" is read as the agent',
    ),
}


def source(name):
    return (SOURCES / name).read_bytes()


@pytest.mark.parametrize("name", RIGHT)
def test_the_right_cases(imported, name):
    cases, notes = imported(source(name))
    assert cases == RIGHT[name][0] and RIGHT[name][1] in "\n".join(notes)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("unknown-headings.csv", ['"text", "label"', "--map prompt=COLUMN"]),
        ("column-per-input.csv", ['"a", "b", "operator", "expected"', "--map input.NAME=COLUMN"]),
        ("chatgpt-export.json", ['"title", "current_node", "mapping"', "OpenAI, Anthropic"]),
    ],
)
def test_a_refusal_names_what_was_found(refused, name, words):
    error = refused(source(name))
    assert [word for word in words if word not in error] == []


def test_unknown_headings_never_become_a_case(imported):
    cases, _ = imported(source("unknown-headings.csv"), "--map=prompt=1", "--map=response=Label")
    assert cases == [
        pair("My card was charged twice", "billing"),
        pair("The app will not start", "technical"),
    ]


def test_a_check_becomes_the_expected_behaviour(imported, target):
    table = "question,__expected\na,contains: 18\nb,is-json\nc,equals: Yes\nd,Note: no"
    assert imported(table)[0] == [pair("a"), pair("b"), pair("c", "Yes"), pair("d", "Note: no")]
    behaviors = [case.expected_agent_behavior for case in sdk_load(target).evaluations]
    assert behaviors == ["contains: 18", "is-json", "", ""]


@pytest.mark.parametrize("options", [[], ["--each-turn"]])
def test_answered_ends_a_chat_at_its_last_answer(imported, options):
    lines = source("ends-on-goodbye.jsonl") + b'{"messages": [{"role": "user", "content": "Hi"}]}'
    cases, notes = imported(lines, "--answered", *options)
    assert cases == [HOURS] and notes == [
        "1: a last user message without an answer is left out",
        "2: a chat without an answer is left out",
    ]


def turn(role, **part):
    return {"role": role, "parts": [part]}


def adk(**steps):
    prompts = [{"userContent": {"parts": [{"text": text}]}} for text in ("Go", "More")]
    return {"evalCases": [{"conversation": [prompts[0] | {"intermediateData": steps}, prompts[1]]}]}


GEMINI_CALL = {"name": "f", "args": {"n": 1}}
GEMINI_RESULT = {"name": "f", "response": "A"}
LANGCHAIN_CALL = {"name": "f", "args": {"n": 1}, "id": "1"}


@pytest.mark.parametrize(
    "steps",
    [
        [turn("model", functionCall=GEMINI_CALL), turn("user", function_response=GEMINI_RESULT)],
        [
            block("ai", content=[block("tool_use", id="1", name="f")], tool_calls=[LANGCHAIN_CALL]),
            block("tool", data={"content": "A", "tool_call_id": "1", "id": "other"}),
        ],
        [
            say("assistant", [{"toolUse": {"toolUseId": "1", "name": "f", "input": {"n": 1}}}]),
            say("user", [{"toolResult": {"toolUseId": "1", "content": [{"text": "A"}]}}]),
        ],
        [
            say("assistant", [block("tool-call", toolCallId="1", toolName="f", args={"n": 1})]),
            say("tool", [block("tool-result", toolCallId="1", result="A")]),
        ],
        [block("mcp_call", id="1", name="f", arguments='{"n": 1}', output="A")],
        [
            {"from": "function_call", "value": '{"name": "f", "arguments": {"n": 1}}'},
            {"from": "observation", "value": "A"},
        ],
        adk(toolUses=[GEMINI_CALL], toolResponses=[GEMINI_RESULT]),
        adk(
            invocationEvents=[
                {"content": turn("model", functionCall=GEMINI_CALL)},
                {"content": turn("user", functionResponse=GEMINI_RESULT)},
            ]
        ),
    ],
)
def test_a_call_keeps_its_result_in_the_history(imported, steps):
    chat = [say("user", "Go"), *steps, say("user", "More")] if isinstance(steps, list) else steps
    assert imported(chat)[0] == [pair("More", history=["user: Go", "assistant: f({'n': 1}) =A"])]


def test_results_without_ids_join_their_calls_by_name(imported):
    calls = [{"functionCall": {"name": name}} for name in "ab"]
    results = [{"functionResponse": {"name": name, "response": name.upper()}} for name in "ba"]
    chat = [HI[0], {"role": "model", "parts": calls}, {"role": "user", "parts": results}, HI[0]]
    assert imported(chat)[0][0][1] == "assistant: a({}) =A b({}) =B"


def test_a_failed_langchain_tool_is_an_error(imported):
    failed = block("tool", content="down", tool_call_id="1", status="error")
    chat = [HI[0], say("assistant", "", tool_calls=[call("1")]), failed, HI[0]]
    assert imported(chat)[0][0][1] == "assistant: f({}) !down"


def test_exchanges_that_are_listed_newest_first(imported):
    def exchange(text, day):
        messages = [v1_message("user", text), v1_message("assistant", "OK")]
        return {"exchangeId": text, "createdAt": f"2026-01-0{day}", "messages": messages}

    cases, _ = imported({"items": [exchange("Second", 2), exchange("First", 1)]})
    assert cases == [pair("Second", "OK", history=["user: First", "assistant: OK"])]


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"rows": [{"chat": HI}]}, "count": 1},
        {"inputs": {"messages": HI[:1]}, "outputs": {"messages": HI}},
        {"messages": HI[:1], "choices": [{"message": HI[1]}, {"message": say("assistant", "No")}]},
        {"input": HI[:1], "ideal": ["Hello", "Hey"]},
        {"prompt": "Hi", "chosen": HI, "rejected": [HI[0], say("assistant", "No")]},
        {
            "inputs": {"text": "Hi"},
            "outputs": {"answer": "No"},
            "reference_outputs": {"a": "Hello"},
        },
        {"question": "Hi", "answer": "Hello", "metadata": {"prompt": "No", "expected": "No"}},
        [{"type": "user", "message": HI[0]}, block("summary"), {"message": HI[1]}],
    ],
)
def test_a_chat_is_found_in_a_record(imported, record):
    assert imported(record)[0] == HELLO


def test_a_history_comes_before_its_prompt(imported):
    cases, _ = imported({"chat_history": HI, "question": "And?", "answer": "No"})
    assert cases == [pair("And?", "No", history=HELLO[0][::2])]


def test_a_log_of_messages_is_split_by_its_ids(imported):
    assert imported([each | {"session_id": id} for each in HI for id in "ab"])[0] == HELLO * 2


def test_a_mapped_reference_replaces_the_chats_own_answer(imported):
    record = {"messages": [HI[0], say("assistant", "No")], "ideal": "Hello"}
    cases, notes = imported(record, "--map", "response=ideal")
    assert (cases, notes) == (HELLO, ["12: the chat's own last answer is left out"])


def test_an_unknown_record_is_a_note(imported):
    cases, notes = imported([{"messages": HI}, {"a": 1}])
    assert cases == HELLO and "an empty chat or record is left out" in notes[0]
