"""A set to merge, and the edits that each side can make to it."""

import copy

from support.files import agent, legacy_case, legacy_set, user

HISTORY = [[user("one"), agent("uno")], [user("two"), agent("dos")]]
BASE = legacy_set(*(legacy_case(copy.deepcopy(HISTORY), id=n.lower(), name=n) for n in "ABC"))


def edited(value, *edits):
    value = copy.deepcopy(value)
    for edit in edits:
        edit(value)
    return value


def keys(at, **values):
    return lambda value: value["evaluations"][at].update(values)


def prompt(at, text):
    return lambda value: conversation(value, at)["currentUserPrompt"].update(text=text)


def conversation(value, at=0):
    return value["evaluations"][at]["conversationalInputs"]


def history(change):
    return lambda value: change(conversation(value)["conversationHistory"])


def add(name, at=99, **values):
    case = legacy_case(**{"id": name.lower(), "name": name, **values})
    return lambda value: value["evaluations"].insert(at, case)


def delete(at):
    return lambda value: value["evaluations"].pop(at)


def move(source, target):
    return lambda value: value["evaluations"].insert(target, value["evaluations"].pop(source))


def header(**values):
    return lambda value: value.update(values)


def names(value):
    return [case["name"] for case in value["evaluations"]]


def renumber(names_too=False):
    def edit(value):
        for number, case in enumerate(value["evaluations"], 1):
            case.update(id=f"test-{number}", name=f"Test {number}" if names_too else case["name"])

    return edit
