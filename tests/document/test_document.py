import json
import random

import pytest

from evalset import EvalSetError
from evalset._document import conversation_edits as edits
from evalset._document.document import Document
from evalset._document.fields import part_field, type_into
from evalset._document.line_finder import LineFinder
from evalset._formats.blank import duplicate_case
from evalset._model.case_view import read_case
from evalset._model.messages import AGENT, USER, AttachedFile, Call, ChatMessage, Part, Result
from support.driver import private_copy
from support.files import SAMPLE, STUDIO_EXPORT, agent, legacy_case, legacy_set, needs_real, user
from support.sdk import assert_agent_can_read, sdk_view


def view_of(document, at=0):
    return read_case(document.cases[at].node.value, document.format)


def retype_prompt(document, text):
    type_into(document, part_field(view_of(document).prompt, Part()), text)


def random_edit(document, chance):
    """The same seed makes the same edit in either format."""
    at = chance.randrange(len(document.cases))
    case, view = document.cases[at], view_of(document, at)
    turn = chance.choice([*view.input_turns, *view.expected])
    message, step = turn.message, chance.choice([-1, 1])
    word = chance.choice(["", "a", "é\n🙂", '"\\'])
    kind = "call" if message.role == AGENT else "attachment"
    item = (
        Call(word, {word: 1.5}, Result([word]))
        if kind == "call"
        else AttachedFile("1", word, "a/b")
    )
    role = chance.choice([USER, AGENT])
    position = chance.randint(0, len(view.history))
    choices = [
        lambda: edits.write_part(view, turn, Part(), word),
        lambda: edits.insert_messages(view, "history", position, [ChatMessage(role, (word,))]).case,
        lambda: edits.insert_messages(view, "expected", 0, [ChatMessage(AGENT, (word,))]).case,
        lambda: edits.delete_messages(view, turn.section, range(turn.number, turn.number + 1)).case,
        lambda: edits.move_message(view, turn, step).case,
        lambda: edits.add_item(view, turn, item, None).case,
    ]
    if turn.section == "history":
        choices.append(lambda: edits.move_exchange(view, turn.number, step).case)
    if message.calls or message.attachments:
        choices.append(lambda: edits.delete_item(view, turn, kind, 0).case)
        choices.append(lambda: edits.move_item(view, turn, kind, 0, 1).case)
    if message.calls and turn.section == "history":
        choices.append(lambda: edits.write_part(view, turn, Part("error"), step > 0))
        choices.append(lambda: edits.write_part(view, turn, Part("result"), word or None))
    with document.edit("edit") as transaction:
        match chance.randrange(12):
            case 0:
                transaction.insert(at, {**duplicate_case(view.raw, word), "id": word})
            case 1 if len(document.cases) > 2:
                transaction.remove(case.key)
            case 2:
                transaction.move(case.key, 0)
            case _:
                transaction.set_value(case.key, chance.choice(choices)())


def edited_at_random(path, seed):
    document, chance = Document.open(path), random.Random(seed)
    for _ in range(120):
        try:
            random_edit(document, chance)
        except EvalSetError:
            continue  # such as moving the first message up
        if chance.random() < 0.05:
            document.save()
    document.save()
    return document


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "source", [*SAMPLE.values(), pytest.param(STUDIO_EXPORT, marks=needs_real)]
)
def test_any_run_of_edits_loads_and_undoes_to_the_same_bytes(tmp_path, source, seed):
    path = private_copy(tmp_path, source)
    document = edited_at_random(path, seed)
    edited = sdk_view(path)
    assert edited != sdk_view(source)
    assert_agent_can_read(path)
    while document.undo():
        pass
    document.save()
    assert path.read_bytes() == source.read_bytes()
    while document.redo():
        pass
    document.save()
    assert sdk_view(path) == edited


@pytest.mark.parametrize("seed", range(4))
def test_the_same_edits_mean_the_same_in_both_formats(tmp_path, seed):
    paths = [private_copy(tmp_path / format, source) for format, source in SAMPLE.items()]
    for path in paths:
        edited_at_random(path, seed)
    assert sdk_view(paths[0]) == sdk_view(paths[1])


def test_a_stamp_lasts_until_the_case_changes_again(tmp_path, monkeypatch):
    clock = iter(["first", "second"])
    monkeypatch.setattr("evalset._document.timestamps.now", lambda: next(clock))
    path = private_copy(tmp_path, legacy_set(legacy_case(), legacy_case()))
    document = Document.open(path)

    def saved_stamps():
        document.save()
        saved = json.loads(path.read_bytes())
        return [each["updatedAt"][:6] for each in (*saved["evaluations"], saved)]

    retype_prompt(document, "a")
    assert saved_stamps() == saved_stamps() == ["first", "2026-0", "2026-0"]
    retype_prompt(document, "b")
    assert saved_stamps() == ["second", "2026-0", "2026-0"]
    retype_prompt(document, "Hi")
    assert saved_stamps() == ["2026-0"] * 3


def test_a_failed_edit_changes_nothing():
    document = Document.from_value(legacy_set(legacy_case()))
    with pytest.raises(KeyError), document.edit("half") as transaction:
        transaction.remove(document.cases[0].key)
        transaction.move(-1, 0)
    assert (len(document.cases), document.dirty, document.undo()) == (1, False, None)


def test_odd_exchanges_stay_when_another_is_edited():
    history = [[user("a"), user("b")], [], [agent("c")]]
    view = read_case(legacy_case(history), "legacy")
    case = edits.insert_messages(view, "history", 3, [ChatMessage(USER, ("d",))]).case
    assert case["conversationalInputs"]["conversationHistory"] == [*history, [user("d")]]


@pytest.mark.parametrize(
    "text", ['{"version": "1.0", "id": "s", "name": "n"}', json.dumps(legacy_set())]
)
def test_the_first_case_of_an_empty_set(text):
    document = Document.from_bytes(text.encode(), "set")
    assert "".join(document.chunks()) == text
    with document.edit("add") as transaction:
        transaction.insert(0, {"id": "c"})
    assert '"evaluations": [{"id": "c"}]' in "".join(document.chunks())


def test_lines_are_found_in_cases_and_behind_them():
    document = Document.open(SAMPLE["legacy"])
    lines, finder = SAMPLE["legacy"].read_text("utf-8").split("\n"), LineFinder(document.state)
    assert "Off topic" in lines[finder.line(document.cases[-1].key, ("name",)) - 1]
    assert "modelSettings" in lines[finder.line(None, ("modelSettings",)) - 1]
    assert "batchSize" in lines[finder.line(None, ("batchSize",)) - 1]
