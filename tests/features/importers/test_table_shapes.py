"""Tables with a row for each exchange or each message: their headings, groups and order."""

import csv
import io
import re
import shlex
from pathlib import Path

import pytest

from support.chats import HELLO
from support.workbooks import sheet, workbook

TABLES = Path(__file__).parent / "fixtures" / "tables"


@pytest.fixture
def format():
    """The shape of a table does not depend on the set's format."""
    return "v1"


def chat(*texts):
    """The user and the agent take turns, and the agent's last text is expected."""
    lines = [f"{('user', 'assistant')[at % 2]}: {text}" for at, text in enumerate(texts)]
    return [*lines[:-1], "=>", lines[-1]]


def unanswered(*prompts):
    return [*(f"user: {prompt}" for prompt in prompts), "=>"]


def as_workbook(text):
    def typed(cell):
        return float(cell) if re.fullmatch(r"\d+(\.\d+)?", cell) else cell or None

    return workbook(Cases=sheet(*(map(typed, row) for row in csv.reader(io.StringIO(text)))))


def advice(message):
    """The first run of `--map` options in a message, as a shell would pass them."""
    options = re.search(r'(--map [\w.-]+=("[^"]*"|\w*) ?)+', message)[0]
    return shlex.split(options)


STOVE = chat(
    "I want to return my stove.", "Which order is it?", "Order 1120.", "I have started the return."
)
SHOP = [chat("When do you open?", "At nine."), chat("Do you rent skis?", "Only in winter.")]
TWO_TURNS = chat("Hi", "Hello", "Bye", "Ciao")
RIGHT = {
    "undesired-answer.csv": SHOP,
    "only-actual.csv": [unanswered("When do you open?")],
    "conversation-number.csv": [
        STOVE,
        chat("Do you sell tents?", "Yes, three models.", "And in green?", "Yes, all of them."),
    ],
    "order-column.csv": [STOVE],
    "float-turns.csv": [STOVE],
    "user-bot.csv": SHOP,
    "long-answer-heading.csv": [
        chat("When do you open?", "At nine"),
        chat("Do you rent skis?", "Only in winter"),
    ],
    "user-bot-staggered.csv": [
        chat("I want to cancel", "Which booking?", "The cabin", "It is cancelled."),
        chat("Hello", "Good morning."),
    ],
    "sender-me.csv": SHOP,
    "follow-ups.csv": [
        unanswered("Where is my order?", "It is 1042", "When will it come?"),
        unanswered("Hello"),
    ],
    "plain-questions.txt": [
        unanswered("Do you rent skis?"),
        unanswered("When do you open?"),
        unanswered("Show my bookings"),
    ],
}


@pytest.mark.parametrize("save", [str, as_workbook])
@pytest.mark.parametrize("name", RIGHT)
def test_the_right_cases(imported, name, save):
    assert imported(save((TABLES / name).read_text(encoding="utf-8")))[0] == RIGHT[name]


def test_rows_without_values_are_named(refused):
    assert "in rows 3, 4, " in refused((TABLES / "formulas-without-values.xlsx").read_bytes())
    assert "in row 3, " in refused("question,answer\nHi,Hello\nBye,#REF!")


@pytest.mark.parametrize(
    "heading",
    [
        *("Unexpected answer", "Not expected answer", "undesired_response", "Bad answer"),
        *("Answer (actual)", "Answer [not expected]", "actualResponse", "Incorrect answer"),
        *("Invalid answer", "Unacceptable response", "Unerwünschte Antwort"),
        *("Unerwartete Antwort", "Antwort (tatsächlich)", "Réponse non attendue"),
        *("Respuesta inesperada", "Неправильный ответ", "期待されない回答", "不正确答案"),
    ],
)
def test_an_unwanted_answer_is_never_expected(imported, heading):
    cases, notes = imported(f"Question,{heading}\nHi,No")
    assert cases == [unanswered("Hi")] and f'2: the column "{heading}" is left out' in notes
    assert imported(f"Question,{heading},Answer\nHi,No,Hello")[0][1:] == HELLO


@pytest.mark.parametrize(
    "heading",
    [
        *("Answer (expected)", "Expected answer / outcome", "Expected HR answer", "Musterantwort"),
        *("Expected answer (no markdown)", "Expected answer (not the actual one)", "Model answer"),
        *("Answer (required)", "final_answer", "Sample response", "Factual reference answer"),
        *("Expected response (actual wording)", "Bonne réponse", "Gewünschte Antwort", "预期答案"),
    ],
)
def test_a_plain_heading_needs_no_note(imported, heading):
    assert imported(f"Question,{heading}\nHi,Hello") == (HELLO, [])


