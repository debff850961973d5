"""What a change of format lost, whether or not the SDK would have used it."""

from evalset._document.set_conversion import duplicate_key_losses
from evalset._document.state import State
from evalset._features.diff.header_fields import BOOKKEEPING
from evalset._formats.conversion import convert_case, convert_header
from evalset._formats.rewrite import Converted
from evalset._formats.validation import case_problems
from evalset._json.tree import Node
from evalset._json.values import Json, is_blank, path_text
from evalset._model.case_view import try_read_case
from evalset._model.evaluators import SetContext
from evalset._model.header import CASES_KEY
from evalset._model.keys import BEHAVIOR
from evalset._model.messages import Format, Remark, other_format


def case_losses(old: Node, new: Node, old_format: Format, context: SetContext) -> list[Remark]:
    before = old.peek()
    view = None if case_problems(before, old_format) else try_read_case(before, old_format)
    if view is None:
        return []  # An invalid case cannot be converted, so it was rewritten by hand.
    converted = convert_case(view, other_format(old_format), context)
    converted.losses.extend(duplicate_key_losses(old))
    return _all_losses(before, converted, new.peek())


def header_losses(before: State, after: State, context: SetContext) -> list[Remark]:
    converted = convert_header(before.header, after.format, context)
    return _all_losses(before.header, converted, after.header)


def _all_losses(before: Json, converted: Converted, after: Json) -> list[Remark]:
    """List the converter's losses, and the keys that it would have kept but `after` lacks."""
    losses = list(converted.losses)
    if not isinstance(after, dict):
        return losses
    for key, value in converted.value.items():
        if key in after or key in BOOKKEEPING or key in (BEHAVIOR, CASES_KEY):
            continue
        was_copied = before.get(key) is value
        if was_copied and not is_blank(value) and value is not False:
            losses.append(Remark((key,), "dropped; the SDK does not use it"))
    return losses


def loss_text(loss: Remark) -> str:
    return f"{path_text(loss.path)}: {loss.message}"
