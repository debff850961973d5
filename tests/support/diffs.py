"""Comparing and reverting sets that are given as values or as text."""

import json

from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._features.diff.revert import revert_case, revert_change, revert_in_header
from evalset._features.diff.sets import compare_sets
from support.sdk import sdk_load, sdk_view

DUMPS = [{"by_alias": True}, {"by_alias": True, "exclude_none": True}, {"by_alias": False}]


def opened(source):
    return Document.from_bytes(
        (source if isinstance(source, str) else json.dumps(source)).encode(), "x"
    )


def compared(before, after):
    return compare_sets(opened(before).state, opened(after).state)


def reported(before, after):
    diff = compared(before, after)
    return [*map(str, diff.changes), *(str(each) for case in diff.cases for each in case.changes)]


def converted(source, target):
    return "".join(convert_set(opened(source), target).state.chunks())


def dumped(source, **options):
    text = source if isinstance(source, str) else json.dumps(source)
    return json.dumps(sdk_load(text).model_dump(mode="json", **(options or DUMPS[0])))


def loaded(text):
    """The SDK's view, less two keys where they say what their absence says."""
    blanks = [("isError", False), ("expectedAgentBehavior", "")]
    return json.loads(
        json.dumps(sdk_view(text)),
        object_pairs_hook=lambda pairs: dict(pair for pair in pairs if pair not in blanks),
    )


def assert_same(one, other):
    assert (reported(one, other), reported(other, one)) == ([], [])
    assert compared(one, other).is_same


def reverted(before, after):
    """Revert one change at a time, until none is left."""
    earlier, document = opened(before), opened(after)
    for _ in range(60):
        diff = compare_sets(earlier.state, document.state)
        if diff.is_same:
            return "".join(document.state.chunks())
        with document.edit("Revert") as transaction:
            if diff.changed_rows:
                revert_in_header(transaction, diff, diff.changes[:1], document.context)
            elif (case := diff.differing[0]).changes:
                revert_change(transaction, diff, case, case.changes[0], document.context)
            else:
                revert_case(transaction, diff, case, document.context)
    left = reported(before, "".join(document.state.chunks()))
    raise AssertionError(f"reverting never ends: {left}")