@pytest.mark.parametrize(
    ("table", "right"),
    [
        ("Question,Draft answer\nHi,Hello", HELLO),
        ("Question,Antwort $v2 Antwort\nHi,Hello", HELLO),
        ("Question,Reply,Grade\nHi,Hello,fail", HELLO),
        ("kind,message\nuser,Hi\nbot,Hello", HELLO),
        ("Question 1,Answer 1,Question 2,Answer 2\nHi,Hello,Bye,Ciao", [TWO_TURNS]),
        ("Q1,Q2,A1,A2\nHi,Bye,Hello,Ciao", [TWO_TURNS]),
        ("Turn 1,Turn 2,Expected\nHi,Bye,Ciao", [["user: Hi", "user: Bye", "=>", TWO_TURNS[-1]]]),
        (
            "Hello, can you help me.\nCancel it",
            [unanswered("Hello, can you help me."), unanswered("Cancel it")],
        ),
    ],
)
def test_the_advice_of_a_refusal_works_as_written(refused, imported, table, right):
    assert imported(table, *advice(refused(table)))[0] == right


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("Test,Turn,Q,A\nx,1,Hi,Hello\nx,2,Bye,Ciao\ny,1,Hi,Hello", "Test"),
        ("id,who,text\n1,me,Hi\n1,bot,Hello\n1,me,Bye\n1,bot,Ciao\n2,me,Hi\n2,bot,Hello", "id"),
        ("Test,User,Bot\nx,Hi,\n,,Hello\n,Bye,\n,,Ciao\ny,Hi,\n,,Hello", "Test"),
    ],
)
def test_a_chats_id_under_an_unknown_heading_is_asked_for(refused, imported, table, column):
    options = advice(refused(table).replace("COLUMN", column))
    assert imported(table, *options)[0] == [TWO_TURNS, *HELLO]


def test_a_chosen_prompt_column_does_not_make_prompts_of_the_agents_words(refused, imported):
    table, chosen = "kind,said\nuser,Hi\nbot,Hello", "--map=prompt=said"
    assert imported(table, chosen, *advice(refused(table, chosen)))[0] == HELLO


def test_a_replaced_behaviour_is_noted(imported):
    _, [note] = imported("chat id,q,a,behavior\n1,Hi,Hello,Greets\n1,Bye,Ciao,Leaves")
    assert note.startswith("3: this row's expected behaviour replaces")


def test_the_advice_of_a_note_works_as_written(imported):
    table = "Question,Answer,Question 2,Answer 2\nHi,Hello,Bye,Ciao"
    cases, notes = imported(table)
    assert cases == HELLO and imported(table, *advice(notes[0]))[0][1:] == [TWO_TURNS]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("Chat no.,Step,Q,A\n1,Step 10,Bye,Ciao\n2,1,Hi,Hello\n1,Step 9,Hi,Hello", ""),
        ("Gespräch-Nr;Reihenfolge;Frage;Antwort\n1;2,0;Bye;Ciao\n1;1,0;Hi;Hello\n2;1;Hi;Hello", ""),
        (
            "conv_id,seq,from,content\n1,4,AI,Ciao\n1,3,me,Bye\n1,1,me,Hi\n1,2,AI,Hello\n"
            "2,1,me,Hi\n2,1,AI,Hello",
            "",
        ),
        ("Speaker,Text\nUser,Hi\nBot,Hello\nUser,Bye\nBot,Ciao\n\nUser,Hi\nBot,Hello", ""),
        (
            "Turn,Role,Text\n1,user,Hi\n1,bot,Hello\n2,user,Bye\n2,bot,Ciao\n1,user,Hi\n1,bot,Hello",
            "",
        ),
        ("Chatbot,Customer\n,Hi\nHello,\n,Bye\nCiao,\n,\n,\n,Hi\nHello,", ""),
        ("Q,A,Follow-up question,Follow-up answer\nHi,Hello,Bye,Ciao\nHi,Hello,,", ""),
        ("n,q,a\n2,Bye,Ciao\n1,Hi,Hello\n1,Hi,Hello", "order=n"),
        (
            "k,s,w\n1,me,Hi\n1,bot,Hello\n1,me,Bye\n1,bot,Ciao\n2,me,Hi\n2,bot,Hello",
            "conversation=k role=s text=w",
        ),
        (
            "chat id,sender,w\n1,me,Hi\n1,bot,Hello\n1,me,Bye\n1,bot,Ciao\n2,me,Hi\n2,bot,Hello",
            "prompt=w",
        ),
    ],
)
def test_rows_are_grouped_and_ordered(imported, table, options):
    options = [f"--map={option}" for option in options.split()]
    assert imported(table, *options) == ([TWO_TURNS, *HELLO], [])


def test_a_row_in_which_nobody_speaks_ends_a_chat(imported):
    cases, _ = imported("No,User,Bot\n1,Hi,\n2,,Hello\n3,,\n4,Bye,\n5,,Ciao")
    assert cases == [*HELLO, chat("Bye", "Ciao")]


def test_wide_digits_are_numbers(imported):
    assert imported("chat id,turn,q,a\n1,２,Bye,Ciao\n1,１,Hi,Hello") == ([TWO_TURNS], [])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("chat id,sender\na,me\na,bot", "needs its text"),
        ("chat id,sender,text\na,me,\na,bot,", '"text" has no prompt'),
    ],
)
def test_messages_without_their_text_are_refused(refused, table, cause):
    assert cause in refused(table)


def test_a_log_in_json_is_ordered_too(imported):
    said = [(2, "bot", "Hello"), (1, "me", "Hi")]
    log = [{"chatId": 1, "order": at, "sender": who, "text": text} for at, who, text in said]
    assert imported(log)[0] == HELLO


def test_a_shops_order_number_does_not_sort_a_chat(imported):
    cases, notes = imported("chat id,Order,q,a\n1,1120,Hi,Hello\n1,1042,Bye,Ciao")
    assert cases == [TWO_TURNS] and '"Order" is left out' in notes[0]


def test_a_chat_with_a_gap_in_its_numbers_is_noted(imported):
    cases, [note] = imported("chat id,turn,q,a\n1,2,Hi,Hello\n1,,Bye,Ciao")
    assert cases == [TWO_TURNS] and "from top to bottom" in note


def test_messages_without_ids_or_empty_rows_are_one_chat(imported):
    cases, [note] = imported("role,text\n\nuser,Hi\n\nbot,Hello\n\nuser,Bye\n\nbot,Ciao")
    assert cases == [TWO_TURNS] and "all rows are read as one chat" in note


def test_other_names_are_the_side_that_is_missing(imported):
    cases, [note] = imported("chat id,from,text\n1,Ann,Hi\n1,Bot,Hello\n2,Li,Bye\n2,Bot,Ciao")
    assert cases == [*HELLO, chat("Bye", "Ciao")]
    assert note == '1: the user is taken to be "Ann", "Li"'


def test_two_unknown_speakers_are_refused(refused, imported):
    table = "chat id,from,message\n1,Ann,Hi\n1,Max,Hello"
    assert 'replace its name with "agent"' in refused(table)
    assert imported(table.replace("Max", "agent"))[0] == HELLO
    assert imported(table, *advice(refused(table)))[0][1:] == [unanswered("Hi", "Hello")]


def test_the_role_of_the_person_who_asks_is_no_speaker(imported):
    cases, _ = imported("Role,Question,Answer\ncustomer,Hi,Hello\nagent,Bye,Ciao")
    assert cases == [*HELLO, chat("Bye", "Ciao")]


def test_a_row_cannot_be_a_message_and_an_exchange(refused):
    error = refused("a,b,c\nuser,Hi,Hello", "--map=role=a", "--map=text=b", "--map=response=c")
    assert "either one message or a whole exchange" in error


@pytest.mark.parametrize(
    "text", ["Yes, why?\n\nHow?\n", "1. Yes, why?\n2. How?", '"Yes, why?"\r\nHow?\r\n']
)
def test_a_list_of_questions(imported, text):
    assert imported(text)[0] == [unanswered("Yes, why?"), unanswered("How?")]


def test_a_first_line_that_is_taken_for_a_heading_is_noted(imported):
    cases, notes = imported("Cancel it\nWhy?", "--map=prompt=1")
    assert cases == [unanswered("Why?")] and '"Cancel it" is read as a heading' in notes[0]
